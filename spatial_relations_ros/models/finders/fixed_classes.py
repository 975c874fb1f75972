"""A detector of `transformers` that knows a fixed list of classes, such as DETR with COCO's."""

from typing import Any

import numpy as np
import torch
import transformers

from ...core.errors import ModelError, one_line
from ...core.scene import SceneObject
from ..runtimes.torch_runtime import choose_device


class FixedClassDetector:
    def __init__(self, name: str, device: str, threads: int):
        self.device = choose_device(device)
        if threads:
            torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            options: dict[str, Any] = {"trust_remote_code": False}
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, **options)
            model = transformers.AutoModelForObjectDetection.from_pretrained(name, **options)
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(
                f"cannot load the detector {name}; with no network, name its folder ({one_line(error)[:160]})"
            ) from error
        self._model = model.to(self.device).eval()

    def detect(self, rgb: np.ndarray, image_size: int, min_score: float) -> list[SceneObject]:
        """Best first, with no ids."""
        any_size = self._processor.size.get("shortest_edge") and self._processor.size.get("longest_edge")
        size = {"size": {"shortest_edge": image_size, "longest_edge": 2 * image_size}} if any_size else {}
        inputs = self._processor(images=rgb, return_tensors="pt", input_data_format="channels_last", **size).to(
            self.device
        )
        with torch.inference_mode():
            outputs = self._model(**inputs)
        found = self._processor.post_process_object_detection(outputs, min_score, [rgb.shape[:2]])[0]
        boxes, names = np.clip(found["boxes"].cpu().numpy(), 0, rgb.shape[1::-1] * 2), self._model.config.id2label
        rows = sorted(
            zip(found["scores"].tolist(), found["labels"].tolist(), boxes.tolist(), strict=True), reverse=True
        )
        return [
            SceneObject("", names[label], tuple(box), score, index) for index, (score, label, box) in enumerate(rows)
        ]
