"""Facts that no relation model sees: those that the robot asserts, and a vision-language model's answers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import sides
from ..core.scene import SECOND, SceneObject, Triple
from ..seeing.appearance import unlikeness
from ..world.identity import Identity
from .ledger import Ledger
from .model import FALSE
from .vocabulary import ASSERTED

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
        """What the robot has not asserted is false. A question is unknown until it is answered."""
        truths[..., [predicate.source == ASSERTED for predicate in ledger.predicates]] = FALSE
        for triple, holds in self.truths.items():
            if all(name in ledger.slots for name in triple[::2] if name):
                truths[ledger.cell(triple)] = holds

    def has_changed(self, identity: Identity) -> bool:
        """Whether it has looked different for a moment. It is then compared with its new appearance."""
        item, now = identity.sighting, identity.last_seen_ns
        known = self._appearances.setdefault((identity.name, identity.camera), _Appearance(item, now))
        reshaped = np.abs(np.log(sides(np.array(item.box)) / sides(np.array(known.sighting.box)))).max() > _RESHAPED
        if not reshaped and unlikeness(item.appearance, known.sighting.appearance) < _RECOLOURED:
            known.same_ns = now
        if changed := now - known.same_ns >= _LASTING_NS:
            known.sighting, known.same_ns = item, now
        return changed
