"""The logit of each label for a keyframe's boxes, from the finder, the checker, the colours and the examples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..models.finders.proposals import Proposals
from ..models.siglip.checker import Checker
from .colours import NUMBERS as COLOURS
from .colours import colour_logits, colours_in
from .examples import ShownInView, Taught
from .features import WHOLE, Labels, checker_features, gate_features
from .shortlist import LEAST_GATE_LOGIT, shortlist
from .weights import NamingWeights


@dataclass(frozen=True)
class Shortlist:
    """The boxes of one keyframe that are worth a crop."""

    labels: Sequence[str]
    counts: np.ndarray  # How many things are known to have each label, or 0.
    indices: list[int]  # Among the proposals.
    boxes: np.ndarray
    is_second: np.ndarray
    logits: np.ndarray  # (N, labels), by the finder alone.
    colours: np.ndarray  # (N, labels) to add to any logits.
    features: np.ndarray | None  # Behind the finder's logits, if the networks are fitted to this finder.
    size: tuple[int, int]


class LabelScorer:
    def __init__(self, open_checker: Callable[[], Checker], weights: NamingWeights):
        self._open_checker, self._weights, self.taught = open_checker, weights, Taught(lambda: self.checker)
        self._words = lru_cache(1)(lambda *labels: Labels.of(labels, self.checker.vocabulary.embed(labels), weights))

    @cached_property
    def checker(self) -> Checker:
        """Loaded with the first label, or when a shown thing is first sought in another picture."""
        return self._open_checker()

    def prepare(self, labels: Sequence[str]) -> None:
        if labels:
            self.checker.vocabulary.embed(labels)

    def shortlist(
        self,
        rgb: np.ndarray,
        proposals: Proposals,
        traits: np.ndarray,
        labels: Sequence[str],
        present: Mapping[str, int],
    ) -> Shortlist:
        size, counts = (rgb.shape[1], rgb.shape[0]), np.array([present.get(label, 0) for label in labels], int)
        features, logits, least = None, proposals.logits[:, : len(labels)], -np.inf
        if labels and proposals.everyday_logits is not None:
            features = gate_features(proposals, traits, self._words(*labels), size)
            logits, least = self._weights.networks["gate"](features)[..., 0], LEAST_GATE_LOGIT
        colours = colour_logits(rgb, proposals.boxes, labels)
        chosen = shortlist(rgb, proposals.boxes, logits + colours, labels, traits[:, WHOLE], least, counts.tolist())
        rows, is_second = list(chosen), np.array(list(chosen.values()), bool)
        features = None if features is None else features[rows]
        boxes = proposals.boxes[rows]
        return Shortlist(labels, counts, rows, boxes, is_second, logits[rows], colours[rows], features, size)

    def score(
        self, listed: Shortlist, rows: list[int], embeddings: np.ndarray, in_view: ShownInView
    ) -> list[dict[str, float]]:
        """The logit of each label for these rows of the shortlist, given a crop of each."""
        words, boxes = self._words(*listed.labels), listed.boxes[rows]
        network, features = "label_any_finder", checker_features(embeddings, boxes, words, listed.size)
        if listed.features is not None:
            first_opinion = listed.features[rows], listed.logits[rows, :, None]
            network, features = "label", np.concatenate([*first_opinion, features], -1)
        scale, bias = self._weights.calibrations[network]
        alone = self._weights.networks[network](features)[..., 0]
        # However sure the models are that it is a block, they say little of its colour.
        most = np.where([bool(colours_in(label)) for label in listed.labels], COLOURS.max_logit, np.inf)
        alone = np.minimum(alone, most) + listed.colours[rows]
        logits = scale * words.competing(alone, boxes, embeddings, listed.is_second[rows], listed.counts > 0) + bias
        named = [dict(zip(listed.labels, row, strict=True)) for row in logits.tolist()]
        return self.taught.corrected(named, embeddings, boxes, in_view)
