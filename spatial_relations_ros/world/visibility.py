"""Why an object that a camera saw is not in its picture now. Absence says something only where it should be seen."""

from collections.abc import Collection, Iterable

import numpy as np

from ..core.geometry.boxes import areas, share_inside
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
    for thing in unseen:
        if thing.camera == scene.frame_id and thing.sight is not Sight.GONE:
            thing.sight, thing.hidden_by = _sight(thing, occluders, scene)
            thing.sight = Sight.HIDDEN if thing in covered else thing.sight


def _sight(thing: WorldObject, occluders: list[WorldObject], scene: Scene) -> tuple[Sight, WorldObject | None]:
    if thing.container and thing.container.sight in (Sight.VISIBLE, Sight.HIDDEN) and not scene.cues.blind:
        return Sight.HIDDEN, thing.container
    box, picture = thing.box, np.array([0, 0, scene.width, scene.height])
    if thing.is_settled and thing.place and scene.viewpoint:
        (box,), (depth,) = expected_boxes(*as_arrays([thing.place]), scene.viewpoint)
        if depth <= 0:
            return Sight.OUT_OF_VIEW, None
    has_left = thing.in_transit and (np.abs(box - picture) < _EDGE_PIXELS).any()
    if scene.cues.blind or thing.container or has_left or share_inside(box, picture) < _IN_PICTURE:
        return Sight.OUT_OF_VIEW, None
    if over := [other for other in occluders if share_inside(box, other.box) > _HIDDEN]:
        return Sight.HIDDEN, min(over, key=lambda other: areas(other.box))
    if any(share_inside(box, np.array(gripper)) > _HIDDEN / 2 for gripper in scene.cues.grippers):
        return Sight.HIDDEN, None
    return Sight.MISSING, None
