"""Yes-or-no questions with known answers, from a question file or from labelled scenes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...apps.scoring.examples import Dataset, Example, naming_entry
from ...core.errors import InputError
from ...core.files import read_text
from ...core.predicates import PREDICATES
from ...core.scene import SceneObject
from ...io.photos import photo_size, read_photo
from ...verify.methods import Method
from ...verify.questions import Question, marked_question, unmarked_question


@dataclass(frozen=True)
class Item:
    image: Path
    truth: bool
    text: str = ""
    example: Example | None = None
    cell: tuple[int, int, int] = (0, 0, 0)  # subject, object, and index into PREDICATES

    def question(self, method: Method, marked: bool) -> Question:
        rgb = read_photo(self.image)
        if self.example is None:
            return Question(rgb, self.text)
        s, o, column = self.cell
        objects = [
            SceneObject("", name, tuple(box))
            for name, box in zip(self.example.names, self.example.boxes.tolist(), strict=True)
        ]
        if not marked and method.name != "definitions":
            return unmarked_question(rgb, objects[s], PREDICATES[column], objects[o])
        return marked_question(rgb, objects, s, PREDICATES[column], o, method)


def read_questions(path: Path, images: Path | None = None) -> list[Item]:
    items = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            with naming_entry(f"{path}, line {number}"):
                entry = json.loads(line)
                label = str(entry["label"]).strip().lower()
                if label not in ("yes", "no", "true", "false"):
                    raise InputError(f'"label" must be yes or no, not {entry["label"]!r}')
                image = (images or path.parent) / entry["image"]
                photo_size(image)
                items.append(Item(image, label in ("yes", "true"), entry["text"].strip()))
    if not items:
        raise InputError(f"{path} holds no question")
    return items


def balanced_questions(dataset: Dataset, predicates: Sequence[str], count: int, seed: int = 0) -> list[Item]:
    """As many true as false, with the predicates in turn. The false ones prefer pairs whose boxes meet."""
    pools: dict[tuple[str, bool], list[Item]] = {(name, truth): [] for name in predicates for truth in (True, False)}
    for name in set(predicates) - set(PREDICATES):
        raise InputError(f"there is no predicate {name!r}; known: {', '.join(PREDICATES)}")
    for example in dataset.for_model(PREDICATES, PREDICATES):
        for (name, truth), pool in pools.items():
            column = PREDICATES.index(name)
            pairs = np.argwhere(example.labels[..., column] == truth).tolist()
            pool += [Item(example.image, truth, "", example, (s, o, column)) for s, o in pairs if example.image]
    rng = np.random.default_rng(seed)
    for pool in pools.values():
        pool[:] = sorted(
            (pool[index] for index in rng.permutation(len(pool))), key=lambda item: not item.truth and _boxes_meet(item)
        )
    items: list[Item] = []
    while len(items) < count:
        available = [name for name in predicates if pools[name, True] and pools[name, False]]
        if not available:
            raise InputError(
                f"the labels give only {len(items)} balanced questions about {', '.join(predicates)}, not {count}"
            )
        items += [pools[name, truth].pop() for name in available for truth in (True, False)]
    return items[:count]


def _boxes_meet(item: Item) -> bool:
    assert item.example
    a, b = item.example.boxes[list(item.cell[:2])]
    return bool((a[:2] <= b[2:]).all() and (b[:2] <= a[2:]).all())
