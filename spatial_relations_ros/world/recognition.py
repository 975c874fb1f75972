"""Recognising an object by its label, its colours and where it was in the picture."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..core.geometry.boxes import areas, around, centre, overlap, share_inside, shared_areas, sides
from ..core.scene import SECOND, Scene, SceneObject, boxes_of
from ..seeing.appearance import unlikeness
from .objects import WorldObject

SAME_COLOURS = 0.5
_OTHER_COLOURS, _CLEARLY_BETTER, _SAME_PLACE = 0.75, 0.2, 0.4
_SAME_BOX, _ANOTHER_ROOM = 0.8, 4.0  # an overlap, and metres
_BREAK_NS, _COVERED_BREAK_NS = SECOND // 4, 2 * SECOND


def contradicts(thing: WorldObject, item: SceneObject, now: int) -> bool:
    """Whether an object that carries this thing's track id must be another one. Detectors do reuse their ids."""
    is_relabelled = item.label != thing.label
    stayed = overlap(thing.box, np.array(item.box)) > 0.1
    if stayed and not is_relabelled:
        return False
    recoloured = (
        min(unlikeness(look, item.appearance) for look in (thing.colours, thing.sighting.appearance)) > _OTHER_COLOURS
    )
    return recoloured or (is_relabelled and (not stayed or now - thing.last_seen_ns > SECOND))


def relabelled(item: SceneObject, known: Iterable[WorldObject], scene: Scene, first_seen: int) -> WorldObject | None:
    """The object that had this very box until a moment ago, under another label. Detectors waver between classes."""
    here = [
        thing
        for thing in known
        if thing.camera == scene.frame_id
        and 0 < first_seen - thing.last_seen_ns <= _BREAK_NS
        and _overlap(thing, item) > _SAME_BOX
        and thing.label != item.label
        and unlikeness(thing.sighting.appearance, item.appearance) < SAME_COLOURS
    ]
    return here[0] if len(here) == 1 else None


def is_mislabelled(thing: WorldObject) -> bool:
    """Another label has had clearly more time than the one in its name."""
    return max(thing.label_ns.values(), default=0) > 2 * thing.label_ns[thing.label] + SECOND


def is_elsewhere(thing: WorldObject, scene: Scene) -> bool:
    """The camera is now so far from where it saw this that it must be looking at other things."""
    if thing.seen_from is None or scene.viewpoint is None or thing.in_transit or thing.place:
        return False
    return bool(np.linalg.norm(thing.seen_from - scene.viewpoint.pose[:3, 3]) > _ANOTHER_ROOM)


def is_covered(position: int, objects: Sequence[SceneObject]) -> bool:
    """Whether another box of a similar size lies over its middle, which is where its colours are read."""
    boxes = boxes_of(objects)
    sizes, middle = areas(boxes), around(centre(boxes[[position]]), sides(boxes[[position]]) / 2)
    over = shared_areas(middle, boxes)[0] > 0.6 * areas(middle)
    over[position] = False
    return bool((over & (sizes < 8 * sizes[position])).any())  # a far larger one is its table, which hides nothing


def left_in_place(item: SceneObject, missing: Sequence[WorldObject], first_seen: int) -> WorldObject | None:
    """A covered object shows the colours of what covers it, so it is recognised by its position alone."""
    here = [
        thing
        for thing in missing
        if _continues(thing, item, first_seen, _COVERED_BREAK_NS) or _overlap(thing, item) > 0.7
    ]
    return here[0] if len(here) == 1 else None


def emerges(item: SceneObject, missing: Sequence[WorldObject], first_seen: int) -> WorldObject | None:
    """What an undetected arm has just uncovered shows part of the arm's colours, and is recognised by its position."""
    here = [i for i in missing if not i.in_transit and _continues(i, item, first_seen, _COVERED_BREAK_NS)]
    return here[0] if len(here) == 1 else None


def recognise(
    item: SceneObject, missing: Sequence[WorldObject], rivals: Sequence[SceneObject], first_seen: int, settled: bool
) -> WorldObject | None:
    """The missing object that this must be: the only one like it, or clearly the best. Doubt gives None."""
    alike = [
        i for i in missing if unlikeness(i.colours, item.appearance) < SAME_COLOURS or _continues(i, item, first_seen)
    ]
    if not alike:
        return None
    costs = {thing: _cost(thing, item) for thing in alike}
    close = [thing for thing in alike if costs[thing] <= min(costs.values()) + _CLEARLY_BETTER]
    best = max(close, key=lambda thing: thing.last_seen_ns)
    # Two names that were never in use at the same time may well be one object, and are no reason for a third.
    if any(other is not best and other.last_seen_ns >= best.first_seen_ns for other in close):
        return None
    if any(_cost(best, rival) <= costs[best] + _CLEARLY_BETTER for rival in rivals):
        return None
    return best if settled or _overlap(best, item) > _SAME_PLACE or _continues(best, item, first_seen) else None


def _overlap(thing: WorldObject, item: SceneObject) -> float:
    return overlap(thing.box, np.array(item.box))


def _continues(thing: WorldObject, item: SceneObject, first_seen: int, longest_break: int = _BREAK_NS) -> bool:
    """Whether a track only broke. A half-hidden object's box jumps in size and colour, but stays where it was."""
    old, new = thing.box, np.array(item.box)
    return (
        first_seen - thing.last_seen_ns <= longest_break and max(share_inside(old, new), share_inside(new, old)) > 0.7
    )


def _cost(thing: WorldObject, item: SceneObject) -> float:
    expected = thing.in_transit or _overlap(thing, item) > _SAME_PLACE
    return unlikeness(thing.colours, item.appearance) + (0.0 if expected else 0.3)
