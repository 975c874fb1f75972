"""What the two models say of a box and a label, as numbers for the fitted networks. Fitting uses the same code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from ..core.geometry.boxes import areas, centre, overlaps, shared_areas, sides
from ..models.finders.proposals import ARM_LABELS, Proposals
from ..models.towers.text import unit
from .colours import colours_in
from .shortlist import WITHIN
from .weights import CHECKER_SCALE, NamingWeights

TRAITS = ("whole", "gripper", "surface")  # what the `traits` network says of a box, whatever its label
WHOLE, GRIPPER, SURFACE = range(len(TRAITS))
SYNONYM = 0.45  # the likeness from which two words may mean one thing
_NEIGHBOURS = 10
_IN_CROP = 0.3  # share of the smaller of two boxes that lies in the other
_ALIKE = 0.4, 0.65  # cosines between which two crops go from being of two kinds to being of one
_LIKELY_LOGIT = -0.5  # about 0.6, once calibrated
_CLOSE_LOGITS = 0.75  # A label that ties with another counts against it in full, and one this far behind not at all.
_RULED_OUT = -6.0
_MAX_RIVAL_PENALTY = 2.0  # the most that a logit loses to a surer box
_TWINS_LEAD = 1.0  # the logits by which one of two overlapping twins may well be surer
_TABLE_WORDS = ("table", "counter", "desk", "floor")  # Among the everyday words. The networks are fitted to these.


@dataclass(frozen=True)
class Labels:
    """The user's labels among the everyday words, which stand for everything else that a box could be."""

    embeddings: np.ndarray  # (L, D), the checker's
    everyday: np.ndarray  # (W, D)
    likeness: np.ndarray  # (L, W), from 0 for an unrelated word to 1 for the same
    rivals: np.ndarray  # (L, W): whether that word's fitting a box speaks against the label
    arm: np.ndarray  # (W,)
    surface: np.ndarray  # (L, 1): how like a table each is
    references: np.ndarray  # (R, D): crops of all kinds of things
    reference_margins: np.ndarray  # (R, L): how well each label fits those, or NaN where it is the right one
    compete: np.ndarray  # (L, L): whether a thing cannot have both labels

    @classmethod
    def of(cls, labels: Sequence[str], embeddings: np.ndarray, weights: NamingWeights) -> "Labels":
        words, everyday = list(weights.checker_words), np.array(list(weights.checker_words.values()))
        own, theirs = (each - everyday.mean(0) for each in (embeddings, everyday))
        likeness = own @ theirs.T / np.outer(np.linalg.norm(own, axis=1), np.linalg.norm(theirs, axis=1))
        rivals = np.array([[not _stems(label) & _stems(word) for word in words] for label in labels])
        surface = likeness[:, np.isin(words, _TABLE_WORDS)].max(1, keepdims=True)
        fits = CHECKER_SCALE * weights.references @ embeddings.T - weights.reference_levels[:, None]
        is_right = {
            word: [bool(_stems(word) & _stems(label)) for label in labels] for word in {*weights.reference_labels}
        }
        fits[np.array([is_right[word] for word in weights.reference_labels], bool).reshape(fits.shape)] = np.nan
        colours = [set(colours_in(label)) for label in labels]
        compete = (unit(own) @ unit(own).T < SYNONYM) | np.array(
            [[bool(a and b and not a & b) for a in colours] for b in colours]
        )
        return cls(
            embeddings,
            everyday,
            likeness,
            rivals,
            np.isin(words, ARM_LABELS),
            surface,
            weights.references,
            fits,
            compete,
        )

    @cached_property
    def usual_margins(self) -> np.ndarray:
        """(L, 2): how well each label fits a typical crop of another thing, and one in twenty."""
        return np.nanquantile(self.reference_margins, [0.5, 0.95], axis=0).T

    def competing(
        self,
        logits: np.ndarray,
        boxes: np.ndarray,
        crops: np.ndarray,
        is_second: np.ndarray,
        is_counted: np.ndarray | bool = False,
    ) -> np.ndarray:
        """(N, L) logits, each judged alone, as those of a choice. Synonyms, such as cup and mug, do not compete.

        Nor does a label that another box in the same crop explains: a cup with a spoon beside it is no less a cup.
        For a label that `is_counted` only nested boxes compete here, as the assignment knows how many have it.
        """
        shared, smaller = shared_areas(boxes, boxes), np.minimum.outer(areas(boxes), areas(boxes))
        is_apart = shared <= _IN_CROP * smaller
        is_near = ~is_apart & (overlaps(boxes, boxes) < 0.8)
        is_explained = (is_near[..., None] & (logits[None] > np.maximum(logits[:, None], 0))).any(1)
        # Each logit has met the everyday words already. So a label that is far behind would count twice.
        is_close = np.clip(1 - (logits[..., None] - logits[:, None]) / _CLOSE_LOGITS, 0, 1)
        chosen = logits - np.log1p(((np.exp(logits) * ~is_explained)[:, None] * self.compete * is_close).sum(-1))
        chosen -= _MAX_RIVAL_PENALTY * _rival_penalty(chosen, is_apart, self._alike(crops)) * np.logical_not(is_counted)
        # A second choice that shares its place and label with a first one is a part of that thing, or a loose box.
        is_likely = (chosen > _LIKELY_LOGIT) & (chosen == chosen.max(1, keepdims=True))
        shares_place = np.where(is_counted, (shared > WITHIN * smaller)[..., None], ~is_apart[..., None])
        gives_way = shares_place & (is_second[:, None] & ~is_second)[..., None] & is_likely
        return np.where(gives_way.any(1), np.minimum(chosen, _RULED_OUT), chosen)

    def _alike(self, crops: np.ndarray) -> np.ndarray:
        """(N, N) from 0 to 1. It goes by which everyday words fit each crop, so that colour hardly counts."""
        kinds = unit((crops - self.references.mean(0)) @ (self.everyday - self.everyday.mean(0)).T)
        return np.interp(kinds @ kinds.T, _ALIKE, (0, 1))


