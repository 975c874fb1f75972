"""From beliefs about pairs, and what is known of single objects, to the truth of every built-in predicate."""

from dataclasses import dataclass

import numpy as np

from ..core.predicates import PREDICATES, UNKNOWN
from .consistency import IN, ON, expanded
from .model import CLEAR, FACT_PREDICATES, FALSE, HAND_EMPTY, HELD, LOOSE, TRUE


@dataclass(frozen=True)
class Singles:
    """Truths for each object. The first two say whether a side is free of anything but what the beliefs list."""

    top_free: np.ndarray
    underside_free: np.ndarray
    held: np.ndarray
    hand_empty: int
    is_named: np.ndarray | bool = True
    is_sure: np.ndarray | bool = True  # It is a thing, and not a scrap.


def all_truths(beliefs: np.ndarray, singles: Singles, planes: int = len(FACT_PREDICATES)) -> np.ndarray:
    """(N + 1, N + 1, planes), laid out as the ledger is. Planes beyond ours are left unknown."""
    count, held, beliefs = len(beliefs), singles.held == TRUE, beliefs.copy()
    beliefs[held, :, : IN + 1] = FALSE
    truths = np.full((count + 1, count + 1, planes), UNKNOWN, np.int8)
    truths[:-1, :-1, : len(PREDICATES)] = expanded(beliefs)
    truths[:-1, :-1, len(PREDICATES) : len(FACT_PREDICATES)] = FALSE
    on, inside, each = beliefs[..., ON] == TRUE, beliefs[..., IN] == TRUE, np.arange(count)
    is_sure = np.broadcast_to(singles.is_sure, count)
    # Nothing can be put on what is in the hand, as in the blocks world.
    clear = np.where(on[is_sure].any(0) | held, FALSE, np.where(on.any(0), UNKNOWN, singles.top_free))
    loose = np.where(((on | inside) & singles.is_named).any(1) | held, FALSE, singles.underside_free)
    for name, values in ((CLEAR, clear), (LOOSE, loose), (HELD, singles.held)):
        truths[each, each, FACT_PREDICATES.index(name)] = values
    truths[:, :, FACT_PREDICATES.index(HAND_EMPTY)] = singles.hand_empty
    return truths


def confidences_of(relations: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """`relations` are among all active objects, of which `truths` has the first. With no probability, true is 1."""
    confidences, count = (truths == TRUE).astype(np.float32), len(truths) - 1
    each = np.arange(count)
    confidences[:-1, :-1, : len(PREDICATES)] = relations[:count, :count]
    confidences[each, each, FACT_PREDICATES.index(CLEAR)] = 1 - relations[:, :count, ON].max(0, initial=0)
    return confidences
