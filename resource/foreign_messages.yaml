# Field lists of the detection messages, for bags that embed no definitions (Humble's do not).
vision_msgs:
  msg/Point2D: [float64 x, float64 y]
  msg/Pose2D: [Point2D position, float64 theta]
  msg/BoundingBox2D: [Pose2D center, float64 size_x, float64 size_y]
  msg/ObjectHypothesis: [string class_id, float64 score]
  msg/ObjectHypothesisWithPose: [ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose]
  msg/Detection2D: [std_msgs/Header header, "ObjectHypothesisWithPose[] results", BoundingBox2D bbox, string id]
  msg/Detection2DArray: [std_msgs/Header header, "Detection2D[] detections"]
  msg/BoundingBox3D: [geometry_msgs/Pose center, geometry_msgs/Vector3 size]
  msg/Detection3D: [std_msgs/Header header, "ObjectHypothesisWithPose[] results", BoundingBox3D bbox, string id]
  msg/Detection3DArray: [std_msgs/Header header, "Detection3D[] detections"]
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
darknet_ros_msgs:
  msg/BoundingBox: [float64 probability, int64 xmin, int64 ymin, int64 xmax, int64 ymax, int16 id, string class_id]
  msg/BoundingBoxes: [std_msgs/Header header, std_msgs/Header image_header, "BoundingBox[] bounding_boxes"]
zed_msgs: &zed
  msg/Keypoint2Di: ["uint32[2] kp"]
  msg/Keypoint2Df: ["float32[2] kp"]
  msg/Keypoint3D: ["float32[3] kp"]
  msg/BoundingBox2Di: ["Keypoint2Di[4] corners"]
  msg/BoundingBox2Df: ["Keypoint2Df[4] corners"]
  msg/BoundingBox3D: ["Keypoint3D[8] corners"]
  msg/Skeleton2D: ["Keypoint2Df[70] keypoints"]
  msg/Skeleton3D: ["Keypoint3D[70] keypoints"]
  msg/Object:
    [string label, int16 label_id, string sublabel, float32 confidence, "float32[3] position",
     "float32[6] position_covariance", "float32[3] velocity", bool tracking_available, int8 tracking_state,
     int8 action_state, BoundingBox2Di bounding_box_2d, BoundingBox3D bounding_box_3d, "float32[3] dimensions_3d",
     bool skeleton_available, int8 body_format, BoundingBox2Df head_bounding_box_2d, BoundingBox3D head_bounding_box_3d,
     "float32[3] head_position", Skeleton2D skeleton_2d, Skeleton3D skeleton_3d]
  msg/ObjectsStamped: [std_msgs/Header header, "Object[] objects"]
zed_interfaces: *zed
ffmpeg_image_transport_msgs:
  msg/FFMPEGPacket:
    [std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, uint8 flags, bool is_bigendian,
     "uint8[] data"]
