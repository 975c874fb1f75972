"""Getting arrays onto a GPU in few transfers."""

import numpy as np
import torch

from ..base import Batch
from ..views import Arrays

_last_frames: dict[torch.device, tuple[np.ndarray, torch.Tensor]] = {}


def frame_on(device: torch.device, rgb: np.ndarray) -> torch.Tensor:
    """The finder, the checker and the relation model ask in turn for one frame, and share its copy. Never write to it.

    The pixels are compared, as a caller may fill one array with frame after frame.
    """
    last = _last_frames.get(device)
    if last is None or not (np.array_equal(last[0][::16], rgb[::16]) and np.array_equal(last[0], rgb)):
        kept = rgb.copy()
        _last_frames[device] = last = kept, torch.from_numpy(kept).to(device)
    return last[1]


def upload(arrays: Arrays, device: torch.device) -> Batch:
    """All the arrays in one transfer."""
    starts = np.cumsum([0, *(-(-array.nbytes // 8) * 8 for array in arrays.values())])
    packed = np.empty(starts[-1], np.uint8)
    host = {}
    for (name, array), start in zip(arrays.items(), starts, strict=False):
        slot = packed[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        slot[...] = array
        host[name] = (start, torch.from_numpy(slot))
    sent = torch.from_numpy(packed).to(device)
    return {
        name: sent[start : start + like.nbytes].view(like.dtype).reshape(like.shape)
        for name, (start, like) in host.items()
    }
