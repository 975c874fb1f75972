"""Any zero-shot detector of `transformers` as a finder, such as OWLv2 or Grounding DINO."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from PIL import Image
from scipy.special import logit

from ...core.errors import ModelError, one_line
from ...models.runtimes.torch_runtime import choose_device
from .proposals import Proposals

_LOWEST_SCORE, _MOST_BOXES = 0.005, 300


class ZeroShotFinder:
    """It gives no embeddings, so objects are told apart by their scores, colours and places alone."""

    def __init__(self, model: str, device: str, threads: int):
        self.device = str(choose_device(device))
        if threads:
            torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        try:
            self._detect = transformers.pipeline(
                "zero-shot-object-detection", model, device=self.device, trust_remote_code=False
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"cannot load the detector {model} ({one_line(error)[:160]})") from error

    def prepare(self, labels: Sequence[str]) -> None:
        """The pipeline reads the labels anew with each frame."""

    def propose(self, rgb: np.ndarray, labels: Sequence[str]) -> Proposals:
        found = self._detect(
            Image.fromarray(rgb), candidate_labels=list(labels), threshold=_LOWEST_SCORE, top_k=_MOST_BOXES
        )
        corners = [[item["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")] for item in found]
        scores = np.zeros((len(found), len(labels)), np.float32)
        for row, item in enumerate(found):
            scores[row, labels.index(item["label"])] = item["score"]
        boxes = np.clip(np.array(corners, np.float32).reshape(-1, 4), 0, rgb.shape[1::-1] * 2)
        return Proposals(boxes, logit(scores.clip(1e-4, 1 - 1e-4)), np.zeros((len(found), 0), np.float32))
