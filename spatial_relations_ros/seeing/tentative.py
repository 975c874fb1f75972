"""A thing that is too doubtful to be named still carries others. A block in such a bowl is not on the table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.geometry.boxes import areas, overlaps, shared_areas
from ..core.predicates import columns
from ..core.scene import Prediction, SceneObject, boxes_of

_MOST, _SAME_BOX = 4, 0.5
_TOUCHING = 0.3  # share of an object's box that lies in that of its support
_SIZES = 1.5, 40.0  # of a support's box, over the object's


def possible_supports(objects: Sequence[SceneObject], tentative: Sequence[SceneObject]) -> np.ndarray:
    """(K, 4) boxes, to be shown to the relation model after the objects' own."""
    own, others = boxes_of(objects), boxes_of(tentative)
    growth = areas(others)[:, None] / np.maximum(areas(own), 1)
    carries = (shared_areas(others, own) > _TOUCHING * areas(own)) & (growth > _SIZES[0]) & (growth < _SIZES[1])
    return others[carries.any(1) & ~(overlaps(others, own) > _SAME_BOX).any(1)][:_MOST]


def without_supports(prediction: Prediction, count: int) -> Prediction:
    """About the first `count` boxes alone. What rests on one of the others is not also on what lies under that."""
    probabilities, holds = prediction.probabilities[:count, :count].copy(), prediction.holds[:count, :count].copy()
    column = columns(prediction.meanings)
    if "on" in column and "in" in column:
        rests = prediction.holds[..., column["on"]] | prediction.holds[..., column["in"]]
        is_raised = (rests[:count, count:, None] & prediction.holds[None, count:, :count, column["on"]]).any(1)
        probabilities[is_raised, column["on"]], holds[is_raised, column["on"]] = 0, False
    return replace(prediction, probabilities=probabilities, holds=holds)
