"""Whether one model is better than another on the same pairs, or only luckier in the choice of scenes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...apps.scoring.matching import Scored
from ...core.predicates import EXCLUSIVE, UNKNOWN

_DRAWS = 2000


@dataclass(frozen=True)
class Difference:
    """In points of mean F1 over on, in and above."""

    old: float
    new: float
    low: float  # the 95% interval of new less old
    high: float


def paired_bootstrap(old: Sequence[Scored], new: Sequence[Scored]) -> Difference:
    """The data sets are pooled. Whole sequences are drawn, as frames of one sequence make the same mistakes."""
    counts = np.array([np.concatenate([_counts(part) for part in parts]) for parts in (old, new)])
    sequences = counts.shape[1]
    draws = np.random.default_rng(0).multinomial(sequences, np.full(sequences, 1 / sequences), _DRAWS)
    before, after = _mean_f1(np.einsum("ds,mspk->mdpk", draws, counts))
    return Difference(*_mean_f1(counts.sum(1)).tolist(), *np.quantile(after - before, [0.025, 0.975]).tolist())


def _counts(scored: Scored) -> np.ndarray:
    """(sequences, predicates, 2): hits and errors."""
    judged = scored.judged
    columns = [judged.predicates.index(name) for name in EXCLUSIVE]
    said, labels = judged.said[:, columns], judged.labels[:, columns]
    names, sequence = np.unique([scored.examples[row].sequence for row in scored.rows[:, 0]], return_inverse=True)
    counts = np.zeros((len(names), len(columns), 2))
    np.add.at(counts, sequence, np.stack([said & (labels == 1), (labels != UNKNOWN) & (said != labels)], -1))
    return counts


def _mean_f1(counts: np.ndarray) -> np.ndarray:
    hits, errors = counts[..., 0], counts[..., 1]
    return 100 * (2 * hits / np.maximum(2 * hits + errors, 1)).mean(-1)
