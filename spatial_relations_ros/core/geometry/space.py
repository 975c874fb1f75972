"""Objects as upright boxes in a fixed frame, and what a camera can tell about a place."""

from collections.abc import Sequence

import numpy as np

from ..scene import Place, Viewpoint
from .boxes import around
from .camera import Lens, moved, seen_from
from .depth import grid_in, sampled

_LEAST_POINTS, _LEAST_SIZE = 8, 0.01
_LEAST_PIXELS = 8


def place_of(points: np.ndarray, pose: np.ndarray) -> Place | None:
    """The box around what the camera sees of an object."""
    if len(points) < _LEAST_POINTS:
        return None
    ordered, outliers = np.sort(moved(pose, points), axis=0), len(points) // 30
    low, high = ordered[outliers], ordered[-1 - outliers]
    return Place(tuple(((low + high) / 2).tolist()), tuple(np.maximum(1.1 * (high - low), _LEAST_SIZE).tolist()))


def joined(first: Place, second: Place) -> Place:
    positions, sizes = as_arrays([first, second])
    low, high = (positions - sizes / 2).min(0), (positions + sizes / 2).max(0)
    return Place(tuple(((low + high) / 2).tolist()), tuple((high - low).tolist()))


def as_arrays(places: Sequence[Place]) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) positions and sizes."""
    return np.array([p.position for p in places]).reshape(-1, 3), np.array([p.size for p in places]).reshape(-1, 3)


def gaps(positions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(N, N, 3) free space between boxes along each axis."""
    return np.maximum(np.abs(positions[:, None] - positions) - (sizes[:, None] + sizes) / 2, 0)


def expected_boxes(positions: np.ndarray, sizes: np.ndarray, view: Viewpoint) -> tuple[np.ndarray, np.ndarray]:
    """Where a camera would show these places, and at which depth. That is negative behind the camera."""
    points, lens = seen_from(view.pose, positions), Lens(*view.intrinsics)  # type: ignore[arg-type]
    across = np.sqrt(np.square(sizes) @ np.square(view.pose[:3, :2]))
    return around(lens.project(points), across * [lens.fx, lens.fy] / np.maximum(points[:, 2:], 1e-6)), points[:, 2]


def room_behind(positions: np.ndarray, sizes: np.ndarray, view: Viewpoint, size: tuple[int, int]) -> np.ndarray:
    """How many metres the camera sees past the middle of each place: over 0 if it is empty.

    NaN where it cannot tell: outside the picture, too small in it, or in a hole of the depth image.
    """
    boxes, depths = expected_boxes(positions, sizes, view)
    middles, spans = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    inner = around(middles, spans / 2)
    visible = (
        (depths > 0.1) & (inner[:, :2] >= 0).all(1) & (inner[:, 2:] <= size).all(1) & (spans.max(1) >= _LEAST_PIXELS)
    )
    room = np.full(len(positions), np.nan)
    if view.depth is not None and visible.any():
        readings = sampled(view.depth, grid_in(inner[visible])[:, ::5], size)
        # A low percentile, so that part of the object, or of something before it, is enough to leave it in peace.
        nearest = np.sort(readings, axis=1)[:, readings.shape[1] // 4]
        room[visible] = np.where(nearest > 0, nearest - depths[visible], np.nan)
    return room
