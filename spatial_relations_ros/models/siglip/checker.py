"""SigLIP 2 as the second opinion on a box's label."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...core.geometry.boxes import centre, sides
from ..towers.checkpoint import WEIGHTS
from ..towers.opening import open_towers
from ..towers.text import Vocabulary, kept_on_disk
from ..towers.windows import Windows, run_on_windows
from .checkpoint import BASE, CROP_SIDE, FILES
from .text_tower import embed_labels

_CONTEXT = 1.25  # a crop is a square of this many times the box's longer side
_GPU_BATCH = 8  # one size, so that a GPU replays one recorded graph


class Checker:
    def __init__(self, model: str, device: str, threads: int, everyday: Mapping[str, np.ndarray]):
        self.tower, folder = open_towers(str(__package__), model, FILES, device, threads)
        self.name, self.weights = Path(model).name, folder / WEIGHTS
        self.vocabulary = Vocabulary(kept_on_disk(embed_labels, folder))
        self.vocabulary.learn(everyday)
        self.crops_seen = 0

    def embed(self, rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """A unit vector for each box."""
        # In int8 a batch shares its scales, so that one crop's answer would depend on the others.
        size, squares = 1 if self.tower.device == "cpu" else _GPU_BATCH, [_square_around(box) for box in boxes]
        self.crops_seen += len(boxes)
        padded = np.array(squares + squares[:1] * (-len(boxes) % size)).reshape(-1, size, 4)
        batches = [run_on_windows(self.tower, Windows("crops", rgb, each, (CROP_SIDE,) * 2)) for each in padded]
        embeddings = [
            np.zeros((0, BASE.width), np.float32),
            *(batch["embeddings"].astype(np.float32) for batch in batches),
        ]
        return np.concatenate(embeddings)[: len(boxes)]


def _square_around(box: np.ndarray) -> list[int]:
    side = max(4, round(_CONTEXT * float(sides(box).max())))
    left, top = np.rint(centre(box) - side / 2).astype(int).tolist()
    return [left, top, left + side, top + side]
