"""Boxes in an image, as (..., 4) arrays of x0, y0, x1, y1."""

import math
from typing import Any

import numpy as np

STILL = np.eye(3)  # the warp of a camera that did not move


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each box in `first` with each in `second`."""
    a, b = first.T.copy(), second.T.copy()  # NumPy is many times faster along a row of boxes than within one
    across, down = (np.minimum.outer(a[n + 2], b[n + 2]) - np.maximum.outer(a[n], b[n]) for n in (0, 1))
    return np.multiply(np.maximum(across, 0, out=across), np.maximum(down, 0, out=down), out=down)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of each box in `first` with each in `second`."""
    shared = shared_areas(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def centre(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]


def extent(boxes: np.ndarray) -> np.ndarray:
    """The side of a square of the same area."""
    return np.sqrt(np.maximum(areas(boxes), 1e-9))


def around(middle: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.concatenate([middle - size / 2, middle + size / 2], -1)


def iou(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union of two boxes."""
    a, b = first.tolist(), second.tolist()  # plain floats, as following asks this hundreds of times a frame
    shared = _shared_area(a, b)
    return shared and shared / (_area(a) + _area(b) - shared)


def share_inside(box: np.ndarray, other: np.ndarray) -> float:
    return _shared_area(box.tolist(), other.tolist()) / max(_area(box.tolist()), 1e-9)


def size_ratio(first: np.ndarray, second: np.ndarray) -> float:
    """Of the extents of two boxes."""
    return math.sqrt(max(_area(first.tolist()), 1e-9) / max(_area(second.tolist()), 1e-9))


def _area(box: list[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _shared_area(a: list[float], b: list[float]) -> float:
    if a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]:
        return 0.0
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)


def looks_stacked(upper: Any, lower: Any) -> Any:
    """Whether the first box stands as that of a thing on the second would. It takes arrays, or torch's tensors."""
    (x0, y0, x1, y1), (left, top, right, bottom) = upper.T, lower.T
    is_over = (x1.clip(max=right) - x0.clip(min=left) > (x1 - x0) / 2) & (y0 < top)
    return is_over & (top - 0.15 * (y1 - y0) < y1) & (y1 < bottom)


def clipped(boxes: np.ndarray, width: float, height: float) -> np.ndarray:
    return np.minimum(np.maximum(boxes, 0), np.array([width, height] * 2))


def warped(box: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """After an affine (3, 3) warp. The box does not grow when the picture merely turns."""
    (x0, y0, x1, y1), ((a, b, right), (c, d, down), _) = box.tolist(), warp.tolist()
    x, y = (a * (x0 + x1) + b * (y0 + y1)) / 2 + right, (c * (x0 + x1) + d * (y0 + y1)) / 2 + down
    across, high = (x1 - x0) * math.hypot(a, c) / 2, (y1 - y0) * math.hypot(b, d) / 2
    return np.array([x - across, y - high, x + across, y + high])


def travel(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How far a box moved in x and y. One edge alone does not count, as that is how a box gets partly hidden."""
    steps = (after - before).reshape(2, 2)
    return np.where(steps[0] * steps[1] > 0, np.sign(steps[0]) * np.abs(steps).min(0), 0)


def quarter_turns(boxes: np.ndarray, size: tuple[int, int], degrees_clockwise: int) -> np.ndarray:
    """(N, 4) boxes of a picture of this width and height, once the picture has been turned."""
    for _ in range(degrees_clockwise // 90):
        boxes = np.column_stack([size[1] - boxes[:, 3], boxes[:, 0], size[1] - boxes[:, 1], boxes[:, 2]])
        size = size[1], size[0]
    return boxes
