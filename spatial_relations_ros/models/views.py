"""From an image and boxes to a model's input arrays.

One scene's arrays, with boxes and windows as shares of the whole image:
  boxes (N, 4), valid (N), aspect (), words (N), window (4), image (H, W, 3),
  token_sources and patch_tokens (see detail.py),
  zoom_windows (Z, 4), zoom_owners (Z), zoom_images (Z, h, w, 3).
A batch pads and stacks them, except the close-ups, which it concatenates and numbers in zoom_scenes.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from ..core.names import plain_label
from .detail import BASE_BELOW_CENTRE, token_plan
from .spec import ModelSpec, Preprocessing

Arrays = dict[str, np.ndarray]
PER_OBJECT = ("boxes", "valid", "words")
NO_OWNER = -1


def prepare(spec: ModelSpec, rgb: np.ndarray, boxes: np.ndarray, labels: Sequence[str] | None) -> Arrays:
    height, width = rgb.shape[:2]
    arrays = layout(spec, width, height, boxes, labels)
    if "window" in arrays:
        arrays["image"] = _cut(rgb, arrays["window"], spec.preprocessing.size)
    if "zoom_windows" in arrays:
        size = (spec.preprocessing.zoom_size,) * 2
        arrays["zoom_images"] = np.stack([_cut(rgb, window, size) for window in arrays["zoom_windows"]])
    return arrays


def layout(spec: ModelSpec, width: int, height: int, boxes: np.ndarray, labels: Sequence[str] | None) -> Arrays:
    """All of the input but its pixels."""
    whole = np.array([width, height] * 2, np.float32)
    arrays = {
        "boxes": (boxes / whole).astype(np.float32),
        "valid": np.ones(len(boxes), np.float32),
        "aspect": np.array(width / height, np.float32),
    }
    if spec.vocabulary:
        known = {word: index for index, word in enumerate(spec.vocabulary, 1)}
        arrays["words"] = np.array([_word_of(label, known) for label in labels or [""] * len(boxes)], np.int64)
    if spec.backbone:
        window = _focus(boxes, whole[:2]) if spec.preprocessing.focus else whole * [0, 0, 1, 1]
        arrays["window"] = (window / whole).astype(np.float32)
        if spec.preprocessing.coarse:
            arrays |= token_plan(boxes, window, spec.preprocessing)
        if spec.preprocessing.zooms:
            owners, windows = _zooms(boxes, whole[:2], window, spec.preprocessing)
            arrays |= {"zoom_owners": owners, "zoom_windows": (windows / whole).astype(np.float32)}
    return arrays


def batch_of(scenes: Sequence[Arrays], objects: int = 0) -> Arrays:
    """Pad to the largest object count, or to `objects` if that is more."""
    count = max(objects, *(len(scene["boxes"]) for scene in scenes))
    batch = {}
    for name, first in scenes[0].items():
        if name in PER_OBJECT:
            batch[name] = np.zeros((len(scenes), count, *first.shape[1:]), first.dtype)
            for row, scene in zip(batch[name], scenes, strict=True):
                row[: len(scene[name])] = scene[name]
        else:
            join = np.concatenate if name.startswith("zoom_") else np.stack
            batch[name] = join([scene[name] for scene in scenes])
    if "zoom_owners" in batch:
        batch["zoom_scenes"] = np.repeat(np.arange(len(scenes)), [len(scene["zoom_owners"]) for scene in scenes])
    return batch


def padded_zooms(scene: Arrays, count: int) -> Arrays:
    """Exactly `count` close-ups, for runtimes that need fixed sizes."""
    padded = dict(scene)
    for name, array in scene.items():
        if name.startswith("zoom_"):
            filler = np.full_like(array[:1], NO_OWNER) if name == "zoom_owners" else array[:1]
            padded[name] = np.concatenate([array, *[filler] * (count - len(array))])
    return padded


def padded_batch(scene: Arrays, pairs: np.ndarray, objects: int, zooms: int) -> Arrays:
    """One scene at fixed sizes. `rows` picks the wanted pairs from the output, which covers all of them."""
    rows = pairs[:, 1] * (objects - 1) + pairs[:, 2] - (pairs[:, 2] > pairs[:, 1])
    return batch_of([padded_zooms(scene, zooms)], objects) | {"pairs": all_pairs(objects), "rows": rows}


def all_pairs(count: int) -> np.ndarray:
    """Rows of scene, subject and object for a batch of one scene."""
    return np.argwhere(~np.eye(count, dtype=bool)[None])


def pixel_window(window: np.ndarray, width: int, height: int) -> tuple[slice, slice]:
    x0, y0, x1, y1 = np.round(window * [width, height, width, height]).astype(int).tolist()
    return slice(y0, y1), slice(x0, x1)


def _word_of(label: str, known: Mapping[str, int]) -> int:
    """`red bowl` and `bowl of rice` are bowls. 0 is for a label that the model does not know."""
    noun = plain_label(label).partition(" of ")[0].partition(" with ")[0].rpartition(" ")[2]
    return known.get(label.lower()) or known.get(noun, 0)


def _cut(rgb: np.ndarray, window: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    part = rgb[pixel_window(window, rgb.shape[1], rgb.shape[0])]
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA if part.shape[1] > size[0] else cv2.INTER_LINEAR)


def _placed(centre: np.ndarray, size: np.ndarray, image: np.ndarray) -> np.ndarray:
    size = np.clip(np.round(size), 1, image)
    corner = np.clip(np.round(centre - size / 2), 0, image - size)
    return np.concatenate([corner, corner + size], -1)


def _focus(boxes: np.ndarray, image: np.ndarray) -> np.ndarray:
    low, high = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    share = np.clip(((high - low) / image).max() * 1.1 + 0.06, 0.35, 1)
    return _placed((low + high) / 2, image * share, image)


def _zooms(
    boxes: np.ndarray, image: np.ndarray, window: np.ndarray, setup: Preprocessing
) -> tuple[np.ndarray, np.ndarray]:
    """Close-ups of where the smallest objects meet something that they might rest on or in."""
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]
    side = np.maximum(2.4 * np.maximum(width, 0.5 * height), 0.05 * image.max())
    slack = 0.12 * side[:, None]
    meets = (boxes[:, 0] - slack < x[:, None]) & (x[:, None] < boxes[:, 2] + slack)
    meets &= (boxes[:, 1] - 1.5 * slack < y[:, None]) & (y[:, None] < boxes[:, 3] - 0.05 * height)
    meets &= width < 5 * side[:, None]
    np.fill_diagonal(meets, False)
    worthwhile = np.flatnonzero(meets.any(1) & (side < 0.33 * (window[2] - window[0])))
    owners = worthwhile[np.argsort(side[worthwhile], kind="stable")[: setup.zooms]]
    if not len(owners):
        # Exported graphs cannot take an empty tensor.
        return np.array([NO_OWNER]), _placed(image / 2, image / 8, image)[None]
    centres = np.column_stack([x, y - BASE_BELOW_CENTRE * side])[owners]
    return owners, _placed(centres, np.repeat(side[owners, None], 2, 1), image)
