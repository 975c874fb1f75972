"""Whether an arm or a hand is with an object.

The finder sees a gripper in about half of the keyframes. But whatever carries a thing to a new place also covers the
background round it there, and uncovers it on leaving. That works for any arm, and with any detector.
"""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from ..core.geometry.boxes import STILL, areas, around, centre, extent, shared_areas, sides, warped
from ..core.scene import SECOND, Box, SceneObject, boxes_of

_RING = 0.35  # of its size, by which the surroundings of a box reach beyond it
_FOREIGN = 0.25  # share of one side of the surroundings that something must cover
_LAB_WEIGHTS, _DIFFERENT = np.array([0.4, 1, 1], np.float32), 14  # a shadow changes little but the lightness
_SNAPSHOTS, _SNAPSHOT_NS = 30, SECOND
_STEADY_CELLS = 1.5  # a camera that has moved further has another background
_IN_GRIPPER = 0.1  # share of a box with its surroundings that lies in a gripper's


class Contacts:
    def __init__(self) -> None:
        self._snapshots: deque[tuple[int, np.ndarray, dict[str, np.ndarray]]] = deque(maxlen=_SNAPSHOTS)
        self._drift = STILL

    def touched(
        self,
        small: np.ndarray,
        size: tuple[int, int],
        objects: Sequence[SceneObject],
        grippers: Sequence[Box],
        motion: np.ndarray | None,
        now: int,
    ) -> tuple[str, ...]:
        """The ids of those with an arm. `small` is the frame's thumbnail."""
        scale, lab = small.shape[1] / size[0], cv2.cvtColor(small, cv2.COLOR_RGB2LAB)
        self._follow_camera(STILL if motion is None else motion, size, scale, now)
        boxes = boxes_of(objects)
        wide = around(centre(boxes), sides(boxes) + 2 * _RING * extent(boxes)[:, None])
        in_gripper = (shared_areas(wide, np.reshape(grippers, (-1, 4))) > _IN_GRIPPER * areas(wide)[:, None]).any(1)
        touched = []
        for item, box, outer, is_in_gripper in zip(objects, boxes * scale, wide * scale, in_gripper, strict=True):
            if is_in_gripper or self._covered_share(lab, item.id, box, outer) > _FOREIGN:
                touched.append(item.id)
        if not self._snapshots or now - self._snapshots[-1][0] >= _SNAPSHOT_NS:
            self._snapshots.append((now, lab, {item.id: box * scale for item, box in zip(objects, boxes, strict=True)}))
        return tuple(touched)

    def _follow_camera(self, motion: np.ndarray, size: tuple[int, int], scale: float, now: int) -> None:
        self._drift, whole = motion @ self._drift, np.array([0.0, 0, *size])
        has_moved = np.abs(warped(whole, self._drift) - whole).max() * scale > _STEADY_CELLS
        if has_moved or (self._snapshots and now < self._snapshots[-1][0]):
            self._snapshots.clear()
            self._drift = STILL

    def _covered_share(self, lab: np.ndarray, track: str, box: np.ndarray, outer: np.ndarray) -> float:
        """Against moments at which the object was elsewhere. 0 if there is no such moment."""
        earlier = [
            picture
            for _, picture, boxes in self._snapshots
            if track in boxes and picture.shape == lab.shape and _is_apart(boxes[track], box)
        ]
        if not earlier:
            return 0.0
        (x0, y0, x1, y1), inner = np.rint(outer).clip(0).astype(int), np.rint(box).astype(int)
        backgrounds = np.array([earlier[n][y0:y1, x0:x1] for n in {0, len(earlier) // 2, len(earlier) - 1}], np.float32)
        distance = np.linalg.norm((backgrounds - lab[y0:y1, x0:x1]) * _LAB_WEIGHTS, axis=-1).min(0)
        left, top, right, bottom = (inner - [x0 + 1, y0 + 1, x0 - 1, y0 - 1]).clip(0)
        strips = distance[:top], distance[bottom:], distance[:, :left], distance[:, right:]
        return max((float((strip > _DIFFERENT).mean()) for strip in strips if strip.size), default=0.0)


def _is_apart(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(first[0] >= second[2] or second[0] >= first[2] or first[1] >= second[3] or second[1] >= first[3])
