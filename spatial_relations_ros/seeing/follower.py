"""Runs the tracker on a camera's frames with the bundled models: a keyframe now and then, and pixels in between."""

import copy
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..core.geometry.boxes import STILL, iou, overlaps
from ..core.scene import NEVER, SECOND
from ..labels.evidence import LabelEvidence
from ..labels.examples import Cutout
from ..labels.kinds import is_surface
from ..labels.opinions import Opinions
from .detect import Detections
from .ego_motion import Cuts
from .following import NUMBERS as FOLLOWING
from .keyframes import KeyframeReader
from .labelling import hear_opinions
from .picture import Changes, Picture
from .schedule import Schedule
from .settings import FollowSettings
from .track import TrackState, is_large
from .tracker import Tracker

Runner = Callable[[Callable[[], Any]], "Future[Any]"]
_MAX_CATCH_UP = 30  # Frames.
_CALM_PERIODS = 3  # While every object is at rest, the finder only watches for new ones, and this much less often.
# The same in a recording, before and after all labels are found. One divides the other, so runs share keyframes.
_OFFLINE_CALM_PERIODS = 4, 8
_EAGER_NS = 3 * SECOND  # A thing that went out of sight is looked for at the full rate for this long.
_SETTLING_KEYFRAMES = 2  # After the last change, one shows that a newcomer is still, and one labels it.


@dataclass(frozen=True)
class _Keyframe:
    rgb: np.ndarray
    small: np.ndarray


@dataclass
class _Pending:
    """A keyframe that the models are working on."""

    result: "Future[Tracker]"
    heard: Opinions = field(default_factory=dict)  # Those that have come since.
    later: list[Picture] = field(default_factory=list)
    is_late: bool = False


def at_once(work: Callable[[], Any]) -> "Future[Any]":
    future: Future[Any] = Future()
    future.set_result(work())
    return future


