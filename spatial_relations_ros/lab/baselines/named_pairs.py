"""What the earlier methods that also see boxes and names share: DRNet, VTransE, MotifsNet and RUNet."""

import torch
from torch import Tensor, nn

from ...models.base import Batch
from ...models.paper.pairwise import PAIRS_AT_ONCE, PairwiseModel, region_tokens
from ...models.spec import ModelSpec


class NamedPairModel(PairwiseModel):
    def __init__(self, spec: ModelSpec, word_size: int):
        super().__init__(spec)
        # Row 0 stands for any name that training did not meet.
        self.register_buffer("word_vectors", torch.zeros(len(spec.vocabulary) + 1, word_size))

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        images, boxes = self.images_and_boxes(batch)
        context = self.encode_scenes(images)
        numbers = batch["words"] if "words" in batch else torch.zeros_like(batch["valid"], dtype=torch.long)
        words = self.get_buffer("word_vectors")[numbers]
        return torch.cat(
            [
                self.relate_named(
                    images[c[:, 0]], context[c[:, 0]], boxes[c[:, :1], c[:, 1:]], words[c[:, :1], c[:, 1:]]
                )
                for c in pairs.split(len(pairs) if self.training else PAIRS_AT_ONCE)
            ]
        )

    def relate_named(self, images: Tensor, context: Tensor, boxes: Tensor, words: Tensor) -> Tensor:
        """`boxes` are (M, 2, 4) and `words` (M, 2, word_size), each with the subject first."""
        raise NotImplementedError


class Entities(nn.Module):
    """A vector for the subject and one for the object, from each one's region, box and name."""

    def __init__(self, channels: int, word_size: int, hidden: int, roi_size: int):
        super().__init__()
        self._roi_size = roi_size
        self.region, self.box = dense(channels * roi_size**2, hidden), dense(4, hidden // 4)
        self.joined = dense(hidden + hidden // 4 + word_size, hidden)

    def forward(self, images: Tensor, context: Tensor, boxes: Tensor, words: Tensor) -> Tensor:
        regions = torch.stack(
            [region_tokens(context, each, images, self._roi_size).flatten(1) for each in boxes.unbind(1)], 1
        )
        shares = boxes / boxes.new_tensor([images.shape[3], images.shape[2]] * 2)
        return self.joined(torch.cat([self.region(regions), self.box(4 * shares - 2), words], -1))


def dense(inputs: int, outputs: int) -> nn.Module:
    """With LayerNorm where the originals have BatchNorm, which fails on a batch of one pair."""
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU())
