"""Following grippers and hands between keyframes. They change shape too much for a template, so this uses flow."""

import cv2
import numpy as np

from ...core.geometry.boxes import sides
from .picture import Picture

_GRID = np.stack(np.meshgrid(*[np.linspace(0.15, 0.85, 6)] * 2), -1).reshape(-1, 2)
_MOVING_PIXELS, _MOVING_SHARE = 0.7, 0.25  # a gripper fills only part of its box, and the rest is background


def followed_grippers(boxes: np.ndarray, before: Picture, after: Picture) -> np.ndarray:
    """(N, 4) boxes in one picture, as they are in the next."""
    if not len(boxes) or before.size != after.size:
        return boxes[:0]
    points = ((boxes[:, None, :2] + _GRID * sides(boxes)[:, None]) * before.scale).astype(np.float32).reshape(-1, 1, 2)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, points, None, winSize=(15, 15), maxLevel=3)
    flows = ((moved - points) * found[..., None]).reshape(len(boxes), -1, 2)
    shifts = np.zeros((len(boxes), 2))
    for row, flow in enumerate(flows):
        if (moving := np.linalg.norm(flow, axis=1) > _MOVING_PIXELS).mean() > _MOVING_SHARE:
            shifts[row] = np.median(flow[moving], axis=0) / before.scale
    return boxes + np.tile(shifts, 2)
