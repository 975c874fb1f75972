"""Choosing the fastest accurate way to run a model file on this computer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ...core.errors import ModelError
from ..locate import locate_backbone
from ..spec import ModelSpec, read_spec
from .hardware import check_device_name, cpu_has, default_threads, gpu_present
from .onnx_runtime import OnnxRuntime, open_converted

PRECISIONS = ("auto", "int8", "float32", "float16", "bfloat16")
WHOLE_SCENE = ("scene_relativit", "scene_boxes")  # the designs whose graph does not depend on the number of pairs


class Runtime(Protocol):
    spec: ModelSpec
    backend: str
    precision: str
    max_objects: int

    @property
    def device(self) -> str: ...

    def inputs(self, rgb: np.ndarray, boxes: np.ndarray, labels: Sequence[str] | None, pairs: np.ndarray) -> Any: ...

    def logits(self, inputs: Any) -> np.ndarray: ...


def open_runtime(
    path: Path, device: str, precision: str, threads: int, backbone: str | Path | None, **published: Any
) -> Runtime:
    """`published` describes a checkpoint of the RelatiViT authors, which does not describe itself."""
    check_device_name(device)
    if precision not in PRECISIONS:
        raise ModelError(f"the precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    is_published = path.suffix in (".pth", ".pt")
    if not is_published and any(value is not None for value in published.values()):
        raise ModelError(
            f"{path.name} carries its own predicates and normalisation; those arguments are for .pth files"
        )
    if path.suffix == ".onnx":
        return OnnxRuntime(path, device, threads or default_threads())

    spec = None if is_published else read_spec(path)
    if device != "cpu" and (device != "auto" or gpu_present()):
        from .torch_runtime import choose_device

        device = str(choose_device(device))
    on_gpu = device.startswith("cuda")
    whole_scene = spec is not None and spec.architecture in WHOLE_SCENE
    precision = _precision(precision, on_gpu, whole_scene, sees_pixels=bool(spec and spec.backbone))
    if spec and whole_scene and not on_gpu and precision != "bfloat16":
        if backbone and spec.backbone:
            locate_backbone(spec.backbone, backbone)  # a wrong folder is an error even when the cache could serve
        return open_converted(path, precision, backbone, threads or default_threads())

    from ..paper.published import load_published
    from ..weights import load_model
    from .torch_runtime import TorchRuntime, choose_device

    model = load_published(path, **published) if is_published else load_model(path, backbone)
    return TorchRuntime(model, choose_device(device if on_gpu else "cpu"), precision, threads)


def _precision(asked: str, on_gpu: bool, whole_scene: bool, sees_pixels: bool) -> str:
    if asked == "auto":
        if not (whole_scene and sees_pixels):
            return "float32"
        return "float16" if on_gpu else "int8" if cpu_has("int8") else "float32"
    if asked == "int8" and (on_gpu or not whole_scene):
        raise ModelError("int8 is for Scene RelatiViT on a CPU; use precision auto")
    if not on_gpu and (asked == "float16" or (asked == "bfloat16" and not cpu_has("bfloat16"))):
        raise ModelError(f"this processor has no {asked} arithmetic, and emulating it is slow; use precision auto")
    return asked
