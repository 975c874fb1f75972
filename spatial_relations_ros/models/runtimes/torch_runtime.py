"""Running a model in torch, on a GPU or a CPU."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from ...core.errors import ModelError
from ...core.scene import MAX_OBJECTS
from ..base import Batch, RelationModel
from ..branches import side_by_side
from ..views import Arrays, batch_of, layout, padded_batch, prepare
from .cutting import cut_windows
from .graphs import Replayed
from .hardware import check_device_name
from .uploads import frame_on, upload

_LARGEST_GRAPH = 128  # objects
_HALF = {"float16": torch.float16, "bfloat16": torch.bfloat16}


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    check_device_name(name)
    if name != "cpu" and int(name[5:] or 0) >= torch.cuda.device_count():
        raise ModelError(
            f"device {name} was asked for, and torch {torch.__version__} finds no such GPU; use auto or cpu"
        )
    return torch.device(name)


class Padded(NamedTuple):
    """A scene at one of a few sizes, so that each can be a CUDA graph. The graph also does the cutting."""

    rows: np.ndarray  # of the wanted pairs, in an output that covers all
    arrays: Arrays
    frame: torch.Tensor


class TorchRuntime:
    def __init__(self, model: RelationModel, device: torch.device, precision: str, threads: int):
        if threads:
            torch.set_num_threads(threads)
        self.spec, self.device, self.precision = model.spec, str(device), precision
        self.backend, self.max_objects = "torch", MAX_OBJECTS
        self.model = model.to(device).eval()
        self._device, self._replayed = device, Replayed(self._forward)
        # A model that sees only boxes has nothing worth the lost digits.
        self._half = _HALF.get(precision) if model.spec.backbone else None
        if precision == "float16" and model.spec.architecture == "scene_relativit":
            model.backbone.half()  # once, where autocast would convert weights and tokens in every block of every frame
            self._half = None

    def inputs(
        self, rgb: np.ndarray, boxes: np.ndarray, labels: Sequence[str] | None, pairs: np.ndarray
    ) -> Batch | Padded:
        if self._device.type == "cpu" or not self.spec.backbone:
            return upload(batch_of([prepare(self.spec, rgb, boxes, labels)]) | {"pairs": pairs}, self._device)
        return self.inputs_cut_on_device(rgb, boxes, labels, pairs, padded=self.spec.architecture == "scene_relativit")

    def inputs_cut_on_device(
        self, rgb: np.ndarray, boxes: np.ndarray, labels: Sequence[str] | None, pairs: np.ndarray, padded: bool = False
    ) -> Batch | Padded:
        height, width = rgb.shape[:2]
        scene, count = layout(self.spec, width, height, boxes, labels), _padded_count(len(boxes))
        frame = frame_on(self._device, rgb)
        if padded and count <= _LARGEST_GRAPH:
            arrays = padded_batch(scene, pairs, count, self.spec.preprocessing.zooms)
            return Padded(arrays.pop("rows"), arrays, frame)
        return self.with_images(upload(batch_of([scene]) | {"pairs": pairs}, self._device) | {"frame": frame})

    def with_images(self, batch: Batch) -> Batch:
        """With the model's views of the frame in place of the frame itself."""
        if "frame" not in batch:
            return batch
        batch, setup = dict(batch), self.spec.preprocessing
        frame = batch.pop("frame").float()
        cuts = {"image": partial(cut_windows, frame, batch["window"], setup.size)}
        if setup.zooms:
            cuts["zoom_images"] = partial(cut_windows, frame, batch["zoom_windows"], (setup.zoom_size,) * 2)
        return batch | dict(zip(cuts, side_by_side(list(cuts.values())), strict=True))

    def logits(self, inputs: Batch | Padded) -> np.ndarray:
        try:
            with torch.inference_mode():
                if isinstance(inputs, Padded):
                    return self._replayed(inputs.arrays, inputs.frame)[0].cpu().numpy().take(inputs.rows, 0)
                return self._forward(inputs)[0].cpu().numpy()
        except torch.cuda.OutOfMemoryError as error:
            torch.cuda.empty_cache()
            raise ModelError(f"{self.device} is out of memory; free some, lower max_objects, or use the CPU") from error

    def _forward(self, inputs: Batch) -> tuple[torch.Tensor]:
        inputs = self.with_images(inputs)
        # A graph must not hold autocast's copies of the weights, which are freed after each call.
        with torch.autocast(self._device.type, self._half, enabled=self._half is not None, cache_enabled=False):
            return (self.model(inputs, inputs["pairs"]).float(),)


def _padded_count(objects: int) -> int:
    """The work grows with the square of this, so large counts are rounded up less."""
    return max(8, 1 << (objects - 1).bit_length()) if objects <= 64 else -(-objects // 16) * 16
