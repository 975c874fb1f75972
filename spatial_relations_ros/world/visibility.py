"""Whether an object should be visible, and why it is not. Absence says something only where it should be seen."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.geometry.boxes import areas, share_inside, shared_areas
from ..core.geometry.camera import are_near
from ..core.geometry.space import as_arrays, expected_boxes, room_behind
from ..core.scene import SECOND, Place, Viewpoint
from ..core.settings import setting
from ..core.view import View
from .objects import FURNITURE, Sight, WorldObject


@dataclass(frozen=True)
class VisibilityNumbers:
    min_hidden: float = setting(0.5, "Share of its box that a thing hides. More calls it missing.", (0.2, 0.9))
    min_hidden_by_arm: float = setting(0.25, "The same for a gripper.", (0.1, 0.9))
    min_in_picture: float = setting(0.7, "Share of a box that is in view. Less calls it missing.", (0.3, 1))
    flat_m: float = setting(0.03, "Height under which depth cannot tell a thing from its support.", (0.01, 0.1))
    empty_s: float = setting(1.0, "For which a place must look empty. More keeps what is gone.", (0.3, 5))
    flat_empty_s: float = setting(3.0, "The same for a flat thing, which only a detector can find.", (1, 10))


NUMBERS = VisibilityNumbers()
_EDGE_PIXELS = 3
_VIEWS_KEPT, _VIEWS_OF_A_POSE = 600, 3  # Several of each pose are kept, as one may be off.


def note_unseen(
    unseen: Iterable[WorldObject], seen: Collection[WorldObject], covered: Collection[WorldObject], view: View
) -> None:
    """Sets their `sight`. `covered` are those that the tracker holds in place, under or behind something."""
    occluders = [thing for thing in seen if thing.is_sure and not thing.track.is_surface]
    things = [thing for thing in unseen if thing.camera == view.frame_id and thing.sight is not Sight.GONE]
    for thing, box in zip(things, _boxes_in_picture(things, view), strict=True):
        sight, hidden_by = _sight(thing, box, occluders, view)
        thing.set_sight(Sight.HIDDEN if thing in covered else sight, view.stamp_ns, hidden_by)


def _boxes_in_picture(things: list[WorldObject], view: View) -> list[np.ndarray | None]:
    """Where each should be, or None if that is out of view. All at once, as hundreds may be remembered."""
    boxes, is_in_view = np.array([thing.box for thing in things], float).reshape(-1, 4), np.ones(len(things), bool)
    places = {row: thing.place for row, thing in enumerate(things) if thing.is_settled and thing.place}
    if places and view.viewpoint:
        boxes[list(places)], depths = expected_boxes(*as_arrays(list(places.values())), view.viewpoint)
        is_in_view[list(places)] = depths > 0
    picture = np.array([[0, 0, view.width, view.height]])
    has_left = np.array([thing.in_transit for thing in things], bool) & (np.abs(boxes - picture) < _EDGE_PIXELS).any(1)
    shown = shared_areas(boxes, picture)[:, 0] / np.maximum(areas(boxes), 1e-9)
    is_in_view &= ~has_left & (shown >= NUMBERS.min_in_picture)
    return [box if is_shown else None for box, is_shown in zip(boxes, is_in_view.tolist(), strict=True)]


def _sight(
    thing: WorldObject, box: np.ndarray | None, occluders: list[WorldObject], view: View
) -> tuple[Sight, WorldObject | None]:
    if thing.container and thing.container.sight in (Sight.VISIBLE, Sight.HIDDEN) and not view.blindness:
        return Sight.HIDDEN, thing.container
    if view.blindness or thing.container or box is None:
        return Sight.OUT_OF_VIEW, None
    over = [
        other for other in occluders if share_inside(box, other.box) > NUMBERS.min_hidden and _may_hide(other, thing)
    ]
    if over:
        return Sight.HIDDEN, min(over, key=lambda other: (not other.name, float(areas(other.box))))
    if any(share_inside(box, np.array(gripper)) > NUMBERS.min_hidden_by_arm for gripper in view.grippers):
        return Sight.HIDDEN, None
    return Sight.MISSING, None


def _may_hide(other: WorldObject, thing: WorldObject) -> bool:
    """Not what the thing stands on. Nor what stood there, unmoved, while the thing stood there and was seen."""
    if other in thing.ancestors():
        return False
    since_ns = thing.last_seen_ns - SECOND
    moved_ns = max(each.path.moved_ns if each.path else since_ns for each in (other, thing))
    return max(moved_ns, other.first_seen_ns) >= since_ns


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

    def observe(self, frame: View, unseen: Sequence[WorldObject]) -> list[WorldObject]:
        """`unseen` have a place, and are not in this frame. Returns those that are gone."""
        view, size, now = frame.viewpoint, (frame.width, frame.height), frame.stamp_ns
        if view is None or view.depth is None:
            self._doubts.pop(frame.frame_id, None)
            return []
        if sum(are_near(view.pose, kept.pose, 0.2, 15) for kept, _, _ in list(self._views)[-12:]) < _VIEWS_OF_A_POSE:
            self._views.append((view, size, now))
        if (places := [thing.place for thing in unseen if thing.place]) != self._places:
            self._places, self._arrays = places, as_arrays(places)  # hundreds, which seldom change
        positions, sizes = self._arrays
        room, flat = room_behind(positions, sizes, view, size), sizes[:, 2] < NUMBERS.flat_m
        # A flat thing is given longer to be detected, and only from near enough that a detector should manage.
        near = np.linalg.norm(positions - view.pose[:3, 3], axis=1) < 15 * sizes.max(1)
        near &= sizes.max(1) < FURNITURE  # which detectors often miss from close by
        seen_through = _looks_empty(room, sizes)
        empty = seen_through | (flat & near & (room > -NUMBERS.flat_m))
        before, doubts, gone = self._doubts.get(frame.frame_id, {}), {}, []
        for index, thing in enumerate(unseen if before else ()):
            if thing in before and not empty[index]:
                # A noisy pose makes single frames look beside the place, so one of them does not end the doubt.
                doubt = before[thing]
                if thing.last_seen_ns < doubt.since_ns and now - doubt.latest_ns <= NUMBERS.empty_s * SECOND / 2:
                    doubts[thing] = doubt
        waits = np.where(seen_through & ~flat, NUMBERS.empty_s * SECOND, NUMBERS.flat_empty_s * SECOND)
        for index in np.flatnonzero(empty).tolist():
            thing = unseen[index]
            since = max(before[thing].since_ns if thing in before else now, thing.last_seen_ns)
            if now - since >= waits[index]:
                gone.append(thing)
            else:
                doubts[thing] = _Doubt(since, now)
        self._doubts[frame.frame_id] = doubts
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
