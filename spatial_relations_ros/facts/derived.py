"""From beliefs about pairs, and what is known of single objects, to the truth of every built-in predicate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.predicates import PREDICATES, UNKNOWN
from ..core.scene import SECOND
from ..world.attachment import Attachment
from ..world.objects import Sight
from ..world.world import World
from .consistency import IN, ON, expanded
from .model import CLEAR, FACT_PREDICATES, FALSE, HAND_EMPTY, HELD, LOOSE, TRUE
from .working_set import WorkingSet

_TRUTHS = {True: TRUE, False: FALSE, None: UNKNOWN}


@dataclass(frozen=True)
class Singles:
    """Truths for each object."""

    top_free: np.ndarray
    underside_free: np.ndarray
    held: np.ndarray
    hand_empty: int
    known: Sequence[bool] = ()  # whether its whereabouts are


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


def singles_of(working: WorkingSet, world: World, now: int) -> Singles:
    attachment, archive, rows, whereabouts = world.attachment, working.archive, [], []
    stale_before = now - round(world.settings.memory * SECOND)
    for thing in working.members:
        is_known = thing.is_settled or thing in attachment.held or working.is_present(thing, stale_before)
        sides = working.surroundings(thing)
        top, underside = (side.free if is_known else UNKNOWN for side in (sides.top, sides.underside))
        is_held = attachment.is_held(thing, is_known, world.sight_of(thing, now) is Sight.VISIBLE)
        top = FALSE if thing.name in archive.covered else top
        rows.append((top, FALSE if thing.name in archive.supported else underside, _TRUTHS[is_held]))
        whereabouts.append(is_known)
    top_free, underside_free, held = np.array(rows, np.int8).reshape(-1, 3).T
    hand_empty = attachment.is_hand_empty(is_watched=world.cameras.showed_ns >= stale_before)
    return Singles(top_free, underside_free, held, _TRUTHS[hand_empty], whereabouts)


def shown_truths(
    working: WorkingSet, attachment: Attachment, slots: list[int], votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What one frame shows by itself, and that with what it bears out of held and put-away things."""
    truth, plane = working.ledger.truth, FACT_PREDICATES.index
    shown, held = np.full_like(truth, UNKNOWN), truth[..., plane(HELD)].diagonal()[:-1]
    sides = [working.surroundings(working.members[slot]) for slot in slots]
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
    for slot, thing in enumerate(working.members):
        if thing in attachment.put_away:
            implied[slot, slots, : IN + 1] = truth[slot, slots, : IN + 1]
    return shown, implied


def confidences_of(relations: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """A fact with no probability of its own has 1 while it is true."""
    confidences, each = (truths == TRUE).astype(np.float32), np.arange(len(relations))
    confidences[:-1, :-1, : len(PREDICATES)] = relations
    confidences[each, each, FACT_PREDICATES.index(CLEAR)] = 1 - relations[..., ON].max(0, initial=0)
    return confidences
