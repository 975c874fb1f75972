"""Which objects have a row in the state's arrays. The facts of other remembered objects wait in the archive."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..core.predicates import UNKNOWN
from ..world.objects import WorldObject
from .archive import LASTING, Archive, ruled_out
from .consistency import BASE, IN
from .evidence import IS_VIEW, Evidence
from .ledger import Ledger
from .model import CLEAR, FALSE, LOOSE, TRUE, Fact
from .surroundings import Surroundings
from .vocabulary import Predicate


class WorkingSet:
    def __init__(self, predicates: Sequence[Predicate], facts_at: Callable[[np.ndarray], list[Fact]]):
        self.evidence, self.ledger, self.archive = Evidence(), Ledger(predicates), Archive()
        self.members: list[WorldObject] = []
        self._facts_at = facts_at
        self._present_ns: dict[str, int] = {}
        self._surroundings: WeakKeyDictionary[WorldObject, Surroundings] = WeakKeyDictionary()

    def surroundings(self, thing: WorldObject) -> Surroundings:
        return self._surroundings.get(thing) or self._surroundings.setdefault(thing, Surroundings.unknown())

    def forget_surroundings(self, thing: WorldObject) -> None:
        self._surroundings.pop(thing, None)

    def is_present(self, thing: WorldObject, since_ns: int) -> bool:
        """Whether it has been seen since then, or been known to be where it is."""
        return self._present_ns.get(thing.name, since_ns - 1) >= since_ns

    def note_present(self, names: Iterable[str], now: int) -> None:
        self._present_ns |= dict.fromkeys(names, now)

    def note_gone(self, names: Collection[str]) -> None:
        self._present_ns = {name: at for name, at in self._present_ns.items() if name not in names}
        self.archive.drop(names)

    def names_remembered(self) -> list[str]:
        return [name for name in self._present_ns if name not in self.ledger.slots]

    def follow(self, objects: Mapping[str, WorldObject], since_ns: int, limit: int, now: int) -> list[Fact]:
        """Keep those most recently known to be there. Returns the facts that turn unknown as their objects leave."""
        before, ledger = self._present_ns, self.ledger
        self._present_ns = present = {
            name: at for name, at in before.items() if name in objects and (at >= since_ns or objects[name].has_place)
        }
        staying = set(sorted(present, key=present.__getitem__, reverse=True)[:limit])
        if staying == ledger.slots.keys() and len(present) == len(before):
            return []
        self._present_ns = present = {n: at for n, at in present.items() if n in staying or objects[n].has_place}
        changes = self._facts_at(ledger.lose([slot for name, slot in ledger.slots.items() if name not in present], now))
        self.store([name for name in ledger.names if name in present and name not in staying])
        self.archive.drop({name for fact in self.archive.facts for name in fact.triple[::2] if name} - present.keys())
        self._resize(staying, [name for name in present if name in staying and name not in ledger.slots], objects)
        for fact in self.archive.take_among(staying):
            self._restore(fact, now)
        return changes

    def store(self, names: Collection[str]) -> None:
        if leaving := [self.ledger.slots[name] for name in names if name in self.ledger.slots]:
            self.archive.store(self.lasting_facts(leaving))

    def lasting_facts(self, slots: Sequence[int]) -> list[Fact]:
        """What is known of these objects, does not depend on a viewpoint, and does not follow from their places."""
        names = [predicate.name for predicate in self.ledger.predicates]
        truth, kept = self.ledger.truth, self.ledger.cells_of(slots) & np.isin(names, (*LASTING, CLEAR, LOOSE))
        kept[:-1, :-1] &= (truth[:-1, :-1] == TRUE) | ~ruled_out([thing.place for thing in self.members], names)
        return self._facts_at(np.argwhere(kept & (truth != UNKNOWN)))

    def _restore(self, fact: Fact, now: int) -> None:
        s, o, _ = cell = self.ledger.cell(fact.triple)
        self.ledger.seen_ns[cell], sides = fact.last_seen_ns, self.surroundings(self.members[s])
        if fact.predicate in BASE and fact.truth == TRUE:
            self.evidence.restore((s, o, BASE.index(fact.predicate)), fact.confidence, now)
        elif fact.predicate in BASE:
            self.evidence.settle((s, o, BASE.index(fact.predicate)), FALSE, now)
        elif fact.predicate in (CLEAR, LOOSE):
            (sides.top if fact.predicate == CLEAR else sides.underside).free = fact.truth

    def rename(self, old: str, new: str, objects: Mapping[str, WorldObject], now: int) -> list[Fact]:
        """`new` has just left the state. The facts of `old` end, and come back under that name."""
        self.store([old])
        self.archive.rename(old, new)
        changes = self._facts_at(
            self.ledger.lose([slot for name, slot in self.ledger.slots.items() if name == old], now)
        )
        self._present_ns[new] = self._present_ns.pop(old, now)
        self._resize(self.ledger.slots.keys() - {old}, [], objects)
        return changes

    def loosen(self, thing: WorldObject, now: int) -> None:
        """It has been moved, so what was known of it and its neighbours is void. What is in it came along."""
        if (slot := self.ledger.slots.get(thing.name)) is not None:
            evidence, void = self.evidence, np.zeros(self.evidence.belief.shape, bool)
            void[slot], void[:, slot, IN + 1 :] = True, True
            void[:, slot, 0] = evidence.belief[:, slot, 0] == TRUE
            evidence.settle(void & (evidence.supported_ns < now) & (evidence.edited_ns < now), UNKNOWN, now)
        self.archive.drop([thing.name])

    def rule_out_distant(self, now: int) -> None:
        """Things that were never in one picture, and stand well apart, are not on, in or next to each other."""
        lasting = self.lasting()
        undecided = (self.evidence.belief == UNKNOWN) & (self.evidence.level == 0) & ~IS_VIEW
        undecided &= (lasting[:, None] & lasting & ~np.eye(len(lasting), dtype=bool))[..., None]
        if undecided.any():
            distant = ruled_out([thing.place for thing in self.members], BASE)
            self.evidence.settle(undecided & distant, FALSE, now)

    def lasting(self) -> np.ndarray:
        return np.array([thing.is_settled for thing in self.members], bool)

    def _resize(self, staying: Collection[str], added: Sequence[str], objects: Mapping[str, WorldObject]) -> None:
        kept = [slot for name, slot in self.ledger.slots.items() if name in staying]
        self.ledger.resize(kept, added)
        self.evidence.resize(kept, len(added))
        self.members = [objects[name] for name in self.ledger.names]
