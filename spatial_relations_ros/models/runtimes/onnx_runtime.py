"""Running a model in ONNX Runtime, which needs no torch in the process."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.errors import InputError, ModelError
from ...core.files import PACKAGE, cache_folder
from ...core.scene import MAX_OBJECTS
from ..spec import spec_from_metadata
from ..views import Arrays, batch_of, padded_batch, prepare
from .conversion import convert_in_child
from .onnx_session import Session

# The code that shapes the graph. When it changes, a cached conversion is out of date.
_GRAPH_SOURCES = ("base.py", "detail.py", "runtimes/onnx_export.py", "runtimes/onnx_int8.py", "scene/*.py")


class OnnxRuntime:
    def __init__(self, path: Path, device: str, threads: int):
        self._session = Session(path, threads, device)
        self.spec = spec_from_metadata(self._session.metadata, path)
        self.backend, self.precision = "onnx", self._session.metadata.get("precision", "float32")
        size = self._session.input_shapes["boxes"][1]
        self._fixed_count = size if isinstance(size, int) else 0
        self.max_objects = self._fixed_count or MAX_OBJECTS

    @property
    def device(self) -> str:
        return self._session.device

    def inputs(self, rgb: np.ndarray, boxes: np.ndarray, labels: Sequence[str] | None, pairs: np.ndarray) -> Arrays:
        scene, count = prepare(self.spec, rgb, boxes, labels), self._fixed_count
        if not count:
            return batch_of([scene]) | {"pairs": pairs}
        if len(boxes) > count:
            raise InputError(f"{len(boxes)} objects are more than the {count} that this file was exported for")
        return padded_batch(scene, pairs, count, self.spec.preprocessing.zooms)

    def logits(self, inputs: Arrays) -> np.ndarray:
        return self._session.run(inputs)["logits"][inputs.get("rows", slice(None))]


def converted_path(model: Path, precision: str) -> Path:
    sources = [model, *(path for name in _GRAPH_SOURCES for path in sorted(PACKAGE.glob(f"models/{name}")))]
    key = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    return cache_folder() / f"{model.stem}-{precision}-{key}.onnx"


def open_converted(model: Path, precision: str, backbone: str | Path | None, threads: int) -> OnnxRuntime:
    """Convert a model on its first use, and keep the result."""
    target = converted_path(model, precision)
    try:
        return OnnxRuntime(target, "cpu", threads)
    except ModelError:  # not converted yet, or damaged since
        convert_in_child(f"{__package__}.onnx_export", model, target, precision, backbone or "")
        return OnnxRuntime(target, "cpu", threads)
