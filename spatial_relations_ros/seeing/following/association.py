"""Which of a keyframe's boxes each followed object is."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ...core.geometry.boxes import STILL, areas, centre, extent, overlap, overlaps, share_inside
from ...core.scene import SECOND
from ..finders.proposals import Proposals
from ..keyframes import Keyframe
from ..naming.features import WHOLE
from .picture import Picture, histogram, middle_weights
from .template import Template
from .track import Anchor, Track

_CANDIDATES = 16
_ACCEPTED, _SURE = 0.75, 1.0
_WHOLE_WEIGHT, _COLOUR_WEIGHT, _GROWTH_WEIGHT = 0.04, 0.4, 0.6
_TO_CONTINUE, _TO_LEAP, _TO_RETURN = 0.1, 0.3, 0.6  # the credibility that a box needs
_NEAR = 2.5  # own sizes
_JUST_LOST_NS, _MISSES_AT_HOME = 3 * SECOND // 2, 3
_GALLERY, _ANCHORS, _BACKDROPS = 6, 3, 3
_MIDDLE = middle_weights((14, 14))


@dataclass(frozen=True)
class Match:
    index: int  # among the proposals
    score: float


def signatures(proposals: Proposals) -> np.ndarray:
    """Unit vectors that tell boxes apart. All embeddings of a frame share a large common part, which is removed."""
    if not proposals.embeddings.size:
        return proposals.embeddings
    centred = proposals.embeddings - proposals.embeddings.mean(0)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)


def associate(tracks: list[Track], keyframe: Keyframe, picture: Picture) -> list[Track]:
    """`tracks` are as they were in the keyframe. Each is found among all boxes, whatever their scores."""
    proposals = keyframe.proposals
    if not len(proposals.boxes):
        return tracks
    embeddings = signatures(proposals)
    arm = embeddings[keyframe.grippers]
    armlike = (embeddings @ arm.T).max(1, initial=0)
    options = [_options(track, keyframe, embeddings, armlike, picture) for track in tracks]
    matches: dict[int, Match] = {}
    claimed = {number: track.box for number, track in enumerate(tracks) if track.resting or track.covered}
    ranked = sorted(((match, number) for number, own in enumerate(options) for match in own), key=lambda x: -x[0].score)
    for match, number in ranked:
        box = proposals.boxes[match.index]
        if number not in matches and all(
            _may_share(tracks[number], box, tracks[n], other) for n, other in claimed.items() if n != number
        ):
            matches[number], claimed[number] = match, box
    return [
        _sighted(track, matches[number], keyframe, embeddings, picture)
        if number in matches
        else _missed(track, picture)
        for number, track in enumerate(tracks)
    ]


def _may_share(track: Track, box: np.ndarray, other: Track, other_box: np.ndarray) -> bool:
    """Two objects share no box, unless following has brought them together, as a cup and its saucer."""
    before = overlap(track.box, other.box)
    if track.label == other.label:
        return overlap(box, other_box) < 0.55 and (before > 0 or share_inside(box, other_box) < 0.5)
    return overlap(box, other_box) < np.clip(before + 0.25, 0.55, 0.8)


def embeddings_at(box: np.ndarray, proposals: Proposals) -> tuple[np.ndarray, ...]:
    """Of the proposals that fit this one best."""
    fit, embeddings = overlaps(proposals.boxes, box[None])[:, 0], signatures(proposals)
    return tuple(embeddings[index] for index in np.argsort(-fit)[:2] if fit[index] > max(0.3, 0.8 * fit.max()))


def _options(
    track: Track, keyframe: Keyframe, embeddings: np.ndarray, armlike: np.ndarray, picture: Picture
) -> list[Match]:
    proposals, labels = keyframe.proposals, keyframe.labels
    named = (
        expit(proposals.logits[:, labels.index(track.label)]) if track.label in labels else np.zeros(len(embeddings))
    )
    named = np.sqrt(named / max(named.max(), 0.05))
    if track.embeddings and embeddings.size:
        likenesses = embeddings @ np.array(track.embeddings).T
        likeness = 0.6 * likenesses.max(1) + 0.4 * likenesses[:, :2].max(1)
    else:
        likeness = 0.8 * named
    near = overlaps(proposals.boxes, track.box[None])[:, 0]
    distance = np.linalg.norm(centre(proposals.boxes) - centre(track.box), axis=1) / (
        extent(track.box) + max(picture.size) / 8
    )
    sizes = [extent(track.box), extent(track.anchors[-1].box)]
    resized = np.abs(np.log(extent(proposals.boxes)[:, None] / sizes)).min(1)
    scores = (
        likeness
        + 0.1 * named
        + (0.25 if track.visible else 0.1) * near
        - 0.05 * np.minimum(distance, 3)
        - 0.3 * resized
    )
    scores -= np.maximum(armlike - likeness, 0)
    is_at_first_anchor = track.resting and overlap(track.box, track.anchors[0].box) > 0.7
    if is_at_first_anchor or (track.visible and track.is_large(picture)):
        scores[near < 0.5] = -1
    elif track.covered:  # it may have been pushed a little, but has not become what covers it
        scores[(near < 0.35) | (resized > 0.2)] = -1
    options = []
    for index in np.argsort(-scores)[:_CANDIDATES].tolist():
        box = proposals.boxes[index]
        if scores[index] < _ACCEPTED - 0.5 or areas(box) < 16 or track.is_something_else(picture, box):
            continue
        colours = histogram(picture.cut(box, _MIDDLE.shape), _MIDDLE)
        shared = max(np.sqrt(colours * anchor.template.colours).sum() for anchor in track.anchors)
        is_credible = _credibility(track, keyframe, embeddings[index], index, colours) >= _needed(track, box, picture)
        if (score := float(scores[index] + 0.5 * shared)) > _ACCEPTED and is_credible:
            options.append(Match(index, score))
    return options


def _credibility(track: Track, keyframe: Keyframe, embedding: np.ndarray, index: int, colours: np.ndarray) -> float:
    """How much a box is like the object as it first was. Recent views cannot tell, as they drift with the track."""
    if not (track.embeddings and embedding.size) or keyframe.proposals.everyday_logits is None:
        return np.inf
    likeness = max(float(embedding @ first) for first in track.embeddings[:2])
    shared = np.sqrt(colours * track.anchors[0].template.colours).sum()
    growth = np.log(extent(keyframe.proposals.boxes[index]) / extent(track.anchors[0].box))
    doubts = _WHOLE_WEIGHT * max(-keyframe.traits[index, WHOLE], 0) + _GROWTH_WEIGHT * max(growth - 0.35, 0)
    return likeness + _COLOUR_WEIGHT * (shared - 0.6) - doubts


def _needed(track: Track, box: np.ndarray, picture: Picture) -> float:
    """A weak box may continue an object. To bring a lost one back somewhere else takes a good one."""
    if overlap(box, track.box) > 0.3 or track.is_large(picture):
        return _TO_CONTINUE
    is_near = np.linalg.norm(centre(box) - centre(track.box)) < _NEAR * max(extent(box), extent(track.box))
    return _TO_LEAP if is_near and picture.stamp_ns - track.seen_ns < _JUST_LOST_NS else _TO_RETURN


def _sighted(track: Track, match: Match, keyframe: Keyframe, embeddings: np.ndarray, picture: Picture) -> Track:
    box, gallery, anchors = keyframe.proposals.boxes[match.index].astype(float), track.embeddings, track.anchors
    if (
        match.score > _SURE
        and embeddings.size
        and max((embeddings[match.index] @ e for e in gallery), default=0) < 0.95
    ):
        gallery = (*gallery[:2], *gallery[2:][3 - _GALLERY :], embeddings[match.index])
    sighted = replace(track, embeddings=gallery, detected_box=box, misses=0, seen_ns=picture.stamp_ns)
    sighted = replace(sighted, visible=True, measured=True)
    is_steady = overlap(box, track.box) > (0.5 if track.resting else 0.7)
    if is_steady and track.resting and match.score > _SURE:
        sighted = replace(
            sighted, backdrops=(*track.backdrops[1 - _BACKDROPS :], Anchor(track.box, track.template, picture))
        )
    if is_steady and (track.resting or track.is_large(picture)) and anchors[-1].warp is STILL:
        return sighted  # its box is as good as ever, and steadier than a new one
    template = Template.of(picture, box)
    stood_still = track.detected_box is not None and overlap(box, track.detected_box) > 0.75
    if stood_still and match.score > _SURE:
        elsewhere = [anchor for anchor in anchors[1:] if overlap(anchor.box, box) < 0.7]
        anchors = (anchors[0], *elsewhere[2 - _ANCHORS :], Anchor(box, template, picture))
    return replace(sighted, box=box, template=template, anchors=anchors)


def _missed(track: Track, picture: Picture) -> Track:
    """Away from its anchors, an object that the finder cannot see either has most likely been mistaken for the arm."""
    if track.resting or track.covered or track.is_large(picture) or not track.embeddings:
        return replace(track, detected_box=None)
    at_home = any(overlap(anchor.box, track.box) > 0.7 for anchor in track.anchors)
    visible = track.visible and track.misses < (_MISSES_AT_HOME if at_home else 1)
    return replace(track, detected_box=None, visible=visible, measured=False, misses=track.misses + 1)
