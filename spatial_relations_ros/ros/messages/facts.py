"""Facts and verdicts as messages, and back."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...core.errors import InputError
from ...core.predicates import UNKNOWN
from ...facts.events import Event
from ...facts.model import (
    CONFIRMED,
    FALSE,
    HAND_EMPTY,
    REJECTED,
    TRUE,
    UNVERIFIED,
    Fact,
    NamedObject,
    Snapshot,
    Verdict,
)
from ...io.messages.kit import OURS, Kit, Message, nanoseconds
from .relations import from_object, to_object

# In the order of the constants in Fact.msg and Verdict.msg.
_TRUTHS = (UNKNOWN, TRUE, FALSE)
_VERDICTS = ("", CONFIRMED, REJECTED, UNVERIFIED)


@lru_cache(256)
def _shared_time(kit: Kit, stamp_ns: int) -> Message:
    """Most facts of a state have the same few times."""
    return kit.time(stamp_ns)


def to_fact(kit: Kit, fact: Fact) -> Message:
    return kit.type(OURS + "Fact")(
        subject=fact.subject,
        predicate=fact.predicate,
        object=fact.object,
        truth=_TRUTHS.index(fact.truth),
        confidence=fact.confidence,
        since=_shared_time(kit, fact.since_ns),
        last_seen=_shared_time(kit, fact.last_seen_ns),
        seen=fact.seen,
        revision=fact.revision,
        verdict=_VERDICTS.index(fact.verdict),
        verdict_reason=fact.verdict_reason,
        overruled=fact.overruled,
    )


def from_fact(message: Message) -> Fact:
    return Fact(
        message.subject,
        message.predicate,
        message.object,
        _constant(_TRUTHS, message.truth),
        message.confidence,
        nanoseconds(message.since),
        nanoseconds(message.last_seen),
        message.seen,
        message.revision,
        _constant(_VERDICTS, message.verdict),
        message.verdict_reason,
        message.overruled,
    )


def to_fact_array(kit: Kit, snapshot: Snapshot) -> Message:
    named = kit.type(OURS + "NamedObject")
    return kit.type(OURS + "FactArray")(
        header=kit.header(snapshot.stamp_ns, snapshot.frame_id),
        epoch=snapshot.epoch,
        objects=[
            named(name=o.name, seen=o.seen, last_seen=kit.time(o.last_seen_ns), sighting=to_object(kit, o.sighting))
            for o in snapshot.objects
        ],
        facts=[to_fact(kit, fact) for fact in snapshot.facts],
        predicates=list(snapshot.predicates),
        truths=kit.numbers((snapshot.truths == TRUE) + 2 * (snapshot.truths == FALSE), "u1"),
        revisions=kit.numbers(snapshot.revisions, "u4"),
    )


def from_fact_array(message: Message) -> Snapshot:
    objects = tuple(
        NamedObject(o.name, from_object(o.sighting), nanoseconds(o.last_seen), o.seen) for o in message.objects
    )
    shape = (len(objects), len(objects), len(message.predicates))
    if not len(message.truths) == len(message.revisions) == np.prod(shape):
        raise InputError(f"a FactArray with {len(objects)} objects has arrays of other lengths")
    truths = np.take(np.array(_TRUTHS, np.int8), np.array(message.truths, int), mode="clip").reshape(shape)
    facts, header = tuple(map(from_fact, message.facts)), message.header
    return Snapshot(
        objects,
        truths,
        np.reshape(message.revisions, shape),
        facts,
        nanoseconds(header.stamp),
        header.frame_id,
        message.epoch,
        tuple(message.predicates),
        # Recordings of release 0.1 list hand_empty only once it has been false.
        {HAND_EMPTY: TRUE} | {fact.predicate: fact.truth for fact in facts if not fact.subject},
    )


def to_fact_changes(kit: Kit, facts: Sequence[Fact], header: Message, epoch: int) -> Message:
    return kit.type(OURS + "FactChanges")(header=header, epoch=epoch, facts=[to_fact(kit, fact) for fact in facts])


def to_event(kit: Kit, event: Event, frame_id: str, epoch: int) -> Message:
    header = kit.header(round(event.seconds * 10**6) * 1000, frame_id)
    words = {name: getattr(event, name) for name in ("kind", "subject", "predicate", "object")}
    return kit.type(OURS + "Event")(header=header, epoch=epoch, **words)


def to_verdict(kit: Kit, verdict: Verdict, frame_id: str) -> Message:
    return kit.type(OURS + "Verdict")(
        header=kit.header(verdict.stamp_ns, frame_id),
        **dict(zip(("subject", "predicate", "object"), verdict.triple, strict=True)),
        epoch=verdict.epoch,
        revision=verdict.revision,
        verdict=_VERDICTS.index(verdict.verdict),
        reason=verdict.reason,
        reasoning=verdict.reasoning,
    )


def from_verdict(message: Message) -> Verdict:
    return Verdict(
        triple_of(message),
        _constant(_VERDICTS, message.verdict) or UNVERIFIED,
        message.reason,
        message.reasoning,
        message.epoch,
        message.revision,
        nanoseconds(message.header.stamp),
    )


def triple_of(message: Message) -> tuple[str, str, str]:
    return message.subject.strip(), message.predicate.strip(), message.object.strip()


def _constant(values: Sequence[Message], code: int) -> Message:
    if code >= len(values):
        raise InputError(f"a message has the code {code}, which is none of its constants")
    return values[code]
