"""The labelled photos that naming is fitted on, each with the labels that a user might have asked for."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.geometry.boxes import overlaps
from ...core.records import Record, read_records
from ...core.scene import boxes_of
from ...labels.features import GRIPPER, SURFACE, SYNONYM, TRAITS, WHOLE
from ..simulation.generate import Plan, generate
from .networks import FOLDS

ARMS, SURFACES = ("gripper", "hand"), ("table", "counter", "desk")
ABSENT, _MORE_ABSENT = 5, 20  # labels drawn in for each photo
_RIGHT, _WRONG = 0.45, 0.3  # overlaps with a labelled box. Between them, a box counts neither way.
_NEAR = 0.08  # the overlap from which a box is a part of a thing, or a pile with it
_RENDERED = {"lineups": (Plan(11, lineups=True), 120), "filled": (Plan(12, views=1), 120)}  # and how many scenes
Likeness = Callable[[Sequence[str], Sequence[str]], np.ndarray]


@dataclass
class Photo:
    path: Path
    record: Record
    fold: int
    labels: list[str]  # of what is there, and then of what is not
    more_absent: list[str]  # tried only on the crops that `labels` lead to
    is_rendered: bool = False

    def trait_targets(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Targets and weights, each (K, TRAITS)."""
        objects = self.record.objects
        labelled, labels = boxes_of(objects), [item.label for item in objects]
        is_arm, is_surface = np.isin(labels, ARMS), np.isin(labels, SURFACES)
        fit, best = overlaps(boxes, labelled), np.zeros((len(boxes), len(TRAITS)))
        for trait, kind in ((WHOLE, ~is_arm), (GRIPPER, is_arm), (SURFACE, is_surface)):
            best[:, trait] = fit[:, kind].max(1, initial=0)
        weights = np.ones_like(best)
        if self.is_rendered:  # It teaches parts and piles. Its scenery has no boxes, and its arms are unlike real ones.
            weights[:] = 0
            weights[:, WHOLE] = fit[:, ~is_arm & ~is_surface].max(1, initial=0) > _NEAR
        return _graded(best), weights

    def label_targets(self, boxes: np.ndarray, labels: Sequence[str], likeness: Likeness) -> tuple[np.ndarray, ...]:
        """Each (K, labels): whether a box has a label, how well it fits that object, and whether the pair counts."""
        theirs = [_plain(item.label) for item in self.record.objects]
        fit, ours = overlaps(boxes, boxes_of(self.record.objects))[:, None], list(map(_plain, labels))
        own = (fit * np.equal.outer(ours, theirs)).max(-1)
        similar = (fit * (likeness(ours, theirs) > SYNONYM)).max(-1)
        return own > _RIGHT, _graded(own), (own > _RIGHT) | (similar < _WRONG)

    def label_at(self, box: np.ndarray) -> str:
        fit = overlaps(box[None], boxes_of(self.record.objects))[0]
        return " ".join(_plain(item.label) for item, own in zip(self.record.objects, fit, strict=True) if own > _WRONG)

    @property
    def things(self) -> int:
        return sum(item.label in self.labels for item in self.record.objects)


def _graded(fit: np.ndarray) -> np.ndarray:
    """So that the box which fits best comes first."""
    return np.clip((fit - 0.35) / 0.4, 0, 1)


def _plain(label: str) -> str:
    return SURFACES[0] if label in SURFACES else label


def read_photos(labels_file: Path, images: Path, likeness: Likeness) -> list[Photo]:
    """Absent labels are drawn as often as they are present elsewhere, so that no word is suspect by itself."""
    records, rng, photos = list(read_records(labels_file)), np.random.default_rng(0), []
    uses = Counter(label for _, label in sorted({(r.sequence, o.label) for r in records for o in r.objects}))
    words = [word for word in uses if word not in (*ARMS, *SURFACES)]
    for record in records:
        present = sorted({item.label for item in record.objects} - set(ARMS))
        chances = np.array([uses[word] for word in words]) * (likeness(words, present).max(1, initial=0) < SYNONYM)
        absent = rng.choice(words, ABSENT + _MORE_ABSENT, replace=False, p=chances / chances.sum()).tolist()
        photos.append(
            Photo(images / str(record.image), record, _fold_of(record), present + absent[:ABSENT], absent[ABSENT:])
        )
    return photos


def rendered_photos(work: Path) -> list[Photo]:
    """Stacks, twins and filled containers. Their boxes are exact, where real labels have few of them."""
    files = [generate(work / name, scenes, plan) for name, (plan, scenes) in _RENDERED.items()]
    return [
        Photo(file.parent / str(record.image), record, _fold_of(record), [], [], is_rendered=True)
        for file in files
        for record in read_records(file)
    ]


def _fold_of(record: Record) -> int:
    return zlib.crc32(str(record.sequence).encode()) % FOLDS


def varied(photos: Sequence[Photo], most: int) -> list[Photo]:
    """A few photos of each sequence, as far apart as may be. More of one scene teach little, and crops are slow."""
    sequences = defaultdict(list)
    for photo in photos:
        sequences[photo.record.sequence].append(photo)
    return [photo for own in sequences.values() for photo in own[:: -(-len(own) // most)]]
