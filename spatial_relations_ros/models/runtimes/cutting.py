"""Cutting windows out of a frame and resizing them, on a GPU.

It is two matrix products, whose shapes do not depend on where the windows lie. So a CUDA graph can hold them.
"""

import torch
from torch import Tensor


def cut_windows(frame: Tensor, windows: Tensor, size: tuple[int, int]) -> Tensor:
    """(K, height, width, 3) from an (H, W, 3) frame and (K, 4) shares of it. It is bilinear, with antialiasing."""
    rows = _resampling(windows[:, 1], windows[:, 3], frame.shape[0], size[1])
    columns = _resampling(windows[:, 0], windows[:, 2], frame.shape[1], size[0])
    strips = (rows @ frame.flatten(1)).unflatten(2, (-1, 3))
    return torch.einsum("kyxc,kwx->kywc", strips, columns)


def _resampling(starts: Tensor, ends: Tensor, source: int, target: int) -> Tensor:
    """(K, target, source): how much of each pixel goes into each new one."""
    start, end = ((each * source).round()[:, None, None] for each in (starts, ends))
    pixels, new = (torch.arange(count, device=starts.device) + 0.5 for count in (source, target))
    scale = (end - start) / target
    weights = (1 - (pixels - start - new[:, None] * scale).abs() / scale.clamp(min=1)).clamp(min=0)
    weights = weights * ((pixels > start) & (pixels < end))
    return weights / weights.sum(-1, keepdim=True)
