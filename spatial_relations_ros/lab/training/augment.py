"""Random changes to an example, with the boxes and labels following."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from ...apps.scoring.examples import Example
from ...core.predicates import columns
from ...models.base import Batch
from .recipe import Augmentation

_ARMS = ("gripper", "hand")


def vary_view(
    example: Example, rgb: np.ndarray | None, setup: Augmentation, meanings: Sequence[str], rng: np.random.Generator
) -> tuple[Example, np.ndarray | None]:
    """Changes that need the pixels."""
    others = np.flatnonzero([name not in _ARMS for name in example.names])
    if setup.drop_arms and rng.random() < setup.drop_arms and len(others) > 1:
        example = example.subset(others)
    if setup.crop < 1 and rng.random() < 0.8:
        example, rgb = _cropped(example, rgb, setup.crop, rng)
    column = columns(meanings)
    # A predicate of unknown meaning might depend on the side.
    if setup.flip and all(meanings) and ("left_of" in column) == ("right_of" in column) and rng.random() < 0.5:
        swap = {"left_of": "right_of", "right_of": "left_of"}
        labels = example.labels[..., [column[swap.get(name, name)] for name in meanings]]
        boxes = example.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [example.width, 0, example.width, 0]
        example = replace(example, boxes=boxes.astype(np.float32), labels=labels)
        rgb = None if rgb is None else cv2.flip(rgb, 1)
    if rgb is not None and setup.colour:
        rgb = _recoloured(rgb, setup.colour, rng)
    if rgb is not None and setup.degrade:
        rgb = _degraded(rgb, rng)
    return example, rgb


def noisy_boxes(boxes: np.ndarray, limits: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """Loosen the boxes and give each edge heavy-tailed noise, as a detector does."""
    if not noise:
        return boxes
    size = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    scale = noise * rng.random() ** 1.5
    shift = np.clip(rng.standard_t(4, boxes.shape) * scale, -0.3, 0.3) + np.array([-1, -1, 1, 1]) * rng.random() * scale
    return np.clip(boxes + shift * size, 0, limits).astype(np.float32)


def miscut_boxes(boxes: np.ndarray, chance: float, rng: np.random.Generator) -> np.ndarray:
    """Move a few edges far, as when a detector misses a box's top face. Boxes are shares of the image."""
    if not chance:
        return boxes
    size = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    # Large objects are boxed better, for their size, than small ones.
    wrong = rng.random(boxes.shape) < chance * np.clip(0.2 / np.maximum(size, 1e-3), 0.2, 1)
    return np.clip(boxes + wrong * rng.uniform(-0.35, 0.48, boxes.shape) * size * [1, 1, -1, -1], 0, 1).astype(
        np.float32
    )


def detected(boxes: np.ndarray, drop: float, rng: np.random.Generator) -> np.ndarray:
    """Indices of the objects that a detector found. It often misses the largest, which is usually the table."""
    chance = np.full(len(boxes), drop)
    chance[(boxes[:, 2:] - boxes[:, :2]).prod(1).argmax()] *= 3
    kept = np.flatnonzero(rng.random(len(boxes)) >= chance)
    return kept if len(kept) > 1 else np.arange(len(boxes))


def scrap_boxes(boxes: np.ndarray, chance: float, rng: np.random.Generator) -> np.ndarray:
    """Further boxes that a tracker of every thing may give: a part of an object, or one with its neighbour."""
    scraps = []
    for box in boxes[rng.random(len(boxes)) < chance * 2 * rng.random()]:
        size, nearest = box[2:] - box[:2], np.argsort(np.abs(boxes - box).sum(1))[:2]
        if rng.random() < 0.3:
            scraps.append([*boxes[nearest, :2].min(0), *boxes[nearest, 2:].max(0)])
        else:
            share = rng.uniform(0.25, 0.7, 2)
            corner = box[:2] + size * (1 - share) * rng.uniform(-0.1, 1.1, 2)
            scraps.append([*corner, *(corner + size * share)])
    return np.clip(np.array(scraps, np.float32).reshape(-1, 4), 0, 1)


def shifted_features(batch: Batch, strength: float) -> Batch:
    """Move each image's mean feature towards another image's, as in MixStyle (Zhou et al., 2021).

    The mean tells mostly the rig, or that the image is rendered, and the model should not answer from that.
    """
    shifted = dict(batch)
    for name in (name for name in ("tokens", "zoom_tokens") if strength and name in batch):
        tokens = batch[name].to(torch.float32, copy=True)
        mean = tokens.mean(1, keepdim=True)
        shifted[name] = tokens.add_(
            strength * torch.rand_like(mean[..., :1]) * (mean[torch.randperm(len(mean))] - mean)
        )
    return shifted


def _cropped(
    example: Example, rgb: np.ndarray | None, least: float, rng: np.random.Generator
) -> tuple[Example, np.ndarray | None]:
    whole = np.array([example.width, example.height])
    size = np.maximum(whole * rng.uniform(least, 1, 2), 1).astype(int)
    corner = rng.integers(0, whole - size + 1)
    boxes = np.clip(example.boxes - np.tile(corner, 2), 0, np.tile(size, 2)).astype(np.float32)
    left = (boxes[:, 2:] - boxes[:, :2]).prod(1) / (example.boxes[:, 2:] - example.boxes[:, :2]).prod(1)
    kept = np.flatnonzero(left > 0.4)
    if len(kept) < max(2, 0.7 * len(boxes)):
        return example, rgb
    cropped = replace(example, width=int(size[0]), height=int(size[1]), boxes=boxes).subset(kept)
    return cropped, None if rgb is None else rgb[corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]]


def _recoloured(rgb: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    brightness, contrast, saturation = 1 + rng.uniform(-strength, strength, 3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([[0.3, 0.59, 0.11]])
    mix *= brightness * contrast * (1 + rng.uniform(-strength, strength, (3, 1)) / 4)
    return cv2.transform(np.ascontiguousarray(rgb), np.column_stack([mix, np.full(3, 110 * (1 - contrast))]))


def _degraded(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.7:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.2))
    if rng.random() < 0.5:
        # One tile, repeated: drawing a number for every pixel would be a third of the loader's work.
        tile = np.rint(rng.normal(0, rng.uniform(1, 6), (97, 97, 1))).astype(np.int16).repeat(3, -1)
        height, width = rgb.shape[:2]
        grain = np.tile(tile, (height // 97 + 1, width // 97 + 1, 1))[:height, :width]
        rgb = cv2.add(rgb, grain, dtype=cv2.CV_8U)
    if rng.random() < 0.25:
        rgb = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.5:
        _, encoded = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])
        rgb = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return rgb
