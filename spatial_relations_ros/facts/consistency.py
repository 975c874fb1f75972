"""From independent beliefs to a state that is physically possible."""

import numpy as np

from ..core.predicates import EXCLUSIVE, PREDICATES, UNKNOWN, with_implied
from .model import FALSE, TRUE

# Evidence is kept for these; the other predicates follow from them.
BASE = ("on", "in", "above", "next_to", "left_of", "in_front_of")
BASE_COLUMNS = [PREDICATES.index(name) for name in BASE]
ON, IN = BASE.index("on"), BASE.index("in")


def impossible(beliefs: np.ndarray, priority: np.ndarray) -> np.ndarray:
    """The true (N, N, BASE) beliefs that must give way to ones of higher priority."""
    true = beliefs == TRUE
    losers = np.zeros_like(true)
    later = np.tril(np.ones(true.shape[:2], bool), -1)
    for plane in (BASE.index("left_of"), BASE.index("in_front_of")):
        mine, theirs = priority[..., plane], priority[..., plane].T
        losers[..., plane] = true[..., plane] & true[..., plane].T & ((mine < theirs) | ((mine == theirs) & later))

    supports = np.argwhere(true[..., : len(EXCLUSIVE)])
    settled: set[frozenset[int]] = set()
    carried_by = np.eye(len(true), dtype=bool)  # [a, b]: a is b, or rests on or in it through any chain
    for s, o, plane in supports[np.argsort(-priority[tuple(supports.T)], kind="stable")].tolist():
        if frozenset((s, o)) in settled or (plane in (ON, IN) and carried_by[o, s]):
            losers[s, o, plane] = True
            continue
        settled.add(frozenset((s, o)))
        if plane in (ON, IN):
            carried_by[carried_by[:, s]] |= carried_by[o]
    return losers


def expanded(beliefs: np.ndarray) -> np.ndarray:
    """Consistent (N, N, BASE) beliefs as the truth of the nine relations."""
    count = len(beliefs)
    truths = np.full((count, count, len(PREDICATES)), UNKNOWN, np.int8)
    truths[..., BASE_COLUMNS] = beliefs
    truths[np.diag_indices(count)] = FALSE
    return with_implied(truths, PREDICATES)


def base_cell(s: int, o: int, predicate: str) -> tuple[int, int, int]:
    """Where the evidence for a relation is kept."""
    if predicate in BASE:
        return s, o, BASE.index(predicate)
    return o, s, BASE.index({"right_of": "left_of", "behind": "in_front_of"}[predicate])
