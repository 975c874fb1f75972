"""The one small model that weighs the cues: a logistic regression, which `tools/fit_judge.py` fits."""

from dataclasses import asdict, dataclass
from functools import cache

from scipy.special import expit

from ..core.files import read_json, shipped
from .cues import Cues

WEIGHTS_FILE = "resource/weights/judge.json"
SUCCESS_FROM, FAILURE_UP_TO = 0.7, 0.3  # Between these probabilities, the outcome is unknown.
_MOST_IF_UNSEEN = 0.6


@dataclass(frozen=True)
class Weights:
    bias: float
    cues: dict[str, float]

    def probability(self, cues: Cues) -> float:
        chance = float(expit(self.bias + sum(self.cues[name] * value for name, value in asdict(cues).items())))
        return chance if cues.show_it else min(chance, _MOST_IF_UNSEEN)


@cache
def shipped_weights() -> Weights:
    content = read_json(shipped(WEIGHTS_FILE))
    return Weights(content["bias"], content["cues"])
