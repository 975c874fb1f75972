"""Cutting windows out of a frame and resizing them, on a GPU.

It is two matrix products, whose shapes do not depend on where the windows lie. So a CUDA graph can hold them.
"""

import torch
from torch import Tensor


def cut_windows(frame: Tensor, windows: Tensor, size: tuple[int, int]) -> Tensor:
    """(K, height, width, 3) from an (H, W, 3) frame and (K, 4) shares of it. It is bilinear, with antialiasing."""
    rows = _resampling(windows[:, 1], windows[:, 3], frame.shape[0], size[1])
    columns = _resampling(windows[:, 0], windows[:, 2], frame.shape[1], size[0])
    return _resampled(frame, rows, columns)


def cut_like_opencv(frame: Tensor, corners: Tensor, size: tuple[int, int], outside: int) -> Tensor:
    """The same for (K, 4) pixels, which may reach outside the frame. It averages to shrink, and is cubic to enlarge."""
    shrinks = ((corners[:, 2:] - corners[:, :2]).amax(1) > max(size))[:, None, None]
    rows, columns = (
        torch.where(shrinks, _averaging(*axis), _cubic(*axis))
        for axis in (
            (corners[:, 1], corners[:, 3], frame.shape[0], size[1]),
            (corners[:, 0], corners[:, 2], frame.shape[1], size[0]),
        )
    )
    return (_resampled(frame.float() - outside, rows, columns) + outside).round().clamp(0, 255)


def _resampled(frame: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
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


def _averaging(starts: Tensor, ends: Tensor, source: int, target: int) -> Tensor:
    start, scale = starts[:, None, None], ((ends - starts) / target)[:, None, None]
    pixels, new = (torch.arange(count, device=starts.device) for count in (source, target))
    low = start + new[:, None] * scale
    return (torch.minimum(pixels + 1, low + scale) - torch.maximum(pixels, low)).clamp(min=0) / scale


def _cubic(starts: Tensor, ends: Tensor, source: int, target: int) -> Tensor:
    start, end = starts[:, None, None], ends[:, None, None]
    centres = start + (torch.arange(target, device=starts.device)[:, None] + 0.5) * (end - start) / target - 0.5
    taps = centres.floor() + torch.arange(-1, 3, device=starts.device)
    away = (taps - centres).abs()
    weights = torch.where(away <= 1, (1.25 * away - 2.25) * away**2 + 1, -0.75 * (away - 1) * (away - 2) ** 2)
    pixels = taps.long().clamp(start, end - 1)  # the window's edge repeats
    weights = weights * ((pixels >= 0) & (pixels < source))
    return weights.new_zeros(len(starts), target, source).scatter_add(2, pixels.clamp(0, source - 1), weights)
