"""Depth images as float32 metres, with 0 where there is no reading."""

import numpy as np

from ..errors import InputError
from .camera import Lens, moved

_PLAUSIBLE_METRES = (0.04, 60.0)
_COARSE_SIDE = 160
_GRID = np.stack(np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2), -1).reshape(-1, 2)
_RADIUS = np.linalg.norm(2 * _GRID - 1, axis=1)
_INNER, _OVAL = (np.abs(_GRID - 0.5) < 0.25).all(1), _RADIUS < 0.95
_LEAST_READINGS = 0.25


def in_metres(depth: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """From whole millimetres or float metres, times `scale`."""
    if not isinstance(depth, np.ndarray) or depth.dtype.kind not in "uif" or depth.itemsize < 2 or not depth.size:
        raise InputError("depth must be a NumPy array of uint16 millimetres or float metres")
    if depth.shape[2:] not in ((), (1,)) or depth.ndim < 2:
        raise InputError(f"depth must have the shape (height, width), not {depth.shape}")
    is_float = depth.dtype.kind == "f"
    metres = np.multiply(depth.reshape(depth.shape[:2]), scale * (1 if is_float else 0.001), dtype=np.float32)
    if depth.dtype.kind != "u":
        metres[~((metres > 0) & (metres < np.inf))] = 0
    sample = metres[::16, ::16]
    if sample.any() and not _PLAUSIBLE_METRES[0] < (usual := np.median(sample[sample > 0])) < _PLAUSIBLE_METRES[1]:
        raise InputError(
            f"the depth is typically {usual:.3g} m, "
            f"so it is probably not in {'metres' if is_float else 'millimetres'}; "
            f"convert it, or set depth_scale (to {0.001 if usual > 1 else 1000} if it is in the other unit)"
        )
    return metres


def aligned_metres(depth: np.ndarray, size: tuple[int, int], scale: float = 1.0) -> np.ndarray:
    """For depth that is said to be aligned to a colour image of this size. Its resolution may differ."""
    metres = in_metres(depth, scale)
    if abs(metres.shape[1] * size[1] / (metres.shape[0] * size[0]) - 1) > 0.02:
        raise InputError(
            f"depth of {metres.shape[1]}x{metres.shape[0]} cannot be aligned to an image of {size[0]}x{size[1]}"
        )
    return metres


def coarse(depth: np.ndarray) -> np.ndarray:
    """Every few pixels. Blending would invent depths at edges and holes."""
    step = -(-max(depth.shape) // _COARSE_SIDE)
    return np.ascontiguousarray(
        depth[min(step // 2, len(depth) - 1) :: step, min(step // 2, depth.shape[1] - 1) :: step]
    )


def reprojected(depth: np.ndarray, own: Lens, to_colour: np.ndarray, colour: Lens, size: tuple[int, int]) -> np.ndarray:
    """As the colour camera would have measured it, at a resolution low enough to leave no gaps."""
    step = max(1, round(own.fx / 250))
    rows, columns = np.nonzero(depth[::step, ::step])
    pixels = np.column_stack([columns, rows]) * float(step)
    points = moved(to_colour, own.rays(pixels) * depth[::step, ::step][rows, columns, None])
    shrink = min(1.0, own.fx / step / colour.fx / 1.2)
    width, height = max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))
    x, y = np.floor((colour.project(points) + 0.5) * [width / size[0], height / size[1]]).astype(int).T
    inside = (points[:, 2] > 0) & (x >= 0) & (x < width) & (y >= 0) & (y < height)
    nearest = np.full(height * width, np.inf, np.float32)
    np.minimum.at(nearest, (y * width + x)[inside], points[inside, 2].astype(np.float32))
    return np.where(np.isfinite(nearest), nearest, 0).reshape(height, width)


def sampled(depth: np.ndarray, pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """At pixels of a colour image of this size, whatever the depth's own resolution."""
    last = np.array(depth.shape[::-1]) - 1
    x, y = np.moveaxis(np.clip(pixels * (last + 1) / size, 0, last).astype(int), -1, 0)
    return depth[y, x]


def grid_in(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, None, :2] + _GRID * (boxes[:, None, 2:] - boxes[:, None, :2])


def distances(depth: np.ndarray, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The median depth of each box's inner half; NaN for glass and holes."""
    readings = np.sort(sampled(depth, grid_in(boxes)[:, _INNER], size), axis=1)
    counts = (readings > 0).sum(1)
    middle = readings[np.arange(len(boxes)), -1 - counts // 2]
    return np.where(counts >= _LEAST_READINGS * _INNER.sum(), middle, np.nan)


def surfaces(depth: np.ndarray, boxes: np.ndarray, size: tuple[int, int], lens: Lens) -> list[np.ndarray]:
    """For each box, points of its object in the optical frame; none for glass and holes."""
    pixels = grid_in(boxes)[:, _OVAL]
    readings, middle = sampled(depth, pixels, size), distances(depth, boxes, size)[:, None]
    across = ((boxes[:, 2:] - boxes[:, :2]) / [lens.fx, lens.fy]).max(1, keepdims=True) * middle
    # What lies much nearer or further than the object is wide must be something else.
    own = (readings > 0) & (np.abs(readings - middle) < 0.7 * across + 0.005)
    return [points[kept] for points, kept in zip(lens.rays(pixels) * readings[..., None], own, strict=True)]
