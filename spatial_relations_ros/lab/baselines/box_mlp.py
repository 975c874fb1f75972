"""The paper's two baselines: an MLP on a pair's boxes, and one that also has word vectors for their names."""

import torch
from torch import Tensor, nn

from ...models.base import Batch, RelationModel
from ...models.spec import ModelSpec


class BoxMLP(RelationModel):
    def __init__(self, spec: ModelSpec, hidden: int = 512, word_size: int = 0):
        super().__init__(spec)
        # Row 0 stands for any name that training did not meet.
        self.register_buffer("word_vectors", torch.zeros(len(spec.vocabulary) + 1, word_size), persistent=word_size > 0)
        self.layers = nn.Sequential(
            nn.Linear(12 + 2 * word_size, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, len(spec.predicates)),
        )

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        scenes, ends = pairs[:, :1], pairs[:, 1:]
        boxes = 4 * batch["boxes"][scenes, ends] - 2
        features = [boxes.flatten(1), boxes[:, 0] - boxes[:, 1]]
        if "words" in batch:
            features.append(self.get_buffer("word_vectors")[batch["words"][scenes, ends]].flatten(1))
        return self.layers(torch.cat(features, 1))
