# tf2's message, which the ROS wheels lack.
tf2_msgs:
  msg/TFMessage: ["geometry_msgs/TransformStamped[] transforms"]
