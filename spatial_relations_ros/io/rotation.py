"""Turning a sideways or upside-down camera's view upright."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.geometry.boxes import quarter_turns
from ..core.scene import SceneObject, boxes_of


def upright(rgb: np.ndarray, boxes: np.ndarray, degrees_clockwise: int) -> tuple[np.ndarray, np.ndarray]:
    boxes = quarter_turns(boxes, (rgb.shape[1], rgb.shape[0]), degrees_clockwise)
    return np.ascontiguousarray(np.rot90(rgb, -degrees_clockwise // 90)), boxes


def upright_objects(
    rgb: np.ndarray, objects: Sequence[SceneObject], degrees_clockwise: int
) -> tuple[np.ndarray, list[SceneObject]]:
    rgb, boxes = upright(rgb, boxes_of(objects), degrees_clockwise)
    return rgb, [replace(item, box=tuple(box)) for item, box in zip(objects, boxes.tolist(), strict=True)]
