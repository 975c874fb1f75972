"""Parts of a model that do not depend on each other."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

T = TypeVar("T")
_MOST_BRANCHES = 4  # torch has 32 streams, and nested branches that shared one could overwrite each other's memory


def side_by_side(branches: Sequence[Callable[[], T]]) -> list[T]:
    """Their results. Recorded in a CUDA graph, they run at the same time, as each operation fills little of a GPU."""
    if len(branches) > _MOST_BRANCHES or not (torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()):
        return [branch() for branch in branches]
    trunk, results = torch.cuda.current_stream(), []
    streams = [torch.cuda.Stream(trunk.device) for _ in branches]
    for stream in streams:
        stream.wait_stream(trunk)
    for stream, branch in zip(streams, branches, strict=True):
        with torch.cuda.stream(stream):
            results.append(branch())
    for stream in streams:
        trunk.wait_stream(stream)
    return results
