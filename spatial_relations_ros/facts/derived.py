"""From beliefs about pairs, and what is known of single objects, to the truth of every built-in predicate."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..core.predicates import PREDICATES, UNKNOWN
from ..world.holding import Holding
from .consistency import IN, ON, expanded
from .handling import Handling
from .model import CLEAR, FACT_PREDICATES, FALSE, HAND_EMPTY, HELD, LOOSE, TRUE
from .working_set import WorkingSet


@dataclass(frozen=True)
class Singles:
    """Truths for each object."""

    top_free: np.ndarray
    underside_free: np.ndarray
    held: np.ndarray
    hand_empty: int


def all_truths(beliefs: np.ndarray, singles: Singles, planes: int = len(FACT_PREDICATES)) -> np.ndarray:
    """(N + 1, N + 1, planes), laid out as the ledger is. Planes beyond ours are left unknown."""
    count, held, beliefs = len(beliefs), singles.held == TRUE, beliefs.copy()
    beliefs[held, :, : IN + 1] = FALSE
    truths = np.full((count + 1, count + 1, planes), UNKNOWN, np.int8)
    truths[:-1, :-1, : len(PREDICATES)] = expanded(beliefs)
    truths[:-1, :-1, len(PREDICATES) : len(FACT_PREDICATES)] = FALSE
    on, inside, each = beliefs[..., ON] == TRUE, beliefs[..., IN] == TRUE, np.arange(count)
    for name, values in (
        (CLEAR, np.where(on.any(0), FALSE, singles.top_free)),
        (LOOSE, np.where((on | inside).any(1) | held, FALSE, singles.underside_free)),
        (HELD, singles.held),
    ):
        truths[each, each, FACT_PREDICATES.index(name)] = values
    truths[:, :, FACT_PREDICATES.index(HAND_EMPTY)] = singles.hand_empty
    return truths


def singles_of(working: WorkingSet, holding: Holding, stale_before_ns: int, current: Collection[int]) -> Singles:
    held, archive, rows = holding.held, working.archive, []
    # A gripper holds something, and nobody knows what: it may be anything that is out of sight.
    is_mystery = not holding.hand_empty and not held
    contained = (working.evidence.belief[..., IN] == TRUE).any(1).tolist()
    for identity, is_contained in zip(working.members, contained, strict=True):
        known = identity.last_seen_ns >= stale_before_ns or identity.is_settled or is_contained or identity in held
        top, underside = (
            side.free if known else UNKNOWN for side in (identity.surroundings.top, identity.surroundings.underside)
        )
        not_held = (
            identity.last_seen_ns in current or identity.is_settled if is_mystery else known or holding.has_signal
        )
        rows.append(
            (
                FALSE if identity.name in archive.covered else top,
                FALSE if identity.name in archive.supported else underside,
                TRUE if identity in held else FALSE if not_held else UNKNOWN,
            )
        )
    top_free, underside_free, is_held = np.array(rows, np.int8).reshape(-1, 3).T
    return Singles(top_free, underside_free, is_held, TRUE if holding.hand_empty else FALSE)


def shown_truths(
    working: WorkingSet, handling: Handling, slots: list[int], votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What one frame shows by itself, and that with what it bears out of held and put-away things."""
    truth, plane = working.ledger.truth, FACT_PREDICATES.index
    shown, held = np.full_like(truth, UNKNOWN), truth[..., plane(HELD)].diagonal()[:-1]
    sides = [working.members[slot].surroundings for slot in slots]
    singles = Singles(
        np.array([each.top.shown_free for each in sides], np.int8),
        np.array([each.underside.shown_free for each in sides], np.int8),
        held[slots],
        truth[-1, -1, plane(HAND_EMPTY)],
    )
    rows = [*slots, len(truth) - 1]
    shown[np.ix_(rows, rows)] = all_truths(np.where(np.isnan(votes), UNKNOWN, votes > 0), singles, truth.shape[2])
    implied, each = shown.copy(), np.arange(len(held))
    implied[np.flatnonzero(held == TRUE), :-1, : IN + 1] = FALSE
    implied[each, each, plane(HELD)] = held
    for identity in handling.put_away:
        slot = working.ledger.slots[identity.name]
        implied[slot, slots, : IN + 1] = truth[slot, slots, : IN + 1]
    return shown, implied


def confidences_of(relations: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """A fact with no probability of its own has 1 while it is true."""
    confidences, each = (truths == TRUE).astype(np.float32), np.arange(len(relations))
    confidences[:-1, :-1, : len(PREDICATES)] = relations
    confidences[each, each, FACT_PREDICATES.index(CLEAR)] = 1 - relations[..., ON].max(0, initial=0)
    return confidences
