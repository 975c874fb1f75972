"""Scoring raw outputs on a labelled data set: a model's own, or another program's."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from tqdm import tqdm

from ...core.errors import InputError
from ...core.geometry.boxes import overlaps
from ...core.predicates import UNKNOWN
from ...core.records import Record, image_path, objects_at_size, read_records
from ...core.scene import boxes_of
from ...io.photos import read_photo
from ...models.predictor import Predictor
from .examples import Dataset, Example
from .metrics import Judged

MATCHING_OVERLAP = 0.5


@dataclass(frozen=True)
class Scored:
    name: str
    judged: Judged
    examples: Sequence[Example]
    rows: np.ndarray  # for each judged pair: its example, subject and object
    flipped: float | None = None  # per cent of decisions that change with another image


def match_boxes(labelled: np.ndarray, found: np.ndarray) -> dict[int, int]:
    overlap = overlaps(labelled, found)
    overlap[overlap < MATCHING_OVERLAP] = 0
    return {int(a): int(b) for a, b in zip(*linear_sum_assignment(-overlap), strict=True) if overlap[a, b]}


def scored_part(dataset: Dataset, split: str | None = None) -> Dataset:
    """By default the test split, or everything where there is none."""
    split = split or ("test" if any(example.split for example in dataset.examples) else "all")
    examples = [e for e in dataset.examples if split in ("all", e.split) and (e.labels != UNKNOWN).any()]
    if not examples:
        raise InputError(f"the data set has no labelled pair in the split `{split}`")
    return replace(dataset, examples=examples)


def score_model(name: str, predictor: Predictor, dataset: Dataset, swap_images: bool = False) -> Scored:
    spec = predictor.runtime.spec
    examples = dataset.for_model(spec.predicates, spec.meanings)
    if spec.backbone and not all(example.image for example in examples):
        raise InputError(f"some records have no image, and {name} needs one")

    def predict(example: Example, pairs: np.ndarray, source: Example | None = None) -> tuple[np.ndarray, np.ndarray]:
        shown = source or example
        rgb = (
            read_photo(shown.image)
            if spec.backbone and shown.image
            else np.zeros((shown.height, shown.width, 3), np.uint8)
        )
        if rgb.shape[:2] != (example.height, example.width):
            rgb = cv2.resize(rgb, (example.width, example.height))
        probabilities = predictor.predict(rgb, example.boxes, labels=example.names, pairs=pairs).probabilities
        return probabilities, probabilities >= spec.threshold_array()

    scored = _score(name, spec.predicates, examples, predict)
    if not swap_images:
        return scored
    rng = np.random.default_rng(0)

    def stranger(example: Example) -> Example:
        others = (examples[index] for index in rng.permutation(len(examples)))
        return next((other for other in others if other.sequence != example.sequence), example)

    swapped = _score(
        f"{name}, images swapped", spec.predicates, examples, lambda e, pairs: predict(e, pairs, stranger(e))
    )
    flips = (swapped.judged.said != scored.judged.said)[scored.judged.labels != UNKNOWN]
    return replace(scored, flipped=100 * float(flips.mean()))


def score_records(path: Path, dataset: Dataset) -> Scored:
    """Records are matched by the image's file name, and objects by overlap. What they do not list counts as false."""
    by_name: dict[str, list[Record]] = defaultdict(list)
    for record in read_records(path):
        by_name[image_path(path, record).name].append(record)
    column = {
        name: index for names in (dataset.meanings, dataset.predicates) for index, name in enumerate(names) if name
    }

    def look_up(example: Example, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        records = by_name.get(example.image.name) if example.image else None
        if not records or example.image is None:
            raise InputError(f"{path} has no record whose `image` is {example.image}")
        records = [r for r in records if example.image.as_posix().endswith((r.image or "").lstrip("./"))] or records
        probabilities, said = np.zeros(example.labels.shape, np.float32), np.zeros(example.labels.shape, bool)
        for record in records:
            boxes = boxes_of(objects_at_size(record, example.width, example.height))
            ours = {record.objects[b].id: a for a, b in match_boxes(example.boxes, boxes).items()}
            for r in record.relations:
                if r.subject in ours and r.object in ours and r.predicate in column:
                    cell = ours[r.subject], ours[r.object], column[r.predicate]
                    probabilities[cell], said[cell] = (
                        bool(r.holds) if r.confidence is None else r.confidence,
                        bool(r.holds),
                    )
        return probabilities, said

    return _score(path.name, dataset.predicates, dataset.examples, look_up)


def _score(
    name: str,
    predicates: Sequence[str],
    examples: Sequence[Example],
    predict: Callable[[Example, np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> Scored:
    parts = []
    for index, example in enumerate(tqdm(examples, name, unit="image", leave=False, disable=None)):
        known = (example.labels != UNKNOWN).any(-1)
        probabilities, said = predict(example, np.argwhere(known))
        parts.append(
            (probabilities[known], said[known], example.labels[known], np.insert(np.argwhere(known), 0, index, axis=1))
        )
    probabilities, said, labels, rows = map(np.concatenate, zip(*parts, strict=True))
    return Scored(name, Judged(predicates, probabilities, said, labels), examples, rows)
