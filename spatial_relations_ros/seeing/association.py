"""Which detection each track is: a matrix of scores, a gate, and an assignment."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..core.geometry.boxes import areas, centre, extent, iou, overlaps, share_inside, shared_areas, size_ratio
from ..core.scene import NEVER, SECOND
from ..core.settings import setting
from ..labels.features import WHOLE
from .detect import Detections
from .picture import Picture, colour_roots, middle_weights
from .track import TrackState, is_large


@dataclass(frozen=True)
class Weights:
    """A score is the sum of these, each times its cue. Raising one makes the other cues count for less."""

    embedding: float = setting(1.0, "Times the cosine of the two embeddings.", (0, 2))
    label: float = setting(0.1, "Times how well the box fits the track's label, from 0 to 1.", (0, 1))
    iou: float = setting(0.25, "Times the overlap of the two boxes.", (0, 1))
    iou_lost: float = setting(0.1, "The same for a track that is out of sight.", (0, 1))
    distance: float = setting(0.05, "Taken off for each own size between the two.", (0, 1))
    max_distance: float = setting(3.0, "Own sizes beyond which no more is taken off. More keeps it near.", (1, 100))
    slack: float = setting(0.125, "Share of the frame that is added to an own size. More allows leaps.", (0, 0.5))
    resize: float = setting(0.3, "Taken off for each factor of e in size.", (0, 1))
    colours: float = setting(0.5, "Times the share of colours that a template has in common.", (0, 1))
    min_score: float = setting(0.75, "The gate. More loses tracks, and less lets them slip.", (0.3, 1.5))


@dataclass(frozen=True)
class GateNumbers:
    """A similarity is to the thing as it first was. Recent views cannot tell, as they drift with the track."""

    min_similarity_overlapping: float = setting(0.2, "To continue in place. More drops half-hidden things.", (0, 0.5))
    min_similarity_nearby: float = setting(0.3, "To leap nearby, just after a loss. More loses fast ones.", (0.1, 0.7))
    min_similarity_reacquired: float = setting(0.6, "To return anywhere. Less seizes look-alikes.", (0.3, 0.9))
    nearby_box_sizes: float = setting(2.5, "How far nearby reaches. More seizes neighbours.", (1, 5))
    just_lost_s: float = setting(1.5, "For how long a loss is recent. More seizes neighbours.", (0.5, 5))
    just_lost_misses: int = setting(4, "The same in keyframes that did not find it.", (1, 10))
    colour_weight: float = setting(0.4, "Of shared colours in a similarity. More suffers from shadows.", (0, 1))
    part_weight: float = setting(0.04, "Off a similarity for each logit of being no whole thing.", (0, 0.2))
    growth_weight: float = setting(0.6, "Off a similarity for growing, as a box does that takes in the arm.", (0, 2))
    min_resemblance: float = setting(1.065, "Of a box to an example. Less seizes look-alikes.", (0.9, 1.2))
    finder_weight: float = setting(0.25, "Of the similarity in that, beside the checker's cosine.", (0, 1))
    pile_iou: float = setting(
        0.75, "From which a box is round two things. More lets a cup take in its saucer.", (0.6, 1)
    )
    max_candidates: int = setting(16, "Boxes whose pixels a labelled track checks. More costs time.", (4, 64))
    max_candidates_unlabelled: int = setting(4, "The same for any other track.", (1, 16))


FOR_PROPOSALS, GATES = Weights(), GateNumbers()
# A user's detector gives one box for each thing in each frame, so its label and its place say more than its colours.
FOR_GIVEN = Weights(1.2, 0.7, 0.6, 0.6, 0.5, 100.0, 0.0, 0.4, 0.0, 1.0)
_MIDDLE = middle_weights((14, 14))


def associate(tracks: list[TrackState], detections: Detections, picture: Picture) -> dict[int, tuple[int, float]]:
    """By the track's position: the detection's index, and the score. Labelled tracks choose first, then the best."""
    if not (tracks and len(detections.boxes)):
        return {}
    if detections.given:
        gains = _gated_by_ids(_scores(tracks, detections, picture, FOR_GIVEN), tracks, detections) - FOR_GIVEN.min_score
        pairs = zip(*(each.tolist() for each in linear_sum_assignment(gains.clip(0, 100), maximize=True)), strict=True)
        return {row: (column, np.inf) for row, column in pairs if gains[row, column] > 0}
    # The finder has many boxes for each thing, and a choice rules out those that overlap it. So this one is greedy.
    scores = _gated(_scores(tracks, detections, picture, FOR_PROPOSALS), tracks, detections, picture)
    rows, columns = np.nonzero(scores > FOR_PROPOSALS.min_score)
    is_labelled = np.array([bool(track.label) for track in tracks])
    order = np.lexsort((-scores[rows, columns], ~is_labelled[rows]))
    matches, taken = dict[int, tuple[int, float]](), set[int]()
    # A track claims its own box while it rests, and then the one that it is matched with.
    claims = np.array([track.box for track in tracks])
    meets = (shared_areas(detections.boxes, claims) > 0) & [track.is_resting or track.is_covered for track in tracks]
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row in matches or column in taken:
            continue
        box, rivals = detections.boxes[column], meets[column].nonzero()[0].tolist()
        if all(other == row or _may_share(tracks[row], box, tracks[other], claims[other]) for other in rivals):
            matches[row], claims[row] = (column, float(scores[row, column])), box
            meets[:, row] = shared_areas(box[None], detections.boxes)[0] > 0
            taken.add(column)
    return matches


def similarities(tracks: list[TrackState], detections: Detections) -> np.ndarray:
    """(tracks, detections) cosines to each track's gallery, in which its first two views count more."""
    if not detections.embeddings.size:
        return np.zeros((len(tracks), len(detections.boxes)))
    if detections.given:  # These are shares of colours.
        return np.minimum(np.array([track.embeddings for track in tracks]), detections.embeddings).sum(-1)
    galleries = [track.embeddings or (np.zeros(detections.embeddings.shape[1]),) for track in tracks]
    longest = max(map(len, galleries))
    views = np.array([view for own in galleries for view in own + own[:1] * (longest - len(own))], np.float32)
    cosines = (views @ detections.embeddings.T).reshape(len(tracks), longest, -1)
    return 0.6 * cosines.max(1) + 0.4 * cosines[:, :2].max(1)


