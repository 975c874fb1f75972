"""The ROS nodes, one a file. This is the only code that imports rclpy."""
