"""Everything about a model besides its tensors. It travels inside the weights file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from scipy.special import expit

from ..core.errors import InputError, ModelError, one_line
from ..core.settings import from_mapping

FORMAT_VERSION = 1
METADATA_KEY = "spatial_relations_ros"


@dataclass(frozen=True)
class BackboneSpec:
    name: str  # a timm model
    source: str = ""  # a hub repository, a local checkpoint, "timm" for timm's own weights, or "" for random ones
    sha256: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int] = (224, 224)  # width and height
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    focus: bool = False  # look only at the part of the frame that holds the objects
    zooms: int = 0  # the most close-ups for a frame
    zoom_size: int = 84
    coarse: float = 0.0  # the share of the frame seen at half the resolution; above 0, close-ups' outskirts are too
    patch: int = 14  # the backbone's, in pixels; only `coarse` needs it


@dataclass(frozen=True)
class ModelSpec:
    architecture: str
    predicates: tuple[str, ...]
    meanings: tuple[str, ...]
    backbone: BackboneSpec | None = None  # None: the model sees no pixels
    preprocessing: Preprocessing = Preprocessing()
    options: dict[str, Any] = field(default_factory=dict)
    vocabulary: tuple[str, ...] = ()
    thresholds: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()  # probability = sigmoid(scale * logit + bias)
    biases: tuple[float, ...] = ()
    version: int = FORMAT_VERSION

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return expit(logits * np.array(self.scales or 1.0) + np.array(self.biases or 0.0)).astype(np.float32)

    def threshold_array(self) -> np.ndarray:
        return np.array(self.thresholds or [0.5] * len(self.predicates), np.float32)

    def metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps(asdict(self))}


def spec_from_metadata(metadata: dict[str, str] | None, path: Path) -> ModelSpec:
    if not metadata or METADATA_KEY not in metadata:
        raise ModelError(f"{path} is not a model of this package: it does not describe its predicates")
    try:
        content = json.loads(metadata[METADATA_KEY])
        if content["version"] > FORMAT_VERSION:
            raise ModelError(f"{path} has format version {content['version']}; upgrade this package to read it")
        return from_mapping(ModelSpec, content)
    except (InputError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise ModelError(f"{path} has a damaged description: {one_line(error)}") from error


def read_spec(path: Path) -> ModelSpec:
    try:
        with safe_open(path, "numpy") as file:
            return spec_from_metadata(file.metadata(), path)
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{path} is not a readable safetensors file: {one_line(error)}") from error
