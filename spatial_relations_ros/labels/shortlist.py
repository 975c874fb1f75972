"""Which of a keyframe's hundreds of boxes are worth a second opinion."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..core.geometry.boxes import areas, iou, overlaps, share_inside, shared_areas, sides
from ..models.towers.text import unit
from .colours import colour_shares
from .kinds import is_surface

LEAST_GATE_LOGIT = -4.0  # about 2%
_LEAST_PRESENT_LOGIT, _SPARE = -8.0, 1
_SECOND_CHOICES, _PROMISING_LOGIT = 4, -1.0
_MOST_BOXES, _SAME_BOX, _COPY = 16, 0.5, 0.7
_SAME_LABELS_BOX, _PART = 0.35, 0.6  # an overlap, and the share of one box that lies in the other
WITHIN, _MOST_PARTS = 0.85, 6  # a part lies this much in its whole, whose box is at most this many times as large
_MEMBER_MARGIN = 0.7  # logits by which a pile may fit a label better than the things in it
_OTHER_COLOUR = 0.6  # the cosine between two boxes' shares of colours
_LEAST_SIDE = 5  # pixels


def best_apart(boxes: np.ndarray, scores: np.ndarray, least: float, most: int, same: float = _SAME_BOX) -> list[int]:
    """The best boxes that are no copies of better ones, best first."""
    order = np.argsort(-scores, kind="stable")
    order = order[(scores[order] >= least) & (sides(boxes[order]).min(1, initial=np.inf) >= _LEAST_SIDE)]
    corners = np.hstack([boxes[order, :2], sides(boxes[order])])
    kept = cv2.dnn.NMSBoxes(corners.astype(float), np.arange(len(order), 0, -1, dtype=np.float32), 0, same)
    return order[list(kept)][:most].tolist()


def shortlist(
    rgb: np.ndarray,
    boxes: np.ndarray,
    logits: np.ndarray,
    names: Sequence[str],
    whole: np.ndarray,
    least: float,
    counts: Sequence[int] = (),
) -> dict[int, bool]:
    """The boxes, and whether each is only a second choice. `logits` are (K, `names`); `whole` is that trait's.

    `counts` says how many things are known to have each name.
    """
    if not logits.size:
        return {}
    labels, scores, least = logits.argmax(1), logits.max(1), max(least, -1e9)
    nested = _nested(boxes)
    is_pile = _piles(rgb, boxes, nested, whole, np.where(scores >= least, scores, -np.inf), labels)
    whole, scores = np.where(is_pile, -np.inf, whole), np.where(is_pile, -np.inf, scores)
    # To both models, half a carrot is as much a carrot as the whole one.
    is_part = (nested & (whole > whole[:, None]) & (labels[:, None] == labels) & (scores >= least)).any(1)
    tables, rest = np.array(list(map(is_surface, names)))[labels], np.where(is_part, -np.inf, scores)
    kinds = (best_apart(boxes, np.where(own, rest, -np.inf), least, 4 * _MOST_BOXES) for own in (tables, ~tables))
    kept: list[int] = []
    for index in sorted((index for own in kinds for index in own), key=lambda index: -scores[index]):
        if not any(labels[index] == labels[other] and are_one_thing(boxes[index], boxes[other]) for other in kept):
            kept.append(index)
    # The finder often gives a bowl and the block in it one wrong label, so what it rules out gets the places left.
    is_new = overlaps(boxes, boxes[kept]).max(1, initial=0) < _SAME_BOX
    is_promising = is_new & ~tables & ((whole > 0) | (scores > _PROMISING_LOGIT))
    others = best_apart(boxes, np.where(is_promising, scores, -np.inf), least, _SECOND_CHOICES)
    # Long shots only fill the list up, so a crowded scene loses none of its likely boxes.
    most = max(_MOST_BOXES, int((scores[kept] > _PROMISING_LOGIT).sum()))
    listed = (kept + others)[:most]
    # A thing that is known to be there has its best few boxes looked at, however poor they are.
    for column in np.flatnonzero(counts).tolist():
        best = best_apart(
            boxes,
            np.where(is_pile, -np.inf, logits[:, column]),
            _LEAST_PRESENT_LOGIT,
            counts[column] + _SPARE,
            _SAME_LABELS_BOX,
        )
        listed += [index for index in best if overlaps(boxes[[index]], boxes[listed]).max(initial=0) < _SAME_BOX]
    # The box of a thing must not depend on which labels are asked for, as a few pixels change the second opinion.
    copies = overlaps(boxes[listed], boxes) > _COPY
    chosen = np.where(copies, whole, -np.inf).argmax(1).tolist()
    return {index: index not in chosen[: len(kept)] for index in chosen}


def _piles(
    rgb: np.ndarray, boxes: np.ndarray, nested: np.ndarray, whole: np.ndarray, scores: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """The boxes that two things fill, both of which fit the box's label about as well. So two blocks are two.

    The halves of a carrot also pass for things. So the two must differ in colour, or be more whole than the box.
    """
    is_pile, (rows,) = np.zeros(len(boxes), bool), np.nonzero((whole > 0) & (scores > -np.inf))
    holds = nested[rows] & (labels[rows, None] == labels) & (scores[rows, None] > scores - _MEMBER_MARGIN)
    for index in np.flatnonzero(holds.sum(0) > 1).tolist():
        own, is_more_whole = boxes[rows[holds[:, index]]], whole[rows[holds[:, index]]] > whole[index]
        both = np.concatenate([np.minimum(own[:, None, :2], own[:, :2]), np.maximum(own[:, None, 2:], own[:, 2:])], -1)
        are_two = shared_areas(own, own) < _PART * np.minimum.outer(areas(own), areas(own))
        if (overlaps(both[are_two], boxes[[index]]) > WITHIN).any():
            colours = unit(colour_shares(rgb, own))
            are_two &= (colours @ colours.T < _OTHER_COLOUR) | np.outer(is_more_whole, is_more_whole)
            is_pile[index] = (overlaps(both[are_two], boxes[[index]]) > WITHIN).any()
    return is_pile


def _nested(boxes: np.ndarray) -> np.ndarray:
    """(K, K): whether the first lies in the second as a part would."""
    sizes = areas(boxes)[:, None]
    return (shared_areas(boxes, boxes) > WITHIN * sizes) & (sizes < sizes.T) & (_MOST_PARTS * sizes > sizes.T)


def are_one_thing(box: np.ndarray, other: np.ndarray) -> bool:
    """For two boxes with the same label."""
    return iou(box, other) > _SAME_LABELS_BOX or max(share_inside(box, other), share_inside(other, box)) > _PART
