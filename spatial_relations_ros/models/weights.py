"""Building, saving and loading models."""

from importlib import import_module
from pathlib import Path

import torch
from safetensors.torch import save_file

from ..core.errors import ModelError, one_line
from ..core.files import replacing
from ..core.settings import suggestion
from .backbones import load_pretrained
from .base import RelationModel
from .checkpoints import read_tensors
from .spec import ModelSpec, read_spec

ARCHITECTURES = {
    "scene_relativit": ("models.scene.relativit", "SceneRelatiViT"),
    "scene_boxes": ("models.scene.boxes", "SceneBoxes"),
    "relativit": ("models.paper.relativit", "RelatiViT"),
    "region_vit": ("lab.baselines.region_vit", "RegionViT"),
    "cascade": ("lab.baselines.cascade", "Cascade"),
    "box_mlp": ("lab.baselines.box_mlp", "BoxMLP"),
    "drnet": ("lab.baselines.drnet", "DRNet"),
    "vtranse": ("lab.baselines.vtranse", "VTransE"),
    "motifs_net": ("lab.baselines.motifs_net", "MotifsNet"),
    "runet": ("lab.baselines.runet", "RUNet"),
    "vip_cnn": ("lab.baselines.vip_cnn", "VipCNN"),
    "ppr_fcn": ("lab.baselines.ppr_fcn", "PprFcn"),
}


def build_model(spec: ModelSpec) -> RelationModel:
    """With random weights."""
    name = spec.architecture
    if name not in ARCHITECTURES:
        raise ModelError(f"there is no architecture {name!r}{suggestion(name, ARCHITECTURES)}")
    module, kind = ARCHITECTURES[name]
    try:
        return getattr(import_module(f"..{module}", __package__), kind)(spec, **spec.options)
    except TypeError as error:
        raise ModelError(f"the options do not fit {name}: {one_line(error)}") from error


def learned_state(model: RelationModel) -> dict[str, torch.Tensor]:
    """The state without a frozen backbone that can be had from its source."""
    frozen = model.frozen_stage()
    if frozen is None or not (model.spec.backbone and model.spec.backbone.source):
        return model.state_dict()
    prefix = next(name for name, module in model.named_children() if module is frozen) + "."
    return {name: value for name, value in model.state_dict().items() if not name.startswith(prefix)}


def save_model(
    model: RelationModel,
    path: Path,
    self_contained: bool = False,
    half: bool = False,
    origin: dict[str, str] | None = None,
) -> None:
    """`origin` says how the model was made. Nothing reads it back."""
    state = model.state_dict() if self_contained else learned_state(model)
    if half:
        state = {name: value.half() if value.is_floating_point() else value for name, value in state.items()}
    with replacing(path) as scratch:
        save_file(
            {name: value.cpu().contiguous() for name, value in state.items()},
            scratch,
            model.spec.metadata() | (origin or {}),
        )
        scratch.chmod(0o644)


def load_model(path: Path, backbone: str | Path | None = None) -> RelationModel:
    model = build_model(read_spec(path))
    try:
        result = model.load_state_dict(read_tensors(path), strict=False)
    except RuntimeError as error:
        raise ModelError(f"{path} does not fit its own description: {one_line(error)[:200]}") from error
    wrong = [*(set(result.missing_keys) & learned_state(model).keys()), *result.unexpected_keys]
    if wrong:
        raise ModelError(f"{path} does not fit its own description, at {min(wrong)}")
    if result.missing_keys and model.spec.backbone:
        load_pretrained(model.backbone, model.spec.backbone, backbone)
    return model.eval()
