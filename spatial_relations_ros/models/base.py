"""What every architecture offers to the trainer and the Predictor."""

from typing import Any

import torch
from torch import Tensor, nn

from .spec import ModelSpec, Preprocessing

Batch = dict[str, Tensor]


class RelationModel(nn.Module):
    """`forward` maps a batch (see views.py) and (M, 3) rows of scene, subject and object to (M, P) logits."""

    backbone: Any

    def __init__(self, spec: ModelSpec):
        super().__init__()
        self.spec = spec

    def frozen_stage(self) -> nn.Module | None:
        """The part that training never changes, if any. Its outputs may replace the pixels in a batch."""
        return None

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        raise NotImplementedError


class Normalise(nn.Module):
    """(B, H, W, 3) bytes to a backbone's input."""

    mean: Tensor
    std: Tensor

    def __init__(self, setup: Preprocessing):
        super().__init__()
        self.register_buffer("mean", torch.tensor(setup.mean).view(3, 1, 1) * 255, persistent=False)
        self.register_buffer("std", torch.tensor(setup.std).view(3, 1, 1) * 255, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        # TensorRT lets bytes go only into a cast, so that comes first.
        return (images.float().permute(0, 3, 1, 2) - self.mean) / self.std
