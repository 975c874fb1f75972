"""Which objects have a row in the state's arrays. The facts of other remembered objects wait in the archive."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from ..core.geometry.space import as_arrays, gaps
from ..core.predicates import UNKNOWN
from ..world.identity import Identity
from .archive import Archive
from .consistency import BASE, IN
from .evidence import IS_VIEW, Evidence
from .ledger import Ledger
from .model import FALSE, TRUE, Fact
from .vocabulary import Predicate

_APART = 0.15  # metres between two objects that surely do not touch


class WorkingSet:
    def __init__(self, predicates: Sequence[Predicate], facts_at: Callable[[np.ndarray], list[Fact]]):
        self.evidence, self.ledger, self.archive = Evidence(), Ledger(predicates), Archive()
        self.members: list[Identity] = []
        self._facts_at = facts_at
        self._present_ns: dict[str, int] = {}

    def note_present(self, names: Iterable[str], now: int) -> None:
        self._present_ns |= dict.fromkeys(names, now)

    def note_gone(self, name: str) -> None:
        self._present_ns.pop(name, None)

    def names_remembered(self) -> list[str]:
        return [name for name in self._present_ns if name not in self.ledger.slots]

    def follow(self, identities: Mapping[str, Identity], since_ns: int, limit: int, now: int) -> list[Fact]:
        """Keep those most recently known to be there. Returns the facts that turn unknown as their objects leave."""
        before, ledger = self._present_ns, self.ledger
        self._present_ns = present = {
            name: at
            for name, at in before.items()
            if name in identities and (at >= since_ns or identities[name].has_place)
        }
        staying = set(sorted(present, key=present.__getitem__, reverse=True)[:limit])
        if staying == ledger.slots.keys() and len(present) == len(before):
            return []
        self._present_ns = present = {n: at for n, at in present.items() if n in staying or identities[n].has_place}
        changes = self._facts_at(ledger.lose([slot for name, slot in ledger.slots.items() if name not in present], now))
        self.store([name for name in ledger.names if name not in staying])
        self.archive.drop({name for fact in self.archive.facts for name in fact.triple[::2]} - present.keys())
        self._resize(staying, [name for name in present if name in staying and name not in ledger.slots], identities)
        for fact in self.archive.take_among(staying):
            s, o = ledger.slots[fact.subject], ledger.slots[fact.object]
            if fact.predicate in BASE:
                self.evidence.restore((s, o, BASE.index(fact.predicate)), fact.confidence, now)
            ledger.seen_ns[ledger.cell(fact.triple)] = fact.last_seen_ns
        return changes

    def store(self, names: Collection[str]) -> None:
        if leaving := [self.ledger.slots[name] for name in names if name in self.ledger.slots]:
            self.archive.store(self._facts_at(np.argwhere(self.ledger.true_of(leaving))))

    def rename(self, old: str, new: str, identities: Mapping[str, Identity], now: int) -> list[Fact]:
        """`new` has just left the state. The facts of `old` end, and come back under that name."""
        self.store([old])
        self.archive.rename(old, new)
        changes = self._facts_at(
            self.ledger.lose([slot for name, slot in self.ledger.slots.items() if name == old], now)
        )
        self._present_ns[new] = self._present_ns.pop(old, now)
        self._resize(self.ledger.slots.keys() - {old}, [], identities)
        return changes

    def loosen(self, identity: Identity, now: int) -> None:
        """It has been moved, so what was known of it and its neighbours is void. What is in it came along."""
        if (slot := self.ledger.slots.get(identity.name)) is not None:
            evidence, void = self.evidence, np.zeros(self.evidence.belief.shape, bool)
            void[slot], void[:, slot, IN + 1 :] = True, True
            void[:, slot, 0] = evidence.belief[:, slot, 0] == TRUE
            evidence.settle(void & (evidence.supported_ns < now) & (evidence.edited_ns < now), UNKNOWN, now)
        self.archive.drop([identity.name])

    def rule_out_distant(self, now: int) -> None:
        """Things that were never in one picture, and stand well apart, are not on, in or next to each other."""
        lasting = self.lasting()
        undecided = (self.evidence.belief == UNKNOWN) & (self.evidence.level == 0) & ~IS_VIEW
        undecided &= (lasting[:, None] & lasting & ~np.eye(len(lasting), dtype=bool))[..., None]
        if undecided.any():
            positions, sizes = np.zeros((2, len(lasting), 3))
            positions[lasting], sizes[lasting] = as_arrays([i.place for i in self.members if i.place and i.is_settled])
            space, smaller = gaps(positions, sizes), np.minimum(sizes.max(1)[:, None], sizes.max(1))
            distant = np.repeat((space.max(-1) > _APART)[..., None], len(BASE), -1)
            distant[..., BASE.index("above")] = space[..., :2].max(-1) > _APART
            distant[..., BASE.index("next_to")] = space.max(-1) > _APART + smaller
            self.evidence.settle(undecided & distant, FALSE, now)

    def lasting(self) -> np.ndarray:
        return np.array([identity.is_settled for identity in self.members], bool)

    def _resize(self, staying: Collection[str], added: Sequence[str], identities: Mapping[str, Identity]) -> None:
        kept = [slot for name, slot in self.ledger.slots.items() if name in staying]
        self.ledger.resize(kept, added)
        self.evidence.resize(kept, len(added))
        self.members = [identities[name] for name in self.ledger.names]