class Follower:
    """A keyframe's answer is used `look_period` after its frame at the earliest, so a replay gets what a robot does."""

    def __init__(self, reader: KeyframeReader, settings: FollowSettings, run: Runner = at_once):
        self.reader, self.settings, self._run = reader, settings, run
        self.tracker, self.keyframes, self.cuts = Tracker("object"), 0, Cuts()
        self.best: dict[str, float] = {}  # For each label that has been looked for, its highest probability.
        self._sought: set[str] = set()  # The labels of the last keyframe that was started.
        self.found: set[str] = set()  # The labels that some track has had.
        self.examples: dict[str, TrackState] = {}  # By id, the tracks that were shown, as they began.
        self._rejected: set[str] = set()  # The ids of the tracks whose label the user has rejected.
        self._introductions: dict[str, Callable[[], tuple[np.ndarray, ...]]] = {}
        self.is_offline = False  # Then nothing waits for a robot's hardware, and a keyframe's answer counts at once.
        self.restart()

    def restart(self) -> None:
        """A new episode. What was shown is looked for anew."""
        self.tracker.restart()
        self.tracker.tracks = [track.lost() for track in self.examples.values()]
        self._motion: np.ndarray | None = None  # The camera's, since `take_motion`.
        self._small: np.ndarray | None = None
        self._changes = Changes()
        self._keyframe: _Keyframe | None = None
        self.lose_sight()

    def lose_sight(self) -> None:
        """The camera showed nothing for a while, or another scene, so anything may have moved."""
        self.tracker.lose_sight()
        self.has_looked, self._owed_keyframes, self._looks_hard = False, 0, False
        self.look_again()

    def find(self, rgb: np.ndarray) -> list[TrackState]:
        """The labelled things of one photo, likeliest first."""
        (tracker := Tracker("photo")).predict(Picture(rgb))
        self._note_labels(tracks := self.reader.read(rgb, tracker, self.settings, True, {}).tracks)
        return sorted((t for t in tracks if t.label), key=lambda track: -track.evidence.probabilities[track.label])

    def show(self, rgb: np.ndarray, examples: Sequence[tuple[str, np.ndarray]]) -> list[str]:
        """Labels and boxes in any picture, which are followed from the next frame on. Returns their track ids.

        A thing that has a track already keeps it, and so keeps its past.
        """
        rgb, ids = rgb.copy(), list[str]()
        picture, detections = Picture(rgb), cache(lambda: self.reader.detect(rgb, FollowSettings())[0])
        for label, box in examples:
            same = [old for old in self.tracker.tracks if old.id not in ids and _is_shown_by(old, picture, box)]
            same.sort(key=lambda old: (not old.label, -iou(old.box, box)))
            is_new = not same or label in same[0].evidence.rejected  # The world knows a rejection by its track.
            ids.append(self.tracker.new_id() if is_new else same[0].id)
            evidence = LabelEvidence(label, is_shown=True, cutouts=same[0].evidence.cutouts if same else ())
            track = TrackState(ids[-1], box, NEVER, evidence=evidence, is_surface=is_surface(label))
            track = track.anchored(picture, box)
            self.tracker.tracks = [*(old for old in self.tracker.tracks if old not in same), track.lost()]
            for old in same:
                self.examples.pop(old.id, None)
            self.examples[track.id], self._introductions[track.id] = track, partial(_embeddings_at, box, detections)
            self.found.add(label)
        self.look_again()
        return ids

    def hear(self, opinions: Opinions) -> None:
        """A vision-language model's, on the labels of some tracks."""
        hear_opinions(self.tracker, self.settings, opinions)
        self._note_labels(self.tracker.tracks)
        if self._pending:
            self._pending.heard |= opinions

    def reject(self, track_id: str) -> tuple[Cutout, ...] | None:
        """The thing stays, and never gets its label again. Returns its views, or None if there is no such track."""
        views = next((t.evidence.cutouts for t in self.tracker.tracks if t.id == track_id and t.label), None)
        self.tracker.tracks = [
            replace(track, evidence=track.evidence.without_label(for_good=True)) if track.id == track_id else track
            for track in self.tracker.tracks
        ]
        self.examples.pop(track_id, None)
        self._rejected.add(track_id)
        self.look_again()
        return views

    def take_back(self, shown: Collection[str], rejected: str) -> None:
        """These tracks were not shown after all, and any may have this label again, unless an example still says no."""
        tracks = []
        for track in (track for track in self.tracker.tracks if track.id not in shown or track.seen_ns != NEVER):
            if track.id in shown:
                track = replace(track, evidence=track.evidence.without_label())
            elif rejected in track.evidence.rejected:
                # The world knows a rejection by its track, so a track that was rejected goes on under a new id.
                was_rejected = track.id in self._rejected and not track.evidence.is_shown
                track_id = self.tracker.new_id() if was_rejected else track.id
                track = replace(track, id=track_id, evidence=track.evidence.allowing(rejected))
            tracks.append(track)
        self.tracker.tracks = tracks
        self.examples = {key: track for key, track in self.examples.items() if key not in shown}
        self.look_hard()

    def step(self, picture: Picture) -> None:
        rgb, small, question = picture.rgb, picture.small, (self.settings, picture.size)
        self._schedule.note_frame(picture.stamp_ns, self.settings.look_period)
        has_news, before, self._small = self._schedule.has_news(small, question), self._small, small
        if not (has_news or self._pending or self._owed_keyframes):
            return
        self.tracker.tracks = [_at_the_size_of(rgb, track) for track in self.tracker.tracks]
        self._changes.note(picture)
        self.tracker.predict(picture)
        motion = self.tracker.motion
        self._motion = None if motion is None or self._motion is None else motion @ self._motion
        if self.has_looked and before is not None and self.cuts.has_cut(before, small, motion, picture.size):
            self.lose_sight()
        self._work_on_keyframes(rgb, picture, question, has_news)

    def look_hard(self) -> None:
        """The next frame is a keyframe, in which every changed thing is cropped, whether it is still or not."""
        self._looks_hard = True
        self.look_again()

    def take_motion(self) -> np.ndarray | None:
        """The camera's motion since the last call."""
        motion, self._motion = self._motion, STILL
        return STILL if motion is not None and np.array_equal(motion, STILL) else motion

    def look_again(self) -> None:
        """The keyframe under way knows nothing of what has just happened, so a new one takes its place."""
        self._schedule = Schedule()
        self._pending: _Pending | None = None

    def _work_on_keyframes(self, rgb: np.ndarray, picture: Picture, question: object, has_news: bool) -> None:
        period, is_late = self.settings.look_period, False
        if pending := self._pending:
            _remember(pending.later, picture)
            if not (self._schedule.has_waited(period) and pending.result.done()):
                pending.is_late = self._schedule.has_waited(period)
                return
            is_late = pending.is_late
            self._take_answer(pending)
        wait = self._periods_to_wait(picture) if has_news else 1
        if (has_news or self._owed_keyframes) and self._schedule.is_due(question, wait, is_late, self.is_offline):
            is_first = self._looks_hard or not self.has_looked or not self._sought >= set(self.settings.labels)
            self._sought = set(self.settings.labels)
            owed = _SETTLING_KEYFRAMES if has_news else self._owed_keyframes - 1
            self._owed_keyframes = owed if self.has_looked else 0
            shown = {key: self._introductions[key] for key in self.examples}
            # While the picture stays as it was, the finder's last answer stands.
            self._keyframe = _Keyframe(rgb, picture.small) if has_news or not self._keyframe else self._keyframe
            work = partial(self.reader.read, self._keyframe.rgb, self.tracker.fork(), self.settings, is_first, shown)
            self._pending, self._introductions = _Pending(self._run(work)), shown
            self._schedule.note_keyframe(self._keyframe.small, question)
            self.keyframes, self._looks_hard = self.keyframes + 1, False
            if self.is_offline:
                self._take_answer(self._pending)

    def _periods_to_wait(self, picture: Picture) -> int:
        tracks = self.tracker.tracks
        if not all(_is_calm(track, picture, self.is_offline) for track in tracks):
            return 1
        return _OFFLINE_CALM_PERIODS[self.found >= set(self.settings.labels)] if self.is_offline else _CALM_PERIODS

    def _take_answer(self, pending: _Pending) -> None:
        self._pending, self.has_looked = None, True
        self.tracker.join(pending.result.result(), pending.later)
        self.hear(pending.heard)

    def _note_labels(self, tracks: list[TrackState]) -> None:
        self.found |= {track.label for track in tracks if track.label}
        scored = [track.evidence.probabilities for track in tracks if track.evidence.crops and not track.label]
        for label in self.settings.labels:
            self.best[label] = max([self.best.get(label, 0.0), *(each.get(label, 0.0) for each in scored)])


