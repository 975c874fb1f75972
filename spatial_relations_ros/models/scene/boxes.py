"""Scene RelatiViT's pair stage alone: the baseline that sees only boxes."""

from torch import Tensor

from ..base import Batch, RelationModel
from ..spec import ModelSpec
from .pair_graph import PairGraph, box_features


class SceneBoxes(RelationModel):
    def __init__(self, spec: ModelSpec, width: int = 96, rounds: int = 3):
        super().__init__(spec)
        self.graph = PairGraph(spec, width, rounds)

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        return self.graph(batch, pairs, box_features(batch["boxes"], batch["aspect"]))
