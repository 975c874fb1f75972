"""The slow half of seeing: the models on one frame, and what they mean for its tracks. It may run on its own thread."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.geometry.boxes import overlaps
from ..core.scene import fast_replace
from ..core.settings import setting
from ..labels.kinds import is_surface
from ..labels.scorer import LabelScorer, Shortlist, distinct
from ..labels.shortlist import are_one_thing
from ..labels.weights import NamingWeights
from ..models.finders.proposals import ARM_LABELS, Finder
from .detect import Detections
from .picture import alike
from .settings import MAX_FOLLOWED, FollowSettings
from .track import PATCH, TrackState
from .tracker import NUMBERS as TRACKER
from .tracker import Tracker


@dataclass(frozen=True)
class CropNumbers:
    max_later_crops: int = setting(3, "In a keyframe after a scene's first. More delays its answer.", (1, 16))
    min_unchanged: float = setting(0.7, "Share of pixels alike for a crop to stand. More crops more.", (0.4, 0.9))
    min_still: float = setting(0.85, "The same between two keyframes, before a crop. More waits longer.", (0.6, 0.95))


NUMBERS = CropNumbers()
Introductions = Mapping[str, Callable[[], tuple[np.ndarray, ...]]]  # By track id: a shown thing's embeddings.


class KeyframeReader:
    def __init__(self, finder: Finder, scorer: LabelScorer, weights: NamingWeights, has_checker: bool = True):
        self.finder, self.scorer, self._weights, self._has_checker = finder, scorer, weights, has_checker

    def prepare(self, labels: Sequence[str]) -> None:
        self.finder.prepare([*labels, *ARM_LABELS])
        self.scorer.prepare(labels)

    def detect(self, rgb: np.ndarray, labels: Sequence[str] = ()) -> tuple[Detections, Shortlist]:
        proposals, size = self.finder.propose(rgb, [*labels, *ARM_LABELS]), (rgb.shape[1], rgb.shape[0])
        detections = Detections.of_proposals(proposals, labels, size, self._weights)
        return detections, self.scorer.shortlist(proposals, detections.traits, labels, size)

    def read(
        self, rgb: np.ndarray, tracker: Tracker, settings: FollowSettings, is_first: bool, shown: Introductions
    ) -> Tracker:
        """Corrects and labels the tracks of this tracker, whose latest frame `rgb` is, and returns it."""
        tracker.tracks = [
            replace(track, embeddings=shown[track.id]()) if track.id in shown and not track.embeddings else track
            for track in tracker.tracks
        ]
        detections, listed = self.detect(rgb, settings.labels)
        if self._has_checker and detections.is_fitted:
            detections = replace(detections, resemblance=partial(self.scorer.resemblance, rgb))
        tracker.correct(detections, listed.indices)
        rows = _rows_of(tracker.tracks, listed)
        self._score(rgb, tracker, listed, rows, is_first)
        _assign_labels(tracker, settings, detections, {number: listed.indices[row] for number, row in rows.items()})
        return tracker

    def _score(
        self, rgb: np.ndarray, tracker: Tracker, listed: Shortlist, rows: dict[int, int], is_first: bool
    ) -> None:
        """A track is cropped once it is still, and again only when its pixels have changed."""
        tracks, picture, current, due = tracker.tracks, tracker.picture, list[int](), list[int]()
        assert picture
        before = [track.listed_patch for track in tracks]
        tracks[:] = [fast_replace(track, listed_patch=None) for track in tracks]
        for number, row in rows.items():
            track, logits = tracks[number], dict(zip(listed.labels, listed.logits[row].tolist(), strict=True))
            patch, evidence = picture.cut(track.box, PATCH), replace(track.evidence, first_opinion=logits)
            tracks[number] = fast_replace(track, evidence=evidence, listed_patch=patch)
            is_still = _are_alike(patch, before[number], NUMBERS.min_still)
            if _are_alike(patch, track.crop_patch, NUMBERS.min_unchanged):
                current.append(number)
            elif is_first or (is_still and _wants_crop(track) and len(due) < NUMBERS.max_later_crops):
                due.append(number)
        embeddings = self.scorer.checker.embed(rgb, listed.boxes[[rows[number] for number in due]]) if due else ()
        for number, embedding in zip(due, embeddings, strict=True):
            track = tracks[number]
            tracks[number] = fast_replace(
                track, evidence=track.evidence.with_crop(embedding), crop_patch=track.listed_patch
            )
        if scored := sorted(current + due, key=rows.__getitem__):
            crops = np.array([tracks[number].evidence.crops[-1].embedding for number in scored])
            for number, logits in zip(scored, self.scorer.score(listed, [rows[n] for n in scored], crops), strict=True):
                tracks[number] = fast_replace(tracks[number], evidence=tracks[number].evidence.with_logits(logits))


def _wants_crop(track: TrackState) -> bool:
    """A label is doubted only where its thing rests in plain view. A crop in the gripper shows mostly the gripper."""
    return track.evidence.wants_crop and (track.is_resting or not track.label)


def _are_alike(patch: np.ndarray, earlier: np.ndarray | None, least: float) -> bool:
    return earlier is not None and bool(alike(patch, earlier).mean() > least)


def _rows_of(tracks: list[TrackState], listed: Shortlist) -> dict[int, int]:
    """By the track's position, its row of the shortlist, with the best rows first."""
    fits = overlaps(listed.boxes, np.array([track.box for track in tracks]).reshape(-1, 4))
    fits *= (fits > TRACKER.same_box_iou) & np.array([track.is_visible for track in tracks], bool)
    pairs = zip(*linear_sum_assignment(-fits), strict=True)
    return {int(number): int(row) for row, number in pairs if fits[row, number]}


def _assign_labels(tracker: Tracker, settings: FollowSettings, detections: Detections, own: dict[int, int]) -> None:
    """Withdraws the labels that no longer hold, and gives the sure ones. `own` has each track's detection."""
    tracks, picture = tracker.tracks, tracker.picture
    assert picture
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
        and tracks[number].evidence.crops
        and tracks[number].evidence.best[1] >= settings.min_confidence
        and tracks[number].evidence.best[0] in settings.labels
        and not tracker.is_arm(tracks[number].box)
    ]
    sure.sort(key=lambda number: -tracks[number].evidence.best[1])
    claims = {n: (tracks[n].evidence.best[0], detections.boxes[own[n]]) for n in sure}
    for number in distinct(claims, taken)[: max(MAX_FOLLOWED - sum(bool(t.label) for t in tracks), 0)]:
        # The look that earned the label is the one to recognise the thing by.
        track, box = tracks[number], detections.boxes[own[number]].astype(float)
        embeddings = (detections.embeddings[own[number]],) if detections.embeddings.size else ()
        evidence = replace(track.evidence, label=claims[number][0])
        labelled = replace(track, evidence=evidence, embeddings=embeddings, detected_box=box, is_confirmed=True)
        labelled = replace(labelled, is_surface=is_surface(labelled.label), crop_patch=picture.cut(box, PATCH))
        tracks[number] = labelled.anchored(picture, box)
        # A cup's box had taken in its saucer. The cup keeps its id, and so its name, in the box that fits it.
        wider = (n for n, label in withdrawn.items() if label == labelled.label and are_one_thing(tracks[n].box, box))
        if (old := next(wider, None)) is not None:
            tracks[number], tracks[old] = replace(tracks[number], id=tracks[old].id), replace(tracks[old], id=track.id)
            del withdrawn[old]
