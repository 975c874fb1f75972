"""The zero-shot detectors of `transformers` as finders, such as OWLv2, Grounding DINO and SAM 3."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from PIL import Image
from scipy.special import logit

from ...core.errors import ModelError, one_line
from ..runtimes.torch_runtime import choose_device
from .proposals import Proposals

_LOWEST_SCORE, _MOST_BOXES = 0.005, 300
Found = list[tuple[float, str, list[float]]]  # scores, labels and boxes


class ZeroShotFinder:
    """It gives no embeddings, so objects are told apart by their scores, colours and places alone."""

    def __init__(self, model: str, device: str, threads: int):
        self.device = str(choose_device(device))
        if threads:
            torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        try:
            is_sam = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False).model_type.startswith(
                "sam3"
            )
            self._detect = (_Sam3 if is_sam else _Pipeline)(model, self.device)
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"cannot load the detector {model} ({one_line(error)[:160]})") from error

    def prepare(self, labels: Sequence[str]) -> None:
        """These models read the labels anew with each frame."""

    def propose(self, rgb: np.ndarray, labels: Sequence[str]) -> Proposals:
        found = sorted(self._detect(Image.fromarray(rgb), labels), reverse=True)[:_MOST_BOXES]
        scores = np.zeros((len(found), len(labels)), np.float32)
        for row, (score, label, _) in enumerate(found):
            scores[row, labels.index(label)] = score
        boxes = np.clip(np.array([box for *_, box in found], np.float32).reshape(-1, 4), 0, rgb.shape[1::-1] * 2)
        return Proposals(boxes, logit(scores.clip(1e-4, 1 - 1e-4)), np.zeros((len(found), 0), np.float32))


class _Pipeline:
    def __init__(self, model: str, device: str):
        self._run = transformers.pipeline("zero-shot-object-detection", model, device=device, trust_remote_code=False)

    def __call__(self, image: Image.Image, labels: Sequence[str]) -> Found:
        found = self._run(image, candidate_labels=list(labels), threshold=_LOWEST_SCORE, top_k=_MOST_BOXES)
        return [(f["score"], f["label"], [f["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")]) for f in found]


class _Sam3:
    """It has no pipeline, and takes one label at a time."""

    def __init__(self, model: str, device: str):
        self._processor = transformers.Sam3Processor.from_pretrained(model)
        self._model, self._device = transformers.Sam3Model.from_pretrained(model), device
        self._model.to(device).eval()

    @torch.inference_mode()
    def __call__(self, image: Image.Image, labels: Sequence[str]) -> Found:
        processor, found = self._processor, Found()
        pixels = processor(images=image, return_tensors="pt")["pixel_values"].to(self._device, self._model.dtype)
        features = self._model.get_vision_features(pixels)
        for label in labels:
            outputs = self._model(vision_embeds=features, **processor(text=label, return_tensors="pt").to(self._device))
            (own,) = processor.post_process_object_detection(outputs, _LOWEST_SCORE, [image.size[::-1]])
            found += [(s, label, box) for s, box in zip(own["scores"].tolist(), own["boxes"].tolist(), strict=True)]
        return found
