"""An image tower in torch, which is how it runs on a GPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from ..runtimes.cutting import cut_like_opencv
from ..runtimes.graphs import Inputs, Outputs, Replayed
from ..runtimes.torch_runtime import choose_device
from ..runtimes.uploads import frame_on, upload
from ..views import Arrays
from .windows import GREY, Windows


class TowerOnDevice:
    def __init__(self, tower: Any, device: str):
        self._device = choose_device(device)
        self.device = str(self._device)
        self._tower = tower.to(self._device, torch.float16 if self._device.type == "cuda" else torch.float32)
        self._graphs: dict[tuple[int, int], Replayed] = {}  # by the size of the windows

    def run(self, inputs: Arrays) -> Arrays:
        return self._answer(lambda: self._tower(**upload(inputs, self._device)))

    def cut_and_run(self, windows: Windows, others: Arrays) -> Arrays:
        graph = self._graphs.setdefault(windows.size, Replayed(partial(self._forward, windows.name, windows.size)))
        return self._answer(lambda: graph(others | {"corners": windows.corners}, frame_on(self._device, windows.rgb)))

    def _forward(self, name: str, size: tuple[int, int], inputs: Inputs) -> Outputs:
        inputs = dict(inputs)
        frame, corners = inputs.pop("frame"), inputs.pop("corners")
        parts = cut_like_opencv(frame, corners.reshape(-1, 4), size, GREY)
        return self._tower(**inputs, **{name: parts if corners.ndim == 2 else parts[0]})

    def _answer(self, work: Callable[[], Outputs]) -> Arrays:
        with torch.inference_mode():
            return {name: value.float().cpu().numpy() for name, value in zip(self._tower.outputs, work(), strict=True)}
