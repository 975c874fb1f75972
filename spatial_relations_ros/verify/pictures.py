"""The pictures that are sent: close-ups with lettered boxes, and whole frames with numbered ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..core.geometry.boxes import around, centre, shared_areas, sides
from ..core.scene import boxes_of, fast_replace
from .questions import MARKS, Question

MIN_SIDE = 32  # Smaller images make some servers fail.
_LEGIBLE = 64  # Pixels to which the smallest marked thing is enlarged, if the picture's size allows.
_CONTEXT = 2.5  # A close-up is this many times as large as what is marked.
_PALETTE = ((230, 25, 75), (0, 130, 200), (30, 150, 60), (245, 130, 48), (145, 30, 180), (0, 128, 128), (200, 0, 160))


def close_up(question: Question) -> Question:
    """Cut to the marked things and their surroundings, if one of them is small."""
    boxes, size = boxes_of(list(question.marked.values())), np.array(question.rgb.shape[1::-1])
    if not len(boxes) or sides(boxes).max(1).min() >= size.max() / 8:
        return question
    whole = np.append(boxes[:, :2].min(0), boxes[:, 2:].max(0))
    side = np.minimum(max(_CONTEXT * sides(whole).max(), size.max() / 4), size)
    x0, y0, x1, y1 = np.rint(around(np.clip(centre(whole), side / 2, size - side / 2), side)).astype(int).tolist()
    moved = (tuple((box - [x0, y0, x0, y0]).tolist()) for box in boxes)
    marked = {key: fast_replace(item, box=next(moved)) for key, item in question.marked.items()}
    return replace(question, rgb=question.rgb[y0:y1, x0:x1], marked=marked)


def picture(question: Question, longest_side: int) -> tuple[np.ndarray, float]:
    """The image as it is sent, with its marks, and the factor by which it was scaled."""
    boxes, colours = boxes_of(list(question.marked.values())), [MARKS[letter][1] for letter in question.marked]
    canvas, factor = _scaled(question.rgb, boxes, longest_side)
    _mark(
        canvas, boxes * np.tile(np.divide(canvas.shape[1::-1], question.rgb.shape[1::-1]), 2), question.marked, colours
    )
    return canvas, factor


def numbered(rgb: np.ndarray, boxes: np.ndarray, longest_side: int) -> tuple[np.ndarray, np.ndarray]:
    """With the boxes numbered from 1, and those boxes in its pixels."""
    canvas, factor = _scaled(rgb, boxes, longest_side)
    colours = [_PALETTE[number % len(_PALETTE)] for number in range(len(boxes))]
    _mark(canvas, boxes * factor, [str(number + 1) for number in range(len(boxes))], colours)
    return canvas, boxes * factor


def _scaled(rgb: np.ndarray, boxes: np.ndarray, longest_side: int) -> tuple[np.ndarray, float]:
    height, width = rgb.shape[:2]
    wanted = max(1.0, 2 * MIN_SIDE / min(width, height), _LEGIBLE / sides(boxes).max(1).clip(1).min(initial=np.inf))
    factor = float(min(wanted, longest_side / max(width, height)))
    size = (max(MIN_SIDE, round(width * factor)), max(MIN_SIDE, round(height * factor)))
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if factor <= 1 else cv2.INTER_CUBIC), factor


def _mark(canvas: np.ndarray, boxes: np.ndarray, texts: Iterable[str], colours: Sequence[tuple[int, ...]]) -> None:
    """Each tag stands beside its box, where it hides the least of any small thing and of the other tags."""
    size, covered = np.array(canvas.shape[1::-1]), boxes.round()
    tag = max(14, int(size.max()) // 36)
    for box, colour in zip(covered.astype(int).tolist(), colours, strict=True):
        cv2.rectangle(canvas, box[:2], box[2:], colour, max(2, tag // 10))
    for (x0, y0, x1, y1), text, colour in zip(covered.tolist(), texts, colours, strict=True):
        wide = tag * (2 + 3 * len(text)) // 5
        beside = [(x, y) for y in (y0 - tag, y1) for x in (x0, x1 - wide)]
        beside += [(x, y) for x in (x0 - wide, x1) for y in (y0, y1 - tag, y0 - tag, y1)]
        corners = np.clip(beside, 0, size - [wide, tag])
        places = np.hstack([corners, corners + np.array([wide, tag])])
        place = places[(shared_areas(places, covered) / sides(covered).prod(1).clip(1)).sum(1).round(2).argmin()]
        covered, (x, y) = np.vstack([covered, place]), place[:2].astype(int).tolist()
        cv2.rectangle(canvas, (x, y), (x + wide, y + tag), colour, -1)
        origin = x + tag // 6, y + tag * 5 // 6
        cv2.putText(canvas, text, origin, 0, tag / 30, (255, 255, 255), max(1, tag // 10), cv2.LINE_AA)
