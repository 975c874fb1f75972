"""The pretrained ViT's pass over a frame and its close-ups."""

from functools import partial
from typing import Any

import torch
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional

from ..base import Batch, Normalise
from ..branches import side_by_side
from ..detail import close_up_plan
from ..spec import ModelSpec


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
        passes = {"tokens": partial(self._patch_features, batch["image"], plan, self._frame_blocks)}
        if "zoom_images" in batch:
            plan = (self.zoom_sources, self.zoom_patches) if self._coarse else None
            passes["zoom_tokens"] = partial(self._patch_features, batch["zoom_images"], plan, self._zoom_blocks)
        return dict(zip(passes, side_by_side(list(passes.values())), strict=True))

    def _patch_features(self, images: Tensor, plan: tuple[Tensor, Tensor] | None, blocks: tuple[int, int]) -> Tensor:
        pixels = self.normalise(images).to(self.vit.pos_embed.dtype)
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
