"""Showing an image tower parts of a frame. A tower on a GPU cuts them there, and any other is given them cut."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import cv2
import numpy as np

from ..views import Arrays

GREY = 128  # outside the frame


@dataclass(frozen=True)
class Windows:
    name: str  # of the tower's input
    rgb: np.ndarray
    corners: np.ndarray  # (4) or (K, 4), in whole pixels
    size: tuple[int, int]  # that each is resized to

    def cut(self) -> np.ndarray:
        parts = [self._cut(*corners) for corners in self.corners.reshape(-1, 4).tolist()]
        return np.stack(parts) if self.corners.ndim == 2 else parts[0]

    def _cut(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        inside = self.rgb[max(top, 0) : bottom, max(left, 0) : right]
        above, before = max(-top, 0), max(-left, 0)
        borders = above, bottom - top - above - inside.shape[0], before, right - left - before - inside.shape[1]
        whole = cv2.copyMakeBorder(inside, *borders, cv2.BORDER_CONSTANT, value=(GREY,) * 3)
        shrinks = max(whole.shape[:2]) > max(self.size)
        return cv2.resize(whole, self.size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


class ImageTower(Protocol):
    @property
    def device(self) -> str: ...

    def run(self, inputs: Arrays) -> Arrays: ...


@runtime_checkable
class _CutsItself(Protocol):
    def cut_and_run(self, windows: Windows, others: Arrays) -> Arrays: ...


def run_on_windows(tower: ImageTower, windows: Windows, **others: np.ndarray) -> Arrays:
    """Embeddings are rounded to half precision, so that stored ones are small and give the very same results."""
    if isinstance(tower, _CutsItself):
        answer = tower.cut_and_run(windows, others)
    else:
        answer = tower.run({windows.name: windows.cut()} | others)
    return {
        name: values.astype(np.float16, copy=False) if name == "embeddings" else values
        for name, values in answer.items()
    }
