"""Checkpoints in the layout of the RelatiViT authors' `model_best.pth`."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import ModelError, one_line
from ...core.predicates import meanings_of
from ..base import RelationModel
from ..checkpoints import read_tensors
from ..spec import BackboneSpec, ModelSpec, Preprocessing
from ..weights import build_model

_OWN = ("sub_sep_token", "obj_sep_token", "subj_indicate_embed", "obj_indicate_embed", "readout_head.")
_HEAD_WIDTH = 64


def load_published(
    path: Path,
    predicates: Sequence[str] | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
) -> RelationModel:
    state = {name.removeprefix("module."): value for name, value in read_tensors(path).items()}
    try:
        outputs, hidden = state["readout_head.classifier.3.weight"].shape
        width, _, patch, _ = state["patch_embed.proj.weight"].shape
        side = patch * round((state["pos_embed"].shape[1] - 1) ** 0.5)
        ratio = len(state["blocks.0.mlp.fc1.weight"]) / width
    except KeyError as error:
        raise ModelError(f"{path} is not a RelatiViT checkpoint: it has no {error}") from error
    names = tuple(predicates or (f"predicate_{index}" for index in range(outputs)))
    if len(set(names)) != outputs or len(names) != outputs:
        raise ModelError(f"{path} has {outputs} outputs, and {len(set(names))} different predicates were given")
    default = Preprocessing()
    setup = Preprocessing(
        (side, side), tuple(default.mean if mean is None else mean), tuple(default.std if std is None else std)
    )
    if len(setup.mean) != 3 or len(setup.std) != 3 or max(setup.mean) > 1 or min(setup.std) <= 0:
        raise ModelError("mean and std each take three values, for red, green and blue, on a scale from 0 to 1")
    depth = sum(name.endswith(".attn.qkv.weight") for name in state)
    arguments = {
        "embed_dim": width,
        "depth": depth,
        "num_heads": width // _HEAD_WIDTH,
        "patch_size": patch,
        "mlp_ratio": ratio,
    }
    backbone = BackboneSpec("vit_base_patch16_224", arguments=arguments)
    model = build_model(ModelSpec("relativit", names, meanings_of(names), backbone, setup, {"hidden": hidden}))
    renamed = {
        name if name.startswith(_OWN) else f"backbone.{name}": value
        for name, value in state.items()
        if not name.startswith("head.")
    }
    try:
        model.load_state_dict(renamed)
    except RuntimeError as error:
        raise ModelError(f"{path} is not a RelatiViT checkpoint: {one_line(error)[:200]}") from error
    return model.eval()
