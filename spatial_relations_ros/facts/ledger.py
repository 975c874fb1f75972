"""Each fact's truth, with when it changed and when an image last showed it."""

from collections.abc import Sequence

import numpy as np

from ..core.errors import FactError, UnknownObjectError
from ..core.predicates import UNKNOWN
from ..core.scene import NEVER, Triple
from .model import CLEAR, HAND_EMPTY, HELD, LOOSE, TRUE, Cell
from .vocabulary import Predicate

WILDCARDS = ("", "*", "?")
_NEVER_NOTABLE = 2
_BLANKS = {
    "believed": (UNKNOWN, "i1"),
    "truth": (UNKNOWN, "i1"),
    "notable": (False, "?"),
    "revisions": (0, "u4"),
    "since_ns": (0, "i8"),
    "seen_ns": (NEVER, "i8"),
    "agreed_ns": (NEVER, "i8"),
}


class Ledger:
    """The arrays have a row and a column for each name, and a last one for the facts without objects."""

    believed: np.ndarray  # the truth by the evidence alone, without overrulings
    truth: np.ndarray
    notable: np.ndarray  # worth listing and announcing: a new object brings hundreds of facts that never hold
    revisions: np.ndarray
    since_ns: np.ndarray
    seen_ns: np.ndarray
    agreed_ns: np.ndarray  # when an image last showed the present truth

    def __init__(self, predicates: Sequence[Predicate]):
        self.predicates, self.revision = tuple(predicates), 0
        self.names: list[str] = []
        self.slots: dict[str, int] = {}
        self._planes = {predicate.key: plane for plane, predicate in enumerate(predicates)}
        self._kinds = np.array([predicate.name for predicate in predicates])
        self._arities = np.array([predicate.arity for predicate in predicates])
        self._notable_truths = np.array([_NEVER_NOTABLE if k == LOOSE else TRUE for k in self._kinds])
        for name, (blank, kind) in _BLANKS.items():
            setattr(self, name, np.full((1, 1, len(predicates)), blank, kind))
        self.rearrange([], [])

    def rearrange(self, names: Sequence[str], seen_ns: Sequence[int]) -> None:
        """Names that stay keep their facts. `seen_ns` says when each object was last seen."""
        kept = [self.slots[name] for name in names if name in self.slots]
        rows = [row for row, name in enumerate(names) if name in self.slots]
        old, new = np.ix_([*kept, -1], [*kept, -1]), np.ix_([*rows, -1], [*rows, -1])
        for name, (blank, kind) in _BLANKS.items():
            cells = np.full((len(names) + 1, len(names) + 1, len(self.predicates)), blank, kind)
            cells[new] = getattr(self, name)[old]
            setattr(self, name, cells)
        last_seen = np.array([*seen_ns, NEVER])
        self._seen_before: np.ndarray | None = np.minimum.outer(last_seen, last_seen)[..., None]
        self.names, self.slots = list(names), {name: slot for slot, name in enumerate(names)}
        arities = np.full((len(self.names) + 1,) * 2, -1)
        arities[:-1, :-1], arities[-1, -1] = 2 - np.eye(len(self.names)), 0
        self._meaningful = arities[..., None] == self._arities
        self.notable |= self._meaningful & ((self._kinds == CLEAR) | (self._arities == 0))

    def cells_of(self, slots: Sequence[int]) -> np.ndarray:
        chosen = np.isin(np.arange(len(self.truth)), slots)
        return (chosen[:, None] | chosen)[..., None] & self._meaningful

    def lose(self, slots: Sequence[int], now: int) -> np.ndarray:
        """These objects' true facts turn unknown. Returns the cells worth announcing."""
        lost = self.cells_of(slots) & (self.truth == TRUE) & self.notable
        self.truth[lost], self.since_ns[lost] = UNKNOWN, now
        return np.argwhere(lost)

    def revise(self, believed: np.ndarray) -> None:
        """Revisions follow the evidence alone, so that neither an overruling nor its end prompts a new question."""
        revised = believed != self.believed
        self.revision += int(revised.any())
        self.believed, self.revisions[revised] = believed.copy(), self.revision

    def reopen(self, triple: Triple) -> None:
        """Whatever was asked about this fact is out of date, even if its truth stays unknown."""
        self.revision += 1
        self.revisions[self.cell(triple)] = self.revision

    def enter(self, truths: np.ndarray, now: int) -> np.ndarray:
        """Returns the cells worth announcing."""
        changed = (truths != self.truth) & self._meaningful
        self.truth, self.since_ns[changed] = truths, now
        if self._seen_before is not None:  # A remembered fact that is listed again was last seen with its objects.
            is_recalled = changed & (self.seen_ns == NEVER) & (truths == TRUE)
            self.seen_ns, self._seen_before = np.where(is_recalled, self._seen_before, self.seen_ns), None
        self.notable |= (truths == self._notable_truths) & self._meaningful
        return np.argwhere(changed & self.notable)

    def note_shown(self, shown: np.ndarray, implied: np.ndarray, now: int) -> None:
        """`shown` are one image's own truths. `implied` adds what it bears out of things that it cannot show."""
        self.seen_ns[shown != UNKNOWN] = now
        self.seen_ns[-1, -1, self._planes[HAND_EMPTY]] = now  # every image bears on it, even one that leaves it open
        judged = implied != UNKNOWN
        self.agreed_ns[judged] = np.where(implied[judged] == self.truth[judged], now, NEVER)

    def matching(
        self, subjects: Sequence[int] | None, predicate: str, others: Sequence[int] | None, region: str = ""
    ) -> np.ndarray:
        """None, and a wildcard for the predicate, match anything."""
        everyone = range(len(self.truth))
        rows, columns = (np.array(everyone if slots is None else slots, int) for slots in (subjects, others))
        planes = [
            plane
            for plane, known in enumerate(self.predicates)
            if predicate in (*WILDCARDS, known.name)
            and region in ("", known.region)
            and (others is None or known.arity == 2)
        ]
        block = np.ix_(rows, columns, np.array(planes, int))
        wanted = self._meaningful[block]
        if predicate in WILDCARDS:  # these say little unless asked for
            wanted &= self.notable[block] | ~np.isin(self._kinds[planes], (LOOSE, HELD, HAND_EMPTY))
        s, o, p = np.nonzero(wanted)
        return np.column_stack([rows[s], columns[o], np.array(planes, int)[p]])

    def predicate(self, name: str) -> Predicate:
        for known in self.predicates:
            if known.name == name:
                return known
        if name == "True":
            raise FactError("there is no predicate 'True'; YAML reads a bare on as true, so quote it: 'on'")
        raise FactError(f"there is no predicate {name!r}; known: {', '.join(dict.fromkeys(self._kinds.tolist()))}")

    def plane(self, triple: Triple) -> int:
        _, name, other = triple
        if not self.predicate(name).region:
            return self._planes[name]
        if f"{name} {other}" not in self._planes:
            raise FactError(
                f"there is no region {other!r}; known: {', '.join(p.region for p in self.predicates if p.region)}"
            )
        return self._planes[f"{name} {other}"]

    def cell(self, triple: Triple) -> Cell:
        (subject, name, other), plane = triple, self.plane(triple)
        predicate = self.predicates[plane]
        for unwanted in () if predicate.region else (subject, other)[predicate.arity :]:
            if unwanted not in WILDCARDS:
                raise FactError(f"`{name}` takes no object, and was given {unwanted!r}")
        s = self.slot(subject) if predicate.arity else len(self.names)
        if predicate.arity < 2:
            return s, s, plane
        if other == subject:
            raise FactError(f"{subject} cannot stand in a relation to itself")
        return s, self.slot(other), plane

    def triple(self, s: int, o: int, plane: int) -> Triple:
        predicate = self.predicates[plane]
        return self.names[s] if predicate.arity else "", predicate.name, predicate.region if s == o else self.names[o]

    def slot(self, name: str) -> int:
        if name not in self.slots:
            raise UnknownObjectError(name, self.names)
        return self.slots[name]
