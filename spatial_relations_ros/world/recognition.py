"""Recognising an object by its label, its colours and where it was in the picture."""

from collections.abc import Sequence

import numpy as np

from ..core.geometry.boxes import areas, around, centre, overlap, share_inside, sides
from ..core.scene import SECOND, SceneObject, boxes_of, shared_areas
from ..seeing.appearance import unlikeness
from .identity import Identity

SAME_LOOK = 0.5
_OTHER_LOOK, _CLEARLY_BETTER, _SAME_PLACE = 0.75, 0.2, 0.4
_BREAK_NS, _COVERED_BREAK_NS = SECOND // 4, 2 * SECOND


def contradicts(identity: Identity, item: SceneObject, now: int) -> bool:
    """Whether an object that carries this identity's track id must be another one. Detectors do reuse their ids."""
    relabelled = item.label != identity.label
    stayed = overlap(identity.box, np.array(item.box)) > 0.1
    if stayed and not relabelled:
        return False
    recoloured = (
        min(unlikeness(look, item.appearance) for look in (identity.look, identity.sighting.appearance)) > _OTHER_LOOK
    )
    return recoloured or (relabelled and (not stayed or now - identity.last_seen_ns > SECOND))


def is_covered(position: int, objects: Sequence[SceneObject]) -> bool:
    """Whether another box of a similar size lies over its middle, which is where its colours are read."""
    boxes = boxes_of(objects)
    sizes, middle = areas(boxes), around(centre(boxes[[position]]), sides(boxes[[position]]) / 2)
    over = shared_areas(middle, boxes)[0] > 0.6 * areas(middle)
    over[position] = False
    return bool((over & (sizes < 8 * sizes[position])).any())  # a far larger one is its table, which hides nothing


def left_in_place(item: SceneObject, missing: Sequence[Identity], first_seen: int) -> Identity | None:
    """A covered object shows the colours of what covers it, so it is recognised by its position alone."""
    here = [
        identity
        for identity in missing
        if _continues(identity, item, first_seen, _COVERED_BREAK_NS) or _overlap(identity, item) > 0.7
    ]
    return here[0] if len(here) == 1 else None


def emerges(item: SceneObject, missing: Sequence[Identity], first_seen: int) -> Identity | None:
    """What an undetected arm has just uncovered shows part of the arm's colours, and is recognised by its position."""
    here = [i for i in missing if not i.in_transit and _continues(i, item, first_seen, _COVERED_BREAK_NS)]
    return here[0] if len(here) == 1 else None


def recognise(
    item: SceneObject, missing: Sequence[Identity], rivals: Sequence[SceneObject], first_seen: int, settled: bool
) -> Identity | None:
    """The missing object that this must be: the only one like it, or clearly the best. Doubt gives None."""
    alike = [i for i in missing if unlikeness(i.look, item.appearance) < SAME_LOOK or _continues(i, item, first_seen)]
    if not alike:
        return None
    costs = {identity: _cost(identity, item) for identity in alike}
    close = [identity for identity in alike if costs[identity] <= min(costs.values()) + _CLEARLY_BETTER]
    best = max(close, key=lambda identity: identity.last_seen_ns)
    # Two names that were never in use at the same time may well be one object, and are no reason for a third.
    if any(other is not best and other.last_seen_ns >= best.first_seen_ns for other in close):
        return None
    if any(_cost(best, rival) <= costs[best] + _CLEARLY_BETTER for rival in rivals):
        return None
    return best if settled or _overlap(best, item) > _SAME_PLACE or _continues(best, item, first_seen) else None


def _overlap(identity: Identity, item: SceneObject) -> float:
    return overlap(identity.box, np.array(item.box))


def _continues(identity: Identity, item: SceneObject, first_seen: int, longest_break: int = _BREAK_NS) -> bool:
    """Whether a track only broke. A half-hidden object's box jumps in size and colour, but stays where it was."""
    old, new = identity.box, np.array(item.box)
    return (
        first_seen - identity.last_seen_ns <= longest_break
        and max(share_inside(old, new), share_inside(new, old)) > 0.7
    )


def _cost(identity: Identity, item: SceneObject) -> float:
    expected = identity.in_transit or _overlap(identity, item) > _SAME_PLACE
    return unlikeness(identity.look, item.appearance) + (0.0 if expected else 0.3)
