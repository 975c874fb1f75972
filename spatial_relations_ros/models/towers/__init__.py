"""What the finder and the second opinion share: each is an image tower and a text tower in one checkpoint."""
