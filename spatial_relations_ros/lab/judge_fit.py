"""Fits the weights of the judge's cues, and scores them on each rig with that rig left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..hindsight.cues import Cues
from ..hindsight.weighing import FAILURE_UP_TO, SUCCESS_FROM, Weights

# There are few rollouts, so each weight keeps its sign, and is drawn towards 1.5 with that sign.
_AGAINST = ("denied", "shown_apart", "at_home", "target_unchanged", "ends_away", "touched", "at_the_lens")
_NAMES = [item.name for item in fields(Cues)]
_SIGNS, _USUAL, _PULL = np.where(np.isin(_NAMES, _AGAINST), -1, 1), 1.5, 0.15


@dataclass(frozen=True)
class Rollout:
    rig: str
    cues: Cues
    has_succeeded: bool


def fit(rollouts: Sequence[Rollout]) -> Weights:
    cues = np.array([list(asdict(each.cues).values()) for each in rollouts]) * _SIGNS
    truth = np.array([each.has_succeeded for each in rollouts], float)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits, off = values[0] + cues @ values[1:], values[1:] - _USUAL
        errors = expit(logits) - truth
        cost = np.logaddexp(0, logits).sum() - logits @ truth + _PULL * off @ off
        return cost, np.append(errors.sum(), errors @ cues + 2 * _PULL * off)

    start = np.append(0, np.full(len(_NAMES), _USUAL))
    best = minimize(loss, start, jac=True, bounds=[(None, None), *[(0, None)] * len(_NAMES)]).x.round(2)
    return Weights(float(best[0]), dict(zip(_NAMES, (best[1:] * _SIGNS).tolist(), strict=True)))


def left_out_chances(rollouts: Sequence[Rollout]) -> list[float]:
    weights = {rig: fit([each for each in rollouts if each.rig != rig]) for rig in {each.rig for each in rollouts}}
    return [weights[each.rig].probability(each.cues) for each in rollouts]


def figures(rollouts: Sequence[Rollout], chances: Sequence[float]) -> dict[str, float]:
    said = [True if chance >= SUCCESS_FROM else False if chance <= FAILURE_UP_TO else None for chance in chances]
    truth = [each.has_succeeded for each in rollouts]
    pairs = Counter(zip(truth, said, strict=True))
    return {
        "right": round(100 * (pairs[True, True] + pairs[False, False]) / len(truth), 1),
        "false_success": round(100 * pairs[False, True] / truth.count(False), 1),
        "false_failure": round(100 * pairs[True, False] / truth.count(True), 1),
        "brier": round(float(np.mean(np.square(np.subtract(chances, truth)))), 3),
    }
