# Foxy's layout of the same type, which its bags do not define either.
vision_msgs:
  msg/BoundingBox2D: [geometry_msgs/Pose2D center, float64 size_x, float64 size_y]
  msg/ObjectHypothesisWithPose: [string id, float64 score, geometry_msgs/PoseWithCovariance pose]
  msg/Detection2D:
    [std_msgs/Header header, "ObjectHypothesisWithPose[] results", BoundingBox2D bbox, sensor_msgs/Image source_img,
     bool is_tracking, string tracking_id]
  msg/Detection2DArray: [std_msgs/Header header, "Detection2D[] detections"]
