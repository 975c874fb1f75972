"""LeRobot data sets, in formats 2 and 3."""
