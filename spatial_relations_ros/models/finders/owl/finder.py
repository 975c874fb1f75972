"""OWL-ViT as a finder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...towers.checkpoint import WEIGHTS, read_shape
from ...towers.opening import open_towers
from ...towers.text import Vocabulary, kept_on_disk
from ...towers.windows import run_on_windows
from ..proposals import Proposals
from .checkpoint import FILES, VISION
from .patches import fitted
from .text_tower import embed_labels


class OwlFinder:
    def __init__(self, model: str, device: str, threads: int, everyday: Mapping[str, np.ndarray]):
        """`everyday` are the embeddings of everyday words by the checkpoint that naming was fitted to."""
        self.tower, folder = open_towers(str(__package__), model, FILES, device, threads)
        self.name, self.weights = Path(model).name, folder / WEIGHTS
        self.device, self._shape = self.tower.device, read_shape(folder, "vision", VISION)
        self.vocabulary = Vocabulary(kept_on_disk(embed_labels, folder))
        self._everyday = np.array(list(everyday.values())) if self.vocabulary.adopt(everyday) else None

    def prepare(self, labels: Sequence[str]) -> None:
        self.vocabulary.embed(labels)

    def propose(self, rgb: np.ndarray, labels: Sequence[str]) -> Proposals:
        image, cells, square = fitted(rgb, self._shape.image_size, self._shape.patch)
        outputs = run_on_windows(self.tower, image, cells=cells)
        centres, sizes = outputs["boxes"][:, :2] * square, outputs["boxes"][:, 2:] * square
        boxes = np.clip(np.hstack([centres - sizes / 2, centres + sizes / 2]), 0, rgb.shape[1::-1] * 2)
        embeddings, (shift, scale) = outputs["embeddings"].astype(np.float32), outputs["scoring"].T[..., None]

        def logits(queries: np.ndarray) -> np.ndarray:
            return (embeddings @ queries.T + shift) * scale

        everyday = None if self._everyday is None else logits(self._everyday)
        return Proposals(boxes.astype(np.float32), logits(self.vocabulary.embed(labels)), embeddings, everyday)