def _scores(tracks: list[TrackState], detections: Detections, picture: Picture, weights: Weights) -> np.ndarray:
    boxes, own, no_fit = detections.boxes, np.array([track.box for track in tracks]), np.zeros(len(detections.boxes))
    label_fit = np.array([detections.label_fits.get(track.label, no_fit) for track in tracks])
    has_embeddings = np.array([bool(track.embeddings and detections.embeddings.size) for track in tracks])
    similarity = np.where(has_embeddings[:, None], similarities(tracks, detections), 0.8 * label_fit)
    like_arm = (detections.embeddings @ detections.embeddings[detections.grippers].T).max(1, initial=0)
    distance = cdist(centre(own), centre(boxes))
    distance /= (extent(own) + weights.slack * max(picture.size))[:, None]
    rested = np.array([track.anchors[-1].box if track.anchors else track.box for track in tracks])
    resized = np.minimum(*(np.abs(np.log(extent(boxes) / extent(each)[:, None])) for each in (own, rested)))
    iou_weights = np.array([weights.iou if track.is_visible else weights.iou_lost for track in tracks])
    return (
        weights.embedding * similarity
        + weights.label * label_fit
        + iou_weights[:, None] * overlaps(own, boxes)
        - weights.distance * np.minimum(distance, weights.max_distance)
        - weights.resize * resized
        - np.maximum(like_arm - similarity, 0)
    )


def _gated_by_ids(scores: np.ndarray, tracks: list[TrackState], detections: Detections) -> np.ndarray:
    """A detection with an id of its own is the track with that id, and no other."""
    ours = np.array([track.id if track.has_given_id else "" for track in tracks])[:, None]
    theirs = np.array([item.id for item in detections.given])
    return np.where(ours != theirs, -np.inf, np.where(ours == "", scores, np.inf))


def _gated(scores: np.ndarray, tracks: list[TrackState], detections: Detections, picture: Picture) -> np.ndarray:
    """Only each track's best few boxes are worth a look at their pixels, which adds the colours to their scores."""
    boxes, grippers, gated = detections.boxes, detections.boxes[detections.grippers], np.full(scores.shape, -np.inf)
    colours_of = cache(lambda index: colour_roots(picture.cut(boxes[index], _MIDDLE.shape), _MIDDLE))
    is_possible = (scores >= FOR_PROPOSALS.min_score - FOR_PROPOSALS.colours) & (areas(boxes) >= 16)
    near = overlaps(np.array([track.box for track in tracks]), boxes)
    for row, track in enumerate(tracks):
        is_in_reach = _within_reach(track, boxes, near[row], grippers, picture)
        (possible,) = np.nonzero(is_possible[row] & is_in_reach & ~_are_others(track, tracks, boxes))
        most, passed = GATES.max_candidates if track.label else GATES.max_candidates_unlabelled, dict[int, float]()
        for index in possible[np.argsort(-scores[row, possible])[:most]].tolist():
            shared = [float(colours_of(index) @ anchor.template.colours) for anchor in track.anchors]
            similarity, moments = (
                _similarity_to_first(track, detections, index, shared[0]),
                (track.anchors[0], *track.backdrops),
            )
            is_alike = similarity >= _min_similarity(track, boxes[index], picture)
            if is_alike and not any(moment.shows_the_same(picture, boxes[index]) for moment in moments):
                gated[row, index], passed[index] = scores[row, index] + FOR_PROPOSALS.colours * max(shared), similarity
        # The finder takes a milk carton for a salt shaker. So a thing from another picture needs a second opinion.
        if passed and track.seen_ns == NEVER and detections.resemblance:
            best = int(gated[row].argmax())
            resemblance = detections.resemblance(track.label, boxes[best]) + GATES.finder_weight * passed[best]
            gated[row, (np.arange(len(boxes)) != best) | (resemblance < GATES.min_resemblance)] = -np.inf
    return gated


