"""The predicates of a state: ours, followed by the user's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..core.predicates import PREDICATES
from .model import CLEAR, HAND_EMPTY, HELD, LOOSE, NamedObject

SEEN, RULE, ASSERTED, ASKED = "seen", "rule", "asserted", "asked"


@dataclass(frozen=True)
class Predicate:
    """One plane of the truths. A one-place fact stands on its diagonal, and a fact without objects in the last cell."""

    name: str
    arity: int
    source: str = SEEN
    region: str = ""  # `at cup_1 shelf` is a one-place fact of the cup, with a plane for each region

    @property
    def key(self) -> str:
        return f"{self.name} {self.region}".strip()


BUILT_IN = (
    *(Predicate(name, 2) for name in PREDICATES),
    *(Predicate(name, 1) for name in (CLEAR, LOOSE, HELD)),
    Predicate(HAND_EMPTY, 0),
)


class Rules(Protocol):
    """What the state needs of the user's own predicates."""

    @property
    def predicates(self) -> tuple[Predicate, ...]: ...

    def fill(
        self, truths: np.ndarray, objects: Sequence[NamedObject], before: np.ndarray, stale_before_ns: int
    ) -> None:
        """Compute the planes of the rules and regions from the others, in place. `before` are the last truths.

        The objects with no name come last.
        """
