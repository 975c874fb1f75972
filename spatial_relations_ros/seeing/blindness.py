"""Noticing a camera that shows nothing of the present: covered, dark, dazzled, all noise, or frozen."""

import cv2
import numpy as np

from ..core.scene import SECOND

BLANK = "the camera shows nothing, as when it is covered or in the dark"
FROZEN = "the camera seems frozen, as it sends the very same pixels again and again"
_CELLS, _SAMPLES = 32, 256  # along the longer side
_LEAST_CONTRAST = 5  # of 255, between a cell and its neighbours
_NOISY_SHARE, _NOISY_FRAMES = 0.8, 5  # a sensor's noise changes this share of a still picture's pixels
_FROZEN_NS = 2 * SECOND


class Blindness:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._noisy_frames = self._changed_ns = 0

    def cause(self, rgb: np.ndarray, stamp_ns: int) -> str:
        """Empty for a frame that shows something."""
        step = max(1, max(rgb.shape[:2]) // _SAMPLES)
        size = -(-rgb.shape[1] // step), -(-rgb.shape[0] // step)
        samples = cv2.resize(rgb, size, interpolation=cv2.INTER_NEAREST)
        return BLANK if _is_blank(samples) else FROZEN if self._is_frozen(samples, stamp_ns) else ""

    def _is_frozen(self, samples: np.ndarray, now: int) -> bool:
        """A simulator repeats its pixels while nothing moves. A real sensor, once seen to be noisy, never does."""
        last, self._last = self._last, samples
        if last is None or last.shape != samples.shape or now < self._changed_ns:
            self._noisy_frames, self._changed_ns = 0, now
        elif (difference := cv2.absdiff(last, samples)).any():
            differs = cv2.transform(difference, np.ones((1, 3)))
            is_noise = np.count_nonzero(differs) > _NOISY_SHARE * differs.size and (differs > 60).mean() < 0.01
            self._noisy_frames, self._changed_ns = self._noisy_frames + is_noise, now
        return self._noisy_frames >= _NOISY_FRAMES and now - self._changed_ns >= _FROZEN_NS


def _is_blank(samples: np.ndarray) -> bool:
    side = max(1, max(samples.shape[:2]) // _CELLS)
    size = max(1, samples.shape[1] // side), max(1, samples.shape[0] // side)
    cells = cv2.resize(samples[: size[1] * side, : size[0] * side], size, interpolation=cv2.INTER_AREA).astype("f4")
    contrast = np.abs(cells - cv2.blur(cells, (3, 3))).max()
    # Noise alone leaves some contrast between cells, and the less the more pixels they average.
    noise = np.mean(cv2.absdiff(samples[1:], samples[:-1])) if len(samples) > 1 else 0
    return bool(contrast < _LEAST_CONTRAST + 4.5 * noise / side)
