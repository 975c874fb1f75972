"""The boxes of one frame as the tracker takes them, from our finder or from a user's own detector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from scipy.special import expit, logit

from ..core.scene import SceneObject, boxes_of
from ..core.settings import setting
from ..labels.features import GRIPPER, SURFACE, TRAITS, WHOLE, trait_features
from ..labels.shortlist import best_apart
from ..labels.weights import NamingWeights
from ..models.finders.proposals import ARM_LABELS, Proposals
from ..models.towers.text import unit


@dataclass(frozen=True)
class DetectNumbers:
    min_objectness: float = setting(0.25, "Probability from which a box is tracked. More misses things.", (0.05, 0.5))
    min_surface: float = setting(0.25, "The same for a table. More leaves things with no support.", (0.05, 0.8))
    min_gripper: float = setting(0.25, "The same for a gripper. More leaves `hand_empty` unknown.", (0.05, 0.8))
    max_grippers: int = setting(4, "In a frame. More takes more things for arms.", (1, 8))
    same_gripper_iou: float = setting(0.2, "From which two boxes are one gripper. More gives doubles.", (0.1, 0.6))


NUMBERS = DetectNumbers()
_HUES, _GREYS = 12, 4
_SAMPLES = np.linspace(0.25, 0.75, 8)  # The middle of a box is the most likely to show the object itself.
# These tables go by the byte of hue, saturation or value. A pixel is shared between the two nearest bins.
_LEVELS = np.arange(256) / 256
_SATURATED, _LIT = np.clip(_LEVELS * 4 - 0.5, 0, 1), np.clip(_LEVELS * 6 - 0.3, 0, 1)
_HUE_BINS = np.clip(1 - np.abs((_LEVELS[:, None] * _HUES - np.arange(_HUES) + _HUES / 2) % _HUES - _HUES / 2), 0, 1)
_GREY_BINS = np.clip(1 - np.abs(_LEVELS[:, None] * (_GREYS - 1) - np.arange(_GREYS)), 0, 1)


@dataclass(frozen=True, eq=False)
class Detections:
    boxes: np.ndarray  # (K, 4)
    embeddings: np.ndarray  # (K, D) unit vectors. D is 0 for a finder that gives none.
    label_fits: dict[str, np.ndarray]  # For each label, how well each box fits it, from 0 to 1.
    starts: list[int]  # The boxes that may start a track, best first.
    traits: np.ndarray  # (K, TRAITS) logits.
    is_fitted: bool = False  # Whether the traits come from the networks that are fitted to this finder.
    grippers: list[int] = field(default_factory=list)  # Hands too.
    surfaces: list[int] = field(default_factory=list)
    given: Sequence[SceneObject] = ()  # A user's own detections, each of which is one thing.
    resemblance: Callable[[str, np.ndarray], float] | None = None  # Of a box to a label's examples. It runs a model.

    @cached_property
    def objectness(self) -> np.ndarray:
        return _objectness(self.traits)

    @classmethod
    def of_proposals(
        cls, proposals: Proposals, labels: Sequence[str], size: tuple[int, int], weights: NamingWeights
    ) -> "Detections":
        """The finder gives hundreds of boxes, many for each thing. Its logits are for `labels` and then the arm's."""
        boxes, is_fitted = proposals.boxes, proposals.everyday_logits is not None
        if is_fitted:
            traits = weights.networks["traits"](trait_features(proposals, size))
        else:
            traits = np.full((len(boxes), len(TRAITS)), -10, np.float32)
            traits[:, WHOLE] = proposals.logits[:, : -len(ARM_LABELS)].max(1, initial=-10)
            traits[:, GRIPPER] = proposals.logits[:, -len(ARM_LABELS) :].max(1, initial=-10)
        grippers = best_apart(
            boxes, traits[:, GRIPPER], logit(NUMBERS.min_gripper), NUMBERS.max_grippers, NUMBERS.same_gripper_iou
        )
        surfaces = best_apart(boxes, traits[:, SURFACE], logit(NUMBERS.min_surface), 1)
        wholes = best_apart(boxes, _objectness(traits), NUMBERS.min_objectness, len(boxes))
        scores = expit(proposals.logits[:, : len(labels)])
        fits = dict(zip(labels, np.sqrt(scores / scores.max(0, initial=0.05)).T, strict=True))
        return cls(
            boxes, _centred(proposals.embeddings), fits, surfaces + wholes, traits, is_fitted, grippers, surfaces
        )

    @classmethod
    def of_objects(cls, objects: Sequence[SceneObject]) -> "Detections":
        """Their colours stand in for embeddings."""
        labels = np.array([item.label for item in objects])
        fits = {label: (labels == label).astype(float) for label in set(labels.tolist())}
        embeddings = np.array([item.appearance for item in objects]).reshape(len(objects), _HUES + _GREYS)
        traits = np.zeros((len(objects), len(TRAITS)))
        return cls(boxes_of(objects).astype(float), embeddings, fits, list(range(len(objects))), traits, given=objects)


def _objectness(traits: np.ndarray) -> np.ndarray:
    """The probability of a whole thing that is no surface. Any large piece of a table passes for a whole one."""
    return np.maximum(expit(traits[:, WHOLE]) - expit(traits[:, SURFACE]), 0)


def _centred(embeddings: np.ndarray) -> np.ndarray:
    """All embeddings of a frame share a large common part, which tells no two boxes apart."""
    if not embeddings.size:
        return embeddings
    return unit(embeddings - embeddings.mean(0))


def colour_histograms(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(N, 16), which messages carry as `appearance`: hue for the colourful share of each pixel, else brightness."""
    if not len(boxes):
        return np.zeros((0, _HUES + _GREYS), np.float32)
    low, size = boxes[:, :2, None], boxes[:, 2:, None] - boxes[:, :2, None]
    places = np.minimum(low + size * _SAMPLES, [[rgb.shape[1] - 1], [rgb.shape[0] - 1]]).astype(int)
    pixels = rgb[places[:, 1, :, None], places[:, 0, None]].reshape(len(boxes), -1, 3)
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL).transpose(2, 0, 1)
    colourful = (_SATURATED[saturation] * _LIT[value])[:, None]
    bins = [colourful @ _HUE_BINS[hue], (1 - colourful) @ _GREY_BINS[value]]
    return (np.concatenate(bins, -1)[:, 0] / hue.shape[1]).astype(np.float32)
