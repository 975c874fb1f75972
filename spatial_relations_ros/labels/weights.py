"""The small networks that naming is fitted as, and the embeddings of everyday words, in one shipped file."""

import json
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.special import logsumexp

from ..core.errors import ModelError
from ..core.files import shipped

VERSION = 1
CHECKER_SCALE = 112.0  # SigLIP 2's own, from a cosine to a logit
NETWORKS = ("traits", "gate", "label", "label_any_finder")


@dataclass(frozen=True)
class Network:
    """One hidden layer."""

    hidden_weight: np.ndarray
    hidden_bias: np.ndarray
    output_weight: np.ndarray
    output_bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        hidden = np.maximum(features.astype(np.float32) @ self.hidden_weight + self.hidden_bias, 0)
        return hidden @ self.output_weight + self.output_bias


@dataclass(frozen=True, eq=False)
class NamingWeights:
    networks: dict[str, Network]
    finder_words: dict[str, np.ndarray]
    checker_words: dict[str, np.ndarray]
    references: np.ndarray  # the checker's embeddings of all kinds of crops, to show which words fit anything
    reference_labels: tuple[str, ...]  # of those; empty for a crop of no labelled thing
    # For each label network, the scale and the bias that make a logit true once labels and boxes have competed.
    calibrations: dict[str, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def reference_levels(self) -> np.ndarray:
        """How well all the everyday words together fit each."""
        return logsumexp(CHECKER_SCALE * self.references @ np.array(list(self.checker_words.values())).T, 1)


@cache
def read_naming_weights(path: Path | None = None) -> NamingWeights:
    with safe_open(path or shipped("resource/weights/naming.safetensors"), "numpy") as file:
        about = file.metadata()
        if int(about["version"]) > VERSION:
            raise ModelError(f"{path} was fitted by a newer release; upgrade this one")

        def tensor(name: str) -> np.ndarray:
            return file.get_tensor(name).astype(np.float32)

        words = json.loads(about["words"])
        return NamingWeights(
            {name: Network(*(tensor(f"{name}.{part}") for part in Network.__annotations__)) for name in NETWORKS},
            dict(zip(words, tensor("finder_words"), strict=True)),
            dict(zip(words, tensor("checker_words"), strict=True)),
            tensor("references"),
            tuple(json.loads(about["reference_labels"])),
            json.loads(about["calibrations"]),
        )
