"""RegionViT: RoI features of the subject, the object and their union, joined by an MLP."""

import torch
from torch import Tensor

from ...models.paper.pairwise import PairwiseModel, readout, region_tokens, union_of
from ...models.spec import ModelSpec


class RegionViT(PairwiseModel):
    def __init__(self, spec: ModelSpec, hidden: int = 512, roi_size: int = 3, dropout: float = 0.1):
        super().__init__(spec)
        self.readout_head = readout(3 * roi_size**2 * self.width, hidden, len(spec.predicates), dropout)
        self._roi_size = roi_size

    def relate(self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor) -> Tensor:
        union = union_of(subjects, objects)
        regions = [
            region_tokens(context, boxes, images, self._roi_size).flatten(1) for boxes in (subjects, objects, union)
        ]
        return self.readout_head(torch.cat(regions, 1))
