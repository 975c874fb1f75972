"""SigLIP 2's text side."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from ...core.errors import InputError
from ..towers.checkpoint import WEIGHTS, read_shape
from ..towers.text import TextTower, unit
from .checkpoint import BASE, EPSILON, TEXT_PREFIX, TOKENIZER


def embed_labels(folder: Path, labels: Sequence[str]) -> np.ndarray:
    """A unit vector for each. The model was trained on lower case, padded to its full length."""
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    with safe_open(folder / WEIGHTS, "numpy") as file:
        tower = TextTower(file, TEXT_PREFIX, read_shape(folder, "text", BASE), EPSILON)
        tokenizer.enable_padding(length=len(tower.positions))
        numbers = [tokenizer.encode(f"this is a photo of a {label.lower()}.").ids for label in labels]
        for label, row in zip(labels, numbers, strict=True):
            if len(row) > len(tower.positions):
                raise InputError(f"the label {label!r} is too long for the model that checks labels")
        return unit(tower.linear(tower.encode(numbers, _gelu, causal=False)[:, -1], "head"))


def _gelu(values: np.ndarray) -> np.ndarray:
    return 0.5 * values * (1 + np.tanh(0.7978845608 * values * (1 + 0.044715 * values * values)))
