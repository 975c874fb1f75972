"""What the models said of each input, kept in a folder, so that a second run over a recording runs no model."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ..core.errors import InputError
from ..core.files import read_json, replacing
from ..core.names import safe_stem
from ..core.predicates import decide
from ..core.scene import Prediction
from .predictor import Predictor
from .towers.windows import ImageTower, Windows, run_on_windows
from .views import Arrays

VERSION = 1
_ABOUT = "store.json"


class AnswerStore:
    """Each answer is a file that is named after its input. So recordings and processes can share a store."""

    def __init__(self, folder: Path):
        self.folder, self.misses = folder, 0
        about, files = folder / _ABOUT, set(folder.glob("[!.]*"))  # In one look, as another process may be starting it.
        if about in files:
            content = read_json(about)
            if not isinstance(content, dict) or content.get("version") not in range(1, VERSION + 1):
                raise InputError(f"{folder} is a store of a newer release, or none; upgrade, or name another folder")
        elif files:
            raise InputError(f"{folder} holds other files; name a new or empty folder for the store")
        else:
            with replacing(about) as scratch:
                scratch.write_text(json.dumps({"version": VERSION}))

    def answer(self, model: str, rgb: np.ndarray, question: object, run: Callable[[], Arrays]) -> Arrays:
        digest = hashlib.sha1(np.ascontiguousarray(rgb).data)
        digest.update(repr(question).encode())
        path = self.folder / model / f"{digest.hexdigest()}.safetensors"
        try:
            answer = load(path.read_bytes())
            with suppress(OSError):  # A store may be read-only.
                os.utime(path)  # What was used last is pruned last.
            return answer
        except (FileNotFoundError, SafetensorError):  # A damaged answer is worked out again.
            self.misses, answer = self.misses + 1, run()
        with replacing(path) as scratch:
            scratch.write_bytes(save({name: np.ascontiguousarray(values) for name, values in answer.items()}))
        return answer

    def serve(self, model: Any) -> None:
        """From now on the image tower of this finder or checker answers through the store."""
        key = f"{safe_stem(model.name)}-{model.weights.stat().st_size}"
        model.tower = _StoredTower(model.tower, partial(self.answer, f"{key}/images"))


class _StoredTower:
    def __init__(self, tower: ImageTower, answer: Callable[..., Arrays]):
        self._tower, self._answer, self.device, self.run = tower, answer, tower.device, tower.run

    def cut_and_run(self, windows: Windows, others: Arrays) -> Arrays:
        question = windows.rgb.shape, windows.corners.tolist(), windows.size
        return self._answer(windows.rgb, question, lambda: run_on_windows(self._tower, windows, **others))


class StoredPredictor(Predictor):
    def __init__(self, predictor: Predictor, weights: Path, store: AnswerStore):
        super().__init__(predictor.runtime)
        self._answer = partial(store.answer, f"relations-{hashlib.sha1(weights.read_bytes()).hexdigest()[:12]}")

    def predict(  # type: ignore[override]
        self, rgb: np.ndarray, boxes: ArrayLike, *, labels: Sequence[str]
    ) -> Prediction:
        spec, predict = self.runtime.spec, partial(super().predict, rgb, boxes, labels=labels)
        question = rgb.shape, np.asarray(boxes, np.float32).tolist(), list(labels)
        chances = self._answer(rgb, question, lambda: {"probabilities": predict().probabilities})["probabilities"]
        thresholds = spec.threshold_array()
        return Prediction(
            spec.predicates, spec.meanings, thresholds, chances, decide(chances, thresholds, spec.meanings)
        )
