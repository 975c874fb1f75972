"""What can be said of a replay without labels."""

from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.predicates import EXCLUSIVE, PREDICATES, UNKNOWN
from ...core.scene import Scene
from ...facts.events import FOUND, Event
from ...facts.model import HELD, TRUE
from ..reports.html import jpeg_of, new_figure
from .outputs import overlay_of
from .player import Step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TIMELINE_ROWS, _MAX_TIMELINES, _MAX_CHANGES = 40, 2000, 2000
_PICTURES, _TOLD = 4, 30


class Summary:
    def __init__(self, keep_pictures: bool):
        self._keep_pictures = keep_pictures
        self._previous: Scene | None = None
        self._counts: Counter[str] = Counter()
        self._first = self._last = 0.0
        self._epoch: int | None = None
        self._believed: tuple[list[str], np.ndarray] | None = None
        self._timelines: dict[str, list[tuple[float, int]]] = {}
        self._events: list[tuple[float, Event]] = []
        self._restless: list[tuple[int, float, bytes]] = []

    def story(self) -> str:
        if not self._events:
            return "Nothing was found."
        found = dict.fromkeys(event.subject for _, event in self._events if event.kind == FOUND)
        moves = [f"{seconds:6.1f} s  {event}." for seconds, event in self._events if event.kind != FOUND]
        rest = [f"There are {len(moves) - _TOLD} more; --events lists them all."] * (len(moves) > _TOLD)
        return "\n".join([f"Found: {', '.join(found)}.", *(moves[:_TOLD] or ["Nothing was picked or placed."]), *rest])

    def add(self, step: Step) -> None:
        self._events += [(step.seconds, event) for event in step.events][: _MAX_CHANGES - len(self._events)]
        if not (step.is_related or step.changes):
            return
        self._first, self._last = self._first if self._previous else step.seconds, step.seconds
        flips = self._flips(step.scene)
        self._counts["single_frames"] += flips
        if step.state.epoch != self._epoch:
            self._epoch, self._believed = step.state.epoch, None
            for timeline in self._timelines.values():
                timeline.append((step.seconds, UNKNOWN))
        believed = list(step.state.names), step.state.board.outline.truths[..., : len(PREDICATES)]
        self._counts["facts"] += _changes(self._believed, believed) if self._believed else 0
        self._believed = believed
        for fact in step.changes:
            name = " ".join(fact.triple).strip()
            if fact.predicate in (*EXCLUSIVE, HELD) and (
                name in self._timelines or len(self._timelines) < _MAX_TIMELINES
            ):
                timeline = self._timelines.setdefault(name, [])
                timeline += [(step.seconds, fact.truth)][: _MAX_CHANGES - len(timeline)]
        if self._keep_pictures and (len(self._restless) < _PICTURES or flips > min(self._restless)[0]):
            self._restless = sorted([(flips, step.seconds, jpeg_of(overlay_of(step))), *self._restless], reverse=True)[
                :_PICTURES
            ]

    def close(self) -> None:
        pass

    def figures(self) -> dict[str, Any]:
        seconds = self._last - self._first
        return {
            f"changes_a_second_in_{what}": self._counts[what] / seconds if seconds else None
            for what in ("single_frames", "facts")
        }

    def restless_frames(self) -> list[tuple[bytes, str]]:
        return [(jpeg, f"{seconds:.1f} s: {flips} decisions changed") for flips, seconds, jpeg in self._restless]

    def timeline(self) -> "Figure | None":
        """The on, in and above facts that were true for longest."""
        spans = {
            name: [
                (start, end - start, truth) for (start, truth), (end, _) in pairwise([*changes, (self._last, UNKNOWN)])
            ]
            for name, changes in self._timelines.items()
        }
        names = sorted(
            sorted(spans, key=lambda name: -sum(length for _, length, truth in spans[name] if truth == TRUE))[
                :_TIMELINE_ROWS
            ]
        )
        if not names:
            return None
        figure = new_figure(10, 1 + 0.28 * len(names))
        axes = figure.subplots()
        for row, name in enumerate(names):
            for wanted, colour in ((TRUE, "tab:green"), (UNKNOWN, "0.8")):
                axes.broken_barh(
                    [(start, length) for start, length, truth in spans[name] if truth == wanted],
                    (row - 0.35, 0.7),
                    color=colour,
                )
        axes.set_yticks(range(len(names)), names)
        axes.set(
            xlabel="seconds into the bag",
            xlim=(self._first, max(self._last, self._first + 0.1)),
            ylim=(len(names) - 0.5, -0.5),
        )
        return figure

    def _flips(self, scene: Scene) -> int:
        previous, self._previous = self._previous, scene
        if (
            previous is None
            or previous.epoch != scene.epoch
            or previous.prediction.predicates != scene.prediction.predicates
        ):
            return 0
        return _changes(*(([item.id for item in frame.objects], frame.prediction.holds) for frame in (previous, scene)))


def _changes(before: tuple[list[str], np.ndarray], after: tuple[list[str], np.ndarray]) -> int:
    """How many known values differ, among the objects that both have."""
    shared = [name for name in before[0] if name in after[0]]
    old, new = (values[np.ix_(*[[names.index(name) for name in shared]] * 2)] for names, values in (before, after))
    return int(((old != new) & (old != UNKNOWN) & (new != UNKNOWN)).sum())
