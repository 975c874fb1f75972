"""Keeping hold of objects from one keyframe to the next."""
