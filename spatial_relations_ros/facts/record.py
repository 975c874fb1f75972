"""A state as a scene record, which is a line of `replay --facts`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.records import Record
from ..core.scene import Relation, SceneObject
from .model import FALSE, TRUE, Snapshot
from .remembered import with_remembered
from .vocabulary import Predicate

# A user's predicate is a key beside these, so it cannot have one of their names.
OWN_KEYS: tuple[str, ...] = (
    "id",
    "label",
    "box",
    "score",
    "seen",
    "position",
    "size",
    "version",
    "objects",
    "relations",
    "complete",
)
OWN_KEYS += ("image", "stamp_ns", "width", "height", "sequence", "checked")
_VALUES = {TRUE: True, FALSE: False}


def record_of_state(snapshot: Snapshot, predicates: Sequence[Predicate], stamp_ns: int) -> Record:
    whole, objects = with_remembered(snapshot), []
    singles = {predicate: whole.one_place(predicate.key).tolist() for predicate in predicates if predicate.arity == 1}
    for slot, item in enumerate(whole.objects):
        extra: dict[str, object] = {"seen": item.seen, "confidence": round(item.confidence, 3)}
        extra |= {p.name: _VALUES.get(truths[slot]) for p, truths in singles.items() if not p.region}
        extra |= {
            p.name: [q.region for q in singles if q.region and singles[q][slot] == TRUE] for p in singles if p.region
        }
        if item.place:
            extra |= {
                "position": np.round(item.place.position, 3).tolist(),
                "size": np.round(item.place.size, 3).tolist(),
            }
        objects.append(SceneObject(item.name, item.sighting.label, item.sighting.box, extra=extra))
    pairs = {predicate.name for predicate in predicates if predicate.arity == 2}
    relations = [
        Relation(*fact.triple, fact.confidence)
        for fact in whole.facts
        if fact.truth == TRUE and fact.predicate in pairs
    ]
    record = Record(tuple(objects), tuple(relations), stamp_ns=stamp_ns)
    return replace(record, extra={name: _VALUES.get(truth) for name, truth in whole.propositions.items()})
