"""Parts shared by the RelatiViT paper's designs, which look at one pair at a time."""

from collections import OrderedDict

import torch
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torchvision.ops import roi_align

from ..backbones import create_backbone
from ..base import Batch, Normalise, RelationModel
from ..spec import ModelSpec

_MIN_SIDE = 4
PAIRS_AT_ONCE = 8


class PairwiseModel(RelationModel):
    def __init__(self, spec: ModelSpec):
        super().__init__(spec)
        self.normalise = Normalise(spec.preprocessing)
        width, height = spec.preprocessing.size
        is_vit = spec.backbone is not None and any(word in spec.backbone.name for word in ("vit", "deit"))
        self.backbone = create_backbone(spec.backbone, **({"img_size": (height, width)} if is_vit else {}))
        self.width: int = self.backbone.num_features

    def forward(self, batch: Batch, pairs: Tensor) -> Tensor:
        images, boxes = self.images_and_boxes(batch)
        context = self.encode_scenes(images)
        # Training keeps every activation for the backward pass, so chunks would save nothing there.
        chunks = pairs.split(len(pairs) if self.training else PAIRS_AT_ONCE)
        return torch.cat(
            [
                self.relate(images[c[:, 0]], context[c[:, 0]], boxes[c[:, 0], c[:, 1]], boxes[c[:, 0], c[:, 2]])
                for c in chunks
            ]
        )

    def images_and_boxes(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Boxes in whole pixels of the model's input."""
        size = batch["boxes"].new_tensor(self.spec.preprocessing.size)
        # The small addition undoes the rounding error of scaling down and up again.
        edges = (batch["boxes"] * size.repeat(2) + 1e-3).floor()
        low = torch.minimum(edges[..., :2], size - 1)
        high = torch.minimum(torch.maximum(edges[..., 2:], low + _MIN_SIDE), size)
        return self.normalise(batch["image"]), torch.cat([low, high], -1)

    def encode_scenes(self, images: Tensor) -> Tensor:
        """Feature extraction that all pairs of a scene share, as (B, D, rows, columns)."""
        features = self.backbone.forward_features(images)
        if not isinstance(self.backbone, VisionTransformer):
            return features
        return (
            features[:, self.backbone.num_prefix_tokens :]
            .transpose(1, 2)
            .unflatten(2, self.backbone.patch_embed.grid_size)
        )

    def relate(self, images: Tensor, context: Tensor, subjects: Tensor, objects: Tensor) -> Tensor:
        raise NotImplementedError


def box_mask(boxes: Tensor, height: int, width: int) -> Tensor:
    """(M, 1, H, W)"""
    x, y = torch.arange(width, device=boxes.device), torch.arange(height, device=boxes.device)
    across, down = (x >= boxes[:, :1]) & (x < boxes[:, 2:3]), (y >= boxes[:, 1:2]) & (y < boxes[:, 3:])
    return (down[:, :, None] & across[:, None])[:, None]


def union_of(first: Tensor, second: Tensor) -> Tensor:
    return torch.cat([torch.minimum(first, second)[:, :2], torch.maximum(first, second)[:, 2:]], 1)


def touched_patches(mask: Tensor, grid: tuple[int, ...]) -> Tensor:
    return nn.functional.adaptive_max_pool2d(mask.float(), grid).flatten(1) > 0


def max_over(tokens: Tensor, chosen: Tensor) -> Tensor:
    return tokens.masked_fill(~chosen[..., None], -torch.inf).amax(1)


def region_tokens(features: Tensor, boxes: Tensor, images: Tensor, side: int) -> Tensor:
    """RoI Align of one box in each feature map, as (M, side * side, D)."""
    scale = boxes.new_tensor([features.shape[3] / images.shape[3], features.shape[2] / images.shape[2]] * 2)
    return roi_align(features.float(), list((boxes * scale).split(1)), side, aligned=True).flatten(2).transpose(1, 2)


def readout(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Module:
    layers = nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs))
    return nn.Sequential(OrderedDict(classifier=layers))
