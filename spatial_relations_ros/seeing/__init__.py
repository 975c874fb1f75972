"""One camera: detect every whole thing, track it, and relate it to the others."""
