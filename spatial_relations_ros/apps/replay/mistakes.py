"""What the facts get wrong at the labelled moments of a recording, in terms that two replays share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...core.errors import InputError
from ...core.names import plain_label
from ...core.records import STAMP_TOLERANCE_NS, Record, objects_at_size
from ...core.scene import SECOND, boxes_of
from ...facts.model import HELD, TRUE, Snapshot
from ..scoring.matching import match_boxes
from .player import Step

_SCORED = ("on", "in")


def mistakes_of(steps: Iterable[Step], labels: Sequence[Record]) -> Counter[str]:
    """Each in words. A labelled moment is judged by the last state before it."""
    if any(record.stamp_ns is None for record in labels):
        raise InputError('each record of the labels needs a "stamp_ns"')
    due, found = sorted(labels, key=lambda record: -(record.stamp_ns or 0)), Counter[str]()
    last: tuple[Snapshot, tuple[int, int]] | None = None
    known: dict[str, str] = {}
    for step in steps:
        while due and (due[-1].stamp_ns or 0) + STAMP_TOLERANCE_NS < step.scene.stamp_ns:
            record = due.pop()
            found.update(_mistakes(*last, record, known) if last else ())
        last = step.state.board.snapshot(), (step.scene.width, step.scene.height)
    for record in reversed(due):
        if last and (record.stamp_ns or 0) < last[0].stamp_ns + SECOND:
            found.update(_mistakes(*last, record, known))
    return found


def _mistakes(state: Snapshot, size: tuple[int, int], record: Record, known: dict[str, str]) -> Iterator[str]:
    """`known` has the labelled id that each name has stood for, which it keeps while it is out of sight."""
    labelled, when = objects_at_size(record, *size), f"{(record.stamp_ns or 0) / SECOND:.1f} s:"
    ids = {item.name: known[item.name] for item in state.objects if item.name in known and not item.seen}
    for label in {plain_label(item.label) for item in labelled}:
        theirs = [item for item in labelled if plain_label(item.label) == label]
        ours = [item for item in state.objects if item.seen and plain_label(item.sighting.label) == label]
        pairs = match_boxes(boxes_of(theirs), boxes_of([item.sighting for item in ours]))
        ids |= {ours[b].name: theirs[a].id for a, b in pairs.items()}
    known |= ids
    yield from (f"{when} a false {item.sighting.label}" for item in state.objects if item.name not in ids)
    yield from (f"{when} {item.id} is missed" for item in labelled if item.id not in ids.values())
    truth = {r.triple: r.holds for r in record.relations if r.predicate in _SCORED}
    truth |= {(item.id, HELD, ""): True for item in labelled if item.extra.get(HELD)}
    said = {
        (ids[fact.subject], fact.predicate, ids.get(fact.object, ""))
        for fact in state.facts
        if fact.truth == TRUE and fact.predicate in (*_SCORED, HELD) and {fact.subject, fact.object} <= {"", *ids}
    }
    for triple in said:
        if truth.get(triple, False if triple[1] in (*record.complete, HELD) else None) is False:
            yield f"{when} {' '.join(triple).strip()} is false"
    yield from (f"{when} {' '.join(t).strip()} is not stated" for t, holds in truth.items() if holds and t not in said)
