"""Which of the tracker's tracks a view tells the world of, and what it says of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import clipped, iou, share_inside, size_ratio
from ..core.settings import setting
from ..core.view import SURE_THING, Track
from ..labels.assignment import distinct
from ..labels.belief import DOUBTFUL_LABEL
from .detect import NUMBERS as DETECTING
from .settings import FollowSettings
from .track import TrackState
from .tracker import Tracker


@dataclass(frozen=True)
class ReportNumbers:
    max_iou: float = setting(0.5, "Of an unlabelled track with a better one. More reports doubles.", (0.3, 0.7))
    max_explained: float = setting(0.7, "Share of a box that labelled things may fill. More reports piles.", (0.4, 1))
    part_colours: float = setting(0.75, "Share of colours from which a box is a part. More doubts `clear`.", (0.7, 1))
    twin_cosine: float = setting(0.6, "From which a thing may share a label. More risks `every`.", (0.4, 0.9))
    twin_colours: float = setting(0.6, "Share of colours that it must have in common. More risks `every`.", (0.3, 0.9))
    twin_size_ratio: float = setting(2.0, "By which its size may differ. More leaves `every` unknown.", (1.2, 4))


NUMBERS = ReportNumbers()
_OFFERS = 3


def reported_tracks(tracker: Tracker, settings: FollowSettings, size: tuple[int, int]) -> list[Track]:
    """The labelled ones come first, in the order in which they were found."""
    boxes = clipped(np.reshape([track.box for track in tracker.tracks], (-1, 4)), *size)
    shown = {t: box for t, box in zip(tracker.tracks, boxes.tolist(), strict=True) if t.is_visible}
    visible = [track for track, (x0, y0, x1, y1) in shown.items() if min(x1 - x0, y1 - y0) >= 2]
    labelled, known = ([track for track in each if track.label] for each in (visible, tracker.tracks))
    tracks = [_as_track(track, shown[track], index) for index, track in enumerate(labelled)]
    complete = {label for label, count in settings.counts.items() if sum(t.label == label for t in labelled) >= count}
    has_surface, things = any(track.is_surface for track in tracks), [t for t in labelled if not t.is_surface]
    for track in sorted((t for t in visible if not t.label), key=lambda t: (not t.is_surface, -t.objectness)):
        objectness = float(not has_surface) if track.is_surface else _objectness(track, things)
        if not objectness or (not track.is_surface and tracker.is_arm(track.box)):
            continue
        if (
            candidates := _candidates(track, known, settings.labels, complete)
        ) or objectness >= DETECTING.min_objectness:
            tracks.append(_as_track(track, shown[track], len(tracks), objectness, candidates))
            has_surface, things = has_surface or track.is_surface, things + [track] * (not track.is_surface)
    return tracks


def offers(tracker: Tracker, settings: FollowSettings) -> list[tuple[str, np.ndarray]]:
    """For each label that is missing or doubtful, the boxes of its likeliest things, for the user to choose from."""
    is_sure = {t: t.label and t.evidence.probabilities.get(t.label, 0) >= DOUBTFUL_LABEL for t in tracker.tracks}
    sure = Counter(track.label for track in tracker.tracks if is_sure[track])
    doubtful = sorted((t for t in tracker.tracks if t.is_visible and not is_sure[t]), key=lambda t: -t.objectness)
    found: list[tuple[str, np.ndarray]] = []
    for label in (label for label in settings.labels if sure[label] < settings.counts.get(label, 1)):
        tracks = [track for track in doubtful if label not in track.evidence.rejected]
        tracks.sort(key=lambda track: -track.evidence.logits.get(label, -np.inf))
        boxes: list[np.ndarray] = []
        for track in tracks:
            if len(boxes) < _OFFERS and all(iou(track.box, box) < NUMBERS.max_iou for box in boxes):
                boxes.append(track.box)
        found += [(label, box) for box in boxes]
    return found


def _as_track(
    track: TrackState, box: list[float], index: int, objectness: float = 1.0, candidates: tuple[str, ...] = ()
) -> Track:
    return Track(
        track.id,
        track.label,
        (box[0], box[1], box[2], box[3]),
        track.evidence.probabilities.get(track.label, 0.0),
        index,
        is_labelled=bool(track.label),
        candidates=candidates,
        objectness=objectness,
        is_measured=track.is_measured,
        is_surface=track.is_surface,
        embedding=track.embeddings[-1] if track.embeddings else None,
    )


def _objectness(track: TrackState, better: list[TrackState]) -> float:
    """A box that overlaps a better one is often a part of that, so it is discounted, as in Soft-NMS.

    It is 0 for a second box or a part of a thing that is reported, and for a box round a pile of labelled things.
    """
    fits = {other: fit for other in better if (fit := iou(track.box, other.box))}
    better, most = list(fits), max(fits.values(), default=0.0)
    filled = sum(share_inside(track.box, o.box) for o in better if o.label and size_ratio(o.box, track.box) < 1)
    if filled > NUMBERS.max_explained or most > NUMBERS.max_iou:
        return 0.0
    if track.objectness * (1 - most) < SURE_THING and any(_is_part(track, other) for other in better):
        return 0.0
    return min(track.objectness * (1 - most), 1 if track.is_confirmed else 0.9 * SURE_THING)


def _is_part(track: TrackState, whole: TrackState) -> bool:
    """A box within a labelled thing, and of its colours, such as the well of a plate."""
    return (
        bool(whole.label)
        and share_inside(track.box, whole.box) > 0.9
        and _shared_colours(track, whole) > NUMBERS.part_colours
    )


def _shared_colours(track: TrackState, other: TrackState) -> float:
    return float(track.anchors[0].template.colours @ other.anchors[0].template.colours)


def _candidates(
    track: TrackState, known: list[TrackState], labels: Sequence[str], complete: set[str]
) -> tuple[str, ...]:
    """The labels that the models find possible, and those of the labelled things that it looks like."""
    twins = [other.label for other in known if track.is_sure and _are_twins(track, other)]
    ruled_out = complete | track.evidence.rejected
    possible = [label for label in (*track.evidence.candidates(labels), *twins) if label not in ruled_out]
    taken = [(other.label, other.box) for other in known if other.is_visible] if possible else []
    return tuple(label for label in dict.fromkeys(possible) if distinct({0: (label, track.box)}, taken))


def _are_twins(track: TrackState, other: TrackState) -> bool:
    own, theirs = track.anchors[0], other.anchors[0]
    return bool(
        track.embeddings
        and max((track.embeddings[0] @ embedding for embedding in other.embeddings), default=0) > NUMBERS.twin_cosine
        and 1 / NUMBERS.twin_size_ratio < size_ratio(own.box, theirs.box) < NUMBERS.twin_size_ratio
        and _shared_colours(track, other) > NUMBERS.twin_colours
    )
