"""Each fact's truth, with when it changed and when an image last showed it."""

from collections.abc import Sequence

import numpy as np

from ..errors import FactError
from ..predicates import UNKNOWN
from ..scene import Triple
from .grid import NEVER, Cell, regrid
from .model import CLEAR, FACT_PREDICATES, FALSE, TRUE

WILDCARDS = ("", "*", "?")
_BLANKS = {
    "believed": (UNKNOWN, "i1"),
    "truth": (UNKNOWN, "i1"),
    "was_true": (False, "?"),
    "revisions": (0, "u4"),
    "since_ns": (0, "i8"),
    "seen_ns": (NEVER, "i8"),
    "agreed_ns": (NEVER, "i8"),
}


class Ledger:
    believed: np.ndarray  # the truth by the evidence alone, without overrulings
    truth: np.ndarray
    was_true: np.ndarray
    revisions: np.ndarray
    since_ns: np.ndarray
    seen_ns: np.ndarray
    agreed_ns: np.ndarray  # when an image last showed the present truth

    def __init__(self) -> None:
        self.names: list[str] = []
        self.revision = 0
        for name, (_, kind) in _BLANKS.items():
            setattr(self, name, np.zeros((0, 0, len(FACT_PREDICATES)), kind))

    def resize(self, kept: Sequence[int], added: Sequence[str]) -> None:
        self.names = [*(self.names[index] for index in kept), *added]
        for name, (blank, _) in _BLANKS.items():
            setattr(self, name, regrid(getattr(self, name), kept, len(added), blank))

    def lose_all_but(self, kept: Sequence[int], now: int) -> np.ndarray:
        """The other objects' true facts turn unknown. Returns those cells."""
        gone = ~np.isin(np.arange(len(self.names)), kept)
        lost = (gone[:, None] | gone)[..., None] & (self.truth == TRUE)
        self.truth[lost], self.since_ns[lost] = UNKNOWN, now
        return np.argwhere(lost)

    def revise(self, believed: np.ndarray) -> None:
        """Revisions follow the evidence alone, so that neither an overruling nor its end prompts a new question."""
        revised = believed != self.believed
        self.revision += int(revised.any())
        self.believed, self.revisions[revised] = believed.copy(), self.revision

    def enter(self, truths: np.ndarray, now: int) -> np.ndarray:
        """Returns the cells worth announcing."""
        changed = (truths != self.truth) & self._meaningful()
        self.truth, self.since_ns[changed] = truths, now
        self.was_true |= truths == TRUE
        # Every new object brings hundreds of facts that were never true, and nobody needs to hear of those.
        return np.argwhere(changed & (self.was_true | (np.array(FACT_PREDICATES) == CLEAR)))

    def note_shown(self, slots: Sequence[int], shown: np.ndarray, now: int) -> None:
        block = np.ix_(slots, slots)
        self.seen_ns[block] = np.where(shown != UNKNOWN, now, self.seen_ns[block])
        otherwise = np.where(shown != UNKNOWN, NEVER, self.agreed_ns[block])
        self.agreed_ns[block] = np.where(shown == self.truth[block], now, otherwise)

    def matching(self, pattern: Triple, everything: bool) -> np.ndarray:
        subject, predicate, other = pattern
        if not (subject in WILDCARDS or predicate in WILDCARDS or (other in WILDCARDS and predicate != CLEAR)):
            return np.array([self.cell(pattern)])
        wanted = self._meaningful() & (everything | (self.truth != FALSE))
        if subject not in WILDCARDS:
            wanted &= (np.arange(len(wanted)) == self.slot(subject))[:, None, None]
        if other not in WILDCARDS:
            wanted &= (np.arange(len(wanted)) == self.slot(other))[:, None] & (np.array(FACT_PREDICATES) != CLEAR)
        if predicate not in WILDCARDS:
            wanted &= np.arange(len(FACT_PREDICATES)) == _plane(predicate)
        return np.argwhere(wanted)

    def cell(self, triple: Triple) -> Cell:
        subject, predicate, other = triple
        plane, s = _plane(predicate), self.slot(subject)
        if predicate == CLEAR:
            if other not in WILDCARDS:
                raise FactError(f"`clear` takes no object, and was given {other!r}")
            return s, s, plane
        if other == subject:
            raise FactError(f"{subject} cannot stand in a relation to itself")
        return s, self.slot(other), plane

    def slot(self, name: str) -> int:
        if name not in self.names:
            raise FactError(f"there is no object {name!r}; known: {', '.join(self.names) or 'none yet'}")
        return self.names.index(name)

    def _meaningful(self) -> np.ndarray:
        return np.eye(len(self.names), dtype=bool)[..., None] == (np.array(FACT_PREDICATES) == CLEAR)


def _plane(predicate: str) -> int:
    if predicate not in FACT_PREDICATES:
        raise FactError(f"there is no predicate {predicate!r}; known: {', '.join(FACT_PREDICATES)}")
    return FACT_PREDICATES.index(predicate)
