"""The vocabulary, and the rules that keep decisions free of contradictions."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

DEFINITIONS = {
    "on": "rests directly on top of it, touching; not when half enclosed by it or fixed to its side",
    "in": "is at least half enclosed by it",
    "above": "is higher than it and overlaps it seen from above, without touching",
    "under": "has it resting on top, or directly overhead",
    "next_to": "is beside it, with a gap less than the smaller one's size and nothing between",
    "left_of": "is clearly further left in the camera's view",
    "right_of": "is clearly further right in the camera's view",
    "in_front_of": "is clearly nearer to the camera",
    "behind": "is clearly further from the camera",
}
PREDICATES = tuple(DEFINITIONS)
EXCLUSIVE = ("on", "in", "above")
OVER = ("on", "above")  # what makes the other object `under`
CAMERA_RELATIVE = ("left_of", "right_of", "in_front_of", "behind")
CONVERSE = {
    "next_to": "next_to",
    "left_of": "right_of",
    "right_of": "left_of",
    "in_front_of": "behind",
    "behind": "in_front_of",
}
UNKNOWN = -1  # in label arrays, beside 0 and 1


def meanings_of(names: Sequence[str]) -> tuple[str, ...]:
    """Which of our predicates those of SpatialSense or Rel3D mean. Their `under` is only "lower", so it means none."""
    plain = [" ".join(re.findall("[a-z]+", name.lower())).removeprefix("to the ").replace(" ", "_") for name in names]
    if any(name.endswith("_wrt_you") for name in plain):
        # In Rel3D, directions without this ending are the object's own.
        plain = ["" if name in CAMERA_RELATIVE else name.removesuffix("_wrt_you") for name in plain]
    return tuple(name if name in PREDICATES and name != "under" else "" for name in plain)


def columns(meanings: Sequence[str]) -> dict[str, int]:
    """Where each of our predicates stands among a model's; an empty meaning is a predicate of the model's own."""
    return {meaning: column for column, meaning in enumerate(meanings) if meaning}


def decide(probabilities: np.ndarray, thresholds: np.ndarray, meanings: Sequence[str]) -> np.ndarray:
    """Turn (N, N, P) probabilities into decisions. NaN, a pair that was not asked for, never holds."""
    asked = ~np.isnan(probabilities)
    asked[np.diag_indices(len(asked))] = False
    margins = np.where(asked, probabilities - thresholds, -np.inf)
    holds = margins >= 0
    column = columns(meanings)

    rivals = [column[name] for name in EXCLUSIVE if name in column]
    if rivals:
        best = np.argmax(margins[..., rivals], axis=-1)
        ahead = _beats_reverse(np.max(margins[..., rivals], axis=-1))
        holds[..., rivals] &= ahead[..., None] & (best[..., None] == np.arange(len(rivals)))

    for name, converse in CONVERSE.items():
        if name not in column:
            continue
        margin = margins[..., column[name]]
        if converse in column:
            other = margins[..., column[converse]].T
            margin = np.where(np.isfinite(margin) & np.isfinite(other), (margin + other) / 2, np.maximum(margin, other))
        if name != converse:
            ahead = _beats_reverse(margin) if name < converse else _beats_reverse(margin.T).T
            margin = np.where(ahead, margin, -np.inf)
        holds[..., column[name]] = margin >= 0

    if "under" in column and all(name in column for name in OVER):
        derived = holds[..., [column[name] for name in OVER]].any(axis=-1).T
        holds[..., column["under"]] = np.where(asked[..., column["on"]].T, derived, holds[..., column["under"]])
    return holds & asked


def _beats_reverse(margin: np.ndarray) -> np.ndarray:
    return (margin > margin.T) | ((margin == margin.T) & np.triu(np.ones(margin.shape, bool), 1))


def with_implied(labels: np.ndarray, meanings: Sequence[str]) -> np.ndarray:
    """Fill the unknown entries of (N, N, P) labels that follow from the known ones."""
    labels = labels.copy()
    plane: dict[str, Any] = {name: labels[..., index] for name, index in columns(meanings).items()}

    def fill(name: str, where: np.ndarray, value: int) -> None:
        if name in plane:
            plane[name][where & (plane[name] == UNKNOWN)] = value

    for name, converse in CONVERSE.items():
        if name in plane and name != converse:
            fill(name, plane[name].T == 1, 0)
    for value in (1, 0):
        for name, converse in CONVERSE.items():
            if name in plane:
                fill(converse, value == plane[name].T, value)
    for name in EXCLUSIVE:
        if name in plane:
            for rival in EXCLUSIVE:
                fill(rival, (plane[name] == 1) | (plane[name].T == 1), 0)
    if all(name in plane for name in OVER):
        on, above = plane["on"].T, plane["above"].T
        fill("under", (on == 1) | (above == 1), 1)
        fill("under", (on == 0) & (above == 0), 0)
    return labels
