"""One camera: find boxes, name them, follow them, and relate them."""
