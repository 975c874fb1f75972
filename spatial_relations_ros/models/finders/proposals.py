"""What a finder gives for a keyframe."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ...core.geometry.boxes import areas, shared_areas

ARM_LABELS = ("robot arm", "robot gripper", "hand")  # always asked for, and never reported as objects


@dataclass(frozen=True)
class Proposals:
    """Every box that the model proposes for one frame, however unlikely."""

    boxes: np.ndarray  # (K, 4) pixels
    logits: np.ndarray  # (K, labels)
    embeddings: np.ndarray  # (K, D), where D is 0 for a model that gives none
    everyday_logits: np.ndarray | None = None  # (K, everyday words), from the finder that naming was fitted to

    @cached_property
    def shared_areas(self) -> np.ndarray:
        """(K, K), which several stages read."""
        return shared_areas(self.boxes, self.boxes)

    @cached_property
    def overlaps(self) -> np.ndarray:
        sizes = areas(self.boxes)
        return self.shared_areas / np.maximum(sizes[:, None] + sizes - self.shared_areas, 1e-9)


class Finder(Protocol):
    device: str

    def prepare(self, labels: Sequence[str]) -> None:
        """Do the work that depends only on the labels. Raises InputError for one that the model cannot take."""

    def propose(self, rgb: np.ndarray, labels: Sequence[str]) -> Proposals: ...
