"""Which of a look's boxes are objects that the user named."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import areas, overlap, overlaps, share_inside
from .finder import Look

# Always asked for, and never reported: the arm is otherwise taken for whatever name fits it least badly.
ARM = ("robot arm", "robot gripper", "hand")
_LEAST_ARM_SCORE, _SURELY_NO_ARM = 0.05, 0.15
_SHARE_OF_BEST = 0.35
_STANDS_OUT, _LATER_GUESS = 1.8, 0.4


@dataclass(frozen=True)
class Proposal:
    label: str
    score: float  # as a share of the best for that name
    box: np.ndarray
    index: int  # in the look


class Discovery:
    """Scores differ a hundredfold from name to name, so each is judged against the best that its name has had."""

    def __init__(self) -> None:
        self.best_scores: dict[str, float] = {}

    def proposals(
        self,
        look: Look,
        names: Sequence[str],
        wanted: Sequence[str],
        known: Sequence[tuple[str, np.ndarray]],
        min_score: float,
    ) -> list[Proposal]:
        """`names` are the look's columns, and `known` the label and box of each object that is followed already."""
        if not len(look.boxes) or not wanted:
            return []
        scores = look.scores[:, [names.index(name) for name in wanted]] * (areas(look.boxes) >= 16)[:, None]
        is_new = [name not in self.best_scores for name in wanted]
        for name, score in zip(wanted, scores.max(0).tolist(), strict=True):
            self.best_scores[name] = max(score, self.best_scores.get(name, 1e-9))
        best = np.array([self.best_scores[name] for name in wanted])
        arm = look.boxes[arm_indices(look, names, wanted)]
        taken, found = list(known), list[Proposal]()
        # Nearly by the share of the best, so that a rare name wins its own box from a common one.
        rows, columns = np.nonzero(scores >= _SHARE_OF_BEST * best)
        for at in np.argsort(-scores[rows, columns] / best[columns] ** 0.9):
            index, column = rows[at], columns[at]
            label, box, score = wanted[column], look.boxes[index].astype(float), scores[index, column]
            is_first = all(label != other for other, _ in taken)
            is_arm = overlaps(box[None], arm).max(initial=0) > 0.45 and not (is_first and score > _SURELY_NO_ARM)
            if is_arm or any(_is_the_same(label, box, *other, is_first) for other in taken):
                continue
            is_enough = score >= (min_score if is_first else min_score / 2)
            # A name that was just given is probably in view. Later, a faint likeness is more likely a mistake.
            may_guess = is_first and (is_new[column] or score >= _LATER_GUESS * min_score)
            if is_enough or (may_guess and _stands_out(look.boxes, scores[:, column], index, taken)):
                taken.append((label, box))
                found.append(Proposal(label, float(score / best[column]), box, int(index)))
        return found


def arm_indices(look: Look, names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """The look's boxes that show the robot itself, or a hand."""
    scores = look.scores[:, [names.index(name) for name in ARM if name not in wanted]].max(1, initial=0)
    return np.flatnonzero(scores >= max(_LEAST_ARM_SCORE, 0.5 * scores.max(initial=0)))


def _is_the_same(label: str, box: np.ndarray, other_label: str, other: np.ndarray, is_first: bool) -> bool:
    """Another name for a box that is taken, or a part or a group of things with this name."""
    if label != other_label:
        return overlap(box, other) > (0.6 if is_first else 0.4)
    return overlap(box, other) > 0.35 or max(share_inside(box, other), share_inside(other, box)) > 0.7


def _stands_out(boxes: np.ndarray, scores: np.ndarray, index: int, taken: Sequence[tuple[str, np.ndarray]]) -> bool:
    """Toys and unusual things score very low, but still well above everything else that has no name yet."""
    elsewhere = overlaps(boxes, np.array([boxes[index], *(box for _, box in taken)])).max(1) < 0.3
    return bool(scores[index] > _STANDS_OUT * scores[elsewhere].max(initial=0))