def _rival_penalty(logits: np.ndarray, is_apart: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """(N, L) from 0 to 1: how far surer boxes have the label, and none of them looks like this one.

    The user's word is then accounted for, and things that share a word tend to look alike. A far surer box within
    this one's crop accounts for it too, and is why the two look alike. No logit is raised.
    """
    lead, chance = logits[None] - logits[:, None], expit(logits)[None]
    surer = np.clip(lead, 0, 1) * chance * is_apart[..., None]
    in_crop = np.clip(lead - _TWINS_LEAD, 0, 1) * chance * ~is_apart[..., None]
    return np.maximum(surer.max(1) - (alike[..., None] * surer).max(1), in_crop.max(1))


@lru_cache(4096)
def _stems(label: str) -> set[str]:
    return {word.removesuffix("s") for word in label.lower().split()}


def geometry(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    at_edge = np.abs(boxes / (size * 2) - [0, 0, 1, 1]) < 0.02
    shares = np.log(np.maximum(sides(boxes), 2) / np.sqrt(np.prod(size)))
    return np.column_stack([shares, centre(boxes) / size, at_edge.sum(1)])


def trait_features(proposals: Proposals, size: tuple[int, int]) -> np.ndarray:
    """(K, features)."""
    boxes, everyday, embeddings = proposals.boxes, proposals.everyday_logits, proposals.embeddings
    assert everyday is not None
    fit, anything = proposals.overlaps, _log_sum(everyday)
    is_inside = proposals.shared_areas > 0.8 * np.maximum(areas(boxes), 1)[:, None]
    is_other = (fit < 0.5) & (fit > 0.1)
    # A box is seldom a whole object if one that scores higher lies on it, round it or within it.
    neighbours = (fit > 0.5, is_inside & is_other, is_inside.T & is_other)
    leads = [np.clip(anything - np.where(each, anything, -30).max(1), -6, 6) for each in neighbours]
    votes = np.log1p((fit > 0.6).sum(1))
    return np.column_stack([geometry(boxes, size), anything, everyday.mean(1), *leads, votes, embeddings])


def gate_features(proposals: Proposals, traits: np.ndarray, labels: Labels, size: tuple[int, int]) -> np.ndarray:
    """(K, L, features), from the finder alone."""
    everyday, logits = proposals.everyday_logits, proposals.logits[:, : len(labels.surface)]
    assert everyday is not None
    fit = proposals.overlaps > 0.4
    local_best = np.log(np.maximum(fit @ np.exp(2 * logits.astype(float)), 1e-60)) / 2
    whole = traits[:, WHOLE]
    by_box = [geometry(proposals.boxes, size), traits, whole - np.where(fit, whole, -30).max(1)]
    by_pair = [
        logits,
        logits - logits.mean(0),
        np.maximum(logits - local_best, -8),
        *_contest(logits, everyday, labels),
    ]
    return _joined(by_box, by_pair, labels.surface)


def checker_features(embeddings: np.ndarray, boxes: np.ndarray, labels: Labels, size: tuple[int, int]) -> np.ndarray:
    """(N, L, features), from the crops alone."""
    logits, everyday = (CHECKER_SCALE * embeddings @ words.T for words in (labels.embeddings, labels.everyday))
    arm = _log_sum(everyday[:, labels.arm]) - _log_sum(everyday)
    by_box = [geometry(boxes, size), np.log(np.clip(sides(boxes).max(1), 16, 128)), everyday.max(1), arm]
    # Some words, such as `sponge`, fit any blurred thing. So a label must fit this crop better than it fits others.
    margins, others = logits - _log_sum(everyday)[:, None], labels.reference_margins
    usual = labels.usual_margins
    nearest = np.argpartition(-embeddings @ labels.references.T, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    on_similar = np.where(np.isnan(others), usual[:, 0], others)[nearest].mean(1)
    by_pair = [logits, margins - usual[:, 1], margins - on_similar, *_contest(logits, everyday, labels)]
    return _joined(by_box, by_pair, np.column_stack([labels.surface, usual]))


def _contest(logits: np.ndarray, everyday: np.ndarray, labels: Labels) -> list[np.ndarray]:
    """How each label fares against the everyday words. Each result is (boxes, labels)."""
    top = everyday.max(1, keepdims=True)
    weights = np.exp(everyday - top)
    # `mug` beating `cup` says less against a cup than `banana` beating it does.
    unrelated = labels.rivals * expit(20 * (0.3 - labels.likeness))
    margins = [logits - top - np.log(weights @ rivals.T + 1e-9) for rivals in (labels.rivals, unrelated)]
    rank = np.log1p(((everyday[:, None] > logits[..., None]) & labels.rivals).sum(-1, np.int16), dtype=float)
    unusual = (logits - everyday.mean(1, keepdims=True)) / everyday.std(1, keepdims=True)
    kinship = weights @ labels.likeness.T / weights.sum(1, keepdims=True)
    return [*(np.clip(margin, -12, 12) for margin in margins), rank, unusual, kinship]


def _log_sum(logits: np.ndarray) -> np.ndarray:
    """Over the last axis. SciPy's takes several times as long."""
    top = logits.max(-1)
    return top + np.log(np.exp(logits - top[..., None]).sum(-1))


def _joined(by_box: list[np.ndarray], by_pair: list[np.ndarray], by_label: np.ndarray) -> np.ndarray:
    parts = np.column_stack(by_box)[:, None], np.stack(by_pair, -1), by_label[None]
    return np.concatenate(
        [np.broadcast_to(part, (*by_pair[0].shape, part.shape[-1])) for part in parts], -1, dtype="f4"
    )
