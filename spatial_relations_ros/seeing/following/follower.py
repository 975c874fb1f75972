"""Follows named and shown objects through a camera's frames: keyframes now and then, and templates in between."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...core.geometry.boxes import STILL, clipped, overlap, sides, warped
from ...core.scene import SECOND, Cues, SceneObject, changed
from ..change import thumbnail
from ..finders.proposals import ARM_LABELS, Proposals
from ..keyframes import Keyframe, KeyframeReader
from ..motion import CameraMotion
from ..naming.namer import Named
from ..settings import MAX_FOLLOWED, FollowSettings
from .association import associate, embeddings_at, signatures
from .grippers import followed_grippers
from .labelling import ENOUGH_VIEWS, better_box, is_refuted, unclaimed, with_opinion
from .picture import Picture
from .schedule import Schedule
from .track import INTACT, Track, follow

Runner = Callable[[Callable[[], Any]], "Future[Any]"]
_MAX_CATCH_UP = 30  # frames
_EAGER_NS = 3 * SECOND  # for which an object that went out of sight is looked for at the full rate
_LOST_NS = 60 * SECOND
_TENTATIVE = 0.15  # the probability from which a box is worth showing to the user as a maybe
_SETTLING_KEYFRAMES = 2  # after the last change: one to see that a newcomer is still, and one to name it


@dataclass
class _Pending:
    """A keyframe that the models are working on."""

    result: "Future[Keyframe]"
    tracks: list[Track]  # as they were in its picture
    picture: Picture
    later: list[Picture] = field(default_factory=list)
    is_late: bool = False


def at_once(work: Callable[[], Any]) -> "Future[Any]":
    future: Future[Any] = Future()
    future.set_result(work())
    return future


class Follower:
    """A keyframe's answer is used `look_period` after its frame at the earliest, so a replay gets what a robot does."""

    def __init__(self, reader: KeyframeReader, settings: FollowSettings, run: Runner = at_once):
        self.reader, self.settings, self.keyframes = reader, settings, 0
        self.best: dict[str, float] = {}  # for each label that has been looked for, its highest probability
        self.found: set[str] = set()  # the labels that some object has had
        self._run, self._count = run, 0
        self._examples: list[Track] = []
        self._introductions: list[tuple[Future[Proposals], list[Track]]] = []
        self._withdrawn: deque[str] = deque(maxlen=MAX_FOLLOWED)
        self.restart()

    def restart(self) -> None:
        """A new episode. What was shown is looked for anew."""
        self._tracks = [replace(track, visible=False, resting=False) for track in self._examples]
        self._motion, self._schedule, self._tentative = CameraMotion(), Schedule(), list[SceneObject]()
        self._grippers, self._unsettled = np.zeros((0, 4)), 0
        self._pending: _Pending | None = None
        self._picture: Picture | None = None
        self._since_keyframe: np.ndarray | None = None  # the camera's motion; None before the first
        self._since_report: np.ndarray | None = None

    def lose_sight(self) -> None:
        """The camera showed nothing for a while, so anything may have moved."""
        self._tracks = [replace(track, visible=False, resting=False, detected_box=None) for track in self._tracks]
        self._schedule, self._grippers, self._tentative = Schedule(), np.zeros((0, 4)), []
        self._pending = self._since_keyframe = None

    def find(self, rgb: np.ndarray) -> list[SceneObject]:
        """The named objects of one photo, with no ids."""
        keyframe = self.reader.read(rgb, Picture.of(rgb, 0, STILL), self.settings.labels, None, np.zeros((0, 4)))
        sure = [each for each in self._candidates(keyframe, []) if each.probability >= self.settings.min_confidence]
        self.found |= {each.label for each in sure}
        return _objects(sure)

    def show(self, rgb: np.ndarray, examples: Sequence[tuple[str, np.ndarray]]) -> list[str]:
        """Labels and boxes in any picture, which are followed from the next frame on. Returns their ids."""
        rgb, picture = rgb.copy(), Picture.of(rgb, 0, STILL)
        shown = [Track.at(self._new_id(label), label, 1.0, picture, np.asarray(box, float)) for label, box in examples]
        shown = [replace(track, shown=True) for track in shown]
        self._introductions.append((self._run(partial(self.reader.finder.propose, rgb, ARM_LABELS)), shown))
        for track in shown:
            # What is shown again, or was found under some label already, must not be followed twice.
            for old in [old for old in self._tracks if _is_shown_by(old, track, picture)]:
                self._drop(old, is_wrong=old.label != track.label)
        self._examples += shown
        self._tracks += [replace(track, visible=False, resting=False) for track in shown]
        self._schedule = Schedule()
        return [track.id for track in shown]

    @property
    def example_ids(self) -> set[str]:
        return {track.id for track in self._examples}

    def has(self, track_id: str) -> bool:
        return any(track.id == track_id for track in self._tracks)

    def reject(self, track_id: str) -> bool:
        """Returns whether there was such a track."""
        for track in (rejected := [track for track in self._tracks if track.id == track_id]):
            self._drop(track, is_wrong=True)
        return bool(rejected)

    def step(self, rgb: np.ndarray, stamp_ns: int) -> list[SceneObject]:
        """The objects in view."""
        small, size = thumbnail(rgb), rgb.shape[1::-1]
        self._schedule.note_frame(stamp_ns, self.settings.look_period)
        for track in [track for track in self._tracks if not track.shown and track.label not in self.settings.labels]:
            self._drop(track, is_wrong=True)
        has_news = self._schedule.has_news(small, self._question(size))
        if has_news or self._pending or self._unsettled:
            self._advance(rgb, stamp_ns)
            self._work_on_keyframes(rgb, small, has_news)
        boxes = [(track, clipped(track.box, *size)) for track in self._tracks if track.visible]
        return [
            SceneObject(track.id, track.label, tuple(box.tolist()), track.score, index)
            for index, (track, box) in enumerate(entry for entry in boxes if sides(entry[1]).min() >= 2)
        ]

    def report(self) -> Cues:
        """For the latest frame. The motion is that since the last report."""
        motion, self._since_report = self._since_report, STILL
        return Cues(
            followed=True,
            predicted=tuple(track.id for track in self._tracks if track.visible and not track.measured),
            withdrawn=tuple(self._withdrawn),
            grippers=tuple((x0, y0, x1, y1) for x0, y0, x1, y1 in self._grippers.tolist()),
            tentative=tuple(self._tentative),
            labels=self.settings.labels,
            motion=motion,
        )

    def _question(self, size: tuple[int, ...]) -> tuple[object, ...]:
        return *self.settings.labels, self.settings.min_confidence, size

    def _new_id(self, label: str) -> str:
        self._count += 1
        self.found.add(label)
        return f"object-{self._count}"

    def _drop(self, track: Track, is_wrong: bool) -> None:
        self._tracks = [other for other in self._tracks if other.id != track.id]
        self._examples = [other for other in self._examples if other.id != track.id]
        if is_wrong:
            self._withdrawn.append(track.id)

    def _advance(self, rgb: np.ndarray, stamp_ns: int) -> None:
        before, motion = self._picture, self._motion.measure(rgb)
        self._picture = picture = Picture.of(rgb, stamp_ns, STILL if motion is None else motion)
        self._since_report = None if motion is None or self._since_report is None else motion @ self._since_report
        self._since_keyframe = None if self._since_keyframe is None else picture.warp @ self._since_keyframe
        # No frame is followed while nothing changes, and what was visible then has been visible since.
        tracks = [changed(track, seen_ns=stamp_ns) if track.visible else track for track in self._tracks]
        self._tracks = [track for track in tracks if track.shown or stamp_ns - track.seen_ns < _LOST_NS]
        self._follow(before or picture, picture)

    def _follow(self, before: Picture, picture: Picture) -> None:
        self._tracks = follow(self._tracks, picture)
        self._grippers = followed_grippers(self._grippers, before, picture)
        if picture.warp is not STILL:
            self._tentative = [
                changed(item, box=tuple(warped(np.array(item.box), picture.warp).tolist())) for item in self._tentative
            ]

    def _work_on_keyframes(self, rgb: np.ndarray, small: np.ndarray, has_news: bool) -> None:
        picture, period, is_late = self._picture, self.settings.look_period, False
        assert picture
        if pending := self._pending:
            _remember(pending.later, picture)
            if not (self._schedule.has_waited(period) and pending.result.done()):
                pending.is_late = self._schedule.has_waited(period)
                return
            self._pending, is_late = None, pending.is_late
            self._take(pending)
        labels, question = self.settings.labels, self._question(picture.size)
        is_calm = has_news and all(_is_calm(track, picture) for track in self._tracks)
        is_wanted = (self._tracks or labels) and (has_news or self._unsettled)
        if is_wanted and self._schedule.is_due(question, period, is_calm, is_late):
            is_first = self._since_keyframe is None
            self._unsettled = 0 if is_first or not labels else _SETTLING_KEYFRAMES if has_news else self._unsettled - 1
            settled = [t.box for t in self._tracks if t.visible and (t.shown or len(t.crop_embeddings) >= ENOUGH_VIEWS)]
            warp = self._since_keyframe if self.best.keys() >= set(labels) else None
            work = partial(self.reader.read, rgb, picture, labels, warp, np.array(settled).reshape(-1, 4))
            self._pending, self._since_keyframe = _Pending(self._run(work), self._tracks, picture), STILL
            self._schedule.note_keyframe(small, question)
            self.keyframes += 1

    def _take(self, pending: _Pending) -> None:
        """Correct the tracks in the keyframe itself, and follow the corrected ones up to the present."""
        keyframe, picture = pending.result.result(), pending.picture
        present, older = ({track.id for track in tracks} for tracks in (self._tracks, pending.tracks))
        shown_since = [track for track in self._tracks if track.id not in older]
        tracks = associate(self._introduce([t for t in pending.tracks if t.id in present]), keyframe, picture)
        self._tracks = [with_opinion(track, keyframe.named) for track in tracks]
        for track in [track for track in self._tracks if is_refuted(track, self.settings.min_confidence)]:
            if better := better_box(track, keyframe.named, self.settings.min_confidence):
                self._tracks[self._tracks.index(track)] = _named_track(track.id, better, keyframe, picture)
            else:
                self._drop(track, is_wrong=True)
        self._start_tracks(keyframe, picture, shown_since)
        self._grippers = keyframe.proposals.boxes[keyframe.grippers].astype(float)
        for before, later in zip([picture, *pending.later], pending.later, strict=False):
            self._follow(before, later)
        self._tracks += shown_since

    def _introduce(self, tracks: list[Track]) -> list[Track]:
        """Give shown objects their embeddings, once the finder has seen the picture in which they were shown."""
        ids = {track.id for track in tracks}
        due = [each for each in self._introductions if each[0].done() and any(t.id in ids for t in each[1])]
        self._introductions = [each for each in self._introductions if each not in due]
        embeddings = {t.id: embeddings_at(t.box, result.result()) for result, shown in due for t in shown}
        self._examples = [replace(t, embeddings=embeddings.get(t.id, t.embeddings)) for t in self._examples]
        return [replace(t, embeddings=embeddings.get(t.id, t.embeddings)) for t in tracks]

    def _candidates(self, keyframe: Keyframe, known: Sequence[Track]) -> list[Named]:
        self.best |= {label: self.best.get(label, 0.0) for label in keyframe.labels}
        named = [each for each in keyframe.named if each.label in self.settings.labels]
        grippers = keyframe.proposals.boxes[keyframe.grippers]
        found = unclaimed(named, [(track.label, track.box) for track in known], grippers)
        for each in found:
            self.best[each.label] = max(self.best[each.label], each.probability)
        return found

    def _start_tracks(self, keyframe: Keyframe, picture: Picture, shown_since: list[Track]) -> None:
        known = [track for track in self._tracks + shown_since if track.visible or picture.shows(track.box)]
        self._tentative = []
        for each in self._candidates(keyframe, known):
            if each.probability >= self.settings.min_confidence and len(self._tracks) < MAX_FOLLOWED:
                self._tracks.append(_named_track(self._new_id(each.label), each, keyframe, picture))
            elif each.probability >= _TENTATIVE:
                self._tentative += _objects([each])


