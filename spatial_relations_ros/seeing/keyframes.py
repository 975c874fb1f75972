"""The slow half of seeing: the finder and the second opinion on one frame. It may run on a thread of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from .finders.proposals import ARM_LABELS, Finder, Proposals
from .following.picture import Picture
from .naming.features import GRIPPER, TRAITS, trait_features
from .naming.namer import Named, Namer
from .naming.shortlist import best_apart
from .naming.weights import NamingWeights

_LEAST_GRIPPER, _MOST_GRIPPERS, _SAME_GRIPPER = 0.25, 4, 0.2  # a probability, a count and an overlap


@dataclass(frozen=True)
class Keyframe:
    labels: list[str]  # the first columns of the proposals' logits
    proposals: Proposals
    traits: np.ndarray  # (K, TRAITS) logits
    grippers: list[int]  # among the proposals; hands too
    named: list[Named]


class KeyframeReader:
    def __init__(self, finder: Finder, namer: Namer, weights: NamingWeights):
        self.finder, self.namer, self._weights = finder, namer, weights

    def prepare(self, labels: Sequence[str]) -> None:
        self.finder.prepare([*labels, *ARM_LABELS])
        self.namer.prepare(labels)

    def read(
        self, rgb: np.ndarray, picture: Picture, labels: Sequence[str], warp: np.ndarray | None, settled: np.ndarray
    ) -> Keyframe:
        """`warp` is the camera's motion since the last keyframe, or None if this is the first of a scene.

        The boxes in `settled` need no further opinion on their labels.
        """
        proposals = self.finder.propose(rgb, [*labels, *ARM_LABELS])
        traits = self._traits(proposals, picture.size)
        grippers = best_apart(proposals.boxes, traits[:, GRIPPER], logit(_LEAST_GRIPPER), _MOST_GRIPPERS, _SAME_GRIPPER)
        named = self.namer.name(rgb, picture, proposals, traits, labels, warp, settled) if labels else []
        return Keyframe(list(labels), proposals, traits, grippers, named)

    def _traits(self, proposals: Proposals, size: tuple[int, int]) -> np.ndarray:
        if proposals.everyday_logits is not None:
            return self._weights.networks["traits"](trait_features(proposals, size))
        # Nothing is fitted to this finder, so its own word on the arm is all there is.
        traits = np.full((len(proposals.boxes), len(TRAITS)), -10, np.float32)
        traits[:, GRIPPER] = proposals.logits[:, -len(ARM_LABELS) :].max(1, initial=-10)
        return traits
