"""The lasting facts of remembered objects for which the state's arrays, which grow with the square, have no room."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..core.geometry.space import as_arrays, gaps
from ..core.predicates import CAMERA_RELATIVE, PREDICATES, UNKNOWN
from ..core.scene import Place, Triple
from .model import CLEAR, FALSE, HELD, LOOSE, TRUE, Fact, Snapshot

LASTING = tuple(name for name in PREDICATES if name not in CAMERA_RELATIVE)
_APART = 0.15  # metres between two objects that surely do not touch


class Archive:
    """What it does not list is unknown, unless `ruled_out` makes it false."""

    def __init__(self) -> None:
        self._set({})

    def store(self, facts: Iterable[Fact]) -> None:
        kept = (f for f in facts if f.truth != UNKNOWN and f.predicate in (*LASTING, CLEAR, LOOSE))
        self._set(self._facts | {fact.triple: replace(fact, seen=False) for fact in kept})

    def take_among(self, names: Collection[str]) -> list[Fact]:
        """Remove and return the facts all of whose objects are named."""
        taken = {f.triple: f for f in self.facts if f.subject in names and (f.object or f.subject) in names}
        self._set({triple: fact for triple, fact in self._facts.items() if triple not in taken})
        return list(taken.values())

    def drop(self, names: Collection[str]) -> None:
        if any(name in self._involved for name in names):
            self._set({f.triple: f for f in self.facts if f.subject not in names and f.object not in names})

    def rename(self, old: str, new: str) -> None:
        renamed = (
            replace(f, subject=new if f.subject == old else f.subject, object=new if f.object == old else f.object)
            for f in self.facts
        )
        self._set({fact.triple: fact for fact in renamed})

    def _set(self, facts: dict[Triple, Fact]) -> None:
        self._facts, self.facts = facts, tuple(facts.values())
        self._involved = {name for fact in self.facts for name in (fact.subject, fact.object)}
        true = [fact for fact in self.facts if fact.truth == TRUE]
        self.covered = {fact.object for fact in true if fact.predicate == "on"}
        self.supported = {fact.subject for fact in true if fact.predicate in ("on", "in")}


def ruled_out(places: Sequence[Place | None], predicates: Sequence[str]) -> np.ndarray:
    """(N, N, predicates): things that stand well apart are not on, in or next to each other."""
    positions, sizes = as_arrays([place or Place((np.nan,) * 3, (np.nan,) * 3) for place in places])
    space, smaller = gaps(positions, sizes), np.minimum(sizes.max(1)[:, None], sizes.max(1))
    apart, aside = space.max(-1) > _APART, space[..., :2].max(-1) > _APART
    planes = {"on": apart, "in": apart, "above": aside, "under": aside, "next_to": space.max(-1) > _APART + smaller}
    return np.stack([planes.get(name, np.zeros_like(apart)) for name in predicates], -1)


def with_remembered(snapshot: Snapshot, names: Sequence[str] | None = None) -> Snapshot:
    """Widen the arrays to these remembered objects (by default, all), with what they rest on and carry."""
    wanted = {item.name for item in snapshot.remembered} if names is None else set(names)
    stacked = [fact for fact in snapshot.remembered_facts if fact.predicate in ("on", "in") and fact.truth == TRUE]
    for towards in (1, -1) if names else ():
        while more := {f.triple[::towards][0] for f in stacked if f.triple[::towards][2] in wanted} - wanted:
            wanted |= more
    added = tuple(item for item in snapshot.remembered if item.name in wanted)
    if not added:
        return snapshot
    objects, old = snapshot.objects + added, len(snapshot.objects)
    slot, new = {item.name: i for i, item in enumerate(objects)}, np.arange(old, len(objects))
    truths = np.where(ruled_out([item.place for item in objects], snapshot.predicates), FALSE, UNKNOWN).astype(np.int8)
    truths[:old, :old] = snapshot.truths
    truths[new, new, : len(PREDICATES)] = truths[new, new, snapshot.predicates.index(HELD)] = FALSE
    facts = tuple(f for f in snapshot.remembered_facts if f.subject in slot and (f.object or f.subject) in slot)
    for fact in facts:
        s, o = slot[fact.subject], slot[fact.object or fact.subject]
        truths[s, o, snapshot.predicates.index(fact.predicate)] = fact.truth
    return replace(
        snapshot,
        objects=objects,
        truths=truths,
        revisions=np.zeros(truths.shape, np.uint32),
        facts=snapshot.facts + tuple(fact for fact in facts if fact.truth == TRUE),
        remembered=tuple(item for item in snapshot.remembered if item.name not in wanted),
    )
