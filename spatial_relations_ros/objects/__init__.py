"""Finding objects in a camera's frames, and giving each the same id from frame to frame."""
