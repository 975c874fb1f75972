"""PPR-FCN (Zhang et al., 2017): score maps that are sensitive to position and role, pooled over a pair's boxes."""

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from ...models.paper.pairwise import PairwiseModel, box_mask, readout, region_tokens, union_of
from ...models.spec import ModelSpec


class PprFcn(PairwiseModel):
    def __init__(self, spec: ModelSpec, channels: int = 256, grid: int = 3, hidden: int = 64):
        super().__init__(spec)
        self._grid, cell_scores = grid, grid**2 * len(spec.predicates)
        # One set of maps for the subject's box, one for the object's, and one for each within the union of the two.
        self.maps = nn.Sequential(
            nn.Conv2d(self.width, channels, 1),
            nn.Conv2d(channels, 4 * cell_scores, 1),
            nn.GroupNorm(4, 4 * cell_scores),
        )
        self.vote = readout(cell_scores, hidden, len(spec.predicates), 0.0)

    def encode_scenes(self, images: Tensor) -> Tensor:
        return self.maps(super().encode_scenes(images))

    def relate(self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor) -> Tensor:
        maps, union, votes = context.chunk(4, 1), union_of(subjects, objects), []
        for role, boxes in enumerate((subjects, objects)):
            # In the union, a role scores only in the cells that its own box reaches.
            reach = roi_align(
                box_mask(boxes, *images.shape[2:]).float(), list(union.split(1)), self._grid, aligned=True
            )
            votes += [
                self._pooled(maps[role], boxes, images),
                self._pooled(maps[2 + role], union, images) * reach.flatten(2),
            ]
        return self.vote(torch.stack(votes).sum(0).flatten(1))

    def _pooled(self, maps: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
        """(M, P, cells), where each cell of the box reads its own group of maps."""
        return region_tokens(maps, boxes, images, self._grid).unflatten(2, (self._grid**2, -1)).diagonal(0, 1, 2)
