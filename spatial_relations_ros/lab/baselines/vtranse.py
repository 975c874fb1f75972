"""VTransE (Zhang et al., 2017): a relation is a translation from the subject's embedding to the object's."""

import torch
from torch import Tensor, nn

from ...models.paper.pairwise import region_tokens
from ...models.spec import ModelSpec
from .named_pairs import NamedPairModel, dense


class VTransE(NamedPairModel):
    def __init__(self, spec: ModelSpec, hidden: int = 256, roi_size: int = 3, word_size: int = 0):
        super().__init__(spec, word_size)
        self._roi_size = roi_size
        self.regions = nn.ModuleList(dense(self.width * roi_size**2, hidden) for _ in range(2))
        self.projections = nn.ModuleList(nn.Linear(word_size + 4 + hidden, hidden) for _ in range(2))
        self.scales = nn.Parameter(torch.ones(3))  # of the name, the location and the appearance
        self.translations = nn.Linear(hidden, len(spec.predicates))

    def relate_named(self, images: Tensor, context: Tensor, boxes: Tensor, words: Tensor) -> Tensor:
        corners, sides = boxes[..., :2], boxes[..., 2:] - boxes[..., :2]
        # Each box as an offset and a scale from the other.
        locations = torch.cat([(corners - corners.flip(1)) / sides.flip(1), (sides / sides.flip(1)).log()], -1)
        embeddings = []
        for role in range(2):
            appearance = self.regions[role](region_tokens(context, boxes[:, role], images, self._roi_size).flatten(1))
            parts = zip(self.scales, (words[:, role], locations[:, role], appearance), strict=True)
            embeddings.append(self.projections[role](torch.cat([scale * part for scale, part in parts], 1)).relu())
        return self.translations(embeddings[1] - embeddings[0])