def _within_reach(
    track: TrackState, boxes: np.ndarray, near: np.ndarray, grippers: np.ndarray, picture: Picture
) -> np.ndarray:
    """`near` is the overlap of each box with the track's."""
    has_never_moved = track.is_resting and iou(track.box, track.anchors[0].box) > 0.7
    if (
        has_never_moved
        or not (track.label or track.is_sure)
        or (track.is_visible and is_large(track.box, picture.size))
    ):
        return near >= 0.5
    if track.is_covered:  # It may have been pushed a little, but has not become what covers it.
        sizes = [extent(track.box), extent(track.anchors[-1].box)]
        return (near >= 0.35) & (np.abs(np.log(extent(boxes)[:, None] / sizes)).min(1) <= 0.2)
    home = track.anchors[-1].box
    if (
        track.is_visible
        and iou(track.box, home) > 0.1
        and (hiding := [g for g in grippers if share_inside(home, g) > 0.5])
    ):
        # The arm hides its place, so it is still there or in that gripper.
        return (near >= 0.3) | (shared_areas(boxes, np.array(hiding)).max(1) > 0.5 * areas(boxes))
    return np.ones(len(boxes), bool)


def _are_others(track: TrackState, tracks: list[TrackState], boxes: np.ndarray) -> np.ndarray:
    """Which boxes show a thing that already stood there while this one rested elsewhere."""
    if track.is_resting or not track.backdrops:
        return np.zeros(len(boxes), bool)
    rested = track.backdrops[-1]
    others = [
        other.anchors[0].box
        for other in tracks
        if other.is_sure
        and other.is_visible
        and other.anchors[0].picture.stamp_ns < rested.picture.stamp_ns
        and share_inside(other.box, other.anchors[0].box) > 0.7
        and max(iou(other.box, rested.box), iou(other.box, track.box)) < 0.3
    ]
    return overlaps(boxes, np.reshape(others, (-1, 4))).max(1, initial=0) > 0.5


def _similarity_to_first(track: TrackState, detections: Detections, index: int, shared: float) -> float:
    if not (track.embeddings and detections.is_fitted):
        return np.inf
    cosine = max(float(detections.embeddings[index] @ first) for first in track.embeddings[:2])
    growth = math.log(size_ratio(detections.boxes[index], track.anchors[0].box))
    doubts = GATES.part_weight * max(-detections.traits[index, WHOLE], 0) + GATES.growth_weight * max(growth - 0.35, 0)
    return cosine + GATES.colour_weight * (shared - 0.6) - doubts


def _min_similarity(track: TrackState, box: np.ndarray, picture: Picture) -> float:
    """A weak box may continue a track. To bring a lost one back somewhere else takes a good one."""
    if iou(box, track.box) > 0.3 or is_large(track.box, picture.size):
        return GATES.min_similarity_overlapping
    reach = GATES.nearby_box_sizes * max(extent(box), extent(track.box))
    # A template alone may have seized the arm, which does not make an old loss a recent one.
    is_recent = picture.stamp_ns - track.seen_ns < GATES.just_lost_s * SECOND and track.misses <= GATES.just_lost_misses
    is_nearby = is_recent and np.linalg.norm(centre(box) - centre(track.box)) < reach
    return GATES.min_similarity_nearby if is_nearby else GATES.min_similarity_reacquired


def _may_share(track: TrackState, box: np.ndarray, other: TrackState, other_box: np.ndarray) -> bool:
    """Two things share no box, unless following has brought them together, as a cup and its saucer."""
    if track.label and not other.label:
        return True
    before, after = iou(track.box, other.box), iou(box, other_box)
    if other.label:
        both, own = (
            np.append(np.minimum(track.box, other_box)[:2], np.maximum(track.box, other_box)[2:]),
            iou(box, track.box),
        )
        is_pile = before > 0 and iou(box, both) > max(GATES.pile_iou, own + 0.15)
        if is_pile or (own < 0.3 < after and share_inside(other_box, box) > GATES.pile_iou):
            return False
    if track.label and track.label == other.label:
        return after < 0.55 and (before > 0 or share_inside(box, other_box) < 0.5)
    return after < min(max(before + 0.25, 0.55), 0.8)
