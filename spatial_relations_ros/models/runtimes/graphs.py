"""CUDA graphs. A frame is about a thousand small operations, and launching them takes longer than running them."""

import logging
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ...core.errors import one_line
from ..views import Arrays
from .hardware import PLAIN_RUNS
from .uploads import packed, unpacked, upload

Inputs = dict[str, Tensor]
Outputs = tuple[Tensor, ...]
_MAX_GRAPHS = 16


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    arrays: Tensor  # packed
    frame: Tensor
    outputs: Outputs


class Replayed:
    """Calls a function of tensors: the arrays, and `frame`. On a GPU, shapes that keep recurring replay one graph.

    The outputs are valid until the next call.
    """

    def __init__(self, function: Callable[[Inputs], Outputs]):
        self._function = function
        self._runs: Counter[tuple[object, ...]] = Counter()
        self._recordings: dict[tuple[object, ...], _Recording] = {}
        self._can_record = True

    def __call__(self, arrays: Arrays, frame: Tensor) -> Outputs:
        shapes = frame.shape, *((name, array.shape, array.dtype) for name, array in arrays.items())
        if self._can_record and shapes not in self._recordings and frame.is_cuda:
            # Runs on frames of any size count, so a camera of another size than the warm-up's gets its graph at once.
            self._runs[shapes[1:]] += 1
            if self._runs[shapes[1:]] > PLAIN_RUNS:
                self._record(shapes, arrays, frame)
        if (recording := self._recordings.get(shapes)) is None:
            return self._function(upload(arrays, frame.device) | {"frame": frame})
        recording.arrays.copy_(packed(arrays))
        recording.frame.copy_(frame)
        with torch.cuda.device(frame.device):
            recording.graph.replay()
        return recording.outputs

    def _record(self, shapes: tuple[object, ...], arrays: Arrays, frame: Tensor) -> None:
        graph, sent, frame = torch.cuda.CUDAGraph(), packed(arrays).to(frame.device), frame.clone()
        try:
            # A graph records one stream, by default of the current device, which need not be the tensors'.
            with (
                torch.cuda.device(frame.device),
                torch.cuda.graph(graph, stream=torch.cuda.Stream(frame.device), capture_error_mode="thread_local"),
            ):
                outputs = self._function(unpacked(sent, arrays) | {"frame": frame})
        except RuntimeError as error:  # the function waits for the GPU somewhere, which a graph cannot hold
            logging.getLogger(__name__).warning("Running without CUDA graphs: %s", one_line(error)[:200])
            self._can_record = False
            return
        self._recordings[shapes] = _Recording(graph, sent, frame, outputs)
        self._can_record = len(self._recordings) < _MAX_GRAPHS
