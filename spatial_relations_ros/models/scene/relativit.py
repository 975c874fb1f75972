"""Scene RelatiViT: one pass of a frozen ViT for the frame, a few close-ups, and a small stage for the pairs."""

from typing import Any

import torch
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional

from ...errors import ModelError
from ..backbones import create_backbone
from ..base import Batch, Normalise, RelationModel
from ..detail import close_up_plan
from ..spec import ModelSpec
from .pair_graph import PairGraph
from .regions import coverage, ownership, pool_cells, within

_CELL_EDGES = (-0.3, 0.0, 1 / 3, 2 / 3, 1.0, 1.3)
_CELLS = (len(_CELL_EDGES) - 1) ** 2


class FrozenEncoder(nn.Module):
    """Patch features of the frame and of the close-ups, each from two blocks."""

    zoom_sources: Tensor
    zoom_patches: Tensor

    def __init__(self, vit: Any, spec: ModelSpec):
        super().__init__()
        self.vit = vit.requires_grad_(False)
        self.normalise = Normalise(spec.preprocessing)
        depth = len(vit.blocks)
        self._frame_blocks = (max(1, depth * 2 // 3), depth)
        self._zoom_blocks = (max(1, depth // 2), max(1, depth * 2 // 3))
        self._positions: dict[tuple[int, int, torch.device], Tensor] = {}
        self._coarse = bool(spec.preprocessing.coarse)
        if self._coarse:
            for name, plan in zip(("zoom_sources", "zoom_patches"), close_up_plan(spec.preprocessing), strict=True):
                self.register_buffer(name, torch.from_numpy(plan)[None], persistent=False)

    def forward(self, batch: Batch) -> Batch:
        plan = (batch["token_sources"], batch["patch_tokens"]) if self._coarse else None
        features = {"tokens": self._patch_features(batch["image"], plan, self._frame_blocks)}
        if "zoom_images" in batch:
            plan = (self.zoom_sources, self.zoom_patches) if self._coarse else None
            features["zoom_tokens"] = self._patch_features(batch["zoom_images"], plan, self._zoom_blocks)
        return features

    def _patch_features(self, images: Tensor, plan: tuple[Tensor, Tensor] | None, blocks: tuple[int, int]) -> Tensor:
        pixels = self.normalise(images)
        tokens = self._embed(pixels)
        if plan is None:
            return self._encode(tokens, blocks)
        sources, token_of_patch = plan
        both_scales = torch.cat([tokens, self._embed(functional.avg_pool2d(pixels, 2))], 1)
        return _take(self._encode(_take(both_scales, sources), blocks), token_of_patch)

    def _embed(self, pixels: Tensor) -> Tensor:
        patches = self.vit.patch_embed.proj(pixels)
        positions = self._position_embedding(int(patches.shape[2]), int(patches.shape[3]))
        return patches.flatten(2).transpose(1, 2) + positions

    def _encode(self, tokens: Tensor, blocks: tuple[int, int]) -> Tensor:
        vit = self.vit
        if vit.num_prefix_tokens:
            prefix = torch.cat([token for token in (vit.cls_token, vit.reg_token) if token is not None], 1)
            if not vit.no_embed_class:
                prefix = prefix + vit.pos_embed[:, : vit.num_prefix_tokens]
            tokens = torch.cat([prefix.expand(tokens.shape[0], -1, -1), tokens], 1)
        tokens, outputs = vit.norm_pre(tokens), []
        for block in vit.blocks[: blocks[-1]]:
            tokens = block(tokens)
            outputs.append(tokens[:, vit.num_prefix_tokens :])
        return torch.cat([functional.layer_norm(vit.norm(outputs[n - 1]), [vit.embed_dim]) for n in blocks], -1)

    def _position_embedding(self, rows: int, columns: int) -> Tensor:
        key = (rows, columns, self.vit.pos_embed.device)
        if key not in self._positions:
            prefix = 0 if self.vit.no_embed_class else self.vit.num_prefix_tokens
            grid = list(self.vit.patch_embed.grid_size)
            of_patches = self.vit.pos_embed[:, prefix:]
            self._positions[key] = resample_abs_pos_embed(of_patches, [rows, columns], grid, 0).detach()
        return self._positions[key]


def _take(tokens: Tensor, indices: Tensor) -> Tensor:
    """Of (B, T, C) tokens, each image's own (B, M) choice, or one (1, M) choice for all."""
    starts = torch.arange(tokens.shape[0], device=tokens.device)[:, None] * tokens.shape[1]
    return tokens.flatten(0, 1)[indices + starts]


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
        objects, seen = self.frame(batch, features["tokens"])
        if self.zoom is not None:
            seen = seen + self.zoom(batch, features["zoom_tokens"])
        return self.graph(batch, pairs, objects, seen)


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
            return torch.stack([head(batch, features, pairs) for head in self.heads]).mean(0)
