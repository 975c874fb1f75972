"""What people run on recordings and cameras without ROS."""
