"""OWL-ViT's image side in torch: one box and one embedding for each patch. It runs on a GPU, and is exported."""

from pathlib import Path
from typing import Any, ClassVar

import torch
from timm.layers import QuickGELU
from torch import Tensor, nn
from torch.nn import functional

from ...towers.blocks import Renaming, load_weights, transformer_blocks
from ...towers.checkpoint import Shape, read_shape
from ...towers.export import export_image_tower, sample_image
from .checkpoint import MEAN, STD, TEXT, VISION
from .incremental import CONTEXT, NEW_CONTEXT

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
        return self.heads(self.blocks(self.tokens(image, cells)), cells)

    def tokens(self, image: Tensor, cells: Tensor) -> Tensor:
        pixels = (image.to(self.positions) / 255 - self.mean) / self.std
        patches = self.patch_embedding(pixels.permute(2, 0, 1)[None]).flatten(2)[0].T + self.positions[1:][cells]
        return self.pre_layernorm(torch.cat([(self.class_embedding + self.positions[0])[None], patches])[None])

    def heads(self, tokens: Tensor, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        tokens = self.post_layernorm(tokens)[0]
        features = self.layer_norm(tokens[1:] * tokens[:1])
        scoring = torch.cat([self.logit_shift(features), functional.elu(self.logit_scale(features)) + 1], 1)
        boxes = (self.box_head(features) + self.priors[cells]).sigmoid()
        return boxes, functional.normalize(self.embedding(features), dim=1), scoring


class _Attention(torch.autograd.Function):
    """ONNX Runtime's operator for it, which takes more keys than queries and is faster than its parts."""

    @staticmethod
    def forward(_: Any, queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
        parts = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (queries, keys, values))
        return functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, queries: Any, keys: Any, values: Any, heads: int) -> Any:
        attended = graph.op("com.microsoft::MultiHeadAttention", queries, keys, values, num_heads_i=heads)
        return attended.setType(queries.type())


class _BlockInContext(nn.Module):
    def __init__(self, block: Any):
        super().__init__()
        self.norm1, self.attn, self.norm2, self.mlp = block.norm1, block.attn, block.norm2, block.mlp

    def forward(self, tokens: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        queries, *own = self.attn.qkv(self.norm1(tokens)).split(tokens.shape[-1], -1)
        keys, values = (torch.cat([new, context[n][None]], 1) for n, new in enumerate(own))
        tokens = tokens + self.attn.proj(_Attention.apply(queries, keys, values, self.attn.num_heads))
        return tokens + self.mlp(self.norm2(tokens)), torch.cat(own)[:, 1:]


class _TowerInContext(nn.Module):
    """The exported form: its patches also attend to the stored keys and values of others. See incremental.py."""

    outputs = (*ImageTower.outputs, NEW_CONTEXT)
    varying_axes: ClassVar = ImageTower.varying_axes | {CONTEXT: {2: "other_patches"}}

    def __init__(self, tower: ImageTower):
        super().__init__()
        self.blocks, self.ends = nn.ModuleList(map(_BlockInContext, tower.blocks)), tower
        tower.blocks = nn.Sequential()

    def forward(self, image: Tensor, cells: Tensor, context: Tensor) -> tuple[Tensor, ...]:
        tokens, new_context = self.ends.tokens(image, cells), []
        for layer, block in enumerate(self.blocks):
            tokens, own = block(tokens, context[layer])
            new_context.append(own)
        return *self.ends.heads(tokens, cells), torch.stack(new_context)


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
    sample[CONTEXT] = torch.zeros(shape.depth, 2, 0, shape.width)
    export_image_tower(_TowerInContext(load(Path(source))).eval(), sample, Path(target), precision == "int8")
