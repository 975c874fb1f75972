"""Why an object that a camera saw is not in its picture now. Absence says something only where it should be seen."""

from collections.abc import Collection, Iterable

import numpy as np

from ..core.geometry.boxes import areas, share_inside, shared_areas
from ..core.geometry.space import as_arrays, expected_boxes
from ..core.scene import Scene
from .containers import is_surface
from .objects import Sight, WorldObject

_HIDDEN = 0.5  # share of its box that something else must cover
_IN_PICTURE = 0.7  # share of its box that must lie in the picture
_EDGE_PIXELS = 3


def note_unseen(
    unseen: Iterable[WorldObject], seen: Collection[WorldObject], covered: Collection[WorldObject], scene: Scene
) -> None:
    """`covered` are those that the follower knows to be under or behind something."""
    occluders = [thing for thing in seen if not is_surface(thing.label)]
    things = [thing for thing in unseen if thing.camera == scene.frame_id and thing.sight is not Sight.GONE]
    for thing, box in zip(things, _boxes_in_picture(things, scene), strict=True):
        thing.sight, thing.hidden_by = _sight(thing, box, occluders, scene)
        thing.sight = Sight.HIDDEN if thing in covered else thing.sight


def _boxes_in_picture(things: list[WorldObject], scene: Scene) -> list[np.ndarray | None]:
    """Where each should be, or None if that is out of view. All at once, as hundreds may be remembered."""
    boxes, is_in_view = np.array([thing.box for thing in things], float).reshape(-1, 4), np.ones(len(things), bool)
    places = {row: thing.place for row, thing in enumerate(things) if thing.is_settled and thing.place}
    if places and scene.viewpoint:
        boxes[list(places)], depths = expected_boxes(*as_arrays(list(places.values())), scene.viewpoint)
        is_in_view[list(places)] = depths > 0
    picture = np.array([[0, 0, scene.width, scene.height]])
    has_left = np.array([thing.in_transit for thing in things], bool) & (np.abs(boxes - picture) < _EDGE_PIXELS).any(1)
    is_in_view &= ~has_left & (shared_areas(boxes, picture)[:, 0] >= _IN_PICTURE * np.maximum(areas(boxes), 1e-9))
    return [box if is_shown else None for box, is_shown in zip(boxes, is_in_view.tolist(), strict=True)]


def _sight(
    thing: WorldObject, box: np.ndarray | None, occluders: list[WorldObject], scene: Scene
) -> tuple[Sight, WorldObject | None]:
    if thing.container and thing.container.sight in (Sight.VISIBLE, Sight.HIDDEN) and not scene.cues.blind:
        return Sight.HIDDEN, thing.container
    if scene.cues.blind or thing.container or box is None:
        return Sight.OUT_OF_VIEW, None
    if over := [other for other in occluders if share_inside(box, other.box) > _HIDDEN]:
        return Sight.HIDDEN, min(over, key=lambda other: areas(other.box))
    if any(share_inside(box, np.array(gripper)) > _HIDDEN / 2 for gripper in scene.cues.grippers):
        return Sight.HIDDEN, None
    return Sight.MISSING, None
