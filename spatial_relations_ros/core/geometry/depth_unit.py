"""Noticing depth in the wrong unit. Two views of one surface meet in space only if depth and poses agree in scale."""

import numpy as np

from .camera import Lens, moved, seen_from
from .depth import sampled

_FACTORS = (1.0, 0.1, 0.25, 0.2, 0.5, 10.0)  # as given, and the units that sensors really use
_GRID = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 20)] * 2), -1).reshape(-1, 2)
_LEAST_POINTS = 20
_LEAST_MOVE = 0.1  # metres between two views
_AGREES, _MOST_VIEWS = 0.02, 12  # share of the depth; how many pairs of views are tried before it is trusted


class UnitCheck:
    def __init__(self) -> None:
        self._last: tuple[np.ndarray, np.ndarray] | None = None  # a view's points and pose
        self._counts, self._views = np.zeros((len(_FACTORS), 2)), 0  # points that met, of those that could

    def wrong_by(self, depth: np.ndarray, lens: Lens, pose: np.ndarray, size: tuple[int, int]) -> float:
        """The factor that the depth needs, or 0 while nothing speaks against it."""
        has_moved = self._last is None or np.linalg.norm(pose[:3, 3] - self._last[1][:3, 3]) > _LEAST_MOVE
        if has_moved and self._views < _MOST_VIEWS:
            if self._last is not None:
                self._counts += [self._points_met(factor, depth, lens, pose, size) for factor in _FACTORS]
                self._views += 1
            readings = sampled(depth, _GRID * size, size)
            self._last = (lens.rays(_GRID * size) * readings[:, None])[readings > 0], pose
        met, comparable = self._counts.T
        best = int(met.argmax())
        is_clear = met[best] > max(3 * met[0], comparable[best] / 3, _LEAST_POINTS)
        return _FACTORS[best] if best and is_clear else 0.0

    def _points_met(
        self, factor: float, depth: np.ndarray, lens: Lens, pose: np.ndarray, size: tuple[int, int]
    ) -> tuple[int, int]:
        assert self._last
        points = seen_from(pose, moved(self._last[1], factor * self._last[0]))
        pixels = lens.project(points)
        in_view = (points[:, 2] > 0) & (pixels >= 0).all(1) & (pixels < size).all(1)
        readings = factor * sampled(depth, pixels, size)
        met = np.abs(readings - points[:, 2]) < _AGREES * points[:, 2]
        return int((met & in_view).sum()), int(((readings > 0) & in_view).sum())
