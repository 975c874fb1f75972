"""The standard messages of ROS, whether rclpy or a bag supplies their classes."""
