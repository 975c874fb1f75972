"""Scores over labelled pairs, in per cent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.predicates import UNKNOWN

Scores = dict[str, float | None]


@dataclass(frozen=True)
class Judged:
    """Rows of pairs and columns of predicates."""

    predicates: Sequence[str]
    probabilities: np.ndarray
    said: np.ndarray
    labels: np.ndarray


def decision_scores(said: np.ndarray, truth: np.ndarray) -> Scores:
    hits = int((said & truth).sum())
    return {
        "accuracy": _percent(int((said == truth).sum()), len(truth)),
        "precision": _percent(hits, int(said.sum())),
        "recall": _percent(hits, int(truth.sum())),
        "f1": _percent(2 * hits, int(said.sum() + truth.sum())),
    }


def scores_by_predicate(judged: Judged) -> dict[str, Scores]:
    from sklearn.metrics import average_precision_score  # an extra, which a replay without labels does not need

    table = {}
    for column, name in enumerate(judged.predicates):
        known = judged.labels[:, column] != UNKNOWN
        if known.any():
            truth = judged.labels[known, column] == 1
            rankable = truth.any() and not truth.all()
            ap = 100 * float(average_precision_score(truth, judged.probabilities[known, column])) if rankable else None
            counts = {"labelled": len(truth), "true": int(truth.sum())}
            table[name] = decision_scores(judged.said[known, column], truth) | {"ap": ap} | counts
    return table


def summary(judged: Judged) -> Scores:
    """Accuracy and AP averaged over predicates, and F1 over all labels together, as in the RelatiViT paper."""
    table, known = scores_by_predicate(judged), judged.labels != UNKNOWN
    return {
        "accuracy": mean_of(row["accuracy"] for row in table.values()),
        "f1": decision_scores(judged.said[known], judged.labels[known] == 1)["f1"],
        "ap": mean_of(row["ap"] for row in table.values()),
    }


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def calibration_error(
    probabilities: np.ndarray, truth: np.ndarray, floor: float = 0.05, bins: int = 10
) -> float | None:
    """Expected calibration error, from 0 to 1. The many pairs under `floor` would hide the rest, so are left out."""
    kept = probabilities > floor
    index = np.minimum(probabilities[kept] * bins, bins - 1).astype(int)
    return (
        float(np.abs(np.bincount(index, probabilities[kept] - truth[kept])).sum() / kept.sum()) if kept.any() else None
    )


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
