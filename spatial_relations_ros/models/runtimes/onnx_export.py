"""Models as ONNX graphs, in float32 or with int8 matrix products."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from ...core.files import replacing
from ..base import RelationModel
from ..spec import ModelSpec
from ..views import PER_OBJECT, Arrays, all_pairs, batch_of, padded_zooms, prepare
from ..weights import load_model
from .onnx_int8 import quantise, with_fused_blocks


class _Positional(torch.nn.Module):
    """The exporter wants a flat list of tensors."""

    def __init__(self, inner: torch.nn.Module, names: list[str]):
        super().__init__()
        self.inner = inner
        self._names = names

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        batch = dict(zip(self._names, tensors, strict=True))
        if "pairs" in batch:
            return (self.inner(batch, batch["pairs"]),)
        return tuple(self.inner(batch).values())


def sample_input(spec: ModelSpec, objects: int = 0) -> Arrays:
    """A stack of three boxes in noise; with `objects`, padded as a fixed-size graph takes it."""
    rgb = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    boxes = np.array([[300, 200, 320, 222], [295, 220, 325, 242], [280, 240, 350, 300]], np.float32)[: objects or 3]
    scene = prepare(spec, rgb, boxes, None)
    batch = batch_of([padded_zooms(scene, spec.preprocessing.zooms) if objects else scene], objects)
    return batch | {"pairs": all_pairs(objects or len(boxes))}


def export_model(model: RelationModel, path: Path, int8: bool = False, objects: int = 0) -> None:
    """`objects` fixes every tensor's size; 0 leaves the object count free."""
    _export(model, sample_input(model.spec, objects), ["logits"], path, int8, not objects, model.spec.metadata())


def export_frozen_stage(stage: torch.nn.Module, spec: ModelSpec, path: Path) -> None:
    read = ("image", "token_sources", "patch_tokens", "zoom_images")
    inputs = {name: array for name, array in sample_input(spec).items() if name in read}
    _export(stage, inputs, ["tokens", "zoom_tokens"] if "zoom_images" in inputs else ["tokens"], path, True, True, {})


def _export(
    module: torch.nn.Module,
    inputs: Arrays,
    outputs: list[str],
    path: Path,
    int8: bool,
    free_sizes: bool,
    metadata: dict[str, str],
) -> None:
    axes = {name: {1: "objects"} for name in inputs if name in PER_OBJECT}
    axes |= {name: {0: "zooms"} for name in (*inputs, *outputs) if name.startswith("zoom_")}
    axes |= {name: {0: "pairs"} for name in ("pairs", "logits") if "pairs" in inputs}
    tensors = tuple(torch.from_numpy(array) for array in inputs.values())
    wrapper = _Positional(with_fused_blocks(module) if int8 else module, list(inputs)).eval()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer warns of each constant that it records
        graph_file = Path(folder) / "model.onnx"
        wrapper(*tensors)  # fills the caches that the trace should record as constants
        torch.onnx.export(
            wrapper,
            tensors,
            graph_file,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes if free_sizes else None,
            opset_version=17,
            dynamo=False,
        )
        if int8:
            quantise(graph_file)
        graph = onnx.load(graph_file)
    onnx.helper.set_model_props(graph, metadata | {"precision": "int8" if int8 else "float32"})
    with replacing(path) as scratch:
        onnx.save(graph, scratch)


def convert(model: str, target: str, precision: str, backbone: str) -> None:
    """For `convert_in_child`."""
    export_model(load_model(Path(model), backbone or None), Path(target), precision == "int8")
