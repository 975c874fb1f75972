"""The slow half of seeing: the models on one frame, and what they mean for its tracks. It may run on its own thread."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.geometry.boxes import overlaps
from ..core.scene import fast_replace
from ..core.settings import setting
from ..labels.examples import Cutout
from ..labels.scorer import LabelScorer, Shortlist
from ..labels.weights import NamingWeights
from ..models.finders.proposals import ARM_LABELS, Finder
from .detect import Detections
from .labelling import assign_labels
from .picture import alike
from .settings import FollowSettings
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
        self._last: tuple[np.ndarray, FollowSettings, tuple[Detections, Shortlist]] | None = None

    def prepare(self, labels: Sequence[str]) -> None:
        self.finder.prepare([*labels, *ARM_LABELS])
        self.scorer.prepare(labels)

    def detect(self, rgb: np.ndarray, settings: FollowSettings) -> tuple[Detections, Shortlist]:
        """A picture that is held, or that has not changed, is asked about again and again."""
        if not ((last := self._last) and last[0] is rgb and last[1] == settings):
            self._last = last = rgb, settings, self._detect(rgb, settings)
        return last[2]

    def _detect(self, rgb: np.ndarray, settings: FollowSettings) -> tuple[Detections, Shortlist]:
        labels = settings.labels
        proposals, size = self.finder.propose(rgb, [*labels, *ARM_LABELS]), (rgb.shape[1], rgb.shape[0])
        detections = Detections.of_proposals(proposals, labels, size, self._weights)
        return detections, self.scorer.shortlist(rgb, proposals, detections.traits, labels, settings.least_counts)

    def read(
        self, rgb: np.ndarray, tracker: Tracker, settings: FollowSettings, is_first: bool, shown: Introductions
    ) -> Tracker:
        """Corrects and labels the tracks of this tracker, whose latest frame `rgb` is, and returns it."""
        tracker.tracks = [
            replace(track, embeddings=shown[track.id]()) if track.id in shown and not track.embeddings else track
            for track in tracker.tracks
        ]
        detections, listed = self.detect(rgb, settings)
        if self._has_checker and detections.is_fitted:
            detections = replace(detections, resemblance=partial(self.scorer.taught.resemblance, rgb))
        tracker.correct(detections, listed.indices)
        rows = _rows_of(tracker.tracks, listed)
        self._score(rgb, tracker, listed, rows, is_first)
        looks = {n: (listed.boxes[row], detections.embeddings[listed.indices[row]]) for n, row in rows.items()}
        assign_labels(tracker, settings, looks)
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
            track, logits = (
                tracks[number],
                dict(zip(listed.labels, (listed.logits + listed.colours)[row].tolist(), strict=True)),
            )
            patch, evidence = picture.cut(track.box, PATCH), replace(track.evidence, first_opinion=logits)
            tracks[number] = fast_replace(track, evidence=evidence, listed_patch=patch)
            is_still = _are_alike(patch, before[number], NUMBERS.min_still)
            if evidence.crops and _are_alike(patch, track.crop_patch, NUMBERS.min_unchanged):
                current.append(number)
            elif is_first or (is_still and _wants_crop(track) and len(due) < NUMBERS.max_later_crops):
                due.append(number)
        embeddings = self.scorer.checker.embed(rgb, listed.boxes[[rows[number] for number in due]]) if due else ()
        for number, embedding in zip(due, embeddings, strict=True):
            track = tracks[number]
            evidence = track.evidence.with_crop(embedding).with_cutout(Cutout.of(rgb, listed.boxes[rows[number]]))
            tracks[number] = fast_replace(track, evidence=evidence, crop_patch=track.listed_patch)
        if scored := sorted(current + due, key=rows.__getitem__):
            crops = np.array([tracks[number].evidence.crops[-1].embedding for number in scored])
            in_view = [(track.label, track.box) for track in tracks if track.evidence.is_shown and track.is_visible]
            scores = self.scorer.score(listed, [rows[number] for number in scored], crops, in_view)
            for number, logits in zip(scored, scores, strict=True):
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
