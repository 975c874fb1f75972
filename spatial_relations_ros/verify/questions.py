"""What is asked: a plain question about a plain image, or a relation between two boxed objects."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.names import plain_words
from ..core.predicates import PREDICATES
from ..core.scene import SceneObject, boxes_of
from .methods import Method

MARKS = {"A": ("red", (255, 40, 40)), "B": ("blue", (40, 90, 255)), "C": ("green", (0, 190, 60))}
PHRASES = {name: name.replace("_", " ") for name in PREDICATES} | {
    "left_of": "to the left of",
    "right_of": "to the right of",
}
MIN_SIDE = 32  # smaller images make some servers fail


@dataclass(frozen=True)
class Question:
    rgb: np.ndarray
    text: str
    predicate: str = ""
    marked: dict[str, SceneObject] = field(default_factory=dict)  # by letter


def unmarked_question(rgb: np.ndarray, subject: SceneObject, predicate: str, other: SceneObject) -> Question:
    return Question(
        rgb, f"Is the {plain_words(subject.label)} {PHRASES[predicate]} the {plain_words(other.label)}?", predicate
    )


def question_about(rgb: np.ndarray, item: SceneObject, text: str) -> Question:
    """One of the user's own questions, about one boxed object."""
    return Question(rgb, f"Look only at A. {' '.join(text.split())}", marked={"A": item})


def marked_question(
    rgb: np.ndarray, objects: Sequence[SceneObject], subject: int, predicate: str, other: int, method: Method
) -> Question:
    if predicate not in PREDICATES:
        raise InputError(f"there is no predicate {predicate!r}; known: {', '.join(PREDICATES)}")
    if subject == other:
        raise InputError("the subject and the object must be two different objects")
    marked = {"A": objects[subject], "B": objects[other]}
    rest = [item for index, item in enumerate(objects) if index not in (subject, other)]
    if rest and method.transitive:
        marked["C"] = choose_reference(marked["A"], marked["B"], rest, method.reference or "between", rgb.shape[1::-1])
    return Question(rgb, f"Is A {PHRASES[predicate]} B?", predicate, marked)


def choose_reference(
    a: SceneObject, b: SceneObject, rest: Sequence[SceneObject], how: str, size: Sequence[int]
) -> SceneObject:
    boxes, pair = boxes_of(rest), boxes_of([a, b])
    centres, ends = (boxes[:, :2] + boxes[:, 2:]) / 2, (pair[:, :2] + pair[:, 2:]) / 2
    area = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    detour = np.linalg.norm(centres[:, None] - ends, axis=-1).sum(1) - np.linalg.norm(ends[0] - ends[1])
    # A table whose box holds both objects is on no side of either, and so constrains nothing.
    holds_both = (boxes[:, :2] <= ends.min(0)).all(1) & (boxes[:, 2:] >= ends.max(0)).all(1)
    merit = {
        "between": np.sqrt(area) / 2 - detour - 1e6 * holds_both,
        "random": np.random.default_rng(int(np.abs(pair).sum())).random(len(rest)),
        "largest": area,
        "smallest": -area,
        "topmost": -boxes[:, 1],
        "central": -np.linalg.norm(centres - np.array(size) / 2, axis=1),
        "obvious": np.array([item.score for item in rest]) * np.sqrt(area),
    }[how]
    return rest[int(merit.argmax())]


def picture(question: Question, longest_side: int) -> tuple[np.ndarray, float]:
    """The image as it is sent, with its marks, and the factor by which it was scaled."""
    height, width = question.rgb.shape[:2]
    factor = min(max(1.0, 2 * MIN_SIDE / min(width, height)), longest_side / max(width, height))
    size = (max(MIN_SIDE, round(width * factor)), max(MIN_SIDE, round(height * factor)))
    canvas = cv2.resize(question.rgb, size, interpolation=cv2.INTER_AREA)
    tag = max(14, max(size) // 28)
    corners: list[tuple[int, int]] = []
    for letter, item in question.marked.items():
        x0, y0, x1, y1 = (round(v * size[i % 2] / (width, height)[i % 2]) for i, v in enumerate(item.box))
        cv2.rectangle(canvas, (x0, y0), (x1, y1), MARKS[letter][1], max(2, tag // 9))
        places = [(x0 - tag, y0 - tag), (x1, y0 - tag), (x1, y1), (x0 - tag, y1)]
        places = [(min(max(x, 0), size[0] - tag), min(max(y, 0), size[1] - tag)) for x, y in places]
        corners.append(
            next((p for p in places if all(np.abs(np.subtract(p, c)).max() >= tag for c in corners)), places[0])
        )
    for letter, (x, y) in zip(question.marked, corners, strict=True):
        cv2.rectangle(canvas, (x, y), (x + tag, y + tag), MARKS[letter][1], -1)
        cv2.putText(
            canvas,
            letter,
            (x + tag // 6, y + tag * 5 // 6),
            0,
            tag / 30,
            (255, 255, 255),
            max(1, tag // 10),
            cv2.LINE_AA,
        )
    return canvas, factor
