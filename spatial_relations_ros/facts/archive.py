"""The lasting facts of remembered objects for which the state's arrays, which grow with the square, have no room."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..core.predicates import CAMERA_RELATIVE, PREDICATES, UNKNOWN
from ..core.scene import Triple
from .model import CLEAR, FALSE, HELD, LOOSE, TRUE, Fact, Snapshot

LASTING = tuple(name for name in PREDICATES if name not in CAMERA_RELATIVE)


class Archive:
    def __init__(self) -> None:
        self._set({})

    def store(self, facts: Iterable[Fact]) -> None:
        self._set(
            self._facts
            | {f.triple: replace(f, seen=False) for f in facts if f.truth == TRUE and f.predicate in LASTING}
        )

    def take_among(self, names: Collection[str]) -> list[Fact]:
        """Remove and return the facts both of whose objects are named."""
        taken = [fact for fact in self.facts if fact.subject in names and fact.object in names]
        self._set({fact.triple: fact for fact in self.facts if not (fact.subject in names and fact.object in names)})
        return taken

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
        self.covered = {fact.object for fact in self.facts if fact.predicate == "on"}
        self.supported = {fact.subject for fact in self.facts if fact.predicate in ("on", "in")}


def with_remembered(snapshot: Snapshot, names: Sequence[str] | None = None) -> Snapshot:
    """Widen the arrays to these remembered objects (by default, all), with what they rest on and carry."""
    wanted = {item.name for item in snapshot.remembered} if names is None else set(names)
    stacked = [fact for fact in snapshot.remembered_facts if fact.predicate in ("on", "in")]
    for towards in (1, -1) if names else ():
        while more := {f.triple[::towards][0] for f in stacked if f.triple[::towards][2] in wanted} - wanted:
            wanted |= more
    added = tuple(item for item in snapshot.remembered if item.name in wanted)
    if not added:
        return snapshot
    objects, old = snapshot.objects + added, len(snapshot.objects)
    plane, slot = (
        {key: i for i, key in enumerate(snapshot.predicates)},
        {item.name: i for i, item in enumerate(objects)},
    )
    truths = np.full((len(objects), len(objects), len(plane)), UNKNOWN, np.int8)
    truths[..., [plane[name] for name in LASTING]] = FALSE
    truths[:old, :old], new = snapshot.truths, np.arange(old, len(objects))
    truths[new, new, plane[CLEAR]], truths[new, new, plane[LOOSE]], truths[new, new, plane[HELD]] = TRUE, TRUE, FALSE
    for fact in snapshot.remembered_facts:
        s, o = slot.get(fact.subject), slot.get(fact.object)
        if s is not None and o is not None:
            truths[s, o, plane[fact.predicate]] = TRUE
        if s is not None and fact.predicate in ("on", "in"):
            truths[s, s, plane[LOOSE]] = FALSE
        if o is not None and fact.predicate == "on":
            truths[o, o, plane[CLEAR]] = FALSE
    facts = tuple(f for f in snapshot.remembered_facts if f.subject in slot and f.object in slot)
    rest = tuple(item for item in snapshot.remembered if item.name not in wanted)
    return replace(
        snapshot,
        objects=objects,
        truths=truths,
        revisions=np.zeros(truths.shape, np.uint32),
        facts=snapshot.facts + facts,
        remembered=rest,
    )