def _embeddings_at(box: np.ndarray, detect: Callable[[], Detections]) -> tuple[np.ndarray, ...]:
    """Of the finder's boxes that fit a shown one best."""
    detections = detect()
    fit = overlaps(detections.boxes, box[None])[:, 0]
    best = np.argsort(-fit)[: 2 * bool(detections.embeddings.size)]
    return tuple(detections.embeddings[index] for index in best if fit[index] > max(0.3, 0.8 * fit.max()))


def _at_the_size_of(rgb: np.ndarray, track: TrackState) -> TrackState:
    """A thing that was shown in a picture of another resolution is looked for at this one's."""
    if track.seen_ns != NEVER or (anchor := track.anchors[0]).warp is not STILL:
        return track
    scale = float(np.hypot(*rgb.shape[:2]) / np.hypot(*anchor.picture.size))
    return track if scale == 1 else track.warped(np.diag([scale, scale, 1]))


def _is_shown_by(old: TrackState, picture: Picture, box: np.ndarray) -> bool:
    assert old.template
    return iou(old.box, box) > 0.6 and (old.is_visible or old.template.match(picture, box) > FOLLOWING.min_match_intact)


def _is_calm(track: TrackState, picture: Picture, is_offline: bool) -> bool:
    """A restless scrap is no reason for more keyframes. A sure thing is, once it has left its place.

    In a recording, only a labelled thing is, and only while it is not where the finder last saw it.
    """
    if is_offline and (not track.label or (track.is_visible and _has_stayed(track))):
        return True
    if not track.label:
        is_away = (
            track.is_sure
            and track.is_visible
            and not (track.is_resting or track.is_surface)
            and track.detection is not None
        )
        return not is_away or iou(track.box, track.anchors[-1].box) > 0.3
    if track.is_visible:
        return track.is_resting or bool(is_large(track.box, picture.size))
    return picture.stamp_ns - track.seen_ns > _EAGER_NS


def _has_stayed(track: TrackState) -> bool:
    return iou(track.box, track.anchors[-1].box if track.detected_box is None else track.detected_box) > 0.7


def _remember(pictures: list[Picture], newest: Picture) -> None:
    """Behind a very slow finder the oldest are merged, which bounds the memory and the time to catch up."""
    pictures.append(newest)
    if len(pictures) > _MAX_CATCH_UP:
        first, second = pictures[0], copy.copy(pictures[1])
        second.warp = second.warp if first.warp is STILL else second.warp @ first.warp
        pictures[:2], second.changes = [second], None
