"""Noticing a camera that shows nothing of the present: covered, dark, dazzled, all noise, or frozen."""

import cv2
import numpy as np

from ..core.scene import SECOND
from .picture import Picture, shrunk

BLANK = "the camera shows nothing, as when it is covered or in the dark"
FROZEN = "the camera seems frozen, as it sends the very same pixels again and again"
_CELLS, _SAMPLES = 32, 256  # along the longer side
_ROW_STEP = 12
_LEAST_CONTRAST = 5  # of 255, between a cell and its neighbours
_NOISY_SHARE, _NOISY_FRAMES = 0.8, 5  # a sensor's noise changes this share of a still picture's pixels
_FROZEN_NS = 2 * SECOND


class Blindness:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._noisy_frames = self._changed_ns = 0

    def cause(self, picture: Picture) -> str:
        """Empty for a frame that shows something."""
        # Noise is the same all over a picture, so a few rows tell it.
        step, rgb = max(1, max(picture.size) // _SAMPLES), picture.rgb
        rows, below = rgb[:: step * _ROW_STEP], rgb[step :: step * _ROW_STEP]
        noise = cv2.norm(rows[: len(below)], below, cv2.NORM_L1) / below.size if len(below) else 0.0
        if _is_blank(picture.small, noise / max(1, max(picture.size) // step // _CELLS)):
            return BLANK
        return FROZEN if self._is_frozen(rows.copy(), picture.stamp_ns) else ""

    def _is_frozen(self, samples: np.ndarray, now: int) -> bool:
        """A simulator repeats its pixels while nothing moves. A real sensor, once seen to be noisy, never does."""
        last, self._last = self._last, samples
        if last is None or last.shape != samples.shape or now < self._changed_ns:
            self._noisy_frames, self._changed_ns = 0, now
        elif cv2.norm(last, samples, cv2.NORM_INF):
            differs = cv2.transform(cv2.absdiff(last, samples), np.ones((1, 3)))
            is_noise = np.count_nonzero(differs) > _NOISY_SHARE * differs.size and (differs > 60).mean() < 0.01
            self._noisy_frames, self._changed_ns = self._noisy_frames + is_noise, now
        return self._noisy_frames >= _NOISY_FRAMES and now - self._changed_ns >= _FROZEN_NS


def _is_blank(small: np.ndarray, noise: float) -> bool:
    """Noise alone leaves some contrast between cells. `noise` is what is left of it once a cell has averaged it."""
    cells = shrunk(small, _CELLS / max(small.shape[:2])).astype("f4")
    return cv2.norm(cells, cv2.blur(cells, (3, 3)), cv2.NORM_INF) < _LEAST_CONTRAST + 4.5 * noise
