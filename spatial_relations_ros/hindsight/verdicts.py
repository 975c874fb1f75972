"""An outcome, with the probability and the reason behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

SUCCESS, FAILURE, NOT_KNOWN = "success", "failure", "unknown"
_OPPOSITE = {SUCCESS: FAILURE, FAILURE: SUCCESS, NOT_KNOWN: NOT_KNOWN}


@dataclass(frozen=True)
class Verdict:
    outcome: str
    probability: float  # That the goal holds.
    reason: str
    seconds: float | None = None  # Since when, if that is known.

    def denied(self) -> "Verdict":
        return Verdict(_OPPOSITE[self.outcome], 1 - self.probability, self.reason)


def all_of(verdicts: Sequence[Verdict]) -> Verdict:
    outcome = min((verdict.outcome for verdict in verdicts), key=(FAILURE, NOT_KNOWN, SUCCESS).index)
    deciding = [verdict for verdict in verdicts if verdict.outcome == outcome]
    times = [verdict.seconds for verdict in deciding if verdict.seconds is not None]
    probability = float(np.prod([verdict.probability for verdict in verdicts]))
    reason = "; ".join(dict.fromkeys(verdict.reason for verdict in deciding))
    return Verdict(outcome, probability, reason, max(times) if len(times) == len(verdicts) else None)
