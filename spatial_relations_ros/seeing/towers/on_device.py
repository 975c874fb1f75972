"""An image tower in torch, which is how it runs on a GPU."""

from typing import Any

import torch

from ...models.runtimes.graphs import Replayed
from ...models.runtimes.torch_runtime import choose_device, upload
from ...models.views import Arrays


class TowerOnDevice:
    def __init__(self, tower: Any, device: str):
        self._device, self._outputs = choose_device(device), tower.outputs
        self.device = str(self._device)
        tower = tower.to(self._device, torch.float16 if self._device.type == "cuda" else torch.float32)
        self._tower = Replayed(lambda batch: tower(**batch))

    def run(self, inputs: Arrays) -> Arrays:
        with torch.inference_mode():
            outputs = self._tower(upload(inputs, self._device))
        return {name: value.float().cpu().numpy() for name, value in zip(self._outputs, outputs, strict=True)}
