"""What happened, as it follows from one state and the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.geometry.boxes import areas
from ..core.scene import SECOND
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
    is_known: bool = True
    is_held: bool = False
    let_go_ns: int | None = None  # and not yet placed
    is_release_told: bool = False


class EventLog:
    def __init__(self, known: Sequence[str] = ()):
        self._stories = {name: _Story() for name in known}

    def update(
        self, members: Sequence[WorldObject], known: Sequence[bool], stored: Sequence[str], truths: np.ndarray, now: int
    ) -> list[Event]:
        """`known` says of each member whether its whereabouts are. `stored` are remembered outside the arrays."""
        present, events = {thing.name for thing in members} | set(stored), []
        for name in [name for name in self._stories if name not in present]:
            events += [Event(now / SECOND, LOST, name)] * self._stories.pop(name).is_known
        self._stories |= {name: _Story() for name in stored if name not in self._stories}
        held = truths[..., FACT_PREDICATES.index(HELD)].diagonal().tolist()
        for slot, (thing, is_known) in enumerate(zip(members, known, strict=True)):
            story = self._stories.setdefault(thing.name, _Story(is_known=False))
            kinds = [FOUND if is_known else LOST] * (is_known != story.is_known)
            if held[slot] == TRUE and not story.is_held:
                story.let_go_ns, kinds = None, [*kinds, PICKED]
            elif story.is_held and held[slot] != TRUE:
                story.let_go_ns, story.is_release_told = now, held[slot] != FALSE
            story.is_known, story.is_held = is_known, held[slot] == TRUE
            events += [Event(now / SECOND, kind, thing.name) for kind in kinds]
            if story.let_go_ns is not None:
                events += _landing(story, slot, members, truths, now)
        return events


def _landing(story: _Story, slot: int, members: Sequence[WorldObject], truths: np.ndarray, now: int) -> list[Event]:
    supports = np.argwhere(truths[slot, :-1, : IN + 1] == TRUE).tolist()
    if supports:
        other, plane = min(supports, key=lambda support: areas(members[support[0]].box))
        story.let_go_ns = None
        return [Event(now / SECOND, PLACED, members[slot].name, "on" if plane == ON else "in", members[other].name)]
    if story.is_release_told or now - (story.let_go_ns or 0) < _LANDING_NS:
        return []
    story.is_release_told = True
    return [Event(now / SECOND, RELEASED, members[slot].name)]
