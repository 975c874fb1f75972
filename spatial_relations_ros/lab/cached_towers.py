"""Keeping what a model said of an input on disk, so that fitting and scoring pay for it once."""

import hashlib
from pathlib import Path

import numpy as np

from ..core.files import replacing
from ..models.views import Arrays
from ..seeing.towers.opening import ImageTower


class CachedTower:
    """Give each model a folder of its own."""

    def __init__(self, tower: ImageTower, folder: Path):
        self._tower, self._folder, self.device = tower, folder, tower.device

    def path_of(self, inputs: Arrays) -> Path:
        return self._folder / f"{hashlib.sha1(b''.join(map(np.ndarray.tobytes, inputs.values()))).hexdigest()}.npz"

    def run(self, inputs: Arrays) -> Arrays:
        if not (path := self.path_of(inputs)).exists():
            with replacing(path) as scratch:
                np.savez(scratch, **self._tower.run(inputs))  # type: ignore[arg-type]
        with np.load(path) as stored:
            return dict(stored)
