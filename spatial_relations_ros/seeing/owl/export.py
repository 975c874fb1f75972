"""An OWL-ViT checkpoint as a folder that runs without torch and without a network."""

import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from safetensors import safe_open
from safetensors.numpy import save_file

from ...core.files import replacing
from ...models.runtimes.onnx_int8 import quantise, with_fused_blocks
from .checkpoint import CONFIG, EXPORT_VERSION, GRAPH, MERGES, VOCABULARY, WEIGHTS, read_shape
from .image_tower import ImageTower, load_image_tower
from .text_tower import PREFIX


def export_owl(source: Path, target: Path, int8: bool) -> None:
    """The graph is written last, so a folder that has it is whole."""
    target.mkdir(parents=True, exist_ok=True)
    for name in (CONFIG, VOCABULARY, MERGES):
        shutil.copyfile(source / name, target / name)
    with safe_open(source / WEIGHTS, "numpy") as file, replacing(target / WEIGHTS) as scratch:
        names = [name for name in file.keys() if name.startswith(PREFIX)]  # noqa: SIM118 (it is no dict)
        save_file({name: file.get_tensor(name).astype(np.float16) for name in names}, scratch)
        scratch.chmod(0o644)

    tower, shape = load_image_tower(source), read_shape(source, "vision")
    blotches = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)
    image = torch.from_numpy(cv2.resize(blotches, (shape.image_size,) * 2, interpolation=cv2.INTER_CUBIC))
    sample = image, torch.arange((shape.image_size // shape.patch) ** 2)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer warns of each constant that it records
        if int8:
            _even_out_channels(tower, sample)
        graph_file = Path(folder) / GRAPH
        torch.onnx.export(
            with_fused_blocks(tower) if int8 else tower,
            sample,
            graph_file,
            input_names=["image", "cells"],
            output_names=["boxes", "embeddings", "scoring"],
            dynamic_axes={"image": {0: "height", 1: "width"}, "cells": {0: "patches"}},
            opset_version=17,
            dynamo=False,
        )
        if int8:
            quantise(graph_file)
        graph = onnx.load(graph_file)
    onnx.helper.set_model_props(graph, {"version": str(EXPORT_VERSION), "precision": "int8" if int8 else "float32"})
    with replacing(target / GRAPH) as scratch:
        onnx.save(graph, scratch)


def convert(source: str, target: str, precision: str) -> None:
    """For `convert_in_child`."""
    export_owl(Path(source), Path(target), precision == "int8")


def _even_out_channels(tower: ImageTower, sample: tuple[torch.Tensor, ...]) -> None:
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
