"""Boxes, cameras, places in space, and the transforms between frames."""
