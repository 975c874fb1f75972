"""Facts that no relation model sees: those that the robot asserts, and a vision-language model's answers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import sides
from ..core.scene import SECOND, SceneObject
from ..world.objects import WorldObject, colour_distance
from .ledger import Ledger
from .vocabulary import ASKED

_RECOLOURED, _RESHAPED, _LASTING_NS = 0.2, 0.15, 4 * SECOND // 10


@dataclass
class _Appearance:
    sighting: SceneObject
    same_ns: int  # when the object last looked like that


class Statements:
    def __init__(self) -> None:
        self.truths: dict[tuple[str, tuple[int, ...]], bool] = {}  # By the predicate and its objects' ids.
        self._appearances: dict[tuple[int, str], _Appearance] = {}  # By id and camera.

    def state(self, predicate: str, things: Sequence[WorldObject], holds: bool) -> None:
        self.truths[predicate, tuple(thing.id for thing in things)] = holds

    def fill(self, truths: np.ndarray, active: Sequence[WorldObject], known: Collection[int], ledger: Ledger) -> None:
        """What nobody has asserted, retracted or answered stays unknown. `known` are the ids that the world has."""
        self.truths = {key: holds for key, holds in self.truths.items() if all(each in known for each in key[1])}
        self._appearances = {key: entry for key, entry in self._appearances.items() if key[0] in known}
        rows = {thing.id: row for row, thing in enumerate(active)}
        for (predicate, ids), holds in self.truths.items():
            if all(each in rows for each in ids):
                ends = [rows[each] for each in ids] or [-1]
                truths[ends[0], ends[-1], ledger.plane(("", predicate, ""))] = holds

    def reopen_questions(self, seen: Iterable[WorldObject], ledger: Ledger) -> None:
        questions = [predicate.name for predicate in ledger.predicates if predicate.source == ASKED]
        for thing in filter(self._has_changed, seen if questions else ()):
            for name in questions:
                self.truths.pop((name, (thing.id,)), None)
                ledger.reopen((thing.name, name, ""))

    def _has_changed(self, thing: WorldObject) -> bool:
        """Whether it has looked different for a moment. It is then compared with its new appearance."""
        item, now = thing.track, thing.last_seen_ns
        known = self._appearances.setdefault((thing.id, thing.camera), _Appearance(item, now))
        reshaped = np.abs(np.log(sides(np.array(item.box)) / sides(np.array(known.sighting.box)))).max() > _RESHAPED
        if not reshaped and colour_distance(item.appearance, known.sighting.appearance) < _RECOLOURED:
            known.same_ns = now
        if changed := now - known.same_ns >= _LASTING_NS:
            known.sighting, known.same_ns = item, now
        return changed
