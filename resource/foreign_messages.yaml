# Field lists of the detection messages, for bags that embed no definitions (Humble's do not).
vision_msgs:
  msg/Point2D: [float64 x, float64 y]
  msg/Pose2D: [Point2D position, float64 theta]
  msg/BoundingBox2D: [Pose2D center, float64 size_x, float64 size_y]
  msg/ObjectHypothesis: [string class_id, float64 score]
  msg/ObjectHypothesisWithPose: [ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose]
  msg/Detection2D: [std_msgs/Header header, "ObjectHypothesisWithPose[] results", BoundingBox2D bbox, string id]
  msg/Detection2DArray: [std_msgs/Header header, "Detection2D[] detections"]
yolo_msgs:
  msg/Point2D: [float64 x, float64 y]
  msg/Vector2: [float64 x, float64 y]
  msg/Pose2D: [Point2D position, float64 theta]
  msg/BoundingBox2D: [Pose2D center, Vector2 size]
  msg/BoundingBox3D: [geometry_msgs/Pose center, geometry_msgs/Vector3 size, string frame_id]
  msg/Mask: [int32 height, int32 width, "Point2D[] data"]
  msg/KeyPoint2D: [int32 id, Point2D point, float64 score]
  msg/KeyPoint2DArray: ["KeyPoint2D[] data"]
  msg/KeyPoint3D: [int32 id, geometry_msgs/Point point, float64 score]
  msg/KeyPoint3DArray: ["KeyPoint3D[] data", string frame_id]
  msg/Detection:
    [int32 class_id, string class_name, float64 score, string id, BoundingBox2D bbox, BoundingBox3D bbox3d,
     Mask mask, KeyPoint2DArray keypoints, KeyPoint3DArray keypoints3d]
  msg/DetectionArray: [std_msgs/Header header, "Detection[] detections"]
ultralytics_ros:
  msg/YoloResult: [std_msgs/Header header, vision_msgs/Detection2DArray detections, "sensor_msgs/Image[] masks"]
