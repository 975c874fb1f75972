"""A backbone followed by a transformer: CNNTransformer, CrossAttnViT and the designs between them."""

import torch
from torch import Tensor, nn

from ...core.errors import ModelError
from ...models.base import Batch
from ...models.paper.pairwise import PairwiseModel, box_mask, max_over, readout, region_tokens, touched_patches
from ...models.spec import ModelSpec


class Cascade(PairwiseModel):
    """The backbone sets the feature extraction; `query` the localisation, and `context` the aggregation."""

    def __init__(
        self,
        spec: ModelSpec,
        query: str = "mask",
        context: str = "cross",
        roi_size: int = 3,
        hidden: int = 512,
        dropout: float = 0.1,
    ):
        if query not in ("roi", "mask") or context not in ("self", "cross"):
            raise ModelError("cascade takes `query: roi` or `mask`, and `context: self` or `cross`")
        super().__init__(spec)
        self._query, self._roi_size = query, roi_size
        layer = nn.TransformerDecoderLayer if context == "cross" else nn.TransformerEncoderLayer
        self.layer = layer(
            self.width, max(1, self.width // 64), 2 * self.width, dropout, batch_first=True, norm_first=True
        )
        self.roles = nn.Parameter(0.02 * torch.randn(3, 1, self.width))
        # A CNN's features, and any RoI's, do not say where in the image they came from.
        self.place = nn.Linear(2, self.width)
        self.readout_head = readout(2 * self.width, hidden, len(spec.predicates), dropout)

    def relate(self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor) -> Tensor:
        memory, queries, chosen = self._tokens(images, context, subjects, objects)
        if isinstance(self.layer, nn.TransformerDecoderLayer):
            related = self.layer(queries, memory)
        else:
            related = self.layer(torch.cat([memory, queries], 1))[:, memory.shape[1] :]
        return self.readout_head(
            torch.cat([max_over(*part) for part in zip(related.chunk(2, 1), chosen, strict=True)], 1)
        )

    @torch.no_grad()
    def attention(self, batch: Batch, subject: int, other: int) -> Tensor:
        """As RelatiViT's. Only CrossAttnViT has the three maps."""
        if self._query != "mask" or not isinstance(self.layer, nn.TransformerDecoderLayer):
            raise ModelError("attention maps are drawn for RelatiViT and CrossAttnViT")
        images, boxes = self.images_and_boxes(batch)
        context = self.encode_scenes(images)
        memory, queries, chosen = self._tokens(images, context, boxes[:, subject], boxes[:, other])
        attended, between = self.layer.self_attn(*[self.layer.norm1(queries)] * 3)
        _, outward = self.layer.multihead_attn(self.layer.norm2(queries + attended), memory, memory)
        halves = torch.cat([outward, between], -1)[0].chunk(2)
        return torch.stack([half[mask[0]].mean(0) for half, mask in zip(halves, chosen, strict=True)]).reshape(
            2, 3, *context.shape[2:]
        )

    def _tokens(
        self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        rows, columns = context.shape[2:]
        grid = torch.cartesian_prod(torch.linspace(-1, 1, rows), torch.linspace(-1, 1, columns)).to(context.device)
        places = self.place(grid).T.unflatten(1, (rows, columns))
        queries, chosen = [], []
        for role, boxes in enumerate((subjects, objects), 1):
            if self._query == "roi":
                tokens = region_tokens(context + places, boxes, images, self._roi_size)
                chosen.append(torch.ones(tokens.shape[:2], dtype=torch.bool, device=tokens.device))
            else:
                mask = box_mask(boxes, images.shape[2], images.shape[3])
                tokens = (self.encode_scenes(images * mask) + places).flatten(2).transpose(1, 2)
                chosen.append(touched_patches(mask, (rows, columns)))
            queries.append(tokens + self.roles[role])
        return (context + places).flatten(2).transpose(1, 2) + self.roles[0], torch.cat(queries, 1), chosen
