"""Our types to and from message classes, rclpy's and rosbags' alike."""
