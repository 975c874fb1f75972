"""One form for labelled data, whatever file it came from."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.predicates import UNKNOWN, with_implied
from ...core.records import PAIR, Record
from ...core.scene import boxes_of
from ...core.settings import suggestion


@dataclass(frozen=True)
class Example:
    image: Path | None
    width: int
    height: int
    boxes: np.ndarray
    names: tuple[str, ...]
    labels: np.ndarray  # (N, N, P): 1, 0 or UNKNOWN
    sequence: str
    split: str = ""  # train, valid or test, where the data set says
    pair: str = ""  # shared by the two halves of a contrastive pair

    def subset(self, kept: np.ndarray) -> "Example":
        names = tuple(self.names[index] for index in kept)
        return replace(self, boxes=self.boxes[kept], names=names, labels=self.labels[kept][:, kept])


@dataclass(frozen=True)
class Dataset:
    predicates: tuple[str, ...]
    meanings: tuple[str, ...]
    examples: list[Example]
    complete: frozenset[str] = frozenset()  # what any of its records calls complete

    def for_model(self, predicates: Sequence[str], meanings: Sequence[str]) -> list[Example]:
        """The examples with their labels in a model's order, matched by meaning or else by name."""
        ours = [meaning or (name,) for name, meaning in zip(self.predicates, self.meanings, strict=True)]
        theirs = [meaning or (name,) for name, meaning in zip(predicates, meanings, strict=True)]
        if ours == theirs:
            return self.examples
        if not set(ours) & set(theirs):
            raise InputError(
                f"the model knows {', '.join(predicates)}, and the labels only {', '.join(self.predicates)}"
            )
        order = np.array([ours.index(name) if name in ours else -1 for name in theirs])
        return [
            replace(e, labels=np.where(order < 0, UNKNOWN, e.labels[..., order]).astype(np.int8)) for e in self.examples
        ]


@contextmanager
def naming_entry(where: str) -> Iterator[None]:
    """Say which entry of a data set was malformed."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{where}: {error} is missing") from error
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{where} is malformed: {error}") from error


def labels_of(record: Record, predicates: Sequence[str], meanings: Sequence[str]) -> np.ndarray:
    index = {item.id: position for position, item in enumerate(record.objects)}
    column = {name: position for position, name in enumerate(predicates)}
    for name in {*record.complete, *(relation.predicate for relation in record.relations)} - column.keys():
        raise InputError(f"there is no predicate {name!r}{suggestion(name, predicates)}")
    labels = np.full((len(index), len(index), len(predicates)), UNKNOWN, np.int8)
    labels[..., [column[name] for name in record.complete]] = 0
    labels[np.diag_indices(len(index))] = UNKNOWN
    stated: dict[tuple[str, str, str], bool | None] = {}
    for relation in record.relations:
        if stated.setdefault(relation.triple, relation.holds) != relation.holds:
            raise InputError(f"`{' '.join(relation.triple)}` is listed twice, with different values of `holds`")
        value = UNKNOWN if relation.holds is None else relation.holds
        labels[index[relation.subject], index[relation.object], column[relation.predicate]] = value
    # What follows from the true half of a pair has no counterpart in the false one, and would unbalance the set.
    return labels if PAIR in record.extra else with_implied(labels, meanings)


def example_of(record: Record, image: Path | None, size: tuple[int, int], labels: np.ndarray, sequence: str) -> Example:
    boxes = np.clip(boxes_of(record.objects), 0, [*size, *size]).astype(np.float32)
    for item, box in zip(record.objects, boxes, strict=True):
        if (box[2:] <= box[:2]).any():
            raise InputError(f"the box of {item.id}, {list(item.box)}, lies outside the {size[0]}x{size[1]} image")
    names = tuple(item.label for item in record.objects)
    return Example(image, *size, boxes, names, labels, sequence, pair=str(record.extra.get(PAIR, "")))


def split(examples: Sequence[Example], held_out: float) -> tuple[list[Example], list[Example]]:
    """Training and validation examples: the data set's own split, or else whole sequences, up to about `held_out`."""
    if any(example.split == "valid" for example in examples):
        return [e for e in examples if e.split == "train"], [e for e in examples if e.split == "valid"]
    usable = [example for example in examples if example.split != "test"]
    sizes = Counter(example.sequence for example in usable)
    kept_back, room = set(), held_out * len(usable)
    for name in sorted(sizes, key=lambda name: (zlib.crc32(name.encode()), name)):
        if sizes[name] <= room:
            kept_back.add(name)
            room -= sizes[name]
    if held_out and not kept_back and len(sizes) > 1:
        kept_back = {min(sizes, key=sizes.__getitem__)}
    return [e for e in usable if e.sequence not in kept_back], [e for e in usable if e.sequence in kept_back]
