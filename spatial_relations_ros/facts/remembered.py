"""Reading the facts of the remembered objects that are beyond `max_objects`, and so not in a snapshot's arrays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.predicates import UNKNOWN
from ..world.objects import WorldObject
from .consistency import BASE, ON, ruled_out
from .derived import Singles, all_truths
from .evidence import IS_VIEW, SUPPORTS, Evidence
from .model import CLEAR, FALSE, LOOSE, TRUE, Fact, LastingBeliefs, Snapshot


def lasting_beliefs(evidence: Evidence, things: Sequence[WorldObject], listed: int) -> LastingBeliefs:
    """A copy of what lasts among these named objects, of which the first are listed."""
    slots = np.array([evidence.slots[thing.id] for thing in things], int)
    names, is_lasting = [thing.name for thing in things], np.array([thing.is_settled for thing in things], bool)
    beliefs, sides = evidence.belief[slots][:, slots], evidence.sides[slots]
    beliefs[~is_lasting] = beliefs[:, ~is_lasting] = beliefs[..., IS_VIEW] = UNKNOWN
    sides[(evidence.belief[:, slots, ON] == TRUE).any(0), 0] = FALSE
    sides[(beliefs[..., SUPPORTS] == TRUE).any((1, 2)), 1] = FALSE
    facts = [
        Fact(things[n].name, name, "", TRUE, 1.0, last_seen_ns=things[n].last_seen_ns)
        for name, side in ((CLEAR, 0), (LOOSE, 1))
        for n in (np.flatnonzero(sides[listed:, side] == TRUE) + listed).tolist()
    ]
    for s, o, plane in np.argwhere(beliefs == TRUE).tolist():
        if max(s, o) >= listed:
            confidence = float(evidence.confidence[slots[s], slots[o], plane])
            seen_ns = min(things[s].last_seen_ns, things[o].last_seen_ns)
            facts.append(Fact(names[s], BASE[plane], names[o], TRUE, confidence, last_seen_ns=seen_ns))
            if BASE[plane] in ("on", "above"):
                facts.append(replace(facts[-1], subject=names[o], predicate="under", object=names[s]))
    return LastingBeliefs({name: row for row, name in enumerate(names)}, beliefs, sides, tuple(facts))


def with_remembered(snapshot: Snapshot, names: Sequence[str] | None = None) -> Snapshot:
    """Widen the arrays to these remembered objects (by default, all), with what they rest on and carry."""
    wanted = {item.name for item in snapshot.remembered} if names is None else set(names)
    stacked = [fact for fact in snapshot.remembered_facts if fact.predicate in ("on", "in")]
    for towards in (1, -1) if names else ():
        while more := {f.triple[::towards][0] for f in stacked if f.triple[::towards][2] in wanted} - wanted:
            wanted |= more
    added = tuple(item for item in snapshot.remembered if item.name in wanted)
    if not (added and snapshot.lasting):
        return snapshot
    objects, old = snapshot.objects + added, len(snapshot.objects)
    rows = [snapshot.lasting.rows[item.name] for item in objects]
    beliefs, sides = snapshot.lasting.beliefs[rows][:, rows], snapshot.lasting.sides[rows]
    beliefs[(beliefs == UNKNOWN) & ruled_out([item.place for item in objects], BASE)] = FALSE
    singles = Singles(sides[:, 0], sides[:, 1], np.full(len(rows), FALSE), UNKNOWN)
    truths = all_truths(beliefs, singles, len(snapshot.predicates))[:-1, :-1]
    truths[:old, :old], present = snapshot.truths, {"", *(item.name for item in objects)}
    return replace(
        snapshot,
        objects=objects,
        truths=truths,
        revisions=np.zeros(truths.shape, np.uint32),
        facts=snapshot.facts + tuple(f for f in snapshot.remembered_facts if {f.subject, f.object} <= present),
        remembered=tuple(item for item in snapshot.remembered if item.name not in wanted),
    )
