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
from .common import CELLS, CommonFeatures
from .encoder import FrozenEncoder
from .pair_graph import PairGraph
from .regions import pool_cells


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

    def __init__(self, channels: int, width: int, grid: tuple[int, int], dropout: float):
        super().__init__()
        self.project = _Projection(channels, 96, dropout)
        self.narrow = nn.Linear(96, 16)
        self.objects = nn.Sequential(
            nn.Dropout(dropout / 2),
            nn.Linear(3 * 96 + CELLS * 16, width),
            nn.GELU(),
            nn.Dropout(dropout / 2),
            _silent(width, width),
        )
        self.pairs = nn.Sequential(nn.Linear(4 * CELLS, width), nn.GELU(), _silent(width, width))
        self._grid = grid

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        own, likeness, share, down, across = (batch[name] for name in ("own", "likeness", "share", "down", "across"))
        scenes, count = own.shape[:2]
        features = self.project(batch["tokens"])
        cells = pool_cells(self.narrow(features).reshape(scenes, *self._grid, 16), down, across)
        shown = share / share.sum(-1, keepdim=True).clamp(min=1e-2)
        whole = features.mean(1, keepdim=True).expand(-1, count, -1)
        objects = self.objects(torch.cat([own @ features, shown @ features, whole, cells.flatten(2)], -1))

        maps = torch.stack([2 * likeness, 2 * share], -1).transpose(1, 2).reshape(scenes, *self._grid, -1)
        around = pool_cells(maps, down, across).reshape(scenes, count, CELLS, count, 2).transpose(2, 3).flatten(3)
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

    def forward(self, batch: Batch) -> Tensor:
        scenes, owners, maps, side = batch["zoom_scenes"], batch["zoom_owners"], batch["zoom_maps"], self._side
        is_owner = (owners[:, None] == torch.arange(maps.shape[1], device=maps.device)).to(maps.dtype)
        grid = torch.cat([self.project(batch["zoom_tokens"]), (maps * is_owner[..., None, None]).sum(1)], -1)
        grid = functional.gelu(self.convolve(grid.transpose(1, 2).reshape(-1, 48 + 3, side, side)))
        seen = self.seen(grid.flatten(2).transpose(1, 2))
        pairs = self.pairs((seen[:, None] + self.placed(maps)).relu().flatten(2))

        scene_count, count = batch["valid"].shape
        in_scene = (scenes[:, None] == torch.arange(scene_count, device=maps.device)).to(maps.dtype)
        slots = (in_scene[:, :, None] * is_owner[:, None]).flatten(1)
        return (slots.transpose(0, 1) @ pairs.flatten(1)).reshape(scene_count, count, count, -1)


class _Head(nn.Module):
    """Everything that learns."""

    def __init__(self, spec: ModelSpec, channels: int, common: CommonFeatures, graph: PairGraph, dropout: float):
        super().__init__()
        width = graph.mix.in_features
        self.frame = _FrameReader(channels, width, common.grid, dropout)
        self.zoom = _ZoomReader(channels, width, common.zoom_side, dropout) if spec.preprocessing.zooms else None
        self.graph = graph

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        readers = [partial(reader, batch) for reader in (self.frame, self.zoom) if reader is not None]
        (objects, seen), *zoomed = side_by_side(readers)
        return self.graph(batch, pairs, (batch["single"], batch["paired"]), objects, sum(zoomed, seen))


class SceneRelatiViT(RelationModel):
    """Several `heads`, trained apart and then joined, share one backbone pass and average their logits."""

    def __init__(
        self,
        spec: ModelSpec,
        width: int = 96,
        rounds: int = 3,
        dropout: float = 0.3,
        heads: int = 1,
    ):
        super().__init__(spec)
        self.encoder = FrozenEncoder(create_backbone(spec.backbone), spec)
        channels, patch = 2 * self.backbone.embed_dim, self.backbone.patch_embed.patch_size[0]
        setup = spec.preprocessing
        sides = (*setup.size, setup.zoom_size) if setup.zooms else setup.size
        if setup.coarse and (setup.patch != patch or any(side % (2 * patch) for side in sides)):
            raise ModelError(f"`coarse` needs `patch: {patch}`, and `size` and `zoom_size` in multiples of {2 * patch}")
        if not 0 <= setup.coarse <= 1:
            raise ModelError(f"`coarse` must be a share from 0 to 1, not {setup.coarse}")
        self.common = CommonFeatures(setup, patch)
        self.heads = nn.ModuleList(
            _Head(spec, channels, self.common, PairGraph(spec, width, rounds), dropout) for _ in range(heads)
        )

    @property
    def backbone(self) -> Any:
        return self.encoder.vit

    def frozen_stage(self) -> nn.Module:
        return self.encoder

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        encode = (lambda: batch) if "tokens" in batch else partial(self.encoder, batch)
        # All but the backbone is cheap, and its geometry needs more digits than half precision has.
        in_float32 = torch.autocast(pairs.device.type, enabled=False)
        encoded, of_boxes = side_by_side([encode, partial(in_float32(self.common.of_boxes), batch)])
        with in_float32:
            features = of_boxes | {name: tensor.float() for name, tensor in encoded.items() if name.endswith("tokens")}
            features |= self.common.of_tokens(features)
            return torch.stack(side_by_side([partial(head, batch | features, pairs) for head in self.heads])).mean(0)
