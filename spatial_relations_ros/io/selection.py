"""From a detector's raw objects to the ones worth relating, in the image's pixels."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ..core.geometry.boxes import overlaps
from ..core.scene import MAX_IMAGE_SIDE, MAX_OBJECTS, Box, SceneObject, fast_replace
from ..core.settings import setting

_Item = TypeVar("_Item", bound=SceneObject)
MAPPINGS = ("none", "stretch", "letterbox", "letterbox_top_left", "centre_crop", "normalised")
_COPY_OVERLAP, _COPY_OVERLAP_ACROSS_LABELS = 0.85, 0.93


@dataclass(frozen=True)
class SelectionSettings:
    box_mapping: str = setting("none", "How the detector's input was made from the image.", choices=MAPPINGS, live=True)
    detector_width: int = setting(
        640, "Width of the detector's input, for `box_mapping`.", (1, MAX_IMAGE_SIDE), live=True
    )
    detector_height: int = setting(
        640, "Height of the detector's input, for `box_mapping`.", (1, MAX_IMAGE_SIDE), live=True
    )
    class_names: str = setting("", "File that names numeric classes, as text, CSV, YAML or JSON.")
    include_classes: tuple[str, ...] = setting((), "Keep only these labels; empty keeps all.", live=True)
    exclude_classes: tuple[str, ...] = setting((), "Leave these labels out.", live=True)
    min_score: float = setting(0.0, "Leave out detections with a lower score.", (0, 1), live=True)
    max_objects: int = setting(32, "Keep this many of the best detections.", (2, MAX_OBJECTS), live=True)


@dataclass(frozen=True)
class Selection(Generic[_Item]):
    objects: list[_Item]  # In the detector's order.
    dropped: Counter[str]  # How many were left out, for each reason that the user should hear.
    left_out: tuple[Box, ...]  # The things that there was no room for.
    limit: str  # The limit that left those out, in words.


def to_image_pixels(boxes: np.ndarray, settings: SelectionSettings, width: int, height: int) -> np.ndarray:
    mapping = settings.box_mapping
    if mapping == "none":
        return boxes
    image, detector = np.array([width, height]), np.array([settings.detector_width, settings.detector_height])
    ratio = detector / image
    scale = {"normalised": 1 / image, "stretch": ratio, "centre_crop": np.full(2, ratio.max())}.get(
        mapping, np.full(2, ratio.min())
    )
    offset = (detector - image * scale) / 2 if mapping in ("letterbox", "centre_crop") else np.zeros(2)
    return (boxes - np.tile(offset, 2)) / np.tile(scale, 2)


def select_objects(
    raw: Sequence[_Item], settings: SelectionSettings, names: dict[str, str], width: int, height: int
) -> Selection[_Item]:
    given = np.array([item.box for item in raw], float).reshape(-1, 4)
    boxes = to_image_pixels(given, settings, width, height)
    clipped = np.minimum(np.maximum(boxes, 0), [width, height] * 2).astype(np.float32)
    finite = (item.box for item in raw if all(map(math.isfinite, item.box)))
    fractions = settings.box_mapping != "normalised" and all(max(map(abs, box)) <= 1.5 for box in finite)
    include, exclude = (
        {name.lower() for name in chosen if name} for chosen in (settings.include_classes, settings.exclude_classes)
    )
    candidates, dropped = [], Counter[str]()
    for item, box, inside in zip(raw, boxes.tolist(), clipped.tolist(), strict=True):
        if cause := _fault(box, inside, fractions, width, height):
            dropped[cause] += 1
            continue
        label = names.get(item.label, item.label)
        called = {label.lower(), item.label.lower()}
        if (
            (item.score >= settings.min_score or not settings.min_score)
            and not called & exclude
            and (not include or called & include)
        ):
            candidates.append(fast_replace(item, label=label, box=tuple(inside)))
    candidates.sort(key=lambda item: -item.score)
    kept = _without_copies(candidates[: 2 * MAX_OBJECTS])
    left_out = tuple(item.box for item in kept[settings.max_objects :] + candidates[2 * MAX_OBJECTS :])
    limit = f"there are more detections than max_objects ({settings.max_objects})"
    dropped[f"{limit}; the best were kept"] = len(left_out)
    objects = sorted(kept[: settings.max_objects], key=lambda item: item.index)
    return Selection(objects, +dropped, left_out, limit if left_out else "")


def _fault(box: list[float], inside: list[float], fractions: bool, width: int, height: int) -> str:
    """Why a box cannot be used, if so. `inside` is its part within the image."""
    x0, y0, x1, y1 = box
    if not all(map(math.isfinite, box)):
        return "a box is NaN or infinite"
    if x1 < x0 or y1 < y0:
        return "a box has a negative size; the detector may have its corners swapped"
    if x1 == x0 or y1 == y0:
        return "a box is empty"
    if fractions:
        return "the boxes lie between 0 and 1; set box_mapping:=normalised"
    if inside[2] <= inside[0] or inside[3] <= inside[1]:
        return f"a box lies outside the {width}x{height} image; check box_mapping, and that x and y are not swapped"
    return ""


def _without_copies(best_first: list[_Item]) -> list[_Item]:
    boxes = np.array([item.box for item in best_first]).reshape(-1, 4)
    overlap = overlaps(boxes, boxes)
    labels = [item.label for item in best_first]
    copies = {
        worse
        for better, worse in zip(*(overlap > _COPY_OVERLAP).nonzero(), strict=True)
        if better < worse and (labels[better] == labels[worse] or overlap[better, worse] > _COPY_OVERLAP_ACROSS_LABELS)
    }
    return [item for rank, item in enumerate(best_first) if rank not in copies]
