"""Turning a sideways or upside-down camera's view upright."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.scene import SceneObject, boxes_of


def upright(rgb: np.ndarray, boxes: np.ndarray, degrees_clockwise: int) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(degrees_clockwise // 90):
        boxes = np.column_stack([len(rgb) - boxes[:, 3], boxes[:, 0], len(rgb) - boxes[:, 1], boxes[:, 2]])
        rgb = np.rot90(rgb, -1)
    return np.ascontiguousarray(rgb), boxes


def upright_objects(
    rgb: np.ndarray, objects: Sequence[SceneObject], degrees_clockwise: int
) -> tuple[np.ndarray, list[SceneObject]]:
    rgb, boxes = upright(rgb, boxes_of(objects), degrees_clockwise)
    return rgb, [replace(item, box=tuple(box)) for item, box in zip(objects, boxes.tolist(), strict=True)]
