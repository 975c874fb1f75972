"""The zero-shot detectors of `transformers` as finders: OWLv2, Grounding DINO and SAM 3."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from scipy.special import logit
from transformers.image_transforms import center_to_corners_format

from ...core.errors import InputError, ModelError, one_line
from ..runtimes.torch_runtime import choose_device
from .proposals import Proposals

_LOWEST_SCORE, _MOST_BOXES = 0.005, 300
Found = tuple[torch.Tensor, torch.Tensor]  # (K, 4) boxes in pixels, and (K, labels) scores


class ZeroShotFinder:
    """It gives no embeddings, so objects are told apart by their scores, colours and places alone."""

    def __init__(self, model: str, device: str, threads: int):
        self.device = str(choose_device(device))
        if threads:
            torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        try:
            kind = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False).model_type
            if kind not in _KINDS:
                raise ModelError(f"{model} is of the type {kind}, and a finder must be owlvit, {', '.join(_KINDS)}")
            self._model = _KINDS[kind](model, self.device)
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"cannot load the detector {model} ({one_line(error)[:160]})") from error

    def prepare(self, labels: Sequence[str]) -> None:
        """These models read the labels anew with each frame, so this only checks that they fit."""
        for text in self._model.texts(labels):
            if len(self._model.processor.tokenizer(text)["input_ids"]) > self._model.max_tokens:
                raise InputError(f"{text!r:.80} is over the {self._model.max_tokens} tokens that this detector reads")

    @torch.inference_mode()
    def propose(self, rgb: np.ndarray, labels: Sequence[str]) -> Proposals:
        boxes, scores = (each.float().cpu().numpy() for each in self._model.find(Image.fromarray(rgb), labels))
        best = np.argsort(-scores.max(1))[: min(_MOST_BOXES, (scores.max(1) > _LOWEST_SCORE).sum())]
        boxes, logits = boxes[best].clip(0, rgb.shape[1::-1] * 2), logit(scores[best].clip(1e-4, 1 - 1e-4))
        return Proposals(boxes.astype(np.float32), logits, np.zeros((len(best), 0), np.float32))


class _Owl2:
    def __init__(self, model: str, device: str):
        self.processor: Any = transformers.AutoProcessor.from_pretrained(model)
        self._model: Any = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(model).to(device).eval()

    @property
    def max_tokens(self) -> int:
        return int(self._model.config.text_config.max_position_embeddings)

    def texts(self, labels: Sequence[str]) -> list[str]:
        return list(labels)

    def find(self, image: Image.Image, labels: Sequence[str]) -> Found:
        _, boxes, scores = self._run(image, [self.texts(labels)])
        return boxes * max(image.size), scores  # The image is padded to a square.

    def _run(self, image: Image.Image, text: object) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        inputs = self.processor(images=image, text=text, return_tensors="pt").to(self._model.device, self._model.dtype)
        outputs = self._model(**inputs)
        return inputs["input_ids"][0], center_to_corners_format(outputs.pred_boxes[0]), outputs.logits[0].sigmoid()


class _GroundingDino(_Owl2):
    """It reads all labels as one text, in which a full stop ends each, and scores every token."""

    @property
    def max_tokens(self) -> int:
        return int(self._model.config.max_text_len)

    def texts(self, labels: Sequence[str]) -> list[str]:
        return [" ".join(f"{label.lower().replace('.', ' ').replace('?', ' ')}." for label in labels)]

    def find(self, image: Image.Image, labels: Sequence[str]) -> Found:
        tokens, boxes, scores = self._run(image, self.texts(labels)[0])
        stops = torch.nonzero(tokens == self.processor.tokenizer.convert_tokens_to_ids("."))[:, 0].tolist()
        own = [scores[:, start + 1 : end].amax(1) for start, end in zip([0, *stops], stops, strict=False)]
        return boxes * boxes.new_tensor(image.size * 2), torch.stack(own, 1)


class _Sam3(_Owl2):
    """It takes one label at a time."""

    def __init__(self, model: str, device: str):
        self.processor = transformers.Sam3Processor.from_pretrained(model)
        self._model = transformers.Sam3Model.from_pretrained(model)
        self._model.to(device).eval()

    def find(self, image: Image.Image, labels: Sequence[str]) -> Found:
        processor, model, found = self.processor, self._model, []
        pixels = processor(images=image, return_tensors="pt")["pixel_values"].to(model.device, model.dtype)
        features = model.get_vision_features(pixels)
        for label in labels:
            outputs = model(vision_embeds=features, **processor(text=label, return_tensors="pt").to(model.device))
            found += processor.post_process_object_detection(outputs, _LOWEST_SCORE, [image.size[::-1]])
        return torch.cat([own["boxes"] for own in found]), torch.block_diag(*(own["scores"][:, None] for own in found))


_KINDS = {
    "owlv2": _Owl2,
    "grounding-dino": _GroundingDino,
    "mm-grounding-dino": _GroundingDino,
    "sam3": _Sam3,
    "sam3_video": _Sam3,
}
