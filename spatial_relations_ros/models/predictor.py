"""The Python entry point: an image and boxes in, relations out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError, ModelError
from ..core.geometry.camera import Lens
from ..core.geometry.depth import aligned_metres
from ..core.predicates import decide
from ..core.scene import MAX_OBJECTS, Prediction
from ..io.photos import check_size
from .depth_cues import with_depth
from .locate import locate_model
from .runtimes.choice import Runtime, open_runtime
from .runtimes.hardware import PLAIN_RUNS
from .views import all_pairs


class Predictor:
    def __init__(self, runtime: Runtime):
        self.runtime = runtime

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        device: str = "auto",
        *,
        precision: str = "auto",
        threads: int = 0,
        backbone: str | Path | None = None,
        predicates: Sequence[str] | None = None,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
    ) -> "Predictor":
        """Load the shipped model (None), "boxes", or a .safetensors, .onnx or RelatiViT .pth file.

        `backbone` is a folder to use in place of the hub. `predicates`, `mean` and `std` are for .pth files,
        which do not store them.
        """
        path = locate_model(model)
        return cls(open_runtime(path, device, precision, threads, backbone, predicates=predicates, mean=mean, std=std))

    @property
    def predicates(self) -> tuple[str, ...]:
        return self.runtime.spec.predicates

    @property
    def device(self) -> str:
        return self.runtime.device

    def __str__(self) -> str:
        runtime = self.runtime
        return f"{runtime.spec.architecture} on {runtime.device} ({runtime.backend}, {runtime.precision})"

    def predict(
        self,
        rgb: np.ndarray,
        boxes: ArrayLike,
        *,
        labels: Sequence[str] | None = None,
        pairs: Sequence[Sequence[int]] | np.ndarray | None = None,
        depth: np.ndarray | None = None,
        intrinsics: Sequence[float] | None = None,
    ) -> Prediction:
        """`rgb` is uint8 (H, W, 3), and `boxes` (N, 4) pixels as x0, y0, x1, y1. `pairs` limits what is judged.

        `depth` is aligned to the image, in uint16 millimetres or float metres. `intrinsics` are fx, fy, cx, cy.
        """
        size = checked_size(rgb)
        checked = checked_boxes(boxes, *size)
        if labels is not None and len(labels) != len(checked):
            raise InputError(f"there are {len(labels)} labels for {len(checked)} boxes")
        asked = all_pairs(len(checked)) if pairs is None else _checked_pairs(pairs, len(checked))
        metres = None if depth is None else aligned_metres(depth, size)
        lens = None if intrinsics is None else Lens.checked(intrinsics)
        prediction = self._judge(
            len(checked), asked, self.runtime.inputs(rgb, checked, labels, asked) if len(asked) else None
        )
        return prediction if metres is None else with_depth(prediction, checked, size, metres, lens)[0]

    def _judge(self, count: int, asked: np.ndarray, inputs: object) -> Prediction:
        spec = self.runtime.spec
        probabilities = np.full((count, count, len(spec.predicates)), np.nan, np.float32)
        probabilities[np.diag_indices(count)] = 0
        if len(asked):
            logits = self.runtime.logits(inputs)
            if not np.isfinite(logits).all():
                raise ModelError(f"{self} gave values that are not finite; try precision float32")
            probabilities[asked[:, 1], asked[:, 2]] = spec.probabilities(logits)
        thresholds = spec.threshold_array()
        holds = decide(probabilities, thresholds, spec.meanings)
        return Prediction(spec.predicates, spec.meanings, thresholds, probabilities, holds)

    def warm_up(self, objects: int) -> None:
        """Pay for first-call allocations, kernel choices and CUDA graphs now, so that no frame has to."""
        rgb = np.zeros((480, 640, 3), np.uint8)
        counts = [*{2, 3, 4, 5, 6, 7, 12, 24, objects}] * (PLAIN_RUNS + 1) if self.device != "cpu" else [2]
        for count in sorted(count for count in counts if count <= min(objects, self.runtime.max_objects)):
            top = np.linspace(0, 16 * min(count, 25), count)  # a stack, so that each count has its own close-ups
            self.predict(rgb, np.column_stack([top * 0 + 300, top, top * 0 + 320, top + 20]), pairs=[(0, 1)])


def checked_size(rgb: np.ndarray) -> tuple[int, int]:
    if not isinstance(rgb, np.ndarray) or rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        found = f"{rgb.dtype} {rgb.shape}" if isinstance(rgb, np.ndarray) else type(rgb).__name__
        raise InputError(f"the image must be a uint8 NumPy array of shape (height, width, 3), not {found}")
    check_size(rgb.shape[1], rgb.shape[0])
    return rgb.shape[1], rgb.shape[0]


def checked_boxes(given: object, width: int, height: int) -> np.ndarray:
    try:
        boxes = np.array(given, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError("boxes must be rows of four numbers: x0, y0, x1, y1") from error
    if not boxes.size:
        return boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise InputError(f"boxes must have the shape (N, 4), not {boxes.shape}")
    if len(boxes) > MAX_OBJECTS:
        raise InputError(f"{len(boxes)} boxes are over the limit of {MAX_OBJECTS}")
    clipped = np.clip(boxes, 0, np.array([width, height] * 2, np.float32))
    for wrong, cause in (
        (~np.isfinite(boxes).all(1), "is not finite"),
        ((boxes[:, 2:] <= boxes[:, :2]).any(1), "is empty or has its corners swapped; the order is x0, y0, x1, y1"),
        ((clipped[:, 2:] <= clipped[:, :2]).any(1), f"lies outside the {width}x{height} image"),
    ):
        if wrong.any():
            raise InputError(f"box {wrong.argmax()}, {[round(v, 2) for v in boxes[wrong.argmax()].tolist()]}, {cause}")
    if boxes.max() <= 1.05 and max(width, height) > 8:
        raise InputError("every box lies between 0 and 1; give pixels, not shares of the image")
    return clipped


def _checked_pairs(given: Any, count: int) -> np.ndarray:
    pairs = np.array(list(given)) if len(given) else np.zeros((0, 2), int)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu" or ((pairs < 0) | (pairs >= count)).any():
        raise InputError(f"pairs must be (subject, object) indices from 0 to {count - 1}")
    return np.insert(pairs[pairs[:, 0] != pairs[:, 1]], 0, 0, axis=1).astype(np.int64)
