"""The evidence for each label of each track, from the finder's logits and the checker's look at a few crops."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from ..core.geometry.boxes import iou
from ..core.settings import setting
from ..models.finders.proposals import Proposals
from ..models.siglip.checker import Checker
from .features import WHOLE, Labels, checker_features, gate_features
from .kinds import is_surface
from .shortlist import LEAST_GATE_LOGIT, are_one_thing, shortlist
from .weights import NamingWeights


@dataclass(frozen=True)
class LabelNumbers:
    max_crops: int = setting(3, "Crops of a labelled track that are scored. More cost time.", (1, 8))
    min_keyframe_weight: float = setting(0.25, "Of a new keyframe in a crop's logits. More flickers.", (0.05, 1))
    kept_share: float = setting(0.4, "Share of min_confidence that keeps a label. More withdraws sooner.", (0.3, 1))
    min_lead: float = setting(0.2, "By which a label replaces one that is sure too. Less flickers.", (0.05, 0.4))
    min_candidate: float = setting(0.15, "Probability at which a label is possible. More risks `every`.", (0.02, 0.5))
    same_crop_cosine: float = setting(0.9, "From which a crop shows an example. More misses its views.", (0.8, 0.99))
    taught_logit: float = setting(3.0, "Of a crop that shows an example. More outweighs other views.", (1, 6))
    same_box_iou: float = setting(0.6, "At which two labels compete for a thing. More lets doubles in.", (0.4, 0.9))
    same_box_iou_surface: float = setting(0.8, "The same, between a surface and a thing on it.", (0.6, 0.95))


NUMBERS = LabelNumbers()
_RULED_OUT = -10.0


@dataclass(frozen=True, eq=False)
class Crop:
    embedding: np.ndarray
    logits: dict[str, float] = field(default_factory=dict)  # Averaged over the keyframes in which it was current.
    keyframes: int = 0


@dataclass(frozen=True)
class LabelEvidence:
    """What one camera has on one track."""

    label: str = ""  # Empty until one is sure.
    is_shown: bool = False  # The user gave the label, so no model changes it.
    crops: tuple[Crop, ...] = ()
    first_opinion: dict[str, float] = field(default_factory=dict)  # The finder's logits, which serve until a crop.
    rejected: frozenset[str] = frozenset()

    @cached_property
    def probabilities(self) -> dict[str, float]:
        """Crops that were scored among other labels do not count, as a new label may fit better."""
        if self.is_shown:
            return {self.label: 1.0}
        latest = self.crops[-1].logits if self.crops else self.first_opinion
        scored = [crop.logits for crop in self.crops if crop.logits.keys() >= latest.keys()] or [latest]
        return {
            label: float(expit(sum(logits[label] for logits in scored) / len(scored)))
            for label in latest
            if label not in self.rejected
        }

    @property
    def best(self) -> tuple[str, float]:
        return max(self.probabilities.items(), key=lambda entry: entry[1], default=("", 0.0))

    @property
    def wants_crop(self) -> bool:
        return not self.is_shown and len(self.crops) < NUMBERS.max_crops

    def candidates(self, labels: Sequence[str]) -> list[str]:
        likely = [label for label in labels if self.probabilities.get(label, 0) >= NUMBERS.min_candidate]
        return sorted(likely, key=lambda label: -self.probabilities[label])

    def with_crop(self, embedding: np.ndarray) -> "LabelEvidence":
        """Until a label is sure, the newest crop decides alone, as an arm may have hidden the thing in the others."""
        return replace(self, crops=(*(self.crops if self.label else ()), Crop(embedding)))

    def with_logits(self, logits: dict[str, float]) -> "LabelEvidence":
        """Of the newest crop in one more keyframe. Once there is a label, only a new crop or new labels can undo it."""
        crop = self.crops[-1]
        if self.label and crop.logits.keys() >= logits.keys():
            return self
        count = crop.keyframes if crop.logits.keys() == logits.keys() else 0  # Labels compete, so new ones start anew.
        weight = max(1 / (count + 1), NUMBERS.min_keyframe_weight)
        mean = {label: z + (1 - weight) * (crop.logits.get(label, z) - z) for label, z in logits.items()}
        return replace(self, crops=(*self.crops[:-1], Crop(crop.embedding, mean, count + 1)))

    def without_label(self, for_good: bool = False) -> "LabelEvidence":
        rejected = self.rejected | {self.label} if for_good else self.rejected
        return replace(self, label="", is_shown=False, crops=self.crops[-1:], rejected=rejected)

    def bears_out_label(self, labels: Sequence[str], min_confidence: float) -> bool:
        """False once its label has become unlikely, or another is sure and has clearly overtaken it."""
        own = self.probabilities.get(self.label, 0.0) if self.label in labels else 0.0
        is_overtaken = self.best[1] >= min_confidence and (
            own < min_confidence or self.best[1] > own + NUMBERS.min_lead
        )
        return self.is_shown or not (own < NUMBERS.kept_share * min_confidence or is_overtaken)


@dataclass(frozen=True)
class Shortlist:
    """The boxes of one keyframe that are worth a crop."""

    labels: Sequence[str]
    indices: list[int]  # Among the proposals.
    boxes: np.ndarray
    is_second: np.ndarray
    logits: np.ndarray  # (N, labels), by the finder alone.
    features: np.ndarray | None  # Behind those logits, if the networks are fitted to this finder.
    size: tuple[int, int]


class LabelScorer:
    def __init__(self, open_checker: Callable[[], Checker], weights: NamingWeights):
        self._open_checker, self._weights = open_checker, weights
        self._words = lru_cache(1)(lambda *labels: Labels.of(labels, self.checker.vocabulary.embed(labels), weights))
        self._examples: list[tuple[str, bool, Callable[[], np.ndarray]]] = []

    @cached_property
    def checker(self) -> Checker:
        """Loaded with the first label, or when a shown thing is first sought in another picture."""
        return self._open_checker()

    def prepare(self, labels: Sequence[str]) -> None:
        if labels:
            self.checker.vocabulary.embed(labels)

    def teach(self, label: str, rgb: np.ndarray, box: np.ndarray, is_one: bool) -> None:
        """What looks like this box has the label or, if not `is_one`, never has."""
        embedding = lru_cache(1)(lambda: self.checker.embed(rgb, box[None])[0])
        self._examples.append((label.casefold(), is_one, embedding))

    def resemblance(self, rgb: np.ndarray, label: str, box: np.ndarray) -> float:
        """The cosine of this box's crop to the nearest thing that was shown with this label."""
        shown = [example() for taught, is_one, example in list(self._examples) if is_one and taught == label.casefold()]
        return float(max(np.array(shown) @ self.checker.embed(rgb, box[None])[0])) if shown else 1.0

    def shortlist(
        self, proposals: Proposals, traits: np.ndarray, labels: Sequence[str], size: tuple[int, int]
    ) -> Shortlist:
        features, logits, least = None, proposals.logits[:, : len(labels)], -np.inf
        if labels and proposals.everyday_logits is not None:
            features = gate_features(proposals, traits, self._words(*labels), size)
            logits, least = self._weights.networks["gate"](features)[..., 0], LEAST_GATE_LOGIT
        chosen = shortlist(proposals.boxes, logits, labels, traits[:, WHOLE], least)
        indices, is_second = list(chosen), np.array(list(chosen.values()), bool)
        features = None if features is None else features[indices]
        return Shortlist(labels, indices, proposals.boxes[indices], is_second, logits[indices], features, size)

    def score(self, listed: Shortlist, rows: list[int], embeddings: np.ndarray) -> list[dict[str, float]]:
        """The logit of each label for these rows of the shortlist, given a crop of each."""
        words, boxes = self._words(*listed.labels), listed.boxes[rows]
        network, features = "label_any_finder", checker_features(embeddings, boxes, words, listed.size)
        if listed.features is not None:
            first_opinion = listed.features[rows], listed.logits[rows, :, None]
            network, features = "label", np.concatenate([*first_opinion, features], -1)
        scale, bias = self._weights.calibrations[network]
        alone = self._weights.networks[network](features)[..., 0]
        logits = scale * words.competing(alone, boxes, embeddings, listed.is_second[rows]) + bias
        return [
            self._corrected(dict(zip(listed.labels, row, strict=True)), embedding)
            for row, embedding in zip(logits.tolist(), embeddings, strict=True)
        ]

    def _corrected(self, logits: dict[str, float], embedding: np.ndarray) -> dict[str, float]:
        """The user's word wins, and a later one over an earlier."""
        for taught, is_one, example in list(self._examples):
            if embedding @ example() > NUMBERS.same_crop_cosine:
                ruled_out = [label for label in logits if (label.casefold() == taught) != is_one]
                logits = {label: max(z, NUMBERS.taught_logit) if is_one else z for label, z in logits.items()}
                logits |= dict.fromkeys(ruled_out, _RULED_OUT)
        return logits


def distinct(claims: Mapping[int, tuple[str, np.ndarray]], taken: Sequence[tuple[str, np.ndarray]] = ()) -> list[int]:
    """The keys of the labelled boxes that are no other name for, or part of, one that is taken or came before."""
    taken, kept = list(taken), []
    for index, claim in claims.items():
        if not any(_is_the_same(*claim, *other) for other in taken):
            taken.append(claim)
            kept.append(index)
    return kept


def _is_the_same(label: str, box: np.ndarray, other_label: str, other: np.ndarray) -> bool:
    if label == other_label:
        return are_one_thing(box, other)
    are_alike = is_surface(label) == is_surface(other_label)
    return iou(box, other) > (NUMBERS.same_box_iou if are_alike else NUMBERS.same_box_iou_surface)
