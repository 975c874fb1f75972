"""A bag through the same pipeline and fact state as the nodes, without ROS."""
