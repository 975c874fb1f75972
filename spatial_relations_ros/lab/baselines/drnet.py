"""DRNet (Dai et al., 2017): a pair's appearance and the masks of its boxes, refined by its two names."""

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from ...models.paper.pairwise import box_mask, union_of
from ...models.spec import ModelSpec
from .named_pairs import NamedPairModel, dense

_MASK_SIDE = 32


class DRNet(NamedPairModel):
    def __init__(self, spec: ModelSpec, hidden: int = 256, steps: int = 3, word_size: int = 0):
        super().__init__(spec, word_size)
        self.appearance = nn.Linear(self.width, hidden)
        self.masks = nn.Sequential(
            nn.Conv2d(2, 32, 5, 2, 2),
            nn.ReLU(),
            nn.Conv2d(32, 64, 5, 2, 2),
            nn.ReLU(),
            nn.Flatten(),
            dense(64 * 8 * 8, hidden),
        )
        self.joined, self.scores = dense(2 * hidden, hidden), nn.Linear(hidden, len(spec.predicates))
        self.inference, self._steps = nn.Linear(hidden + 2 * word_size, hidden), steps

    def encode_scenes(self, images: Tensor) -> Tensor:
        """Nothing is shared, as the backbone sees each pair's own crop."""
        return images[:, :0]

    def relate_named(self, images: Tensor, context: Tensor, boxes: Tensor, words: Tensor) -> Tensor:
        height, width = images.shape[2:]
        crops = roi_align(
            images, list(union_of(*boxes.unbind(1)).split(1)), (height, width), sampling_ratio=1, aligned=True
        )
        appearance = self.appearance(super().encode_scenes(crops).mean((2, 3)))
        masks = torch.cat([box_mask(each, height, width) for each in boxes.unbind(1)], 1).float()
        belief = self.joined(
            torch.cat([appearance, self.masks(nn.functional.adaptive_avg_pool2d(masks, _MASK_SIDE))], 1)
        )
        for _ in range(self._steps):
            belief = self.inference(torch.cat([belief, words.flatten(1)], 1)).relu()
        return self.scores(belief)
