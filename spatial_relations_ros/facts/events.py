"""What happened, as it follows from one state and the next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.geometry.boxes import areas
from ..core.scene import NEVER, SECOND
from ..world.objects import WorldObject
from .consistency import IN, ON
from .model import FACT_PREDICATES, FALSE, HELD, TRUE

FOUND, PICKED, PLACED, RELEASED, LOST = "found", "picked", "placed", "released", "lost"
_LANDING_NS = 3 * SECOND // 2  # for which a thing that was let go may take to show what it rests on


@dataclass(frozen=True)
class Event:
    seconds: float  # in the clock of the frames
    kind: str
    subject: str
    predicate: str = ""  # `on` or `in`, for `placed`
    object: str = ""

    def fields(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value != ""}

    def __str__(self) -> str:
        return f"{self.subject} was {self.kind} {self.predicate} {self.object}".strip()


@dataclass
class _Story:
    name: str
    is_known: bool = True
    is_held: bool = False
    let_go_ns: int | None = None  # and not yet placed
    is_release_told: bool = False
    support: int | None = None  # the id of what it last rested on or in
    support_ns: int = NEVER  # since when


class EventLog:
    def __init__(self, known: Iterable[WorldObject] = ()):
        self._stories = {thing.id: _Story(thing.name) for thing in known}

    def update(
        self,
        active: Sequence[WorldObject],
        is_known: Sequence[bool],
        remembered: Sequence[WorldObject],
        truths: np.ndarray,
        now: int,
    ) -> list[Event]:
        """`is_known` says of each active object whether its whereabouts are. Only named ones have events."""
        names, events = {thing.id: thing.name for thing in (*active, *remembered)}, []
        for key in [key for key, story in self._stories.items() if names.get(key) != story.name]:
            story = self._stories.pop(key)
            events += [Event(now / SECOND, LOST, story.name)] * story.is_known
        self._stories |= {thing.id: _Story(thing.name) for thing in remembered if thing.id not in self._stories}
        held = truths[..., FACT_PREDICATES.index(HELD)].diagonal().tolist()
        supports: dict[int, list[tuple[WorldObject, int]]] = {}
        for s, o, plane in np.argwhere(truths[: len(active), : len(active), : IN + 1] == TRUE).tolist():
            supports.setdefault(s, []).append((active[o], plane))
        for slot, thing in enumerate(active):
            if thing.name:
                story = self._stories.setdefault(thing.id, _Story(thing.name, is_known=False))
                kinds = [FOUND if is_known[slot] else LOST] * (is_known[slot] != story.is_known)
                story.is_known = is_known[slot]
                events += [Event(now / SECOND, kind, thing.name) for kind in kinds]
                events += _handling(story, thing, held[slot], supports.get(slot, []), now)
        return events


def _handling(
    story: _Story, thing: WorldObject, held: int, supports: list[tuple[WorldObject, int]], now: int
) -> list[Event]:
    events, ids = [], [other.id for other, _ in supports]
    # A thing that has come to rest elsewhere, on another support, was carried there even if the arm hid all of that.
    was_moved_unseen = ids and story.support not in (None, *ids) and thing.moved_ns > story.support_ns
    if (held == TRUE and not story.is_held) or was_moved_unseen:
        story.let_go_ns, story.support, story.is_release_told = None if held == TRUE else now, None, False
        events.append(Event(now / SECOND, PICKED, thing.name))
    elif story.is_held and held != TRUE:
        story.let_go_ns, story.is_release_told = now, held != FALSE
    story.is_held = held == TRUE
    other, plane = min(supports, key=lambda each: (not each[0].name, areas(each[0].box)), default=(None, ON))
    if other and story.support not in ids:
        story.support, story.support_ns = other.id, now
    if story.let_go_ns is not None and other and other.name:
        story.let_go_ns = None
        events.append(Event(now / SECOND, PLACED, thing.name, "on" if plane == ON else "in", other.name))
    elif story.let_go_ns is not None and not story.is_release_told and now - story.let_go_ns >= _LANDING_NS:
        story.is_release_told = True
        events.append(Event(now / SECOND, RELEASED, thing.name))
    return events
