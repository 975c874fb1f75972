"""Pretrained timm backbones, from the hub or from disk."""

import re
from pathlib import Path
from typing import Any

import timm
import torch
from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn
from torch import Tensor

from ..core.errors import ModelError, one_line
from .checkpoints import read_tensors
from .locate import locate_backbone
from .spec import BackboneSpec

# timm takes other arguments that load or download files, which a weights file must not be able to ask for.
_SHAPE_ARGUMENTS = {
    *(
        "depth",
        "embed_dim",
        "num_heads",
        "mlp_ratio",
        "patch_size",
        "img_size",
        "reg_tokens",
        "init_values",
        "qkv_bias",
    ),
    *("channels", "layers", "stem_width", "output_stride", "drop_rate", "drop_path_rate", "dynamic_img_size"),
}
_TRANSFORMERS_TO_TIMM = {
    r"^embeddings\.position_embeddings": "pos_embed",
    r"^embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"^embeddings\.": "",
    r"^encoder\.layer": "blocks",
    r"attention\.output\.dense": "attn.proj",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
    r"^layernorm": "norm",
}


def create_backbone(spec: BackboneSpec | None, **arguments: Any) -> Any:
    """With random weights."""
    if spec is None:
        raise ModelError("this architecture needs a `backbone`")
    if not timm.is_model(spec.name):
        raise ModelError(f"timm {timm.__version__} has no model named {spec.name!r}")
    for name in spec.arguments.keys() - _SHAPE_ARGUMENTS:
        raise ModelError(f"backbone.arguments.{name} is not allowed; these are: {', '.join(sorted(_SHAPE_ARGUMENTS))}")
    return timm.create_model(spec.name, num_classes=0, **{**arguments, **spec.arguments})


def load_pretrained(backbone: Any, spec: BackboneSpec, folder: str | Path | None = None) -> None:
    if not spec.source:
        return
    if spec.source == "timm":
        try:
            state = timm.create_model(spec.name, pretrained=True, num_classes=0).state_dict()
        except Exception as error:
            raise ModelError(f"cannot download timm's {spec.name}: {one_line(error)[:160]}") from error
    else:
        state = _as_timm(read_tensors(locate_backbone(spec, folder)))
    if isinstance(backbone, VisionTransformer):
        state = checkpoint_filter_fn(state, backbone)
    try:
        missing = backbone.load_state_dict(state, strict=False).missing_keys
    except RuntimeError as error:
        raise ModelError(f"{spec.source} does not fit {spec.name}: {one_line(error)[:200]}") from error
    if missing:
        raise ModelError(f"{spec.source} does not fit {spec.name}: it lacks {missing[0]} and {len(missing) - 1} more")


def _as_timm(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Undo the prefixes of self-supervised trainers, and the names that transformers gives DINOv2."""
    state = {re.sub(r"^(module\.|backbone\.|base_encoder\.)+", "", name): value for name, value in state.items()}
    if "embeddings.cls_token" not in state:
        return state
    renamed = {}
    for name, value in state.items():
        if ".attention.attention.query." in name:
            value = torch.cat([state[name.replace("query", part)] for part in ("query", "key", "value")])
            name = name.replace("attention.attention.query", "attn.qkv")
        for pattern, replacement in _TRANSFORMERS_TO_TIMM.items():
            name = re.sub(pattern, replacement, name)
        renamed[name] = value
    return renamed
