"""Noticing what changed by more than a sensor's noise, so that the models can rest while nothing does."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..core.geometry.boxes import areas, extent
from ..core.scene import SECOND, Prediction, SceneObject, boxes_of

_SIDE = 160  # cells; each averages enough pixels to cancel noise, and is still smaller than a small object
_NOTICEABLE = 12  # of 255
_MOVED, _REPAINTED = 0.02, 0.1  # shares of a box's size, and of its pixels
_LARGE = 0.2  # share of the frame
# After a change the model runs for long enough to decide even a doubtful fact, as reused answers cannot.
_FRESH_NS, _FRESH_RUNS = SECOND, 4
_RECENT_NS, _NUDGED = SECOND // 2, 0.3  # the second is a share of a box's size


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    step = -(-max(width, height) // _SIDE)  # OpenCV averages whole blocks several times faster
    columns, rows = max(width // step, 1), max(height // step, 1)
    return cv2.resize(rgb[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA)


def changed_cells(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Compare with the picture of the last real work, not the last frame, so that a slow drift adds up."""
    if before.shape != after.shape:
        return np.ones(after.shape[:2], bool)
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    return np.maximum(np.maximum(red, green), blue) > _NOTICEABLE


class Reuse:
    """Whether the relation model's last answer still stands: nothing has changed, or little has since a moment ago."""

    def __init__(self) -> None:
        self._kept: tuple[Prediction, dict[str, SceneObject], int] | None = None
        self._reference: tuple[np.ndarray, dict[str, SceneObject], int] | None = None  # since the last change
        self._runs = 0

    def earlier(
        self, small: np.ndarray, size: tuple[int, int], objects: Sequence[SceneObject], now: int, followed: bool
    ) -> Prediction | None:
        """Only `followed` boxes come with a measure of the camera's motion, which a reused answer otherwise denies."""
        if not self._reference or now < self._reference[2] or self._has_changed(small, size, objects):
            self._reference = small, {item.id: item for item in objects}, now
            self._runs = 0
        if not self._kept:
            return None
        prediction, related, stamp_ns = self._kept
        is_settled = now - self._reference[2] >= _FRESH_NS and self._runs >= _FRESH_RUNS
        is_recent = followed and 0 <= now - stamp_ns < _RECENT_NS and not _have_moved(related, objects, _NUDGED)
        if not (is_settled or is_recent):
            return None
        ids = list(related)
        order = np.ix_(*[[ids.index(item.id) for item in objects]] * 2)
        return replace(prediction, probabilities=prediction.probabilities[order], holds=prediction.holds[order])

    def keep(self, prediction: Prediction, objects: Sequence[SceneObject], now: int) -> None:
        self._kept, self._runs = (prediction, {item.id: item for item in objects}, now), self._runs + 1

    def _has_changed(self, small: np.ndarray, size: tuple[int, int], objects: Sequence[SceneObject]) -> bool:
        assert self._reference
        picture, before, _ = self._reference
        if _have_moved(before, objects, _MOVED):
            return True
        boxes, cells = boxes_of(objects), changed_cells(picture, small)
        # An arm that passes over a table changes no relation. So large boxes are watched only if there is no other.
        is_small = areas(boxes) < _LARGE * np.prod(size)
        scaled = (boxes[is_small] if is_small.any() else boxes) * np.tile(np.divide(cells.shape[::-1], size), 2)
        return any(
            cells[int(y0) : int(y1) + 1, int(x0) : int(x1) + 1].sum() > _REPAINTED * (x1 - x0 + 1) * (y1 - y0 + 1)
            for x0, y0, x1, y1 in scaled.tolist()
        )


def _have_moved(before: dict[str, SceneObject], objects: Sequence[SceneObject], share: float) -> bool:
    """Or are other objects."""
    if {item.id: item.label for item in objects} != {item.id: item.label for item in before.values()}:
        return True
    boxes, old = boxes_of(objects), boxes_of([before[item.id] for item in objects])
    return bool((np.abs(boxes - old).max(1, initial=0) > np.maximum(share * extent(boxes), 1)).any())
