"""Reading a grid of patch features through boxes. Boxes are shares of the grid, from 0 to 1."""

import torch
from torch import Tensor
from torch.nn import functional


def within(boxes: Tensor, windows: Tensor) -> Tensor:
    """(B, N, 4) boxes as shares of (B, 4) windows."""
    corner, size = windows[:, None, :2], windows[:, None, 2:] - windows[:, None, :2]
    return (boxes - corner.repeat(1, 1, 2)) / size.repeat(1, 1, 2)


def _spans(low: Tensor, high: Tensor, cells: int) -> Tensor:
    """How much of each cell lies between low and high."""
    starts = torch.arange(cells, device=low.device, dtype=low.dtype)
    return (torch.minimum(high[..., None] * cells, starts + 1) - torch.maximum(low[..., None] * cells, starts)).clamp(
        min=0
    )


def coverage(boxes: Tensor, rows: int, columns: int) -> Tensor:
    """(B, N, rows * columns): the share of each patch that a box covers."""
    across, down = _spans(boxes[..., 0], boxes[..., 2], columns), _spans(boxes[..., 1], boxes[..., 3], rows)
    return (down[..., None] * across[..., None, :]).flatten(2)


def cell_weights(boxes: Tensor, edges: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor]:
    """How much each row, and each column, of patches counts in the cells laid on each box.

    `edges` are the cell borders in box sizes, so ones outside 0..1 take in the surroundings.
    """

    def weights(low: Tensor, high: Tensor, cells: int) -> Tensor:
        borders = low[..., None] + (high - low)[..., None] * edges
        middle = (borders[..., 1:] + borders[..., :-1]) / 2
        half = ((borders[..., 1:] - borders[..., :-1]) / 2).clamp(min=0.5 / cells)
        return _spans(middle - half, middle + half, cells) / (2 * half[..., None] * cells)

    return weights(boxes[..., 1], boxes[..., 3], rows), weights(boxes[..., 0], boxes[..., 2], columns)


def pool_cells(features: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """Average (B, rows, columns, C) features with `cell_weights`, giving (B, N, cells, C)."""
    batch, _, columns, channels = features.shape
    strips = (down.flatten(1, 2) @ features.flatten(2)).reshape(batch, down.shape[1], -1, columns, channels)
    return (across[:, :, None] @ strips).flatten(2, 3)


def own_parts(boxes: Tensor, covered: Tensor) -> Tensor:
    """(B, N, patches): weights over the part of each box that no smaller box covers."""
    area = (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
    smaller = (area[:, None] < area[:, :, None]).to(covered.dtype)
    own = covered * covered * (smaller @ (1 - 0.9 * covered).log()).exp()
    return own / own.sum(-1, keepdim=True).clamp(min=1e-4)


def ownership(tokens: Tensor, covered: Tensor, own: Tensor) -> tuple[Tensor, Tensor]:
    """Which patches show which object, from the backbone's features alone. Each result is (B, N, patches).

    Returns the likeness of every patch to each object's own part, and each object's share of every patch. Likeness
    means the same in rendered and in real images.
    """
    centred = functional.normalize(tokens - tokens.mean(1, keepdim=True), dim=-1, eps=1e-4)
    likeness = functional.normalize(own @ centred, dim=-1, eps=1e-4) @ centred.transpose(1, 2)
    claims = covered * (8 * likeness - 2).exp()
    return likeness, claims / (1 + claims.sum(1, keepdim=True))
