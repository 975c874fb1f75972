"""The probability of each label for each box, gathered over the keyframes in which the box stays where it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from ...core.geometry.boxes import overlaps, warped
from ..finders.proposals import Proposals
from ..following.picture import Picture, alike
from .features import WHOLE, Labels, checker_features, gate_features
from .shortlist import LEAST_GATE_LOGIT, shortlist
from .siglip.checker import Checker
from .weights import NamingWeights

_SAME_SPOT, _PATCH = 0.6, (12, 12)  # an overlap, and the cells in which a box's pixels are compared
_UNCHANGED, _STILL = 0.7, 0.85  # shares of those cells: since its crop, and since the last keyframe
_LATER_CROPS = 3  # in a keyframe after a scene's first, which bounds its time
_LEAST_WEIGHT = 0.25  # of a new keyframe in the evidence, so that an early mistake fades
_PATIENCE = 6  # keyframes for which an unseen spot keeps its crop, as the arm may only be passing
_SAME_THING = 0.9  # the cosine from which two crops show one thing
_TAUGHT_LOGIT = 3.0  # of a box that shows what the user gave that label


@dataclass(eq=False)
class _Spot:
    """A place in the picture where the finder keeps seeing something."""

    box: np.ndarray
    patch: np.ndarray  # its pixels in the last keyframe that had it
    embedding: np.ndarray | None = None
    cropped: np.ndarray | None = None  # its pixels when that was taken
    logits: dict[str, float] = field(default_factory=dict)
    keyframes: int = 0  # in those logits
    missed: int = 0


@dataclass(frozen=True)
class Named:
    index: int  # among the proposals
    box: np.ndarray
    logits: dict[str, float]  # that the box is a whole thing with this label
    embedding: np.ndarray

    @cached_property
    def label(self) -> str:
        return max(self.logits, key=self.logits.__getitem__)

    @property
    def probability(self) -> float:
        return float(expit(self.logits[self.label]))


class Namer:
    def __init__(self, open_checker: Callable[[], Checker], weights: NamingWeights):
        self._open_checker, self._weights = open_checker, weights
        self._spots: list[_Spot] = []
        self._words = lru_cache(1)(lambda *labels: Labels.of(labels, self.checker.vocabulary.embed(labels), weights))
        self._taught: list[tuple[str, np.ndarray, bool]] = []  # a label, a crop's embedding, and whether it is one
        self._untaught: list[tuple[str, np.ndarray, np.ndarray, bool]] = []  # the same as a picture and a box

    @cached_property
    def checker(self) -> Checker:
        """Loaded with the first label, so that following shown objects never needs it."""
        return self._open_checker()

    def prepare(self, labels: Sequence[str]) -> None:
        if labels:
            self.checker.vocabulary.embed(labels)

    def teach(self, label: str, rgb: np.ndarray, box: np.ndarray, is_one: bool) -> None:
        """What looks like this box has the label or, if not `is_one`, never has."""
        self._untaught.append((label, rgb, box, is_one))

    def name(
        self,
        rgb: np.ndarray,
        picture: Picture,
        proposals: Proposals,
        traits: np.ndarray,
        labels: Sequence[str],
        warp: np.ndarray | None,
        settled: np.ndarray,
    ) -> list[Named]:
        """Best first."""
        while self._untaught:
            label, example, box, is_one = self._untaught.pop(0)
            self._taught.append((label.casefold(), self.checker.embed(example, box[None])[0], is_one))
        words = self._words(*labels)
        chosen, first_opinion = self._shortlist(proposals, traits, labels, words, picture.size)
        spots = self._spots_at(proposals.boxes[list(chosen)], rgb, picture, warp, settled)
        if not (rows := [row for row, spot in enumerate(spots) if spot]):
            return []
        known, indices = [spot for spot in spots if spot], np.array(list(chosen))[rows]
        embeddings = np.array([spot.embedding for spot in known])
        second_opinion = checker_features(embeddings, proposals.boxes[indices], words, picture.size)
        if first_opinion is None:
            network, features = "label_any_finder", second_opinion
        else:
            network, features = "label", np.concatenate([first_opinion[rows], second_opinion], -1)
        (scale, bias), named = self._weights.calibrations[network], []
        alone = self._weights.networks[network](features)[..., 0]
        is_second = np.array(list(chosen.values()))[rows]
        logits = scale * words.competing(alone, proposals.boxes[indices], embeddings, is_second) + bias
        for spot, index, embedding, row in zip(known, indices.tolist(), embeddings, logits, strict=True):
            spot.keyframes += 1
            weight = max(1 / spot.keyframes, _LEAST_WEIGHT)
            new = dict(zip(labels, row.tolist(), strict=True))
            spot.logits = {
                label: new[label] + (1 - weight) * (spot.logits.get(label, z) - z) for label, z in new.items()
            }
            named.append(Named(index, spot.box, self._corrected(spot.logits, embedding), embedding))
        return sorted(named, key=lambda each: -each.probability)

    def _shortlist(
        self, proposals: Proposals, traits: np.ndarray, labels: Sequence[str], words: Labels, size: tuple[int, int]
    ) -> tuple[dict[int, bool], np.ndarray | None]:
        """With the finder's own opinion of each, if naming is fitted to this finder."""
        if proposals.everyday_logits is None:
            return shortlist(
                proposals.boxes, proposals.logits[:, : len(labels)], labels, traits[:, WHOLE], -np.inf
            ), None
        features = gate_features(proposals, traits, words, size)
        gate = self._weights.networks["gate"](features)
        chosen = shortlist(proposals.boxes, gate[..., 0], labels, traits[:, WHOLE], LEAST_GATE_LOGIT)
        return chosen, np.concatenate([features[list(chosen)], gate[list(chosen)]], -1)

    def _spots_at(
        self, boxes: np.ndarray, rgb: np.ndarray, picture: Picture, warp: np.ndarray | None, settled: np.ndarray
    ) -> list[_Spot | None]:
        """For each box its spot, if that has a crop of what is there now. A new crop waits until the box is still."""
        earlier = [] if warp is None else self._spots
        for spot in earlier:
            spot.box, spot.missed = warped(spot.box, warp), spot.missed + 1  # type: ignore[arg-type]
        self._spots, result, due = [], list[_Spot | None](), list[_Spot]()
        for box, is_settled in zip(
            boxes.astype(float), overlaps(boxes, settled).max(1, initial=0) > _SAME_SPOT, strict=True
        ):
            fits = overlaps(box[None], np.array([spot.box for spot in earlier]).reshape(-1, 4))[0]
            is_old = fits.max(initial=0) > _SAME_SPOT
            spot = earlier.pop(int(fits.argmax())) if is_old else _Spot(box, picture.cut(box, _PATCH))
            patch = picture.cut(spot.box, _PATCH)
            is_current = spot.cropped is not None and alike(patch, spot.cropped).mean() > _UNCHANGED
            is_still = is_old and spot.missed == 1 and alike(patch, spot.patch).mean() > _STILL
            if warp is None or (is_still and not is_current and not is_settled and len(due) < _LATER_CROPS):
                spot.box, spot.cropped, spot.keyframes, is_current = box, picture.cut(box, _PATCH), 0, True
                due.append(spot)
            elif spot.cropped is None:
                spot.box = box
            spot.patch, spot.missed = picture.cut(spot.box, _PATCH), 0
            self._spots.append(spot)
            result.append(spot if is_current else None)
        self._spots += [spot for spot in earlier if spot.embedding is not None and spot.missed <= _PATIENCE]
        for spot, embedding in zip(due, self.checker.embed(rgb, np.array([spot.box for spot in due])), strict=True):
            spot.embedding = embedding
        return result

    def _corrected(self, logits: dict[str, float], embedding: np.ndarray) -> dict[str, float]:
        """The user's word wins, and a later one over an earlier."""
        for taught, example, is_one in self._taught:
            if embedding @ example > _SAME_THING:
                ruled_out = [label for label in logits if (label.casefold() == taught) != is_one]
                logits = {label: max(z, _TAUGHT_LOGIT) if is_one else z for label, z in logits.items()}
                logits |= dict.fromkeys(ruled_out, -10.0)
        return logits
