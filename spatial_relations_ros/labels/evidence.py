"""What one camera has on the label of one track."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..core.settings import setting
from .examples import NUMBERS as EXAMPLES
from .examples import UNLIKELY_LOGIT, Cutout


@dataclass(frozen=True)
class LabelNumbers:
    max_crops: int = setting(3, "Crops of a labelled track that are scored. More cost time.", (1, 8))
    min_keyframe_weight: float = setting(0.25, "Of a new keyframe in a crop's logits. More flickers.", (0.05, 1))
    kept_share: float = setting(0.4, "Share of min_confidence that keeps a label. More withdraws sooner.", (0.3, 1))
    min_lead: float = setting(0.2, "By which a label replaces one that is sure too. Less flickers.", (0.05, 0.4))
    min_candidate: float = setting(0.15, "Probability at which a label is possible. More risks `every`.", (0.02, 0.5))
    max_cutouts: int = setting(4, "Views that a correction covers. More cost memory and disk.", (2, 8))
    least_logit: float = setting(-5.0, "To which a language model's word is added. More trusts it more.", (-8, -2))


NUMBERS = LabelNumbers()


@dataclass(frozen=True, eq=False)
class Crop:
    embedding: np.ndarray
    logits: dict[str, float] = field(default_factory=dict)  # Averaged over the keyframes in which it was current.
    keyframes: int = 0


@dataclass(frozen=True)
class LabelEvidence:
    label: str = ""  # Empty until one is sure.
    is_shown: bool = False  # The user gave the label, so no model changes it.
    crops: tuple[Crop, ...] = ()
    first_opinion: dict[str, float] = field(default_factory=dict)  # The finder's logits, which serve until a crop.
    rejected: frozenset[str] = frozenset()
    opinion: dict[str, float] = field(default_factory=dict)  # Logits that a vision-language model adds.
    presence: dict[str, float] = field(default_factory=dict)  # Those from knowing what is present.
    cutouts: tuple[Cutout, ...] = ()  # The first view of it, and the latest ones.

    @cached_property
    def logits(self) -> dict[str, float]:
        """Of this track by itself. Crops that were scored among other labels do not count, as a new one may fit."""
        if self.is_shown:
            return {self.label: 2 * EXAMPLES.taught_logit}
        latest = self.crops[-1].logits if self.crops else self.first_opinion
        scored = [crop.logits for crop in self.crops if crop.logits.keys() >= latest.keys()] or [latest]
        logits = {label: sum(each[label] for each in scored) / len(scored) for label in latest}
        logits |= {w: max(logits.get(w, -np.inf), NUMBERS.least_logit) + said for w, said in self.opinion.items()}
        return {label: z for label, z in logits.items() if label not in self.rejected}

    @cached_property
    def probabilities(self) -> dict[str, float]:
        if self.is_shown:
            return {self.label: 1.0}
        return {label: float(expit(z + self.presence.get(label, 0.0))) for label, z in self.logits.items()}

    @property
    def best(self) -> tuple[str, float]:
        return max(self.probabilities.items(), key=lambda entry: entry[1], default=("", 0.0))

    @property
    def has_second_opinion(self) -> bool:
        """The finder's word alone gives no label."""
        return bool(self.crops or self.opinion)

    @property
    def wants_crop(self) -> bool:
        """A shown thing needs one too, or its parts would have no rival for another word that fits it."""
        return len(self.crops) < (1 if self.is_shown else NUMBERS.max_crops)

    def candidates(self, labels: Sequence[str]) -> list[str]:
        likely = [label for label in labels if self.probabilities.get(label, 0) >= NUMBERS.min_candidate]
        return sorted(likely, key=lambda label: -self.probabilities[label])

    def with_cutout(self, cutout: Cutout) -> "LabelEvidence":
        return replace(self, cutouts=(*self.cutouts[:1], *self.cutouts[1:][2 - NUMBERS.max_cutouts :], cutout))

    def with_crop(self, embedding: np.ndarray) -> "LabelEvidence":
        """Until a label is sure, the newest crop decides alone, as an arm may have hidden the thing in the others."""
        return replace(self, crops=(*(self.crops if self.label else ()), Crop(embedding)))

    def with_logits(self, logits: dict[str, float]) -> "LabelEvidence":
        """Of the newest crop in one more keyframe. Once there is a label, only a new crop or new labels can undo it."""
        crop, rejected = self.crops[-1], self.rejected | {label for label, z in logits.items() if z == -np.inf}
        if self.label and crop.logits.keys() >= logits.keys():
            return replace(self, rejected=rejected)
        logits = {label: max(z, UNLIKELY_LOGIT) for label, z in logits.items()}
        count = crop.keyframes if crop.logits.keys() == logits.keys() else 0  # Labels compete, so new ones start anew.
        weight = max(1 / (count + 1), NUMBERS.min_keyframe_weight)
        mean = {label: z + (1 - weight) * (crop.logits.get(label, z) - z) for label, z in logits.items()}
        return replace(self, crops=(*self.crops[:-1], Crop(crop.embedding, mean, count + 1)), rejected=rejected)

    def without_label(self, for_good: bool = False) -> "LabelEvidence":
        rejected = self.rejected | {self.label} if for_good else self.rejected
        return replace(self, label="", is_shown=False, crops=self.crops[-1:], rejected=rejected)

    def allowing(self, label: str) -> "LabelEvidence":
        """The label is no longer rejected. The crops lose their logits of it, so that the newest is scored again."""
        crops = (replace(c, logits={word: z for word, z in c.logits.items() if word != label}) for c in self.crops)
        return replace(self, crops=tuple(crops), rejected=self.rejected - {label})

    def bears_out_label(self, labels: Sequence[str], min_confidence: float) -> bool:
        """False once its label has become unlikely, or another is sure and has clearly overtaken it."""
        own = self.probabilities.get(self.label, 0.0) if self.label in labels else 0.0
        is_overtaken = self.best[1] >= min_confidence and (
            own < min_confidence or self.best[1] > own + NUMBERS.min_lead
        )
        return self.is_shown or not (own < NUMBERS.kept_share * min_confidence or is_overtaken)
