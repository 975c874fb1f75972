"""What a keyframe's named boxes mean for the tracks: which start one, and which correct one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from ...core.geometry.boxes import overlap, overlaps
from ..naming.namer import Named
from ..naming.shortlist import are_one_thing, is_table
from .track import Track

ENOUGH_VIEWS = 3  # crops of one track, after which its label gets no further opinion
_SAME_BOX, _SAME_AS_TABLE = 0.6, 0.8
_ARM_BOX = 0.45
_DOUBTED = 0.7  # share of min_confidence under which a track is withdrawn. The gap keeps it from flickering.


def with_opinion(track: Track, named: Sequence[Named]) -> Track:
    """Each new view of a track counts as much as each earlier one."""
    own = [each for each in named if track.visible and overlap(each.box, track.box) > _SAME_BOX]
    if track.shown or not own:
        return track
    nearest = max(own, key=lambda each: overlap(each.box, track.box))
    new = nearest.logits
    # What was thought of it among other labels no longer counts, as a new label may fit it better.
    views = len(track.crop_embeddings) if new.keys() <= track.label_logits.keys() else 0
    if views and any(np.array_equal(nearest.embedding, seen) for seen in track.crop_embeddings):
        return track
    logits = {label: (z + views * track.label_logits.get(label, z)) / (views + 1) for label, z in new.items()}
    embeddings = (*track.crop_embeddings, nearest.embedding)[-ENOUGH_VIEWS:]
    score = float(expit(logits.get(track.label, -np.inf)))
    return replace(track, label_logits=logits, crop_embeddings=embeddings, score=score)


def is_refuted(track: Track, min_confidence: float) -> bool:
    """It has become unlikely, or another label has become sure where its own no longer is."""
    best = float(expit(max(track.label_logits.values(), default=-np.inf)))
    return not track.shown and (track.score < _DOUBTED * min_confidence or track.score < min_confidence <= best)


def better_box(track: Track, named: Sequence[Named], min_confidence: float) -> Named | None:
    """For a refuted track whose box took in more than its object, as a cup's may take in its saucer."""
    sure = (each for each in named if each.label == track.label and each.probability >= min_confidence)
    return next((each for each in sure if are_one_thing(each.box, track.box)), None)


def unclaimed(named: Sequence[Named], taken: Sequence[tuple[str, np.ndarray]], grippers: np.ndarray) -> list[Named]:
    """Those that are neither the arm, nor a known or a likelier thing under the same or another label."""
    taken, found = list(taken), []
    for each in named:
        is_arm = overlaps(each.box[None], grippers).max(initial=0) > _ARM_BOX
        if not is_arm and not any(_is_the_same(each.label, each.box, *other) for other in taken):
            taken.append((each.label, each.box))
            found.append(each)
    return found


def _is_the_same(label: str, box: np.ndarray, other_label: str, other: np.ndarray) -> bool:
    """Another label for a box that is taken, or a part or a group of things with this label."""
    if label == other_label:
        return are_one_thing(box, other)
    return overlap(box, other) > (_SAME_BOX if is_table(label) == is_table(other_label) else _SAME_AS_TABLE)
