"""Word vectors for object names, from a GloVe text file."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.errors import InputError

RANDOM, _RANDOM_SIZE = "random", 32


def random_vectors(names: Sequence[str]) -> np.ndarray:
    """They tell names apart, and say nothing of their meaning. Each name always gets the same one."""
    return np.array(
        [np.random.default_rng([0, *name.encode()]).normal(0, 0.4, _RANDOM_SIZE) for name in names], np.float32
    )


def name_vectors(path: Path, names: Sequence[str]) -> np.ndarray:
    """A name is the mean of its words; one with no known word is zero."""
    words = [re.findall(r"[^\W_]+", name) for name in names]
    wanted = {word for name in words for word in name}
    try:
        with path.open(encoding="utf-8-sig") as lines:
            split_lines = (line.partition(" ") for line in lines)
            found = {
                word: np.array(rest.split(), np.float32)
                for word, _, rest in split_lines
                if word in wanted and rest[:1] in "-0123456789"
            }
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as GloVe text: {error}") from error
    sizes = {len(vector) for vector in found.values()}
    if len(sizes) != 1:
        raise InputError(
            f"{path} has {'vectors of several lengths' if sizes else 'none of the words that name the objects'}"
        )
    unknown = [np.zeros(sizes.pop(), np.float32)]
    return np.array([np.mean([found[word] for word in name if word in found] or unknown, axis=0) for name in words])
