"""Opening an image tower: in torch on a GPU, and otherwise in ONNX Runtime."""

import hashlib
from collections.abc import Sequence
from importlib import import_module
from importlib.resources import files as files_of
from pathlib import Path

from ...core.errors import ModelError
from ...core.files import cache_folder
from ..runtimes.conversion import convert_in_child
from ..runtimes.hardware import cpu_has, default_threads, gpu_present
from ..runtimes.onnx_session import Session
from .checkpoint import EXPORT_VERSION, GRAPH, WEIGHTS
from .hub import model_folder
from .windows import ImageTower


def open_towers(package: str, model: str, files: Sequence[str], device: str, threads: int) -> tuple[ImageTower, Path]:
    """The image tower, and the folder of the text tower. `package` has the model's `image_tower` module."""
    folder, threads = model_folder(model, files), threads or default_threads()
    if (folder / GRAPH).is_file():
        return _open_graph(folder, device, threads), folder
    if _torch_has_gpu(device):
        from .on_device import TowerOnDevice

        return TowerOnDevice(import_module(f"{package}.image_tower").load(folder), device), folder
    return _open_converted(package, folder, threads), folder


def _torch_has_gpu(device: str) -> bool:
    if device == "cpu" or (device == "auto" and not gpu_present()):
        return False
    from ..runtimes.torch_runtime import choose_device

    return choose_device(device).type == "cuda"


def _open_graph(folder: Path, device: str, threads: int) -> Session:
    session = Session(folder / GRAPH, threads, device)
    if int(session.metadata.get("version", EXPORT_VERSION)) > EXPORT_VERSION:
        raise ModelError(f"{folder} was exported by a newer release; upgrade this one, or export it again")
    return session


def _open_converted(package: str, source: Path, threads: int) -> Session:
    """The first use converts the model. Later ones need no torch."""
    precision, weights = "int8" if cpu_has("int8") else "float32", (source / WEIGHTS).resolve()
    code = (files_of(package) / "image_tower.py").read_bytes() + Path(__file__).with_name("export.py").read_bytes()
    fingerprint = hashlib.sha256(f"{weights} {weights.stat().st_mtime_ns}".encode() + code).hexdigest()[:16]
    folder = cache_folder() / f"{package.rpartition('.')[2]}-{precision}-{fingerprint}"
    try:
        return _open_graph(folder, "cpu", threads)
    except ModelError:  # not converted yet, or damaged since
        convert_in_child(f"{package}.image_tower", source, folder, precision)
        return _open_graph(folder, "cpu", threads)
