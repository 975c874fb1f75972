"""CUDA graphs. A frame is about a thousand small operations, and launching them takes longer than running them."""

import logging
from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

from ...core.errors import one_line

Inputs = dict[str, Tensor]
Outputs = tuple[Tensor, ...]
_PLAIN_RUNS = 3  # of each shape before it is recorded: they warm the kernels up, and rare shapes are never recorded
_MAX_GRAPHS = 16


class Replayed:
    """Calls a function of tensors. On a GPU, calls with a shape that keeps recurring replay one recorded graph.

    The outputs are valid until the next call.
    """

    def __init__(self, function: Callable[[Inputs], Outputs]):
        self._function = function
        self._runs: Counter[tuple[object, ...]] = Counter()
        self._graphs: dict[tuple[object, ...], tuple[torch.cuda.CUDAGraph, Inputs, Outputs]] = {}
        self._can_record = True

    def __call__(self, inputs: Inputs) -> Outputs:
        shapes = tuple((name, value.shape) for name, value in inputs.items())
        if self._can_record and shapes not in self._graphs and all(value.is_cuda for value in inputs.values()):
            self._runs[shapes] += 1
            if self._runs[shapes] > _PLAIN_RUNS:
                self._record(shapes, inputs)
        if shapes not in self._graphs:
            return self._function(inputs)
        graph, slots, outputs = self._graphs[shapes]
        for name, slot in slots.items():
            slot.copy_(inputs[name])
        with torch.cuda.device(outputs[0].device):
            graph.replay()
        return outputs

    def _record(self, shapes: tuple[object, ...], inputs: Inputs) -> None:
        graph, slots = torch.cuda.CUDAGraph(), {name: value.clone() for name, value in inputs.items()}
        try:
            # A graph records one stream, by default of the current device, which need not be the tensors'.
            with (
                torch.cuda.device(device := next(iter(slots.values())).device),
                torch.cuda.graph(graph, stream=torch.cuda.Stream(device), capture_error_mode="thread_local"),
            ):
                outputs = self._function(slots)
        except RuntimeError as error:  # the function waits for the GPU somewhere, which a graph cannot hold
            logging.getLogger(__name__).warning("Running without CUDA graphs: %s", one_line(error)[:200])
            self._can_record = False
            return
        self._graphs[shapes] = graph, slots, outputs
        self._can_record = len(self._graphs) < _MAX_GRAPHS
