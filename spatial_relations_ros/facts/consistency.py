"""From independent beliefs to a state that is physically possible."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..core.geometry.space import as_arrays, gaps
from ..core.predicates import EXCLUSIVE, PREDICATES, UNKNOWN, with_implied
from ..core.scene import Place
from .model import FALSE, TRUE

# Evidence is kept for these; the other predicates follow from them.
BASE = ("on", "in", "above", "next_to", "left_of", "in_front_of")
BASE_COLUMNS = [PREDICATES.index(name) for name in BASE]
ON, IN = BASE.index("on"), BASE.index("in")
_APART = 0.15  # metres between two objects that surely do not touch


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


def ruled_out(places: Sequence[Place | None], predicates: Sequence[str]) -> np.ndarray:
    """(N, N, predicates): things that stand well apart are not on, in or next to each other."""
    positions, sizes = as_arrays([place or Place((np.nan,) * 3, (np.nan,) * 3) for place in places])
    space, smaller = gaps(positions, sizes), np.minimum(sizes.max(1)[:, None], sizes.max(1))
    apart, aside = space.max(-1) > _APART, space[..., :2].max(-1) > _APART
    planes = {"on": apart, "in": apart, "above": aside, "under": aside, "next_to": space.max(-1) > _APART + smaller}
    return np.stack([planes.get(name, np.zeros_like(apart)) for name in predicates], -1)


def expanded(beliefs: np.ndarray) -> np.ndarray:
    """Consistent (N, N, BASE) beliefs as the truth of the nine relations."""
    return _expanded(beliefs.astype(np.int8).tobytes(), len(beliefs)).copy()


@lru_cache(4)
def _expanded(beliefs: bytes, count: int) -> np.ndarray:
    """Most frames change no belief."""
    truths = np.full((count, count, len(PREDICATES)), UNKNOWN, np.int8)
    truths[..., BASE_COLUMNS] = np.frombuffer(beliefs, np.int8).reshape(count, count, len(BASE))
    truths[np.diag_indices(count)] = FALSE
    return with_implied(truths, PREDICATES)


def base_cell(s: int, o: int, predicate: str) -> tuple[int, int, int]:
    """Where the evidence for a relation is kept."""
    if predicate in BASE:
        return s, o, BASE.index(predicate)
    return o, s, BASE.index({"right_of": "left_of", "behind": "in_front_of"}[predicate])
