"""A detector of `transformers` that knows a fixed list of classes, such as DETR with COCO's."""

from typing import Any

import numpy as np
import torch
import transformers

from ...core.errors import ModelError, one_line
from ...core.scene import SceneObject
from ...models.runtimes.torch_runtime import choose_device
from ..settings import FIXED_CLASS_MODEL, DetectorSettings


class FixedClassDetector:
    def __init__(self, settings: DetectorSettings):
        self.device, name = choose_device(settings.device), settings.model or FIXED_CLASS_MODEL
        if settings.threads:
            torch.set_num_threads(settings.threads)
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

    def detect(self, rgb: np.ndarray, settings: DetectorSettings) -> list[SceneObject]:
        """Best first, with no ids."""
        any_size = self._processor.size.get("shortest_edge") and self._processor.size.get("longest_edge")
        size = (
            {"size": {"shortest_edge": settings.image_size, "longest_edge": 2 * settings.image_size}}
            if any_size
            else {}
        )
        inputs = self._processor(images=rgb, return_tensors="pt", input_data_format="channels_last", **size).to(
            self.device
        )
        with torch.inference_mode():
            outputs = self._model(**inputs)
        found = self._processor.post_process_object_detection(outputs, settings.min_score, [rgb.shape[:2]])[0]
        boxes, names = np.clip(found["boxes"].cpu().numpy(), 0, rgb.shape[1::-1] * 2), self._model.config.id2label
        rows = sorted(
            zip(found["scores"].tolist(), found["labels"].tolist(), boxes.tolist(), strict=True), reverse=True
        )
        return [
            SceneObject("", names[label], tuple(box), score, index) for index, (score, label, box) in enumerate(rows)
        ]
