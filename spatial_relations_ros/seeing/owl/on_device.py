"""OWL-ViT's image side in torch, which is how it runs on a GPU."""

from pathlib import Path

import torch

from ...models.runtimes.graphs import Replayed
from ...models.runtimes.torch_runtime import choose_device, upload
from ...models.views import Arrays
from .image_tower import load_image_tower


class TowerOnDevice:
    def __init__(self, folder: Path, device: str):
        self._device = choose_device(device)
        self.device = str(self._device)
        precision = torch.float16 if self._device.type == "cuda" else torch.float32
        tower = load_image_tower(folder).to(self._device, precision)
        self._tower = Replayed(lambda batch: tower(batch["image"], batch["cells"]))

    def run(self, inputs: Arrays) -> Arrays:
        with torch.inference_mode():
            outputs = self._tower(upload(inputs, self._device))
        names = ("boxes", "embeddings", "scoring")
        return {name: value.float().cpu().numpy() for name, value in zip(names, outputs, strict=True)}
