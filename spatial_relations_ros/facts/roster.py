"""Which named object each tracked detection is, across occlusions and picks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..objects.appearance import unlikeness
from ..scene import SECOND, SceneObject, areas, boxes_of, overlaps, shared_areas
from .names import safe_stem

_REMEMBERED = 512  # missing objects that can still regain their names
_MAX_STEMS = 4096
_BREAK_NS, _COVERED_BREAK_NS = SECOND // 4, 2 * SECOND
_SAME_LOOK, _CLEARLY_BETTER, _SAME_PLACE = 0.5, 0.2, 0.4


@dataclass
class Identity:
    name: str
    sighting: SceneObject
    look: np.ndarray
    last_seen_ns: int


class Roster:
    def __init__(self, prefix: str = ""):
        self.identities: dict[str, Identity] = {}
        self._prefix = f"{safe_stem(prefix)}_" if prefix else ""
        self._numbers: Counter[str] = Counter()
        self._by_track: dict[str, Identity] = {}
        self._present_ns: dict[str, int] = {}
        self._newcomers: dict[str, tuple[int, int]] = {}  # when each nameless track was first and last seen

    def observe(self, objects: Sequence[SceneObject], now: int, naming_time: float) -> None:
        named = self.known(objects)
        for position, identity in named.items():
            self._sight(identity, objects[position], now)
        nameless = [i for i in range(len(objects)) if i not in named]
        previous = self._newcomers
        self._newcomers = {track: times for track, times in previous.items() if now - times[1] <= SECOND}
        for position in nameless:
            self._newcomers[objects[position].id] = (previous.get(objects[position].id, (now,))[0], now)
        covered = {position: _is_covered(position, objects) for position in nameless}
        # Covered ones first: they show their neighbour's colour, and would be its rivals until their place names them.
        for position in sorted(nameless, key=lambda position: not covered[position]):
            item = objects[position]
            first_seen = self._newcomers[item.id][0]
            settled = now - first_seen >= naming_time * SECOND
            rivals = [objects[i] for i in nameless if i != position and i not in named]
            match = self._left_in_place(item, first_seen) if covered[position] else None
            match = match or self._recognise(item, rivals, first_seen, settled)
            match = match or (self._create(item, now) if settled else None)
            if match:
                self._by_track.pop(match.sighting.id, None)
                self._by_track[item.id] = named[position] = match
                self._sight(match, item, now)
                del self._newcomers[item.id]
        while len(self.identities) > _REMEMBERED:
            self.forget(min(self.identities.values(), key=lambda identity: identity.last_seen_ns).name)

    def known(self, objects: Sequence[SceneObject]) -> dict[int, Identity]:
        """By position in `objects`. One that is too new to trust is left out."""
        return {i: self._by_track[item.id] for i, item in enumerate(objects) if item.id in self._by_track}

    def note_present(self, names: Sequence[str], now: int) -> None:
        self._present_ns |= dict.fromkeys(names, now)

    def present(self, since_ns: int, limit: int) -> list[str]:
        """The objects that belong in the state: those most recently known to be there."""
        recent = [name for name, at in self._present_ns.items() if at >= since_ns and name in self.identities]
        staying = set(sorted(recent, key=lambda name: -self._present_ns[name])[:limit])
        self._present_ns = {name: at for name, at in self._present_ns.items() if name in staying}
        return list(self._present_ns)

    def forget(self, name: str) -> None:
        self._by_track.pop(self.identities.pop(name).sighting.id, None)

    def _sight(self, identity: Identity, item: SceneObject, now: int) -> None:
        # The label stays the one that the name was made from, as a planner's types must.
        identity.sighting, identity.last_seen_ns = replace(item, label=identity.sighting.label), now
        look = np.array(item.appearance)
        # Slowly, so that a gripper closing over the object does not become its colour.
        identity.look = 0.95 * identity.look + 0.05 * look if len(look) == len(identity.look) else look

    def _create(self, item: SceneObject, now: int) -> Identity:
        stem = safe_stem(item.label)
        if stem not in self._numbers and len(self._numbers) >= _MAX_STEMS:
            stem = "object"
        self._numbers[stem] += 1
        name = f"{self._prefix}{stem}_{self._numbers[stem]}"
        self.identities[name] = Identity(name, item, np.array(item.appearance), now)
        return self.identities[name]

    def _missing(self, label: str, first_seen: int) -> list[Identity]:
        return [i for i in self.identities.values() if i.last_seen_ns < first_seen and i.sighting.label == label]

    def _left_in_place(self, item: SceneObject, first_seen: int) -> Identity | None:
        """The one object that stood here until something was put before it."""
        here = [i for i in self._missing(item.label, first_seen) if _continues(i, item, first_seen, _COVERED_BREAK_NS)]
        return here[0] if len(here) == 1 else None

    def _recognise(
        self, item: SceneObject, rivals: list[SceneObject], first_seen: int, settled: bool
    ) -> Identity | None:
        """The missing object that this must be: the only one like it, or clearly the best. Doubt gives None."""
        missing = [
            identity
            for identity in self._missing(item.label, first_seen)
            if unlikeness(identity.look, item.appearance) < _SAME_LOOK or _continues(identity, item, first_seen)
        ]
        if not missing:
            return None
        costs = np.array([_cost(identity, item) for identity in missing])
        best = missing[costs.argmin()]
        others = [
            *np.delete(costs, costs.argmin()),
            *(_cost(best, rival) for rival in rivals if rival.label == item.label),
        ]
        unambiguous = min(others, default=np.inf) > costs.min() + _CLEARLY_BETTER
        return (
            best if unambiguous and (settled or _in_place(best, item) or _continues(best, item, first_seen)) else None
        )


def _in_place(identity: Identity, item: SceneObject) -> bool:
    return bool(overlaps(boxes_of([identity.sighting]), boxes_of([item]))[0, 0] > _SAME_PLACE)


def _continues(identity: Identity, item: SceneObject, first_seen: int, longest_break: int = _BREAK_NS) -> bool:
    """Whether a track only broke. A half-hidden object's box jumps in size and colour, but stays where it was."""
    if first_seen - identity.last_seen_ns > longest_break:
        return False
    both = boxes_of([identity.sighting, item])
    return bool(shared_areas(both, both)[0, 1] > 0.7 * areas(both).min())


def _is_covered(position: int, objects: Sequence[SceneObject]) -> bool:
    """Whether most of it lies in a somewhat larger box. A far larger one is its table, which hides nothing."""
    boxes = boxes_of(objects)
    sizes = areas(boxes)
    own, shared = sizes[position], shared_areas(boxes[[position]], boxes)[0]
    return bool(((shared > 0.6 * own) & (own < sizes) & (sizes < 8 * own)).any())


def _cost(identity: Identity, item: SceneObject) -> float:
    return unlikeness(identity.look, item.appearance) + (0.0 if _in_place(identity, item) else 0.3)
