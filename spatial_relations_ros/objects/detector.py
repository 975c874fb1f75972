"""An object detector from the Hugging Face hub, so that a camera is all that a newcomer needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ModelError, one_line
from ..inputs.rotation import upright
from ..scene import SceneObject
from ..settings import setting


@dataclass(frozen=True)
class DetectorSettings:
    model: str = setting("facebook/detr-resnet-50", "An object detection model on the hub, or its folder.")
    device: str = setting("auto", "`auto`, `cpu`, `cuda` or `cuda:N`.")
    threads: int = setting(0, "CPU threads; 0 leaves it to torch.", (0, 256))
    min_score: float = setting(0.7, "Lowest score to report.", (0, 1), live=True)
    image_size: int = setting(
        480, "Shorter side at which the image is searched, for models that allow any.", (64, 2048), live=True
    )
    rotation: int = setting(0, "Degrees clockwise that turn the image upright.", choices=(0, 90, 180, 270), live=True)


class Detector:
    def __init__(self, settings: DetectorSettings):
        import torch
        import transformers

        from ..models.runtimes.torch_runtime import choose_device

        self.settings, self.device = settings, choose_device(settings.device)
        if settings.threads:
            torch.set_num_threads(settings.threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            options: dict[str, Any] = {"trust_remote_code": False}
            self._processor = transformers.AutoImageProcessor.from_pretrained(settings.model, **options)
            model = transformers.AutoModelForObjectDetection.from_pretrained(settings.model, **options)
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(
                f"cannot load the detector {settings.model}; with no network, name its folder ({one_line(error)[:160]})"
            ) from error
        self._model = model.to(self.device).eval()

    def detect(self, rgb: np.ndarray) -> list[SceneObject]:
        """Best first, with no ids, and boxes in the image as it came."""
        import torch

        settings = self.settings
        turned, _ = upright(rgb, np.zeros((0, 4)), settings.rotation)
        any_size = self._processor.size.get("shortest_edge") and self._processor.size.get("longest_edge")
        size = (
            {"size": {"shortest_edge": settings.image_size, "longest_edge": 2 * settings.image_size}}
            if any_size
            else {}
        )
        inputs = self._processor(images=turned, return_tensors="pt", input_data_format="channels_last", **size).to(
            self.device
        )
        with torch.inference_mode():
            outputs = self._model(**inputs)
        found = self._processor.post_process_object_detection(outputs, settings.min_score, [turned.shape[:2]])[0]
        _, boxes = upright(turned, found["boxes"].cpu().numpy(), -settings.rotation % 360)
        boxes, names = np.clip(boxes, 0, rgb.shape[1::-1] * 2), self._model.config.id2label
        rows = sorted(
            zip(found["scores"].tolist(), found["labels"].tolist(), boxes.tolist(), strict=True), reverse=True
        )
        return [
            SceneObject("", names[label], tuple(box), score, index) for index, (score, label, box) in enumerate(rows)
        ]
