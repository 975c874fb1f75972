"""A checkpoint as a folder that runs without torch and without a network."""

import shutil
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from safetensors import safe_open
from safetensors.numpy import save_file

from ...core.files import replacing
from ..runtimes.onnx_int8 import quantise, with_fused_blocks
from .checkpoint import EXPORT_VERSION, GRAPH, WEIGHTS


def sample_image(side: int) -> torch.Tensor:
    blotches = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)
    return torch.from_numpy(cv2.resize(blotches, (side, side), interpolation=cv2.INTER_CUBIC))


def export_text_side(source: Path, target: Path, files: Sequence[str], prefix: str) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in set(files) - {WEIGHTS}:
        shutil.copyfile(source / name, target / name)
    with safe_open(source / WEIGHTS, "numpy") as file, replacing(target / WEIGHTS) as scratch:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118 (it is no dict)
        save_file({name: file.get_tensor(name).astype(np.float16) for name in names}, scratch)
        scratch.chmod(0o644)


def export_image_tower(tower: Any, sample: dict[str, torch.Tensor], target: Path, int8: bool) -> None:
    """Call this last, so that a folder which has the graph is whole."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer warns of each constant that it records
        if int8:
            _even_out_channels(tower, tuple(sample.values()))
        graph_file = Path(folder) / GRAPH
        torch.onnx.export(
            with_fused_blocks(tower) if int8 else tower,
            tuple(sample.values()),
            graph_file,
            input_names=list(sample),
            output_names=list(tower.outputs),
            dynamic_axes=tower.varying_axes,
            opset_version=17,
            dynamo=False,
        )
        if int8:
            quantise(graph_file)
        graph = onnx.load(graph_file)
    onnx.helper.set_model_props(graph, {"version": str(EXPORT_VERSION), "precision": "int8" if int8 else "float32"})
    with replacing(target / GRAPH) as scratch:
        onnx.save(graph, scratch)


def _even_out_channels(tower: Any, sample: tuple[torch.Tensor, ...]) -> None:
    """Move the size of a few huge channels into the weights that read them, which changes no result.

    Eight bits must span the largest channel, so the others would keep only three or four (Xiao et al., 2023,
    SmoothQuant). The same channels are huge in any picture, so one sample finds them.
    """
    blocks: list[Any] = list(tower.blocks)
    readers = {norm: linear for b in blocks for norm, linear in ((b.norm1, b.attn.qkv), (b.norm2, b.mlp.fc1))}
    outputs: dict[Any, torch.Tensor] = {}
    hooks = [norm.register_forward_hook(lambda norm, _, out: outputs.update({norm: out[0]})) for norm in readers]
    tower(*sample)
    for hook in hooks:
        hook.remove()
    for norm, linear in readers.items():
        centre = outputs[norm].mean(0)
        spread = (outputs[norm] - centre).abs().amax(0)
        scale = (spread.clamp(min=spread.median()) / linear.weight.abs().amax(0).clamp(min=1e-4)).sqrt()
        linear.bias += linear.weight @ centre
        linear.weight *= scale
        norm.weight /= scale
        norm.bias.copy_((norm.bias - centre) / scale)
