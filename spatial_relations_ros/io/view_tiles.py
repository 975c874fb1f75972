"""Whether one picture holds several cameras' views, as stereo cameras and evaluation scripts give them."""

import cv2
import numpy as np

_WIDEST = 2.4  # No single camera's picture is wider than cinema's.
_SEAM = 4.0  # Times the usual difference between two columns.


def holds_several_views(rgb: np.ndarray) -> bool:
    height, width = rgb.shape[:2]
    if width > _WIDEST * height:
        return True
    # Two or three views meet in a seam that runs the whole height, at exactly their share of the width.
    steps = np.quantile(np.abs(np.diff(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(int))), 0.25, axis=0)
    seams = [[steps[width * n // count - 1] for n in range(1, count)] for count in (2, 3) if not width % count]
    return width > 1.4 * height and any(min(own) > _SEAM * max(np.quantile(steps, 0.95), 1) for own in seams)
