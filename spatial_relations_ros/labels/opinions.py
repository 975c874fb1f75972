"""What a vision-language model's choice among numbered things is worth, as logits for each thing and label."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..core.settings import setting
from ..core.view import Track
from .belief import DOUBTFUL_LABEL


@dataclass(frozen=True)
class OpinionNumbers:
    recall: float = setting(0.9, "Of a model that can see. More withdraws labels on its word.", (0.5, 0.99))
    false_alarms: float = setting(0.001, "For each thing and label, of such a model. More names less.", (1e-4, 0.05))
    max_trust: float = setting(7.0, "Logit that it can see. More forgives a model that breaks down.", (2, 12))


NUMBERS = OpinionNumbers()
Opinions = dict[str, dict[str, float]]  # Logits to add, by a track's id and then by label.


class Trust:
    """Whether the model sees or guesses shows in what it says of the things that we are sure of."""

    def __init__(self) -> None:
        self._logit = 0.0

    def weigh(self, tracks: Sequence[Track], chosen: Mapping[str, Collection[str]]) -> Opinions:
        """`chosen` has the ids that the model gave for each label that it answered."""
        # A guess picks as many things as the answer did, or one.
        chances = {label: min(max(len(ids), 1) / (len(tracks) + 1), 0.5) for label, ids in chosen.items()}
        for track in (track for track in tracks if track.label in chosen and track.score >= DOUBTFUL_LABEL):
            recall, chance = NUMBERS.recall * DOUBTFUL_LABEL, chances[track.label]
            self._logit += np.log(recall / chance if track.id in chosen[track.label] else (1 - recall) / (1 - chance))
        self._logit = float(np.clip(self._logit, -NUMBERS.max_trust, NUMBERS.max_trust))
        trust = float(expit(self._logit))

        def worth(label: str, is_chosen: bool) -> float:
            if_so, if_not = (trust * p + (1 - trust) * chances[label] for p in (NUMBERS.recall, NUMBERS.false_alarms))
            return float(np.log(if_so / if_not if is_chosen else (1 - if_so) / (1 - if_not)))

        return {track.id: {label: worth(label, track.id in ids) for label, ids in chosen.items()} for track in tracks}
