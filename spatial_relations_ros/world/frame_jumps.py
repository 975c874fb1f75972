"""Noticing that the fixed frame jumped, as `map` does when a robot relocalises. All places then shift at once."""

from collections.abc import Sequence

import numpy as np

from ..core.geometry.boxes import iou
from ..core.geometry.camera import are_near
from ..core.scene import SECOND, SceneObject
from .objects import WorldObject

_LEAST_JUMP, _LARGEST_UNSEEN_JUMP = 0.12, 1.5  # metres
_AGREEMENT = 0.06


def jump_in_view(
    tracked: Sequence[tuple[WorldObject, SceneObject]], poses: tuple[np.ndarray, np.ndarray], now: int
) -> np.ndarray | None:
    """The camera's pose leapt between two frames, and the objects stayed where they were in its picture."""
    before, after = poses
    if are_near(before, after, 0.02, 0.5):
        return None
    jump = after @ np.linalg.inv(before)
    fresh = [(i, item) for i, item in tracked if i.place and item.place and now - i.last_seen_ns <= SECOND]
    steady = [(i, item) for i, item in fresh if iou(np.array(i.track.box), np.array(item.box)) > 0.5]
    if not steady or 2 * len(steady) <= len(fresh):
        return None
    old, new = _positions([i for i, _ in steady]), _positions([item for _, item in steady])
    if np.median(np.linalg.norm(new - old, axis=1)) < _LEAST_JUMP:
        return None
    misfits = new - (old @ jump[:3, :3].T + jump[:3, 3])
    if np.median(np.linalg.norm(misfits, axis=1)) > _AGREEMENT:
        return None
    jump[:3, 3] += np.median(misfits, axis=0)
    return jump


def jump_out_of_view(strangers: Sequence[SceneObject], missed: Sequence[WorldObject]) -> np.ndarray | None:
    """Three or more objects are missing from their places, and the same arrangement stands a little way off."""
    if min(len(strangers), len(missed)) < 3:
        return None
    shifts = _positions(strangers)[:, None] - _positions(missed)
    same = np.array([[item.label == thing.label for thing in missed] for item in strangers])
    best, most = np.zeros(3), 0
    for shift in shifts[same & (np.linalg.norm(shifts, axis=-1) < _LARGEST_UNSEEN_JUMP)]:
        agreeing = same & (np.linalg.norm(shifts - shift, axis=-1) < _AGREEMENT)
        if (count := min(agreeing.any(0).sum(), agreeing.any(1).sum())) > most:
            best, most = shifts[agreeing].mean(0), count
    if most < max(3, 0.7 * len(missed)):
        return None
    jump = np.eye(4)
    jump[:3, 3] = best
    return jump


def _positions(placed: Sequence[WorldObject | SceneObject]) -> np.ndarray:
    return np.array([each.place.position for each in placed if each.place])
