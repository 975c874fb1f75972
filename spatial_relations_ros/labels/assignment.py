"""Labels are given jointly: one to a thing, and of a label that is known to be present, so many and no more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import perm

from ..core.geometry.boxes import iou
from ..core.settings import setting
from .kinds import is_surface
from .shortlist import are_one_thing


@dataclass(frozen=True)
class AssignmentNumbers:
    same_box_iou: float = setting(0.6, "At which two labels compete for a thing. More lets doubles in.", (0.4, 0.9))
    same_box_iou_surface: float = setting(0.8, "The same, between a surface and a thing on it.", (0.6, 0.95))
    hidden_logit: float = setting(-1.75, "That a present thing is not in view. More leaves it unnamed.", (-7, 0))
    lost_logit: float = setting(-0.5, "That a lost track still is one. More delays its return.", (-3, 3))
    incumbent_logit: float = setting(1.0, "Added for a track that has the label. More keeps mistakes.", (0, 4))
    sharpness: float = setting(1.6, "Factor on logits where they compete. More names near ties.", (1, 3))


NUMBERS = AssignmentNumbers()
_ROUNDS = 4
_MAX_LOGIT = 6.0


def distinct(claims: Mapping[int, tuple[str, np.ndarray]], taken: Sequence[tuple[str, np.ndarray]] = ()) -> list[int]:
    """The keys of the labelled boxes that are no other name for, or part of, one that is taken or came before."""
    taken, kept = list(taken), []
    for index, claim in claims.items():
        if not any(_is_the_same(*claim, *other) for other in taken):
            taken.append(claim)
            kept.append(index)
    return kept


def _is_the_same(label: str, box: np.ndarray, other_label: str, other: np.ndarray) -> bool:
    if label == other_label:
        return are_one_thing(box, other)
    are_alike = is_surface(label) == is_surface(other_label)
    return iou(box, other) > (NUMBERS.same_box_iou if are_alike else NUMBERS.same_box_iou_surface)


def given_presence(logits: np.ndarray, boxes: np.ndarray, counts: Sequence[int], lost: Sequence[int]) -> np.ndarray:
    """(N, L) logits, from ones that did not know that `counts` things have each label.

    `lost` of those are known to be out of sight. Boxes and labels pass messages, as in loopy belief propagation.
    """
    weights = np.exp(NUMBERS.sharpness * np.minimum(logits, _MAX_LOGIT))
    is_same = np.array([[are_one_thing(box, other) for other in boxes] for box in boxes]).reshape(len(boxes), -1)
    free, odds, claims = np.ones_like(weights), weights.copy(), weights.copy()
    for _ in range(_ROUNDS):
        for column, (count, away) in enumerate(zip(counts, lost, strict=True)):
            own = weights[:, column] * free[:, column]
            pooled = _pooled(own, is_same)
            odds[:, column] = np.maximum(own, pooled) / free[:, column] * _room(pooled, is_same, count, away)
            # Only a thing's surest box gets its label, so the others stay free for another.
            claims[:, column] = odds[:, column] * (pooled > 0)
        free = 1 / (1 + np.maximum(claims.sum(1, keepdims=True) - claims, 0))
    return np.log(odds * free + 1e-9)


def _pooled(weights: np.ndarray, is_same: np.ndarray) -> np.ndarray:
    """The surest box of each thing has the weight of all of that thing's boxes, and the others have none."""
    pooled, leaders = np.zeros_like(weights), list[int]()
    for row in np.argsort(-weights).tolist():
        leader = next((other for other in leaders if is_same[row, other]), row)
        leaders += [row] * (leader == row)
        pooled[leader] += weights[row]
    return pooled


def _room(weights: np.ndarray, is_same: np.ndarray, count: int, lost: int) -> np.ndarray:
    """For each box, the factor on its odds from the places that the other things leave."""
    rivals = np.flatnonzero(weights).tolist()
    hidden = np.exp(NUMBERS.sharpness * NUMBERS.hidden_logit)
    # Column k sums, over each choice of k rivals, the product of their weights.
    ways, filled = np.zeros((len(weights), count + 1)), np.arange(count + 1)
    ways[:, 0] = 1
    for weight in [weights[row] * ~is_same[:, row, None] for row in rivals] + [np.exp(NUMBERS.lost_logit)] * lost:
        ways[:, 1:] += ways[:, :-1] * weight / hidden
        ways /= ways.max(1, keepdims=True)
    orders = perm(count, filled)
    return ways[:, :-1] @ orders[1:] / hidden / (ways @ orders)
