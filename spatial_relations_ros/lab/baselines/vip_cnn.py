"""ViP-CNN (Li et al., 2017): branches for the subject, the predicate and the object, which pass each other messages."""

import torch
from torch import Tensor, nn

from ...models.paper.pairwise import PairwiseModel, region_tokens, union_of
from ...models.spec import ModelSpec
from .named_pairs import dense


class VipCNN(PairwiseModel):
    def __init__(self, spec: ModelSpec, channels: int = 128, hidden: int = 256, roi_size: int = 3):
        super().__init__(spec)
        self._roi_size, size = roi_size, 2 * channels * roi_size**2
        self.things, self.phrase = (_convolution(self.width, channels) for _ in range(2))
        self.gather, self.to_subject, self.to_object = (_convolution(channels, channels) for _ in range(3))
        self.thing_region, self.phrase_region = dense(size, hidden), nn.Linear(size, hidden)
        self.gather_regions = nn.Linear(2 * hidden, hidden)
        self.scores = nn.Sequential(
            nn.LayerNorm(hidden), nn.ReLU(), dense(hidden, hidden), nn.Linear(hidden, len(spec.predicates))
        )

    def encode_scenes(self, images: Tensor) -> Tensor:
        """The first exchange, on feature maps: one flow gathers into the predicate, and one broadcasts from it."""
        features = super().encode_scenes(images)
        things, phrase = self.things(features), self.phrase(features)
        gathered = phrase + self.gather(things.relu())
        subject, other = (things + message(phrase.relu()) for message in (self.to_subject, self.to_object))
        return torch.cat([things, subject, things, other, gathered, phrase], 1).relu()

    def relate(self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor) -> Tensor:
        branches = zip(context.chunk(3, 1), (subjects, objects, union_of(subjects, objects)), strict=True)
        subject, other, phrase = (
            region_tokens(maps, boxes, images, self._roi_size).flatten(1) for maps, boxes in branches
        )
        messages = self.gather_regions(torch.cat([self.thing_region(subject), self.thing_region(other)], 1))
        return self.scores(self.phrase_region(phrase) + messages)


def _convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(1, outputs))
