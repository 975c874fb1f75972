"""Facts that no relation model sees: those that the robot asserts, and a vision-language model's answers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import sides
from ..core.scene import SECOND, SceneObject, Triple
from ..seeing.appearance import unlikeness
from ..world.objects import WorldObject
from .ledger import Ledger
from .vocabulary import ASKED

_RECOLOURED, _RESHAPED, _LASTING_NS = 0.2, 0.15, 4 * SECOND // 10


@dataclass
class _Appearance:
    sighting: SceneObject
    same_ns: int  # when the object last looked like that


class Statements:
    def __init__(self) -> None:
        self.truths: dict[Triple, bool] = {}
        self._appearances: dict[tuple[str, str], _Appearance] = {}  # by name and camera

    def keep_only(self, names: Collection[str]) -> None:
        def kept(triple: Triple) -> bool:
            return all(name in names for name in (triple[0], triple[2]) if name)

        self.truths = {triple: holds for triple, holds in self.truths.items() if kept(triple)}
        self._appearances = {key: entry for key, entry in self._appearances.items() if key[0] in names}

    def fill(self, truths: np.ndarray, ledger: Ledger) -> None:
        """What nobody has asserted, retracted or answered stays unknown."""
        for triple, holds in self.truths.items():
            if all(name in ledger.slots for name in triple[::2] if name):
                truths[ledger.cell(triple)] = holds

    def reopen_questions(self, seen: Iterable[WorldObject], ledger: Ledger) -> None:
        questions = [predicate.name for predicate in ledger.predicates if predicate.source == ASKED]
        for thing in filter(self._has_changed, seen if questions else ()):
            for name in questions:
                self.truths.pop((thing.name, name, ""), None)
                ledger.reopen((thing.name, name, ""))

    def _has_changed(self, thing: WorldObject) -> bool:
        """Whether it has looked different for a moment. It is then compared with its new appearance."""
        item, now = thing.sighting, thing.last_seen_ns
        known = self._appearances.setdefault((thing.name, thing.camera), _Appearance(item, now))
        reshaped = np.abs(np.log(sides(np.array(item.box)) / sides(np.array(known.sighting.box)))).max() > _RESHAPED
        if not reshaped and unlikeness(item.appearance, known.sighting.appearance) < _RECOLOURED:
            known.same_ns = now
        if changed := now - known.same_ns >= _LASTING_NS:
            known.sighting, known.same_ns = item, now
        return changed
