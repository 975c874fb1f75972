"""Recognising an object by its place in the fixed frame, and noticing when that place is empty."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.geometry.boxes import centre, extent, sides
from ..core.geometry.camera import are_near
from ..core.geometry.space import as_arrays, expected_boxes, room_behind
from ..core.scene import SECOND, Place, Scene, SceneObject, Viewpoint
from ..seeing.appearance import unlikeness
from .objects import FURNITURE, WorldObject

_POSE_ERROR, _SHARE_OF_SIZE = 0.05, 0.7  # two views of one object agree to within 5 cm and this much of its size
_FLAT = 0.03  # metres; depth cannot tell a thing this thin from what it lies on
_EMPTY_NS, _FLAT_EMPTY_NS = SECOND, 3 * SECOND
_PARTIAL = 8  # times
_VIEWS_KEPT, _VIEWS_OF_A_POSE = 600, 3  # several, as one pose may be off


def separation(first: Place, second: Place) -> float:
    """How far apart two places are, where 1 is as far as two views of one object may be."""
    distance = np.linalg.norm(np.subtract(first.position, second.position))
    return float(distance / (_POSE_ERROR + _SHARE_OF_SIZE * max(*first.size, *second.size)))


def match_by_place(
    items: Sequence[SceneObject], known: Sequence[WorldObject], view: Viewpoint
) -> dict[int, WorldObject]:
    """By index in `items`. An item without depth is matched by where a known object would appear in the picture."""
    labels = {item.label for item in items}
    known = [thing for thing in known if thing.label in labels]
    if not known:
        return {}
    positions, sizes = as_arrays([thing.place for thing in known if thing.place])
    boxes, depths = expected_boxes(positions, sizes, view)
    costs = np.empty((len(items), len(known)))
    for row, item in enumerate(items):
        if item.place:
            gate = _POSE_ERROR + _SHARE_OF_SIZE * np.maximum(sizes.max(1), max(item.place.size))
            offsets, sight = positions - item.place.position, item.place.position - view.pose[:3, 3]
            # Along the line of sight a place is less sure, as the depth in a box may be that of what is behind.
            offsets -= 0.5 * np.outer(offsets @ sight, sight) / max(sight @ sight, 1e-9)
            costs[row] = np.linalg.norm(offsets, axis=1) / gate
        else:
            box = np.array(item.box)
            gate = _POSE_ERROR * view.intrinsics[0] / np.maximum(depths, 1e-6) + _SHARE_OF_SIZE * extent(box)
            # Either sighting may have shown only a part of it, so the sizes need agree only roughly.
            fits = (depths > 0.1) & (np.abs(np.log(sides(boxes).max(1) / sides(box).max())) < np.log(_PARTIAL))
            distances = np.linalg.norm(centre(boxes) - centre(box), axis=1) - extent(boxes) / 4
            costs[row] = np.where(fits, np.maximum(distances, 0) / gate, np.inf)
        costs[row, [thing.label != item.label for thing in known]] = np.inf
    gains = np.zeros_like(costs)
    for row, column in np.argwhere(costs < 1).tolist():
        # Squared, so that a shift common to a row of twins does not pair each with its neighbour.
        gains[row, column] = (
            2 - costs[row, column] ** 2 - 0.7 * unlikeness(known[column].colours, items[row].appearance)
        )
    rows, columns = linear_sum_assignment(-gains)
    return {
        row: known[column] for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if gains[row, column]
    }


class _Doubt(NamedTuple):
    """When a place first and last looked empty."""

    since_ns: int
    latest_ns: int


class Vacancies:
    """Remembered places that a camera looks at and finds empty."""

    def __init__(self) -> None:
        self._doubts: dict[str, dict[WorldObject, _Doubt]] = {}  # by camera
        self._views: deque[tuple[Viewpoint, tuple[int, int], int]] = deque(maxlen=_VIEWS_KEPT)
        self._places, self._arrays = list[Place](), as_arrays([])

    def doubted(self, camera: str) -> list[WorldObject]:
        return list(self._doubts.get(camera, ()))

    def observe(self, scene: Scene, unseen: Sequence[WorldObject]) -> list[WorldObject]:
        """`unseen` have a place, and are not in this frame. Returns those that are gone."""
        view, size, now = scene.viewpoint, (scene.width, scene.height), scene.stamp_ns
        if view is None or view.depth is None:
            self._doubts.pop(scene.frame_id, None)
            return []
        if sum(are_near(view.pose, kept.pose, 0.2, 15) for kept, _, _ in list(self._views)[-12:]) < _VIEWS_OF_A_POSE:
            self._views.append((view, size, now))
        if (places := [thing.place for thing in unseen if thing.place]) != self._places:
            self._places, self._arrays = places, as_arrays(places)  # hundreds, which seldom change
        positions, sizes = self._arrays
        room, flat = room_behind(positions, sizes, view, size), sizes[:, 2] < _FLAT
        # A flat thing is given longer to be detected, and only from near enough that a detector should manage.
        near = np.linalg.norm(positions - view.pose[:3, 3], axis=1) < 15 * sizes.max(1)
        near &= sizes.max(1) < FURNITURE  # which detectors often miss from close by
        seen_through = _looks_empty(room, sizes)
        empty = seen_through | (flat & near & (room > -_FLAT))
        before, doubts, gone = self._doubts.get(scene.frame_id, {}), {}, []
        for index, thing in enumerate(unseen if before else ()):
            if thing in before and not empty[index]:
                # A noisy pose makes single frames look beside the place, so one of them does not end the doubt.
                doubt = before[thing]
                if thing.last_seen_ns < doubt.since_ns and now - doubt.latest_ns <= _EMPTY_NS // 2:
                    doubts[thing] = doubt
        waits = np.where(seen_through & ~flat, _EMPTY_NS, _FLAT_EMPTY_NS)
        for index in np.flatnonzero(empty).tolist():
            thing = unseen[index]
            since = max(before[thing].since_ns if thing in before else now, thing.last_seen_ns)
            if now - since >= waits[index]:
                gone.append(thing)
            else:
                doubts[thing] = _Doubt(since, now)
        self._doubts[scene.frame_id] = doubts
        return gone

    def was_empty(self, place: Place, before_ns: int) -> bool:
        """Whether an earlier view looked through this place, so that what stands there now was brought."""
        positions, sizes = as_arrays([place])
        earlier = ((view, size) for view, size, at in self._views if at < before_ns)
        rooms = [room_behind(positions, sizes, view, size) for view, size in earlier]
        judged = [room[0] > 0 for room in rooms if room[0] > -max(place.size)]
        return 2 * sum(judged) > len(judged)

    def forget_views(self) -> None:
        self._views.clear()
        self._doubts.clear()


def _looks_empty(room: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return room > np.where(sizes.max(1) < FURNITURE, 0.01 + 0.1 * sizes[:, 2], 0.5 * sizes.max(1))
