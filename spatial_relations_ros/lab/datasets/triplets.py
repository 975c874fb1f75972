"""SpatialSense, SpatialSense+ and Rel3D, which label single subject, predicate, object triplets."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...apps.scoring.examples import Dataset, Example, naming_entry
from ...core.errors import InputError
from ...core.predicates import UNKNOWN, meanings_of
from ...io.photos import photo_size

_MIN_SPATIALSENSE_SIDE = 20


def read_spatialsense(path: Path, content: Any, images: Path | None) -> Dataset:
    """The original is a list of images; SpatialSense+ wraps that list."""
    samples = content["sample_annots"] if isinstance(content, dict) else content
    with naming_entry(f"{path}"):
        listed = content["predicates"] if isinstance(content, dict) else ()
        predicates = tuple(
            listed or sorted({note["predicate"] for sample in samples for note in sample["annotations"]})
        )
    folder, examples = images or path.parent / "images", []
    for number, sample in enumerate(samples):
        with naming_entry(f"{path}, image {number}"):
            url = sample["url"]
            image = folder / ("flickr" if url.startswith("http") else "nyu") / url.rpartition("/")[2]
            size = photo_size(image)
            scale = np.tile(np.divide(size, (sample["width"], sample["height"])), 2)
            for note in sample["annotations"]:
                boxes = np.array([note[end]["bbox"] for end in ("subject", "object")], float)[:, [2, 0, 3, 1]] * scale
                growth = np.maximum(_MIN_SPATIALSENSE_SIDE - (boxes[:, 2:] - boxes[:, :2]), 0) / 2
                _check_order(boxes)
                examples.append(
                    _example(note, image, size, boxes + np.hstack([-growth, growth]), predicates, sample["split"])
                )
    return Dataset(predicates, meanings_of(predicates), examples)


def read_rel3d(path: Path, content: dict[str, Any], images: Path | None) -> Dataset:
    predicates, examples, size_of = tuple(content["predicates"]), [], cache(photo_size)
    for split, number, sample in _rel3d_samples(content):
        with naming_entry(f"{path}, {split}[{number}]"):
            # The paths start where the authors' code runs, one folder above the annotation file.
            candidates = [
                folder / sample["rgb"]
                for folder in ([images] if images else [path.parent, path.resolve().parent.parent])
            ]
            image = next((candidate for candidate in candidates if candidate.exists()), candidates[0])
            size, corners = size_of(image), [sample[end]["bbox"] for end in ("subject", "object")]
            boxes = np.array(
                [[b["left"], b["top"], b["left"] + b["width"], b["top"] + b["height"]] for b in corners], float
            )
            _check_order(boxes)
            scale = np.tile(np.divide(size, (sample["width"], sample["height"])), 2)
            examples.append(_example(sample, image, size, boxes * scale, predicates, split))
    return Dataset(predicates, meanings_of(predicates), examples)


def _rel3d_samples(content: dict[str, Any]) -> Iterator[tuple[str, int, Any]]:
    for split in ("train", "valid", "test"):
        yield from ((split, number, sample) for number, sample in enumerate(content.get(split, ())))


def _check_order(boxes: np.ndarray) -> None:
    if not (boxes[:, 2:] >= boxes[:, :2]).all():
        raise InputError(f"a box ends before it starts: {boxes.round().tolist()}")


def _example(
    note: Any, image: Path, size: tuple[int, int], boxes: np.ndarray, predicates: Sequence[str], split: str
) -> Example:
    if note["predicate"] not in predicates:
        raise InputError(f"the predicate {note['predicate']!r} is not among the file's `predicates`")
    if note["label"] not in (True, False) or split not in ("train", "valid", "test"):
        raise InputError(
            f"`label` must be true or false and `split` train, valid or test, not {note['label']!r} and {split!r}"
        )
    labels = np.full((2, 2, len(predicates)), UNKNOWN, np.int8)
    labels[0, 1, predicates.index(note["predicate"])] = note["label"]
    low = np.clip(boxes[:, :2], 0, np.subtract(size, 1))
    boxes = np.hstack([low, np.clip(boxes[:, 2:], low + 1, size)]).astype(np.float32)
    return Example(image, *size, boxes, (note["subject"]["name"], note["object"]["name"]), labels, str(image), split)
