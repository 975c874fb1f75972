"""OWL-ViT's text side."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.special import expit
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from ....core.errors import InputError
from ...towers.checkpoint import WEIGHTS, read_shape
from ...towers.text import TextTower, unit
from .checkpoint import MERGES, TEXT, TEXT_PREFIX, VOCABULARY

_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"  # how CLIP cuts text up


def embed_labels(folder: Path, labels: Sequence[str]) -> np.ndarray:
    """A unit vector for each."""
    with safe_open(folder / WEIGHTS, "numpy") as file:
        tower = TextTower(file, f"{TEXT_PREFIX}model.", read_shape(folder, "text", TEXT), 1e-5)
        numbers = _token_numbers(folder, [f"a photo of a {label}" for label in labels])
        lengths = [len(row) for row in numbers]
        if (length := max(lengths)) > len(tower.positions):
            room = len(tower.positions) - len(_token_numbers(folder, ["a photo of a"])[0])
            raise InputError(
                f"the label {labels[lengths.index(length)]!r} is too long: the detector reads {room} tokens, "
                "of which a short word takes one, and a rare word several"
            )
        padded = [row + [0] * (length - len(row)) for row in numbers]
        tokens = tower.encode(padded, lambda values: values * expit(1.702 * values), causal=True)
        projection = file.get_tensor(f"{TEXT_PREFIX}projection.weight").astype(np.float32)
    return unit(tokens[np.arange(len(numbers)), np.subtract(lengths, 1)] @ projection.T)


def _token_numbers(folder: Path, phrases: Sequence[str]) -> list[list[int]]:
    tokenizer = Tokenizer(
        models.BPE.from_file(str(folder / VOCABULARY), str(folder / MERGES), end_of_word_suffix="</w>")
    )
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(_WORDS), "removed", invert=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    start, end = (tokenizer.get_vocab()[f"<|{name}oftext|>"] for name in ("start", "end"))
    return [[start, *tokenizer.encode(phrase).ids, end] for phrase in phrases]
