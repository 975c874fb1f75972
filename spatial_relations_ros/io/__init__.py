"""Reading what cameras, detectors and people give us: images, depth, detections, videos, bags and label files."""
