"""One state from several photos of a still scene, with no poses. Labels say which thing is which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.predicates import CAMERA_RELATIVE, PREDICATES, UNKNOWN, columns
from ..core.scene import SceneObject, boxes_of
from ..core.settings import setting
from ..facts.consistency import BASE, BASE_COLUMNS, IN, ON
from ..facts.derived import Singles, all_truths
from ..facts.model import FALSE, TRUE, NamedObject, Snapshot
from ..labels.kinds import can_contain, is_surface
from ..models.predictor import Predictor
from ..seeing.detect import colour_histograms
from .stacks import best_supports, without


@dataclass(frozen=True)
class PhotoNumbers:
    least_chance: float = setting(
        0.01, "Of any support, whatever the model says. More trusts a view less.", (0.001, 0.2)
    )
    hidden_chance: float = setting(
        0.05, "That a support or a load in the frame goes unseen. More guesses.", (0.005, 0.5)
    )
    stacked_logit: float = setting(
        -0.5, "For each thing on another, before any photo. More stacks the unseen.", (-3, 0)
    )
    sure_margin: float = setting(3.0, "Logits by which a support must be the best. Less is sure more often.", (1, 10))


NUMBERS = PhotoNumbers()
_ORDER_WEIGHT = 0.25  # The distance in colours that outweighs the order of two twins.


@dataclass(frozen=True)
class Sightings:
    """One photo. Rows and columns go by the names."""

    things: list[SceneObject | None]
    chances: np.ndarray  # (N, N, BASE), which are NaN for a thing that is not in it.
    size: tuple[int, int]


def sightings_in(
    photos: Sequence[tuple[np.ndarray, list[SceneObject]]], labels: Mapping[str, str], predictor: Predictor
) -> list[Sightings]:
    """Each photo comes with its labelled things. The relation model sees those alone, and none of their parts."""
    views, count = [], len(labels)
    for (rgb, _), things in zip(photos, _bound(photos, labels), strict=True):
        rows, seen = [row for row, thing in enumerate(things) if thing], list(filter(None, things))
        chances = np.full((count, count, len(BASE)), np.nan)
        prediction = predictor.predict(rgb, boxes_of(seen), labels=[thing.label for thing in seen])
        for name, column in columns(prediction.meanings).items():
            if name in BASE:
                chances[..., BASE.index(name)][np.ix_(rows, rows)] = prediction.probabilities[..., column]
        views.append(Sightings(things, chances, (rgb.shape[1], rgb.shape[0])))
    return views


def _bound(
    photos: Sequence[tuple[np.ndarray, list[SceneObject]]], labels: Mapping[str, str]
) -> list[list[SceneObject | None]]:
    """Twins go from left to right, and up a stack, in the first photo that has most of them. Colours do the rest."""
    bound: list[list[SceneObject | None]] = [[None] * len(labels) for _ in photos]
    for label in set(labels.values()):
        rows = [row for row, own in enumerate(labels.values()) if own == label]
        twins = [_in_order([t for t in things if t.label == label][: len(rows)]) for _, things in photos]
        colours = [colour_histograms(rgb, boxes_of(own)) for (rgb, _), own in zip(photos, twins, strict=True)]
        first = max(colours, key=len)
        for own, theirs, things in zip(twins, colours, bound, strict=True):
            distances = np.abs(theirs[:, None] - first).sum(-1) / 2
            # Twins that look alike keep their order if all are in view. Otherwise they cannot be told apart.
            is_whole = len(own) == len(first)
            distances += _ORDER_WEIGHT * is_whole * (1 - np.eye(len(own), len(first)))
            for thing, place in zip(*linear_sum_assignment(distances), strict=True):
                if is_whole or (distances[thing] < distances[thing, place] + _ORDER_WEIGHT).sum() == 1:
                    things[rows[place]] = own[thing]
    return bound


def _in_order(twins: list[SceneObject]) -> list[SceneObject]:
    def place(thing: SceneObject) -> tuple[float, float]:
        middle = (thing.box[0] + thing.box[2]) / 2
        lowest = max((other for other in twins if other.box[0] < middle < other.box[2]), key=lambda t: t.box[3])
        return lowest.box[0] + lowest.box[2], -thing.box[3]

    return sorted(twins, key=place)


def support_scores(views: Sequence[Sightings]) -> np.ndarray:
    """(N, N + 1): the log-likelihood that each thing rests on or in each other, or last on the table."""
    count = len(views[0].things)
    scores = np.zeros((count, count + 1))
    for view in views:
        sure = np.array([thing.score if thing else 0.0 for thing in view.things])
        boxes = np.array([thing.box if thing else (0, 0, 0, 0) for thing in view.things])
        room = np.array([boxes[:, 1], view.size[1] - boxes[:, 3]]) / np.maximum(boxes[:, 3] - boxes[:, 1], 1)
        resting = np.nan_to_num(view.chances[..., ON] + view.chances[..., IN]).clip(0, 1)
        alone = np.maximum(1 - resting.sum(1), NUMBERS.least_chance)
        odds = np.maximum(resting, NUMBERS.least_chance) / alone[:, None]
        # A neighbour above or below goes unseen as far as the picture's edge would cut off one of the thing's own size.
        unseen_load, unseen_support = np.clip(1 - room, NUMBERS.hidden_chance, 1)
        subject, support = sure[:, None], sure[None]
        scores[:, :-1] += np.log(
            subject * support * odds
            + subject * (1 - support) * unseen_support[:, None]
            + (1 - subject) * support * unseen_load
            + (1 - subject) * (1 - support)
        )
    scores[:, :-1] += NUMBERS.stacked_logit
    return scores


def likeliest_states(views: Sequence[Sightings], labels: Mapping[str, str], are_towers: bool) -> list[Snapshot]:
    """The likeliest one first, and then those that are nearly as likely. In towers, a thing carries one other."""
    scores, words = support_scores(views), list(labels.values())
    is_table = np.array([is_surface(label) for label in words])
    carries_one = np.array([are_towers and not can_contain(label) for label in words], bool) & ~is_table
    best, total = best_supports(scores, carries_one)
    others = (best_supports(without(scores, thing, support), carries_one) for thing, support in enumerate(best))
    close = [supports for supports, own in others if own > total - NUMBERS.sure_margin]
    return [_snapshot(views, labels, supports) for supports in (best, *close)]


def _snapshot(views: Sequence[Sightings], labels: Mapping[str, str], supports: list[int]) -> Snapshot:
    count, all_chances = len(labels), np.array([view.chances for view in views])
    counts = (~np.isnan(all_chances)).sum(0)
    chances = np.nansum(all_chances, 0) / np.maximum(counts, 1)
    beliefs = np.where(counts > 0, chances > 0.5, UNKNOWN)
    # Left, right, front and behind are as the first photo has them.
    for plane in (plane for plane, column in enumerate(BASE_COLUMNS) if PREDICATES[column] in CAMERA_RELATIVE):
        beliefs[..., plane] = np.where(np.isnan(all_chances[0, ..., plane]), UNKNOWN, all_chances[0, ..., plane] > 0.5)
    beliefs[..., [ON, IN]] = FALSE
    for thing, support in enumerate(supports):
        if support < count:
            beliefs[thing, support, IN if chances[thing, support, IN] > chances[thing, support, ON] else ON] = TRUE
    free = np.full(count, TRUE)
    truths = all_truths(beliefs, Singles(free, free, np.full(count, FALSE), TRUE))[:-1, :-1]
    objects = tuple(NamedObject(name, SceneObject("", label, (0, 0, 0, 0))) for name, label in labels.items())
    return Snapshot(objects, truths, np.zeros_like(truths))
