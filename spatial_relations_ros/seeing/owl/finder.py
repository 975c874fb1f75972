"""OWL-ViT as a finder: in ONNX Runtime on a CPU, and in torch on a GPU."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from ...core.errors import ModelError
from ...core.files import cache_folder
from ...models.runtimes.conversion import convert_in_child
from ...models.runtimes.hardware import cpu_has, default_threads, gpu_present
from ...models.runtimes.onnx_session import Session
from ...models.views import Arrays
from ..finder import Look
from ..hub import model_folder
from .checkpoint import CONFIG, EXPORT_VERSION, GRAPH, MERGES, VOCABULARY, WEIGHTS, read_shape
from .patches import fitted
from .text_tower import embed_phrases

FILES = (CONFIG, VOCABULARY, MERGES, WEIGHTS)


class OwlFinder:
    def __init__(self, model: str, device: str, threads: int):
        self._run: Callable[[Arrays], Arrays]
        is_export = (Path(model).expanduser() / GRAPH).is_file()
        if not is_export and _torch_has_gpu(device):
            from .on_device import TowerOnDevice

            self._folder = model_folder(model, FILES)
            tower = TowerOnDevice(self._folder, device)
            self._run, self.device = tower.run, tower.device
        else:
            threads = threads or default_threads()
            self._folder, session = (
                _open_export(Path(model).expanduser(), device, threads) if is_export else _open_cached(model, threads)
            )
            self._run, self.device = session.run, session.device
        self._shape = read_shape(self._folder, "vision")
        self._queries: dict[str, np.ndarray] = {}

    def prepare(self, names: Sequence[str]) -> None:
        if new := [name for name in names if name not in self._queries]:
            embedded = embed_phrases(self._folder, [f"a photo of a {name}" for name in new])
            self._queries = self._queries | dict(zip(new, embedded, strict=True))

    def look(self, rgb: np.ndarray, names: Sequence[str]) -> Look:
        self.prepare(names)
        inputs, square = fitted(rgb, self._shape.image_size, self._shape.patch)
        outputs = self._run(inputs)
        centres, sizes = outputs["boxes"][:, :2] * square, outputs["boxes"][:, 2:] * square
        boxes = np.clip(np.hstack([centres - sizes / 2, centres + sizes / 2]), 0, rgb.shape[1::-1] * 2)
        embeddings, (shift, scale) = outputs["embeddings"], outputs["scoring"].T[..., None]
        scores = expit((embeddings @ np.array([self._queries[name] for name in names]).T + shift) * scale)
        return Look(boxes.astype(np.float32), scores, embeddings)


def _torch_has_gpu(device: str) -> bool:
    if device == "cpu" or (device == "auto" and not gpu_present()):
        return False
    from ...models.runtimes.torch_runtime import choose_device

    return choose_device(device).type == "cuda"


def _open_export(folder: Path, device: str, threads: int) -> tuple[Path, Session]:
    session = Session(folder / GRAPH, threads, device)
    if int(session.metadata.get("version", EXPORT_VERSION)) > EXPORT_VERSION:
        raise ModelError(f"{folder} was exported by a newer release; upgrade this one, or export it again")
    return folder, session


def _open_cached(model: str, threads: int) -> tuple[Path, Session]:
    """The first use downloads and converts the model. Later ones need neither the network nor torch."""
    precision, local = "int8" if cpu_has("int8") else "float32", Path(model).expanduser() / WEIGHTS
    source = f"{local.resolve()} {local.stat().st_mtime_ns}" if local.is_file() else model
    code = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("export.py", "image_tower.py"))
    folder = cache_folder() / f"owl-{precision}-{hashlib.sha256(source.encode() + code).hexdigest()[:16]}"
    try:
        return _open_export(folder, "cpu", threads)
    except ModelError:  # not converted yet, or damaged since
        convert_in_child(f"{__package__}.export", model_folder(model, FILES), folder, precision)
        return _open_export(folder, "cpu", threads)