def _named_track(track_id: str, named: Named, keyframe: Keyframe, picture: Picture) -> Track:
    box, embedding = keyframe.proposals.boxes[named.index].astype(float), signatures(keyframe.proposals)[named.index]
    track = replace(Track.at(track_id, named.label, named.probability, picture, box), detected_box=box)
    return replace(track, embeddings=(embedding,), label_logits=named.logits, crop_embeddings=(named.embedding,))


def _is_shown_by(old: Track, shown: Track, picture: Picture) -> bool:
    return overlap(old.box, shown.box) > 0.6 and (old.visible or old.template.match(picture, shown.box) > INTACT)


def _objects(named: Sequence[Named]) -> list[SceneObject]:
    return [SceneObject("", each.label, tuple(each.box.tolist()), each.probability, n) for n, each in enumerate(named)]


def _is_calm(track: Track, picture: Picture) -> bool:
    if track.visible:
        return track.resting or track.is_large(picture)
    return picture.stamp_ns - track.seen_ns > _EAGER_NS


def _remember(pictures: list[Picture], newest: Picture) -> None:
    """Behind a very slow finder the oldest are merged, which bounds the memory and the time to catch up."""
    pictures.append(newest)
    if len(pictures) > _MAX_CATCH_UP:
        first, second = pictures[:2]
        pictures[:2] = [second if first.warp is STILL else replace(second, warp=second.warp @ first.warp)]
