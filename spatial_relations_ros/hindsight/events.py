"""The events of a recording, as they look from its end."""

from collections.abc import Sequence
from dataclasses import replace

from ..facts.events import FOUND, LOST, PICKED, PLACED, RELEASED, Event
from .placings import Placing
from .verdicts import SUCCESS

_HANDLING = (PICKED, PLACED, RELEASED)


def with_hindsight(events: Sequence[Event], placings: Sequence[Placing]) -> list[Event]:
    """A thing keeps one name across its gaps, and its last pick and place are when they were, not when they showed."""
    things = [thing for placing in placings for thing in (placing.subject, placing.target) if thing]
    names = {name: thing.name for thing in things for name in thing.names}
    renamed = (
        replace(e, subject=names.get(e.subject, e.subject), object=names.get(e.object, e.object)) for e in events
    )
    seen, result = {thing.name for thing in things if thing.is_seen_at_end}, list[Event]()
    for event in renamed:
        is_again = event.kind == FOUND and any(e.kind == FOUND and e.subject == event.subject for e in result)
        if not (event.subject in names.values() and (is_again or (event.kind == LOST and event.subject in seen))):
            result.append(event)
    for placing in placings:
        subject, target, placed_s = placing.subject, placing.target, placing.verdict.seconds
        if (
            placing.verdict.outcome == SUCCESS
            and subject
            and target
            and placed_s is not None
            and placing.picked_s is not None
        ):
            # What the first pass made of the last carry gives way, also where it took the target to be carried.
            ends = subject.name, target.name
            result = [
                e
                for e in result
                if not (
                    e.subject in ends
                    and e.kind in _HANDLING
                    and e.seconds >= placing.picked_s - 1
                    and (e.subject == ends[0] or e.seconds <= placed_s + 1)
                )
            ]
            result += [
                Event(placing.picked_s, PICKED, subject.name),
                Event(placed_s, PLACED, subject.name, placing.predicate, target.name),
            ]
    return sorted(dict.fromkeys(result), key=lambda event: event.seconds)
