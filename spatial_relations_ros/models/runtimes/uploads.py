"""Getting arrays onto a GPU in few transfers."""

import numpy as np
import torch

from ..base import Batch
from ..views import Arrays

_last_frames: dict[torch.device, tuple[bytearray, torch.Tensor]] = {}


def frame_on(device: torch.device, rgb: np.ndarray) -> torch.Tensor:
    """The finder, the checker and the relation model ask in turn for one frame, and share its copy. Never write to it.

    The pixels are compared, as a caller may fill one array with frame after frame.
    """
    last, pixels = _last_frames.get(device), np.ascontiguousarray(rgb).data
    if last is None or last[1].shape != rgb.shape or last[0] != pixels:
        kept = bytearray(pixels)
        _last_frames[device] = last = kept, torch.frombuffer(kept, dtype=torch.uint8).view(rgb.shape).to(device)
    return last[1]


def upload(arrays: Arrays, device: torch.device) -> Batch:
    """All the arrays in one transfer."""
    return unpacked(packed(arrays).to(device), arrays)


def packed(arrays: Arrays) -> torch.Tensor:
    """Their bytes, each from a multiple of 8."""
    parts = (array.tobytes() + bytes(-array.nbytes % 8) for array in arrays.values())
    return torch.frombuffer(bytearray().join(parts), dtype=torch.uint8)


def unpacked(sent: torch.Tensor, like: Arrays) -> Batch:
    """Views of what `packed` gave."""
    views, start = {}, 0
    for name, array in like.items():
        dtype = getattr(torch, array.dtype.name)
        views[name] = sent[start : start + array.nbytes].view(dtype).reshape(array.shape)
        start += array.nbytes + -array.nbytes % 8
    return views
