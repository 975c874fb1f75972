"""OWL-ViT's image side in torch: one box and one embedding for each patch. It runs on a GPU, and is exported."""

from pathlib import Path
from typing import ClassVar

import torch
from timm.layers import QuickGELU
from torch import Tensor, nn

from ...towers.blocks import Renaming, load_weights, transformer_blocks
from ...towers.checkpoint import Shape, read_shape
from ...towers.export import export_image_tower, sample_image
from .checkpoint import MEAN, STD, TEXT, VISION

_CHECKPOINT_TO_OURS: Renaming = {
    r"^owlvit\.vision_model\.(embeddings\.)?": "",
    r"^position_embedding\.weight": "positions",
    r"^class_head\.dense0": "embedding",
    r"^class_head\.": "",
    r"^box_head\.dense(\d)": lambda found: f"box_head.{2 * int(found[1])}",
}


class ImageTower(nn.Module):
    outputs = ("boxes", "embeddings", "scoring")
    varying_axes: ClassVar = {"image": {0: "height", 1: "width"}, "cells": {0: "patches"}}
    mean: Tensor
    std: Tensor
    priors: Tensor

    def __init__(self, shape: Shape, embedding_size: int):
        super().__init__()
        width, grid = shape.width, shape.image_size // shape.patch
        self.register_buffer("mean", torch.tensor(MEAN), persistent=False)
        self.register_buffer("std", torch.tensor(STD), persistent=False)
        self.register_buffer("priors", _box_priors(grid), persistent=False)
        self.patch_embedding = nn.Conv2d(3, width, shape.patch, shape.patch, bias=False)
        self.class_embedding = nn.Parameter(torch.zeros(width))
        self.positions = nn.Parameter(torch.zeros(grid**2 + 1, width))
        self.pre_layernorm, self.post_layernorm, self.layer_norm = (nn.LayerNorm(width) for _ in range(3))
        self.blocks = transformer_blocks(shape, QuickGELU, 1e-5)
        self.embedding = nn.Linear(width, embedding_size)
        self.logit_shift, self.logit_scale = nn.Linear(width, 1), nn.Linear(width, 1)
        self.box_head = nn.Sequential(
            nn.Linear(width, width), nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, 4)
        )

    def forward(self, image: Tensor, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`image` is uint8 (H, W, 3), and `cells` says which cell of the model's square each of its patches takes.

        Gives each patch's box as centre and size, its embedding, and the shift and scale that make scores from that.
        """
        pixels = (image.to(self.positions) / 255 - self.mean) / self.std
        patches = self.patch_embedding(pixels.permute(2, 0, 1)[None]).flatten(2)[0].T + self.positions[1:][cells]
        tokens = torch.cat([(self.class_embedding + self.positions[0])[None], patches])[None]
        tokens = self.post_layernorm(self.blocks(self.pre_layernorm(tokens)))[0]
        features = self.layer_norm(tokens[1:] * tokens[:1])
        scoring = torch.cat([self.logit_shift(features), nn.functional.elu(self.logit_scale(features)) + 1], 1)
        boxes = (self.box_head(features) + self.priors[cells]).sigmoid()
        return boxes, nn.functional.normalize(self.embedding(features), dim=1), scoring


def _box_priors(grid: int) -> Tensor:
    """Each box starts from its patch's lower right corner and its size."""
    corners = torch.arange(1, grid + 1) / grid
    centres = torch.cartesian_prod(corners, corners).flip(1)
    priors = torch.cat([centres, torch.full_like(centres, 1 / grid)], 1)
    return torch.log(priors + 1e-4) - torch.log1p(1e-4 - priors)


def load(folder: Path) -> ImageTower:
    tower = ImageTower(read_shape(folder, "vision", VISION), read_shape(folder, "text", TEXT).width)
    load_weights(tower, folder, _CHECKPOINT_TO_OURS)
    return tower


def convert(source: str, target: str, precision: str) -> None:
    shape = read_shape(Path(source), "vision", VISION)
    sample = {"image": sample_image(shape.image_size), "cells": torch.arange((shape.image_size // shape.patch) ** 2)}
    export_image_tower(load(Path(source)), sample, Path(target), precision == "int8")
