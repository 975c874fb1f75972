"""After a keyframe: withdraws the labels that no longer hold, and gives those that are sure."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.scene import fast_replace
from ..labels.assignment import NUMBERS as ASSIGNMENT
from ..labels.assignment import distinct, given_presence
from ..labels.examples import UNLIKELY_LOGIT
from ..labels.kinds import is_surface
from ..labels.opinions import Opinions
from ..labels.shortlist import are_one_thing
from .settings import MAX_FOLLOWED, FollowSettings
from .track import PATCH, TrackState
from .tracker import Tracker

Look = tuple[np.ndarray, np.ndarray]  # A box, and the finder's embedding of it, which may be empty.


def hear_opinions(tracker: Tracker, settings: FollowSettings, opinions: Opinions) -> None:
    tracker.tracks = [
        replace(t, evidence=replace(t.evidence, opinion=t.evidence.opinion | opinions[t.id])) if t.id in opinions else t
        for t in tracker.tracks
    ]
    if opinions and tracker.picture:
        assign_labels(tracker, settings, {})


def assign_labels(tracker: Tracker, settings: FollowSettings, looks: Mapping[int, Look]) -> None:
    """`looks` has the detection of each track that a label may fit in this keyframe, by the track's position."""
    tracks, picture = tracker.tracks, tracker.picture
    assert picture
    heard = {n: (t.box, np.zeros(0)) for n, t in enumerate(tracks) if t.evidence.opinion and t.is_visible}
    own = {number: look for number, look in {**heard, **looks}.items() if not tracker.is_arm(tracks[number].box)}
    _weigh_presence(tracks, settings, own)
    withdrawn: dict[int, str] = {}
    for number, track in enumerate(tracks):
        if track.label and not track.evidence.bears_out_label(settings.labels, settings.min_confidence):
            withdrawn[number] = track.label
            tracks[number] = fast_replace(track, evidence=track.evidence.without_label())
    taken = [(t.label, t.box) for t in tracks if t.label and (t.is_visible or picture.shows(t.box))]
    sure = [
        number
        for number in own
        if not tracks[number].label
        and tracks[number].evidence.has_second_opinion
        and tracks[number].evidence.best[1] >= settings.min_confidence
        and tracks[number].evidence.best[0] in settings.labels
    ]
    sure.sort(key=lambda number: -tracks[number].evidence.best[1])
    claims = {n: (tracks[n].evidence.best[0], own[n][0]) for n in sure}
    for number in distinct(claims, taken)[: max(MAX_FOLLOWED - sum(bool(t.label) for t in tracks), 0)]:
        track, (label, box) = tracks[number], claims[number]
        if not _make_room(tracks, label, settings.counts.get(label)):
            continue
        # The look that earned the label is the one to recognise the thing by.
        embeddings = (own[number][1],) if own[number][1].size else track.embeddings
        evidence, box = replace(track.evidence, label=label), box.astype(float)
        labelled = replace(track, evidence=evidence, embeddings=embeddings, detected_box=box, is_confirmed=True)
        labelled = replace(labelled, is_surface=is_surface(label), crop_patch=picture.cut(box, PATCH))
        tracks[number] = labelled.anchored(picture, box)
        # A cup's box had taken in its saucer. The cup keeps its id, and so its name, in the box that fits it.
        wider = (n for n, old in withdrawn.items() if old == label and are_one_thing(tracks[n].box, box))
        if (old := next(wider, None)) is not None:
            tracks[number], tracks[old] = replace(tracks[number], id=tracks[old].id), replace(tracks[old], id=track.id)
            del withdrawn[old]


def _weigh_presence(tracks: list[TrackState], settings: FollowSettings, listed: Mapping[int, Look]) -> None:
    """Notes in each track's evidence what follows from the labels that are present."""
    rows = [n for n, track in enumerate(tracks) if track.is_visible and (track.label or n in listed)]
    counts, shifts = settings.least_counts, dict[int, dict[str, float]]()
    if counts and rows:
        alone = np.array([[tracks[n].evidence.logits.get(label, UNLIKELY_LOGIT) for label in counts] for n in rows])
        has_it = np.array([[tracks[n].label == label for label in counts] for n in rows])
        lost = Counter(track.label for track in tracks if not track.is_visible)
        boxes, weighed = np.array([tracks[n].box for n in rows]), alone + ASSIGNMENT.incumbent_logit * has_it
        joint = given_presence(weighed, boxes, list(counts.values()), [lost[label] for label in counts])
        # There may be any number of what is only expected, so no box loses by its rivals.
        joint = np.where([label in settings.counts for label in counts], joint, np.maximum(joint, alone))
        shifts = {n: dict(zip(counts, row, strict=True)) for n, row in zip(rows, (joint - alone).tolist(), strict=True)}
    for number, track in enumerate(tracks):
        if (track.is_visible or not track.label) and (presence := shifts.get(number, {})) != track.evidence.presence:
            tracks[number] = fast_replace(track, evidence=replace(track.evidence, presence=presence))


def _make_room(tracks: list[TrackState], label: str, count: int | None) -> bool:
    """Once a present label has all of its things, a new one can only be the one that was lost last."""
    holders = [number for number, track in enumerate(tracks) if track.label == label]
    if count is None or len(holders) < count:
        return True
    if not (lost := [number for number in holders if not tracks[number].is_visible]):
        return False
    last = max(lost, key=lambda number: tracks[number].seen_ns)
    tracks[last] = fast_replace(tracks[last], evidence=tracks[last].evidence.without_label())
    return True
