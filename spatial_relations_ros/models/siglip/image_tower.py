"""SigLIP 2's image side in torch: one embedding for each crop. It runs on a GPU, and is exported."""

from pathlib import Path
from typing import Any, ClassVar

import torch
from timm.layers import GELUTanh, Mlp
from torch import Tensor, nn

from ..towers.blocks import load_weights, transformer_blocks
from ..towers.checkpoint import Shape, read_shape
from ..towers.export import export_image_tower, sample_image
from .checkpoint import BASE, CROP_SIDE, EPSILON

_CHECKPOINT_TO_OURS = {
    r"^vision_model\.(embeddings\.)?": "",
    r"^position_embedding\.weight": "positions",
    r"^head\.attention\.": "pool_",
    r"^head\.": "pool_",
}


class ImageTower(nn.Module):
    outputs = ("embeddings",)
    varying_axes: ClassVar = {"crops": {0: "count"}}

    def __init__(self, shape: Shape):
        super().__init__()
        width, self._heads = shape.width, shape.heads
        self.patch_embedding = nn.Conv2d(3, width, shape.patch, shape.patch)
        self.positions = nn.Parameter(torch.zeros((shape.image_size // shape.patch) ** 2, width))
        self.blocks = transformer_blocks(shape, GELUTanh, EPSILON)
        self.post_layernorm, self.pool_layernorm = nn.LayerNorm(width, EPSILON), nn.LayerNorm(width, EPSILON)
        self.pool_probe = nn.Parameter(torch.zeros(1, 1, width))
        self.pool_in_proj_weight = nn.Parameter(torch.zeros(3 * width, width))
        self.pool_in_proj_bias = nn.Parameter(torch.zeros(3 * width))
        self.pool_out_proj, self.pool_mlp = nn.Linear(width, width), Mlp(width, shape.hidden, act_layer=GELUTanh)

    def forward(self, crops: Tensor) -> tuple[Tensor]:
        """`crops` are uint8 (N, side, side, 3)."""
        pixels = crops.to(self.positions).permute(0, 3, 1, 2) / 127.5 - 1
        tokens = self.patch_embedding(pixels).flatten(2).transpose(1, 2) + self.positions
        pooled = self.pool_out_proj(self._attend(self.post_layernorm(self.blocks(tokens))))
        return (nn.functional.normalize(pooled + self.pool_mlp(self.pool_layernorm(pooled)), dim=1),)

    def _attend(self, tokens: Tensor) -> Tensor:
        """One learned query attends to the tokens. Folded into the keys' weights, it spares projecting each token."""
        weights = self.pool_in_proj_weight.reshape(3, self._heads, -1, self.pool_probe.shape[-1])
        biases = self.pool_in_proj_bias.reshape(3, self._heads, -1)
        query = (weights[0] @ self.pool_probe[0, 0] + biases[0]) * biases.shape[-1] ** -0.5
        attention = (tokens @ (query[..., None] * weights[1]).sum(1).T).softmax(1)
        mixed = attention.transpose(1, 2) @ tokens
        return ((mixed[:, :, None] * weights[2]).sum(-1) + biases[2]).flatten(1)


def load(folder: Path, side: int = CROP_SIDE) -> ImageTower:
    """For crops of this side. The positions that it was trained with are resampled to fit."""
    tower = ImageTower(shape := read_shape(folder, "vision", BASE))
    load_weights(tower, folder, _CHECKPOINT_TO_OURS)
    grid = tower.positions.data.T.unflatten(1, (shape.image_size // shape.patch, -1))[None]
    resampled = nn.functional.interpolate(grid, side // shape.patch, mode="bicubic")
    tower.positions.data = resampled[0].flatten(1).T.contiguous()
    return tower


class _TokenScaledLinear(nn.Module):
    """The same product, with each token scaled to one size first.

    A few tokens are a hundred times larger than the rest, and eight bits that span those leave nothing of the others.
    """

    def __init__(self, plain: nn.Linear):
        super().__init__()
        self.weight, self.bias = nn.Parameter(plain.weight.T.contiguous()), plain.bias

    def forward(self, tokens: Tensor) -> Tensor:
        size = tokens.amax(-1, keepdim=True).clamp(min=1)
        return (tokens / size) @ self.weight * size + self.bias


def convert(source: str, target: str, precision: str, side: int = CROP_SIDE) -> None:
    tower: Any = load(Path(source), side)
    for block in tower.blocks:
        block.mlp.fc2 = _TokenScaledLinear(block.mlp.fc2)
    export_image_tower(tower, {"crops": sample_image(side)[None]}, Path(target), precision == "int8")
