"""A text tower in NumPy. It runs once for each new label, so it need not be quick, and its weights stay on disk."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from ...core.files import cache_folder, replacing
from .checkpoint import WEIGHTS, Shape

Embedder = Callable[[Sequence[str]], np.ndarray]


class TextTower:
    def __init__(self, file: Any, prefix: str, shape: Shape, epsilon: float):
        """`file` is an open safetensors file, in which the tower's weights start with `prefix`."""
        self._file, self._prefix, self._shape, self._epsilon = file, prefix, shape, epsilon
        self.positions = self.tensor("embeddings.position_embedding.weight")

    def tensor(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._prefix + name).astype(np.float32, copy=False)

    def linear(self, values: np.ndarray, name: str) -> np.ndarray:
        return np.tensordot(values, self.tensor(f"{name}.weight"), (-1, 1)) + self.tensor(f"{name}.bias")

    def encode(
        self, token_numbers: Sequence[Sequence[int]], activation: Callable[[np.ndarray], np.ndarray], causal: bool
    ) -> np.ndarray:
        """(phrases, tokens, width), from rows of equal length. Only their own rows of the token table are read."""
        table, length = self._file.get_slice(f"{self._prefix}embeddings.token_embedding.weight"), len(token_numbers[0])
        tokens = np.array([[table[n : n + 1][0] for n in row] for row in token_numbers], np.float32)
        tokens += self.positions[:length]
        mask = np.triu(np.full((length, length), -np.inf if causal else 0, np.float32), 1)
        for number in range(self._shape.depth):
            layer = f"encoder.layers.{number}"
            inputs = self._normed(tokens, f"{layer}.layer_norm1")
            query, key, value = (
                self.linear(inputs, f"{layer}.self_attn.{part}_proj")
                .reshape(len(tokens), length, self._shape.heads, -1)
                .swapaxes(1, 2)
                for part in "qkv"
            )
            attention = softmax(query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5 + mask, -1)
            mixed = (attention @ value).swapaxes(1, 2).reshape(tokens.shape)
            tokens += self.linear(mixed, f"{layer}.self_attn.out_proj")
            hidden = self.linear(self._normed(tokens, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1")
            tokens += self.linear(activation(hidden), f"{layer}.mlp.fc2")
        return self._normed(tokens, "final_layer_norm")

    def _normed(self, values: np.ndarray, name: str) -> np.ndarray:
        values = (values - values.mean(-1, keepdims=True)) / np.sqrt(values.var(-1, keepdims=True) + self._epsilon)
        return values * self.tensor(f"{name}.weight") + self.tensor(f"{name}.bias")


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def kept_on_disk(embed: Callable[[Path, Sequence[str]], np.ndarray], folder: Path) -> Embedder:
    """Running a text tower takes seconds and a gigabyte, so the cache keeps its answer for each label."""

    def kept(labels: Sequence[str]) -> np.ndarray:
        weights = (folder / WEIGHTS).resolve()
        keys = (ascii((str(weights), weights.stat().st_mtime_ns, label)) for label in labels)
        paths = [cache_folder() / "words" / f"{hashlib.sha1(key.encode()).hexdigest()}.npy" for key in keys]
        with suppress(OSError, ValueError, EOFError):
            return np.array([np.load(path) for path in paths])
        embeddings = embed(folder, labels)
        for path, embedding in zip(paths, embeddings, strict=True):
            with suppress(OSError), replacing(path) as scratch:  # A robot's disk may be read-only.
                np.save(scratch, embedding)
        return embeddings

    return kept


class Vocabulary:
    """A text tower's embeddings of labels, each computed once."""

    def __init__(self, embed: Embedder):
        self._embed, self.known = embed, dict[str, np.ndarray]()

    def embed(self, labels: Sequence[str]) -> np.ndarray:
        if new := [label for label in dict.fromkeys(labels) if label.lower() not in self.known]:
            self.learn(dict(zip(map(str.lower, new), self._embed(new), strict=True)))
        return np.array([self.known[label.lower()] for label in labels])

    def learn(self, embeddings: Mapping[str, np.ndarray]) -> None:
        self.known = self.known | dict(embeddings)

    def adopt(self, embeddings: Mapping[str, np.ndarray]) -> bool:
        """Take over stored embeddings, if this tower is the one that gave them."""
        word, stored = next(iter(embeddings.items()), ("thing", np.zeros(0)))
        own = self.embed([word])[0]
        if is_same := own.shape == stored.shape and bool(own @ stored > 0.999):
            self.learn(embeddings)
        return is_same
