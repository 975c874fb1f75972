"""The batches of one epoch: the same for a seed, whatever the number of processes or restarts."""

from collections.abc import Sequence

import numpy as np
import torch

from ...core.predicates import UNKNOWN
from ...models.base import Batch
from .recipe import Recipe
from .samples import collate
from .setup import Feed

_BATCHES_SORTED_TOGETHER = 6


def epoch_size(recipe: Recipe, feeds: Sequence[Feed]) -> int:
    examples = sum(len(feed.training.examples) for feed in feeds)
    return min(recipe.epoch_size or examples, recipe.repeats * examples or recipe.epoch_size or examples)


class Epoch(torch.utils.data.Dataset[tuple[Batch, torch.Tensor, torch.Tensor]]):
    def __init__(self, recipe: Recipe, feeds: Sequence[Feed], number: int, rank: int, processes: int):
        rng = np.random.default_rng([recipe.seed, number])
        size = epoch_size(recipe, feeds)
        shares = np.array([feed.source.share or len(feed.training.examples) for feed in feeds])
        drawn = [
            (which, int(index))
            for which, count in enumerate(np.ceil(size * shares / shares.sum()).astype(int))
            for index in np.resize(rng.permutation(len(feeds[which].training.examples)), count)
        ]
        rows = [drawn[index] for index in rng.permutation(len(drawn))[:size]]
        # Scenes of like size share a batch, since the pair stage pays for padding quadratically.
        run = recipe.batch_size * _BATCHES_SORTED_TOGETHER
        for start in range(0, size, run):
            rows[start : start + run] = sorted(
                rows[start : start + run], key=lambda row: len(feeds[row[0]].training.examples[row[1]].boxes)
            )
        batches = [rows[start : start + recipe.batch_size] for start in range(0, size, recipe.batch_size)]
        self._batches = [
            batches[index][rank::processes] or batches[index][:1] for index in rng.permutation(len(batches))
        ]
        self._feeds, self._recipe = feeds, recipe
        self._seed = [recipe.seed, number, rank]

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, step: int) -> tuple[Batch, torch.Tensor, torch.Tensor]:
        rng = np.random.default_rng([*self._seed, step])
        samples = [self._feeds[which].training.draw(index, rng) for which, index in self._batches[step]]
        if self._recipe.max_pairs:
            samples = [(arrays, _thinned(labels, self._recipe.max_pairs, rng)) for arrays, labels in samples]
        return collate(samples, unlabelled=self._recipe.keep > 0)


def _thinned(labels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    known = rng.permutation(np.argwhere((labels != UNKNOWN).any(-1)))
    thinned = labels.copy()
    thinned[tuple(known[count:].T)] = UNKNOWN
    return thinned
