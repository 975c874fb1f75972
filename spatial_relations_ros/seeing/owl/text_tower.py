"""OWL-ViT's text side. It runs once for each new name, so plain NumPy will do, and its weights stay on disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.special import expit, softmax
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from ...core.errors import InputError
from .checkpoint import MERGES, VOCABULARY, WEIGHTS, read_shape

PREFIX = "owlvit.text_"
_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"  # how CLIP cuts text up


def embed_phrases(folder: Path, phrases: Sequence[str]) -> np.ndarray:
    """A unit vector for each."""
    shape, numbers = read_shape(folder, "text"), _token_numbers(folder, phrases)
    with safe_open(folder / WEIGHTS, "numpy") as file:

        def tensor(name: str) -> np.ndarray:
            return file.get_tensor(PREFIX + name).astype(np.float32, copy=False)

        def linear(values: np.ndarray, name: str) -> np.ndarray:
            return np.tensordot(values, tensor(f"{name}.weight"), (-1, 1)) + tensor(f"{name}.bias")

        def normed(values: np.ndarray, name: str) -> np.ndarray:
            values = (values - values.mean(-1, keepdims=True)) / np.sqrt(values.var(-1, keepdims=True) + 1e-5)
            return values * tensor(f"{name}.weight") + tensor(f"{name}.bias")

        positions, length = tensor("model.embeddings.position_embedding.weight"), max(map(len, numbers))
        if length > len(positions):
            longest = phrases[list(map(len, numbers)).index(length)]
            raise InputError(f"{longest!r} is too long for the detector, which reads {len(positions) - 2} short words")
        table = file.get_slice(f"{PREFIX}model.embeddings.token_embedding.weight")
        padded = [row + [0] * (length - len(row)) for row in numbers]
        tokens = np.array([[table[n : n + 1][0] for n in row] for row in padded], np.float32) + positions[:length]
        hide_later = np.triu(np.full((length, length), -np.inf, np.float32), 1)
        for number in range(shape.depth):
            layer = f"model.encoder.layers.{number}"
            inputs = normed(tokens, f"{layer}.layer_norm1")
            query, key, value = (
                linear(inputs, f"{layer}.self_attn.{part}_proj")
                .reshape(-1, length, shape.heads, shape.width // shape.heads)
                .swapaxes(1, 2)
                for part in "qkv"
            )
            attention = softmax(query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5 + hide_later, -1)
            tokens += linear((attention @ value).swapaxes(1, 2).reshape(tokens.shape), f"{layer}.self_attn.out_proj")
            hidden = linear(normed(tokens, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1")
            tokens += linear(hidden * expit(1.702 * hidden), f"{layer}.mlp.fc2")
        ends = tokens[np.arange(len(numbers)), [len(row) - 1 for row in numbers]]
        embeddings = normed(ends, "model.final_layer_norm") @ tensor("projection.weight").T
    return embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)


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
