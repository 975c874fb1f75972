"""What is asked: a plain question about a plain image, or a relation between two boxed objects."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
