"""The events of a recording, as they look from its end."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..facts.events import FOUND, LOST, PICKED, PLACED, RELEASED, Event
from ..io.lerobot.rows import Grasp
from .placings import Placing
from .verdicts import SUCCESS

_HANDLING = (PICKED, PLACED, RELEASED)
_EARLY_S, _LATE_S = 1.0, 3.0  # By which the pictures may show a carry before the gripper closes, and after it opens.


def with_hindsight(events: Sequence[Event], placings: Sequence[Placing], grasps: Sequence[Grasp] | None) -> list[Event]:
    """A thing keeps one name across its gaps, and its last pick and place are when they were, not when they showed."""
    events = events if grasps is None else [timed for event in events for timed in _by_the_gripper(event, grasps)]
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
        if placing.carry and placing.subject and placing.target:
            (picked_s, placed_s), subject, target = placing.carry, placing.subject.name, placing.target.name
            # What the first pass made of the last carry gives way, also where it took the target to be carried.
            until = {subject: math.inf, target: placed_s + 1}
            result = [
                e
                for e in result
                if not (e.kind in _HANDLING and picked_s - 1 <= e.seconds <= until.get(e.subject, -math.inf))
            ]
            end = (
                (PLACED, subject, placing.predicate, target)
                if placing.verdict.outcome == SUCCESS
                else (RELEASED, subject)
            )
            result += [Event(picked_s, PICKED, subject), Event(placed_s, *end)]
    return sorted(dict.fromkeys(result), key=lambda event: event.seconds)


def _by_the_gripper(event: Event, grasps: Sequence[Grasp]) -> list[Event]:
    """A pick or a place is when the gripper closed or opened, and there is none without a grasp."""
    if event.kind not in _HANDLING:
        return [event]
    spans = [(start, end) for start, end in grasps if start - _EARLY_S <= event.seconds <= (end or math.inf) + _LATE_S]
    times = (start if event.kind == PICKED else end for start, end in spans)
    nearest = sorted((time for time in times if time is not None), key=lambda time: abs(time - event.seconds))
    return [replace(event, seconds=time) for time in nearest[:1]]
