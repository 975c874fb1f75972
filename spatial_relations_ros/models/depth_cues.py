"""Correcting a model's probabilities with measured depth. An object without readings keeps what the model said."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..core.geometry.camera import Lens
from ..core.geometry.depth import distances, surfaces
from ..core.geometry.space import as_arrays, gaps, place_of
from ..core.predicates import columns, decide
from ..core.scene import Place, Prediction

_ORDER_STEP = 0.05  # a gap of this share of the distance is worth one logit
_MOST_LOGITS = 8.0
_CONTACT, _CONTACT_PER_METRE = 0.03, 0.03  # the gap that noise and hidden parts can open between touching things
_NOWHERE = Place((np.nan,) * 3, (np.nan,) * 3)


def with_depth(
    prediction: Prediction,
    boxes: np.ndarray,
    size: tuple[int, int],
    depth: np.ndarray,
    lens: Lens | None,
    pose: np.ndarray | None = None,
) -> tuple[Prediction, list[Place | None]]:
    """`pose` leads to a frame with z up. Also gives each object's place in that frame, or else in the camera's."""
    away = distances(depth, boxes, size)
    mean = (away[:, None] + away) / 2
    nearer = (away - away[:, None]) / (_ORDER_STEP * mean)
    shifts, places = {"in_front_of": nearer, "behind": -nearer}, list[Place | None]([None] * len(boxes))
    if lens:
        places = [
            place_of(points, np.eye(4) if pose is None else pose) for points in surfaces(depth, boxes, size, lens)
        ]
        shifts |= _contact_shifts(places, _CONTACT + _CONTACT_PER_METRE * mean, has_gravity=pose is not None)
    probabilities = prediction.probabilities.copy()
    for name, column in columns(prediction.meanings).items():
        if name in shifts:
            shift = np.clip(np.nan_to_num(shifts[name]), -_MOST_LOGITS, _MOST_LOGITS)
            shifted = expit(logit(np.clip(probabilities[..., column], 1e-6, 1 - 1e-6)) + shift)
            probabilities[..., column] = np.where(shift == 0, probabilities[..., column], shifted)
    holds = decide(probabilities, prediction.thresholds, prediction.meanings)
    return replace(prediction, probabilities=probabilities, holds=holds), places


def _contact_shifts(places: Sequence[Place | None], slack: np.ndarray, has_gravity: bool) -> dict[str, np.ndarray]:
    """These only ever lower a probability: things that are near each other may still stand in any relation."""
    positions, sizes = as_arrays([place or _NOWHERE for place in places])
    space, smaller = gaps(positions, sizes), np.minimum(sizes.max(1)[:, None], sizes.max(1))
    apart = np.linalg.norm(space, axis=-1)

    def beyond(gap: np.ndarray) -> np.ndarray:
        return -2 * np.maximum(gap / slack - 1, 0)

    shifts = {"on": beyond(apart), "in": beyond(apart), "next_to": beyond(apart - smaller)}
    if has_gravity:
        lower = positions[:, 2] - sizes[:, 2] / 2 - positions[:, 2, None]  # the subject's middle under the other's base
        shifts["on"] += beyond(lower)
        shifts["above"] = beyond(lower) + beyond(np.linalg.norm(space[..., :2], axis=-1))
        shifts["next_to"] += beyond(space[..., 2])
    return shifts
