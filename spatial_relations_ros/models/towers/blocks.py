"""An image tower's transformer blocks in torch."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import torch
from safetensors import safe_open
from timm.models.vision_transformer import Block
from torch import nn

from .checkpoint import WEIGHTS, Shape

Renaming = Mapping[str, str | Callable[[re.Match[str]], str]]
_BLOCK_NAMES = {r"^encoder\.layers": "blocks", r"\.layer_norm(\d)": r".norm\1", r"self_attn\.out_proj": "attn.proj"}


def transformer_blocks(shape: Shape, activation: Callable[..., nn.Module], epsilon: float) -> nn.Sequential:
    norm, ratio = partial(nn.LayerNorm, eps=epsilon), shape.hidden / shape.width
    return nn.Sequential(
        *(
            Block(shape.width, shape.heads, ratio, qkv_bias=True, act_layer=activation, norm_layer=norm)
            for _ in range(shape.depth)
        )
    )


def load_weights(tower: nn.Module, folder: Path, renaming: Renaming) -> None:
    """`renaming` turns the checkpoint's names into the tower's. Queries, keys and values become one matrix."""
    state, wanted = {}, tower.state_dict()
    with safe_open(folder / WEIGHTS, "pt") as file:
        for stored in file.keys():  # noqa: SIM118 (it is no dict)
            name = stored
            for pattern, replacement in {**renaming, **_BLOCK_NAMES}.items():
                name = re.sub(pattern, replacement, name)
            if name.startswith("blocks") and ".q_proj." in name:
                parts = [file.get_tensor(stored.replace("q_proj", f"{part}_proj")) for part in "qkv"]
                state[name.replace("self_attn.q_proj", "attn.qkv")] = torch.cat(parts)
            elif name in wanted:
                state[name] = file.get_tensor(stored)
    tower.load_state_dict(state)
    tower.eval()
