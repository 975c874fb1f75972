"""Scene RelatiViT: one pass of a frozen ViT for the frame, a few close-ups, and a small stage for the pairs."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.errors import ModelError
from ..backbones import create_backbone
from ..base import Batch, RelationModel
from ..branches import side_by_side
from ..spec import ModelSpec
from .encoder import FrozenEncoder
from .pair_graph import PairGraph
from .regions import coverage, ownership, pool_cells, within

_CELL_EDGES = (-0.3, 0.0, 1 / 3, 2 / 3, 1.0, 1.3)
_CELLS = (len(_CELL_EDGES) - 1) ** 2


class _Projection(nn.Module):
    def __init__(self, inputs: int, outputs: int, dropout: float):
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self._dropout = dropout

    def forward(self, tokens: Tensor) -> Tensor:
        if self.training:
            # Whole channels, because pooling would average away the dropout of single values.
            tokens = tokens * functional.dropout(torch.ones_like(tokens[:, :1]), self._dropout)
        return functional.gelu(self.linear(tokens))


def _silent(inputs: int, outputs: int) -> nn.Linear:
    """Starts near zero, so that training can begin from a model that knows only boxes."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=0.1 / inputs**0.5)
    return layer


class _FrameReader(nn.Module):
    """Objects as queries: what each one is, what surrounds it, and where each other object shows around it."""

    edges: Tensor

    def __init__(self, channels: int, width: int, grid: tuple[int, int], dropout: float):
        super().__init__()
        self.project = _Projection(channels, 96, dropout)
        self.narrow = nn.Linear(96, 16)
        self.objects = nn.Sequential(
            nn.Dropout(dropout / 2),
            nn.Linear(3 * 96 + _CELLS * 16, width),
            nn.GELU(),
            nn.Dropout(dropout / 2),
            _silent(width, width),
        )
        self.pairs = nn.Sequential(nn.Linear(4 * _CELLS, width), nn.GELU(), _silent(width, width))
        self.register_buffer("edges", torch.tensor(_CELL_EDGES), persistent=False)
        self._grid = grid

    def forward(self, batch: Batch, tokens: Tensor) -> tuple[Tensor, Tensor]:
        boxes = within(batch["boxes"], batch["window"])
        scenes, count = boxes.shape[:2]
        last_block = tokens[..., self.project.linear.in_features // 2 :]
        own, likeness, share = ownership(last_block, boxes, batch["valid"], *self._grid)
        features = self.project(tokens)
        cells = pool_cells(self.narrow(features).reshape(scenes, *self._grid, 16), boxes, self.edges)
        shown = share / share.sum(-1, keepdim=True).clamp(min=1e-2)
        whole = features.mean(1, keepdim=True).expand(-1, count, -1)
        objects = self.objects(torch.cat([own @ features, shown @ features, whole, cells.flatten(2)], -1))

        maps = torch.stack([2 * likeness, 2 * share], -1).transpose(1, 2).reshape(scenes, *self._grid, -1)
        around = pool_cells(maps, boxes, self.edges).reshape(scenes, count, _CELLS, count, 2).transpose(2, 3).flatten(3)
        return objects, self.pairs(torch.cat([around, around.transpose(1, 2)], -1))


class _ZoomReader(nn.Module):
    """One close-up of a subject's base serves all the pairs of that subject."""

    def __init__(self, channels: int, width: int, side: int, dropout: float):
        super().__init__()
        self.project = _Projection(channels, 48, dropout)
        self.convolve = nn.Conv2d(48 + 3, 32, 3, padding=1)
        self.seen, self.placed = nn.Linear(32, 16), nn.Linear(3, 16)
        self.pairs = nn.Sequential(
            nn.Dropout(dropout / 2), nn.Linear(side * side * 16, width), nn.GELU(), _silent(width, width)
        )
        self._side = side

    def forward(self, batch: Batch, tokens: Tensor) -> Tensor:
        scenes, owners, side = batch["zoom_scenes"], batch["zoom_owners"], self._side
        boxes, valid = within(batch["boxes"][scenes], batch["zoom_windows"]), batch["valid"][scenes]
        _, likeness, share = ownership(tokens, boxes, valid, side, side)
        maps = 2 * torch.stack([coverage(boxes, side, side), likeness, share], -1)
        is_owner = (owners[:, None] == torch.arange(boxes.shape[1], device=boxes.device)).to(maps.dtype)
        grid = torch.cat([self.project(tokens), (maps * is_owner[..., None, None]).sum(1)], -1)
        grid = functional.gelu(self.convolve(grid.transpose(1, 2).reshape(-1, 48 + 3, side, side)))
        seen = self.seen(grid.flatten(2).transpose(1, 2))
        pairs = self.pairs((seen[:, None] + self.placed(maps)).relu().flatten(2))

        scene_count, count = batch["valid"].shape
        in_scene = (scenes[:, None] == torch.arange(scene_count, device=boxes.device)).to(maps.dtype)
        slots = (in_scene[:, :, None] * is_owner[:, None]).flatten(1)
        return (slots.transpose(0, 1) @ pairs.flatten(1)).reshape(scene_count, count, count, -1)


class _Head(nn.Module):
    """Everything that learns."""

    def __init__(self, spec: ModelSpec, channels: int, patch: int, width: int, rounds: int, dropout: float):
        super().__init__()
        setup = spec.preprocessing
        self.frame = _FrameReader(channels, width, (setup.size[1] // patch, setup.size[0] // patch), dropout)
        self.zoom = _ZoomReader(channels, width, setup.zoom_size // patch, dropout) if setup.zooms else None
        self.graph = PairGraph(spec, width, rounds)

    def forward(self, batch: Batch, features: Batch, pairs: Tensor) -> Tensor:
        readers = [partial(self.frame, batch, features["tokens"])]
        if self.zoom is not None:
            readers.append(partial(self.zoom, batch, features["zoom_tokens"]))
        (objects, seen), *zoomed = side_by_side(readers)
        return self.graph(batch, pairs, objects, sum(zoomed, seen))


class SceneRelatiViT(RelationModel):
    """Several `heads`, trained apart and then joined, share one backbone pass and average their logits."""

    def __init__(self, spec: ModelSpec, width: int = 96, rounds: int = 3, dropout: float = 0.3, heads: int = 1):
        super().__init__(spec)
        self.encoder = FrozenEncoder(create_backbone(spec.backbone), spec)
        channels, patch = 2 * self.backbone.embed_dim, self.backbone.patch_embed.patch_size[0]
        setup = spec.preprocessing
        sides = (*setup.size, setup.zoom_size) if setup.zooms else setup.size
        if setup.coarse and (setup.patch != patch or any(side % (2 * patch) for side in sides)):
            raise ModelError(f"`coarse` needs `patch: {patch}`, and `size` and `zoom_size` in multiples of {2 * patch}")
        if not 0 <= setup.coarse <= 1:
            raise ModelError(f"`coarse` must be a share from 0 to 1, not {setup.coarse}")
        self.heads = nn.ModuleList(_Head(spec, channels, patch, width, rounds, dropout) for _ in range(heads))

    @property
    def backbone(self) -> Any:
        return self.encoder.vit

    def frozen_stage(self) -> nn.Module:
        return self.encoder

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        encoded = batch if "tokens" in batch else self.encoder(batch)
        # The rest is cheap, and its geometry needs more digits than half precision has.
        with torch.autocast(pairs.device.type, enabled=False):
            features = {name: tensor.float() for name, tensor in encoded.items() if name.endswith("tokens")}
            return torch.stack(side_by_side([partial(head, batch, features, pairs) for head in self.heads])).mean(0)
