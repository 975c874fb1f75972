"""The objects of all cameras: who is who, what is visible, what moves with what, and where it is."""
