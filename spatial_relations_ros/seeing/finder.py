"""The slow half of following: a model that looks at a whole frame and proposes boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Look:
    """Every box that the model proposes for one frame, however unlikely."""

    boxes: np.ndarray  # (K, 4) pixels
    scores: np.ndarray  # (K, names)
    embeddings: np.ndarray  # (K, D), where D is 0 for a model that gives none


class Finder(Protocol):
    device: str

    def prepare(self, names: Sequence[str]) -> None:
        """Do the work that depends only on the names. Raises InputError for a name that the model cannot take."""

    def look(self, rgb: np.ndarray, names: Sequence[str]) -> Look: ...
