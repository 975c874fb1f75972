"""RUNet (Lin et al., 2022): message passing as unrolled graph denoising, in which unlike nodes exchange less."""

import torch
from torch import Tensor, nn

from ...models.paper.pairwise import region_tokens, union_of
from ...models.spec import ModelSpec
from .named_pairs import Entities, NamedPairModel, dense

_EXPONENT, _LEAST_DISTANCE = 0.1, 0.5  # of the sparse penalty on the differences between nodes


class RUNet(NamedPairModel):
    def __init__(self, spec: ModelSpec, hidden: int = 256, roi_size: int = 3, steps: int = 5, word_size: int = 0):
        super().__init__(spec, word_size)
        self._roi_size, self._steps = roi_size, steps
        self.entities, self.union = (
            Entities(self.width, word_size, hidden, roi_size),
            dense(self.width * roi_size**2, hidden),
        )
        self.attention = nn.Linear(3 * hidden, 1)
        self.fusions = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(4))
        self.scores = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, len(spec.predicates)))

    def relate_named(self, images: Tensor, context: Tensor, boxes: Tensor, words: Tensor) -> Tensor:
        nodes = start = self.entities(images, context, boxes, words)
        union = self.union(region_tokens(context, union_of(*boxes.unbind(1)), images, self._roi_size).flatten(1))
        for _ in range(self._steps):
            own, others, shared = torch.broadcast_tensors(nodes[:, :, None], nodes[:, None], union[:, None, None])
            distances = (own - others).square().mean(-1).clamp(min=_LEAST_DISTANCE**2).sqrt()
            weights = self.attention(torch.cat([own, others, shared], -1))[..., 0] + (_EXPONENT - 2) * distances.log()
            nodes = (nodes + weights.softmax(-1) @ nodes + start).relu() / 3
        return self.scores(self._fused(self._fused(nodes[:, 0], nodes[:, 1], 0), union, 2))

    def _fused(self, first: Tensor, second: Tensor, layer: int) -> Tensor:
        first, second = self.fusions[layer](first), self.fusions[layer + 1](second)
        return (first + second).relu() - (first - second).square()
