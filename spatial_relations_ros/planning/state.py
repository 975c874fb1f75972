"""The facts of one moment, as Python users get them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

from ..core.errors import FactError
from ..core.predicates import UNKNOWN
from ..core.scene import SECOND, Box
from ..facts.board import Board
from ..facts.model import TRUE
from . import mapping as domain
from .inquiry import CAN, DID, Inquiry
from .pddl import write_problem
from .words import describe


@dataclass(frozen=True)
class Thing:
    label: str
    box: Box  # from the last sighting
    seen: bool
    position: tuple[float, ...] | None
    size: tuple[float, ...] | None
    age: float  # seconds since it was last seen
    confidence: float  # the probability that it exists and has this label
    sight: str  # `in view`, `hidden`, `out of view` or `missing`


class State:
    """It never changes."""

    def __init__(self, board: Board, mapping: domain.Mapping):
        self._board, self._mapping, self.inquiry = board, mapping, Inquiry(board, mapping)
        self.outline = board.outline

    def __reduce__(self) -> tuple[type, tuple[Board, domain.Mapping]]:
        """What is cached cannot be pickled, and need not be."""
        return State, (self._board, self._mapping)

    @cached_property
    def objects(self) -> Mapping[str, Thing]:
        things = {
            item.name: Thing(
                item.sighting.label,
                item.sighting.box,
                item.seen,
                item.place.position if item.place else None,
                item.place.size if item.place else None,
                (self.outline.stamp_ns - item.last_seen_ns) / SECOND,
                item.confidence,
                item.sight.value,
            )
            for item in self._board.objects
        }
        return MappingProxyType(things)

    @cached_property
    def facts(self) -> tuple[tuple[str, ...], ...]:
        """The true ones, such as ("cup_1", "on", "saucer_1"), ("cup_1", "clear") and ("hand_empty",)."""
        names = dict.fromkeys(predicate.name for predicate in self._board.predicates)
        found = (fact for name in names for fact in self._board.query(("", name, "")) if fact.truth == TRUE)
        return tuple(dict.fromkeys(tuple(filter(None, fact.triple)) for fact in found))

    def holds(self, *words: str) -> bool | None:
        """A fact as its words, or a whole goal as one text. None if it is unknown, as for an object never seen."""
        if not 1 <= len(words) <= 3:
            raise FactError(
                'ask as holds("cup_1", "on", "saucer_1"), holds("cup_1", "clear") or holds("cup on saucer")'
            )
        if len(words) == 1:
            truth = self.inquiry.goal(words[0]).truth
        else:
            truth = self.inquiry.whether((words[0], words[1], (*words, "")[2])).truth
        return _as_bool(truth)

    def can(self, action: str) -> bool | None:
        """Whether the preconditions of an action of the `domain` hold, as in can("(stack a b)")."""
        return _as_bool(self.inquiry.whether((action, CAN, "")).truth)

    def did(self, action: str) -> bool | None:
        """Whether those of its effects hold that a camera can see."""
        return _as_bool(self.inquiry.whether((action, DID, "")).truth)

    def describe(self) -> str:
        return describe(self.outline, self._mapping.vocabulary)

    def pddl(self, goal: str = "") -> str:
        """A planner reads what is left out as false, so unknown facts about the goal's objects are warned of."""
        problem = write_problem(self.outline, self._mapping, goal)
        if problem.unknown_in_goal:
            unknown = " ".join(problem.unknown_in_goal[:8])
            logging.getLogger(__name__).warning("Not known, though a planner will take it for decided: %s", unknown)
        return problem.text

    def unknown(self, goal: str = "") -> tuple[str, ...]:
        """The facts that `pddl` leaves out because they are not known."""
        return write_problem(self.outline, self._mapping, goal).unknown

    def __repr__(self) -> str:
        return f"<State: {self.describe()}>"


def _as_bool(truth: int) -> bool | None:
    return None if truth == UNKNOWN else truth == TRUE
