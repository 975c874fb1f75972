"""RelatiViT as published: the image and two masked copies of it pass through one ViT as a single sequence."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base import Batch
from ..spec import ModelSpec
from .pairwise import PairwiseModel, box_mask, max_over, readout, touched_patches


class RelatiViT(PairwiseModel):
    """The three switches are the paper's ablations."""

    def __init__(
        self,
        spec: ModelSpec,
        feature_extraction: bool = True,
        context_aggregation: bool = True,
        pair_interaction: bool = True,
        hidden: int = 512,
        dropout: float = 0.1,
    ):
        super().__init__(spec)
        self.sub_sep_token, self.obj_sep_token, self.subj_indicate_embed, self.obj_indicate_embed = (
            nn.Parameter(0.02 * torch.randn(1, 1, self.width)) for _ in range(4)
        )
        self.readout_head = readout(2 * self.width, hidden, len(spec.predicates), dropout)
        self._depth = len(self.backbone.blocks) if feature_extraction else 0

        patches, prefix = self.backbone.patch_embed.num_patches, self.backbone.num_prefix_tokens
        start = prefix + patches
        image, subject, other = (
            slice(prefix, start),
            slice(start, start + patches + 1),
            slice(start + patches + 1, None),
        )
        self._spans = (image, slice(start + 1, subject.stop), slice(other.start + 1, None))
        allowed = torch.ones(start + 2 * patches + 2, start + 2 * patches + 2, dtype=torch.bool)
        allowed[image, start:] = False
        if not context_aggregation:
            allowed[start:, :start] = False
        if not pair_interaction:
            # The class token would otherwise carry one query to the other.
            allowed[subject, other] = allowed[other, subject] = allowed[:prefix, start:] = False
        self.register_buffer("allowed", allowed, persistent=False)

    def encode_scenes(self, images: Tensor) -> Tensor:
        return self.backbone.patch_embed(images)

    def relate(self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor) -> Tensor:
        tokens, touched = self._sequence(images, context, subjects, objects)
        for block in self.backbone.blocks[: self._depth]:
            tokens = self._through(block, tokens)
        tokens = self.backbone.norm(tokens)
        pooled = [max_over(tokens[:, span], chosen) for span, chosen in zip(self._spans[1:], touched, strict=True)]
        return self.readout_head(torch.cat(pooled, -1))

    @torch.no_grad()
    def attention(self, batch: Batch, subject: int, other: int) -> Tensor:
        """(2, 3, rows, columns): each query's attention to the image, the subject and the object, in the last block."""
        images, boxes = self.images_and_boxes(batch)
        tokens, touched = self._sequence(images, self.encode_scenes(images), boxes[:, subject], boxes[:, other])
        for block in self.backbone.blocks[:-1]:
            tokens = self._through(block, tokens)
        query, key, _ = _heads(self.backbone.blocks[-1], tokens)
        scores = (query @ key.transpose(2, 3) / query.shape[-1] ** 0.5).masked_fill(
            ~self.get_buffer("allowed"), -torch.inf
        )
        weights = scores.softmax(-1)[0].mean(0)
        rows = [weights[span][chosen[0]].mean(0) for span, chosen in zip(self._spans[1:], touched, strict=True)]
        return torch.stack([torch.stack([row[span] for span in self._spans]) for row in rows]).unflatten(
            2, self.backbone.patch_embed.grid_size
        )

    def _sequence(
        self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        vit, count = self.backbone, len(images)
        prefix = torch.cat([token for token in (vit.cls_token, vit.reg_token) if token is not None], 1)
        positions = vit.pos_embed[:, -context.shape[1] :]
        prefix_positions = torch.zeros_like(prefix) if vit.no_embed_class else vit.pos_embed[:, : prefix.shape[1]]
        parts, touched = [(prefix + prefix_positions).expand(count, -1, -1), context + positions], []
        for boxes, separator, indicator in (
            (subjects, self.sub_sep_token, self.subj_indicate_embed),
            (objects, self.obj_sep_token, self.obj_indicate_embed),
        ):
            mask = box_mask(boxes, images.shape[2], images.shape[3])
            parts += [
                (separator + prefix_positions[:, :1]).expand(count, -1, -1),
                vit.patch_embed(images * mask) + positions + indicator,
            ]
            touched.append(touched_patches(mask, vit.patch_embed.grid_size))
        return vit.norm_pre(torch.cat(parts, 1)), touched

    def _through(self, block: Any, tokens: Tensor) -> Tensor:
        """A timm block with our mask, which older timm releases cannot pass on."""
        attended = functional.scaled_dot_product_attention(*_heads(block, tokens), self.get_buffer("allowed"))
        tokens = tokens + block.drop_path1(block.ls1(block.attn.proj(attended.transpose(1, 2).flatten(2))))
        return tokens + block.drop_path2(block.ls2(block.mlp(block.norm2(tokens))))


def _heads(block: Any, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    attention = block.attn
    query, key, value = (
        attention.qkv(block.norm1(tokens)).unflatten(-1, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
    )
    return attention.q_norm(query), attention.k_norm(key), value
