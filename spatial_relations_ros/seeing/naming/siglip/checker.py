"""SigLIP 2 as the second opinion on a box's label."""

from collections.abc import Mapping

import cv2
import numpy as np

from ....core.geometry.boxes import centre, sides
from ...towers.opening import open_towers
from ...towers.text import Vocabulary
from .checkpoint import BASE, CROP_SIDE, FILES
from .text_tower import embed_labels

_CONTEXT, _GREY = 1.25, (128, 128, 128)  # a crop is a square of this many times the box's longer side
_GPU_BATCH = 8  # one size, so that a GPU replays one recorded graph


class Checker:
    def __init__(self, model: str, device: str, threads: int, everyday: Mapping[str, np.ndarray]):
        self.tower, folder = open_towers(str(__package__), model, FILES, device, threads)
        self.vocabulary = Vocabulary(lambda labels: embed_labels(folder, labels))
        self.vocabulary.learn(everyday)
        self.crops_seen = 0

    def embed(self, rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """A unit vector for each box."""
        # In int8 a batch shares its scales, so that one crop's answer would depend on the others.
        size, crops = 1 if self.tower.device == "cpu" else _GPU_BATCH, [crop(rgb, box) for box in boxes]
        self.crops_seen += len(crops)
        padded = crops + crops[:1] * (-len(crops) % size)
        batches = [self.tower.run({"crops": np.stack(padded[n : n + size])}) for n in range(0, len(crops), size)]
        return np.concatenate([np.zeros((0, BASE.width), np.float32), *(b["embeddings"] for b in batches)])[
            : len(crops)
        ]


def crop(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    side = max(4, round(_CONTEXT * float(sides(box).max())))
    left, top = np.rint(centre(box) - side / 2).astype(int).tolist()
    inside = rgb[max(top, 0) : top + side, max(left, 0) : left + side]
    above, before = max(-top, 0), max(-left, 0)
    borders = above, side - above - inside.shape[0], before, side - before - inside.shape[1]
    square = cv2.copyMakeBorder(inside, *borders, cv2.BORDER_CONSTANT, value=_GREY)
    return cv2.resize(square, (CROP_SIDE,) * 2, interpolation=cv2.INTER_AREA if side > CROP_SIDE else cv2.INTER_CUBIC)
