"""A training run, as its YAML file describes it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.files import read_yaml, shipped
from ...core.settings import from_mapping, setting
from ...models.spec import BackboneSpec, Preprocessing

_SHARE = (0, 1)


@dataclass(frozen=True)
class Augmentation:
    crop: float = setting(1.0, "Smallest share of each side that a random crop keeps.", (0.1, 1))
    flip: bool = setting(False, "Mirror half of the images, swapping left and right.")
    colour: float = setting(0.0, "Strength of the colour jitter.", _SHARE)
    degrade: bool = setting(False, "Blur, noise, JPEG artefacts and grey images.")
    box_noise: float = setting(0.0, "Largest scale of the noise on box edges, as a share of the box.", _SHARE)
    box_errors: float = setting(0.0, "Chance that a box edge is far off.", _SHARE)
    drop: float = setting(0.0, "Chance that an object goes undetected.", _SHARE)
    scraps: float = setting(0.0, "Chance that an object has a second box, round a part of it or a pile.", _SHARE)
    drop_arms: float = setting(0.0, "Chance that a view's grippers and hands have no boxes, as on a robot.", _SHARE)
    drop_words: float = setting(0.0, "Chance that an example's labels are hidden, and half of it for each one.", _SHARE)


@dataclass(frozen=True)
class Source:
    path: str = field(metadata={"description": "A data set: a file or a folder."})
    images: str = setting("", "Folder of the images, if they are not where the data set says.")
    share: float = setting(0.0, "Weight of this source in each epoch; 0 weighs it by its size.", (0, 1e9))
    views: int = setting(1, "Augmented views of each image that a frozen backbone encodes once.", (1, 1000))
    held_out: float = setting(
        0.15, "Share of the sequences kept for validation, unless the data set has a split.", _SHARE
    )
    complete: tuple[str, ...] = setting((), "Predicates that are false wherever they are not labelled.")
    calibrates: tuple[str, ...] = setting((), "Predicates to calibrate on this source alone.")


@dataclass(frozen=True)
class Recipe:
    architecture: str = setting("scene_relativit", "The model's design.")
    options: dict[str, Any] = setting({}, "The design's own arguments.")
    backbone: BackboneSpec | None = setting(None, "`name`, `source`, and optionally `sha256` and `arguments`.")
    preprocessing: Preprocessing = setting(
        Preprocessing(), "`size`, `mean`, `std`, `focus`, `zooms`, `zoom_size`, `coarse` and `patch`."
    )
    glove: str = setting(
        "",
        "A GloVe text file, or `random` for vectors that only tell names apart; "
        "the model then also sees the objects' names.",
    )
    words: tuple[str, ...] = setting((), "Labels for which a scene model learns an embedding.")
    start_from: str = setting("", "A model to go on training, whose design replaces the six entries above.")
    warm_start: tuple[str, ...] = setting((), "Models whose fitting tensors are copied in first, one for each head.")
    keep: float = setting(0.0, "Weight of the starting model's own answers wherever there is no label.", (0, 100))
    kept_change: float = setting(1.0, "Share of what training changed in the weights that the model keeps.", _SHARE)
    most_forgotten: float = setting(
        100.0,
        "Points of F1 that the bundled general scenes may lose. Beyond that, less of the change is kept.",
        (0, 100),
    )
    data: tuple[Source, ...] = setting((), "The sources.")
    fraction: float = setting(1.0, "Share of the training examples to use.", (0.001, 1))
    augmentation: Augmentation = setting(Augmentation(), "How examples are varied.")
    feature_shift: float = setting(
        0.0, "How far a frozen backbone's features may move towards the mean of another image's.", _SHARE
    )
    epochs: int = setting(10, "The most epochs; 0 only calibrates.", (0, 1e6))
    epoch_size: int = setting(0, "Examples in an epoch; 0 for as many as there are.", (0, 1e9))
    repeats: int = setting(0, "The most times that an epoch shows each example; 0 for no limit.", (0, 1e9))
    batch_size: int = setting(32, "Examples in a step, over all processes.", (1, 1e6))
    max_pairs: int = setting(
        0, "Labelled pairs drawn from each example, for designs that pay by the pair; 0 for all.", (0, 1e6)
    )
    learning_rate: float = setting(1e-3, "AdamW's peak rate, which then falls on a cosine.", (0, 1))
    warmup_epochs: float = setting(0.5, "Length of the linear warm-up.", (0, 1e6))
    weight_decay: float = setting(0.05, "AdamW's weight decay.", (0, 10))
    layer_decay: float = setting(1.0, "Factor on the rate for each backbone block, from the top down.", _SHARE)
    predicate_weights: dict[str, float] = setting({}, "Weights in the loss, by predicate.", (0, 1e6))
    lifted_weight: float = setting(
        1.0, "Weight in the loss of a subject that is on and in nothing, as if held.", (0, 1e6)
    )
    lined_up_weight: float = setting(
        1.0, "Weight in the loss of a subject that is behind a thing, with its box as if on it.", (0, 1e6)
    )
    balance_predicates: bool = setting(False, "Weigh each predicate by the inverse of its frequency.")
    select: str = setting("last", "Which epoch to keep.", choices=("last", "accuracy", "ap"))
    patience: int = setting(0, "Stop after this many epochs without a better score; 0 never stops early.", (0, 1e6))
    calibrate: bool = setting(True, "Fit probabilities and thresholds on the validation examples.")
    seed: int = setting(0, "Seed of every random choice.")
    note: str = setting("", "If given, the weights file keeps this, the recipe and a hash of the data.")


def read_recipe(names: Sequence[str | Path], overrides: dict[str, Any] | None = None) -> Recipe:
    """Each is a file, or a shipped one such as `designs/relativit`. Later ones replace entries of earlier ones."""
    content: dict[str, Any] = {}
    for name in names:
        bundled = shipped(f"config/training/{name}.yaml")
        content |= _with_bases(bundled if not Path(name).is_file() and bundled.is_file() else Path(name))
    return from_mapping(Recipe, content | (overrides or {}), "recipe.")


def expanded(path: str) -> Path:
    """Paths in a recipe may use ~ and environment variables."""
    result = os.path.expandvars(path)
    if "$" in result and not Path(result).exists():
        raise InputError(f"{path} uses an environment variable that is not set")
    return Path(result).expanduser()


def _with_bases(path: Path, depth: int = 0) -> dict[str, Any]:
    content = read_yaml(path)
    if depth > 8:
        raise InputError(f"{path}: `extends` goes round in a circle")
    base = content.pop("extends", None)
    return _with_bases(path.parent / str(base), depth + 1) | content if base else content
