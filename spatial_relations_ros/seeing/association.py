"""Which of a look's boxes each followed object is."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.geometry.boxes import STILL, areas, centre, extent, overlap, overlaps
from .discovery import arm_indices
from .finder import Look
from .picture import Picture, histogram, middle_weights
from .target import Rest, Target
from .template import Template

_CANDIDATES = 16
_ACCEPTED, _SURE = 0.75, 1.0
_GALLERY, _RESTS, _ALIBIS = 6, 3, 3
_MIDDLE = middle_weights((14, 14))


@dataclass(frozen=True)
class Match:
    index: int  # in the look
    merit: float


def signatures(look: Look) -> np.ndarray:
    """Unit vectors that tell boxes apart. All embeddings of a frame share a large common part, which is removed."""
    if not look.embeddings.size:
        return look.embeddings
    centred = look.embeddings - look.embeddings.mean(0)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)


def associate(targets: list[Target], look: Look, names: list[str], picture: Picture) -> list[Target]:
    """`targets` are as they were in the look's picture. Each is found among all boxes, whatever their scores."""
    if not len(look.boxes):
        return targets
    marks = signatures(look)
    arm = marks[arm_indices(look, names, [target.label for target in targets])]
    armlike = (marks @ arm.T).max(1, initial=0)
    options = [_options(target, look, marks, armlike, names, picture) for target in targets]
    matches: dict[int, Match] = {}
    claimed = {number: target.box for number, target in enumerate(targets) if target.resting or target.covered}
    ranked = sorted(((match, number) for number, own in enumerate(options) for match in own), key=lambda x: -x[0].merit)
    for match, number in ranked:
        box = look.boxes[match.index]
        if number not in matches and all(
            overlap(box, other) < _most_overlap(targets[number], targets[n])
            for n, other in claimed.items()
            if n != number
        ):
            matches[number], claimed[number] = match, box
    return [
        _sighted(target, matches[number], look, marks, picture) if number in matches else _missed(target, picture)
        for number, target in enumerate(targets)
    ]


def _most_overlap(first: Target, second: Target) -> float:
    """Two objects share no box, unless following has brought them together, as a cup and its saucer."""
    return 0.55 if first.label == second.label else float(np.clip(overlap(first.box, second.box) + 0.25, 0.55, 0.8))


def embeddings_at(box: np.ndarray, look: Look) -> tuple[np.ndarray, ...]:
    """Of the look's boxes that fit this one best."""
    fit, marks = overlaps(look.boxes, box[None])[:, 0], signatures(look)
    return tuple(marks[index] for index in np.argsort(-fit)[:2] if fit[index] > max(0.3, 0.8 * fit.max()))


def _options(
    target: Target, look: Look, marks: np.ndarray, armlike: np.ndarray, names: list[str], picture: Picture
) -> list[Match]:
    named = look.scores[:, names.index(target.label)] if target.label in names else np.zeros(len(marks))
    named = np.sqrt(named / max(named.max(), 0.05))
    if target.embeddings and marks.size:
        likenesses = marks @ np.array(target.embeddings).T
        likeness = 0.6 * likenesses.max(1) + 0.4 * likenesses[:, :2].max(1)
    else:
        likeness = 0.8 * named
    near = overlaps(look.boxes, target.box[None])[:, 0]
    distance = np.linalg.norm(centre(look.boxes) - centre(target.box), axis=1) / (
        extent(target.box) + max(picture.size) / 8
    )
    sizes = [extent(target.box), extent(target.rests[-1].box)]
    resized = np.abs(np.log(extent(look.boxes)[:, None] / sizes)).min(1)
    merits = (
        likeness
        + 0.1 * named
        + (0.25 if target.visible else 0.1) * near
        - 0.05 * np.minimum(distance, 3)
        - 0.3 * resized
    )
    merits -= np.maximum(armlike - likeness, 0)
    is_at_first_rest = target.resting and overlap(target.box, target.rests[0].box) > 0.7
    if is_at_first_rest or (target.visible and target.is_large(picture)):
        merits[near < 0.5] = -1
    elif target.covered:  # it may have been pushed a little, but has not become what covers it
        merits[(near < 0.35) | (resized > 0.2)] = -1
    options = []
    for index in np.argsort(-merits)[:_CANDIDATES].tolist():
        box = look.boxes[index]
        if merits[index] < _ACCEPTED - 0.5 or areas(box) < 16 or target.is_something_else(picture, box):
            continue
        colours = histogram(picture.cut(box, _MIDDLE.shape), _MIDDLE)
        shared = max(np.sqrt(colours * rest.template.colours).sum() for rest in target.rests)
        if (merit := float(merits[index] + 0.5 * shared)) > _ACCEPTED:
            options.append(Match(index, merit))
    return options


def _sighted(target: Target, match: Match, look: Look, marks: np.ndarray, picture: Picture) -> Target:
    box, embeddings, rests = look.boxes[match.index].astype(float), target.embeddings, target.rests
    if match.merit > _SURE and marks.size and max((marks[match.index] @ e for e in embeddings), default=0) < 0.95:
        embeddings = (*embeddings[:2], *embeddings[2:][3 - _GALLERY :], marks[match.index])
    sighted = replace(target, embeddings=embeddings, last_look_box=box, visible=True, seen_ns=picture.stamp_ns)
    is_steady = overlap(box, target.box) > (0.5 if target.resting else 0.7)
    if is_steady and target.resting and match.merit > _SURE:
        sighted = replace(sighted, alibis=(*target.alibis[1 - _ALIBIS :], Rest(target.box, target.template, picture)))
    if is_steady and (target.resting or target.is_large(picture)) and rests[-1].warp is STILL:
        return sighted  # its box is as good as ever, and steadier than a new one
    template = Template.of(picture, box)
    stood_still = target.last_look_box is not None and overlap(box, target.last_look_box) > 0.75
    if stood_still and match.merit > _SURE:
        elsewhere = [rest for rest in rests[1:] if overlap(rest.box, box) < 0.7]
        rests = (rests[0], *elsewhere[2 - _RESTS :], Rest(box, template, picture))
    return replace(sighted, box=box, template=template, rests=rests)


def _missed(target: Target, picture: Picture) -> Target:
    """Away from its rests, an object that the finder cannot see either has most likely been mistaken for the arm."""
    at_home = target.resting or any(overlap(rest.box, target.box) > 0.7 for rest in target.rests)
    trusted = at_home or target.last_look_box is not None or not target.embeddings
    return replace(target, last_look_box=None, visible=target.visible and trusted)
