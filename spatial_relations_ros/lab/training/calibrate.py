"""Probabilities that mean something, and a threshold for each predicate, from held-out examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ...core.predicates import OVER, UNKNOWN, columns
from ...models.spec import ModelSpec

MIN_LABELS = 10
_CANDIDATES = np.linspace(0.05, 0.95, 37)


def calibrated(spec: ModelSpec, evidence: Sequence[tuple[np.ndarray, np.ndarray]]) -> ModelSpec:
    """`evidence` holds logits and labels for each predicate. One with too few of either kind is left as it is."""
    count = len(spec.predicates)
    fitted = np.array([spec.scales or [1.0] * count, spec.biases or [0.0] * count, spec.threshold_array()])
    for column, (logits, labels) in enumerate(evidence):
        logits, truth = logits[labels != UNKNOWN].astype(float), labels[labels != UNKNOWN] == 1
        if min(truth.sum(), (~truth).sum()) >= MIN_LABELS:
            scale, bias = platt(logits, truth)
            fitted[:, column] = scale, bias, _threshold(expit(scale * logits + bias), truth)
    meaning = columns(spec.meanings)
    if "under" in meaning and all(name in meaning for name in OVER):
        fitted[2, meaning["under"]] = min(fitted[2, meaning[name]] for name in OVER)
    scales, biases, thresholds = (tuple(row) for row in fitted.round(4).tolist())
    return replace(spec, scales=scales, biases=biases, thresholds=thresholds)


def platt(logits: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    def loss(line: np.ndarray) -> float:
        fitted = line[0] * logits + line[1]
        # A weak pull towards no change keeps a small, separable set from giving certainty.
        return float((np.logaddexp(0, fitted) - truth * fitted).sum() + 2 * (line[0] - 1) ** 2 + line[1] ** 2)

    scale, bias = minimize(loss, [1.0, 0.0], bounds=[(0.05, 20), (-20, 20)]).x
    return scale, bias


def _threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The middle of the thresholds within two points of the best F1; the very best is mostly noise."""
    said = probabilities >= _CANDIDATES[:, None]
    f1 = 2 * (said & truth).sum(1) / (said.sum(1) + truth.sum())
    return float(np.median(_CANDIDATES[f1 >= f1.max() - 0.02]))
