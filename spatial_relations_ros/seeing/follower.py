"""Follows named and shown objects through a camera's frames: a slow finder now and then, and templates in between."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..core.geometry.boxes import STILL, clipped, overlap, sides, warped
from ..core.scene import SECOND, SceneObject
from .association import associate, embeddings_at, signatures
from .change import changed_cells, thumbnail
from .discovery import ARM, Discovery, Proposal
from .finder import Finder, Look
from .motion import CameraMotion
from .picture import Picture
from .settings import MAX_FOLLOWED, FollowSettings
from .target import Target, follow

Runner = Callable[[Callable[[], Look]], "Future[Look]"]
_CALM_LOOKS = 3  # while every object is at rest, the finder only watches for new ones, and this many times less often
_LEAST_CHANGE = 3  # cells
_MAX_CATCH_UP = 30  # frames
_TIMING_SLACK_NS = SECOND // 100
_EAGER_NS = 3 * SECOND  # for which an object that went out of sight is looked for at the full rate
_LOST_NS = 60 * SECOND


@dataclass
class _PendingLook:
    result: "Future[Look]"
    names: list[str]
    targets: list[Target]  # as they were in its picture
    picture: Picture
    later: list[Picture] = field(default_factory=list)


def at_once(work: Callable[[], Look]) -> "Future[Look]":
    future: Future[Look] = Future()
    future.set_result(work())
    return future


class Follower:
    """A look's answer is used `look_period` after its frame at the earliest, so a replay gets what a robot does."""

    def __init__(self, finder: Finder, settings: FollowSettings, run: Runner = at_once):
        self.settings, self.discovery, self.looks = settings, Discovery(), 0
        self.found: set[str] = set()  # the labels that some object has had
        self._finder, self._run, self._count = finder, run, 0
        self._examples: list[Target] = []
        self._introductions: list[tuple[Future[Look], list[Target]]] = []
        self.restart()

    def restart(self) -> None:
        """Time jumped, or the picture's size changed. What was shown is looked for anew."""
        self._targets = [replace(target, visible=False, resting=False) for target in self._examples]
        self._motion, self._unconfirmed = CameraMotion(), list[Proposal]()
        self._pending: _PendingLook | None = None
        self._picture: Picture | None = None
        self._looked: tuple[int, np.ndarray, object] | None = None  # the last look's stamp, thumbnail and question
        self._is_first_look = True

    @property
    def device(self) -> str:
        return self._finder.device

    def prepare(self, names: Sequence[str]) -> None:
        self._finder.prepare([*names, *ARM])

    def find(self, rgb: np.ndarray) -> list[SceneObject]:
        """The named objects of one photo, with no ids."""
        names, settings = self._names(), self.settings
        found = self.discovery.proposals(
            self._finder.look(rgb, names), names, settings.names, [], settings.min_name_score
        )
        self.found |= {each.label for each in found}
        return [SceneObject("", each.label, tuple(each.box.tolist()), each.score, n) for n, each in enumerate(found)]

    def show(self, rgb: np.ndarray, examples: Sequence[tuple[str, np.ndarray]]) -> None:
        """Labels and boxes in any picture. They are followed from the next frame on, wherever they are by then."""
        picture = Picture.of(rgb, 0, STILL)
        shown = [replace(self._new(label, 1.0, picture, box), shown=True) for label, box in examples]
        self._introductions.append((self._run(partial(self._finder.look, rgb.copy(), ARM)), shown))
        # What is shown again, or was found under some name already, must not be followed twice.
        replaced = {t.id for t in self._targets if t.visible and any(overlap(t.box, new.box) > 0.6 for new in shown)}
        self._examples = [target for target in self._examples if target.id not in replaced] + shown
        self._targets = [target for target in self._targets if target.id not in replaced]
        self._targets += [replace(target, visible=False, resting=False) for target in shown]
        self._looked = None

    def step(self, rgb: np.ndarray, stamp_ns: int) -> list[SceneObject]:
        """The objects in view."""
        small = thumbnail(rgb)
        if self._picture is None or self._pending or self._has_news(small):
            self._advance(rgb, small, stamp_ns)
        boxes = [
            (target, clipped(target.box, rgb.shape[1], rgb.shape[0])) for target in self._targets if target.visible
        ]
        return [
            SceneObject(target.id, target.label, tuple(box.tolist()), target.score, index)
            for index, (target, box) in enumerate(entry for entry in boxes if sides(entry[1]).min() >= 2)
        ]

    def _has_news(self, small: np.ndarray) -> bool:
        """Whether a look could find anything that the last one did not."""
        if not self._looked or self._looked[2] != self._question() or self._unconfirmed:
            return True
        return bool(changed_cells(self._looked[1], small).sum() >= _LEAST_CHANGE)

    def _question(self) -> tuple[object, ...]:
        return *self._names(), self.settings.min_name_score

    def _advance(self, rgb: np.ndarray, small: np.ndarray, stamp_ns: int) -> None:
        if self._picture and self._picture.size != rgb.shape[1::-1]:
            self.restart()
        self._picture = picture = Picture.of(rgb, stamp_ns, self._motion.step(rgb))
        self._targets = follow([t for t in self._targets if self._is_kept(t, stamp_ns)], picture)
        if pending := self._pending:
            _remember(pending.later, picture)
            if self._has_waited(pending.picture.stamp_ns, 1) and pending.result.done():
                self._pending = None
                self._take(pending)
        if not self._pending and (self._targets or self.settings.names) and self._is_look_due(small, picture):
            names, self.looks = self._names(), self.looks + 1
            self._looked = stamp_ns, small, self._question()
            self._pending = _PendingLook(
                self._run(partial(self._finder.look, rgb, names)), names, self._targets, picture
            )

    def _is_kept(self, target: Target, now: int) -> bool:
        return target.shown or (target.label in self.settings.names and now - target.seen_ns < _LOST_NS)

    def _names(self) -> list[str]:
        return list(dict.fromkeys([*self.settings.names, *ARM]))

    def _new(self, label: str, score: float, picture: Picture, box: np.ndarray) -> Target:
        self._count += 1
        self.found.add(label)
        return Target.at(f"object-{self._count}", label, score, picture, np.asarray(box, float))

    def _has_waited(self, since_ns: int, periods: int) -> bool:
        assert self._picture
        return self._picture.stamp_ns - since_ns >= periods * self.settings.look_period * SECOND - _TIMING_SLACK_NS

    def _is_look_due(self, small: np.ndarray, picture: Picture) -> bool:
        if not self._looked or self._looked[2] != self._question():
            return True
        calm = not self._unconfirmed and all(_is_calm(target, picture) for target in self._targets)
        return self._has_waited(self._looked[0], _CALM_LOOKS if calm else 1) and self._has_news(small)

    def _take(self, pending: _PendingLook) -> None:
        """Correct the objects in the look's own frame, and follow the corrected ones up to the present."""
        look, present = pending.result.result(), {target.id for target in self._targets}
        targets = self._introduce([target for target in pending.targets if target.id in present])
        targets = associate(targets, look, pending.names, pending.picture)
        targets += self._discovered(look, pending, targets)
        for picture in pending.later:
            targets = follow(targets, picture)
            self._unconfirmed = [replace(p, box=warped(p.box, picture.warp)) for p in self._unconfirmed]
        older = {target.id for target in pending.targets}
        self._targets = targets + [target for target in self._targets if target.id not in older]

    def _introduce(self, targets: list[Target]) -> list[Target]:
        """Give shown objects their embeddings, once the finder has looked at the picture in which they were shown."""
        ids = {target.id for target in targets}
        due = [each for each in self._introductions if each[0].done() and any(t.id in ids for t in each[1])]
        self._introductions = [each for each in self._introductions if each not in due]
        embeddings = {t.id: embeddings_at(t.box, result.result()) for result, shown in due for t in shown}
        self._examples = [replace(t, embeddings=embeddings.get(t.id, t.embeddings)) for t in self._examples]
        return [replace(t, embeddings=embeddings.get(t.id, t.embeddings)) for t in targets]

    def _discovered(self, look: Look, pending: _PendingLook, targets: list[Target]) -> list[Target]:
        """After the first look, a newcomer must stand in one place for two looks, which a passing arm does not."""
        known = [(t.label, t.box) for t in targets if t.visible or pending.picture.shows(t.box)]
        wanted = [name for name in self.settings.names if name in pending.names]
        proposals = self.discovery.proposals(look, pending.names, wanted, known, self.settings.min_name_score)
        confirmed = [
            self._is_first_look
            or any(p.label == old.label and overlap(p.box, old.box) > 0.7 for old in self._unconfirmed)
            for p in proposals
        ]
        self._is_first_look = False
        self._unconfirmed = [p for p, sure in zip(proposals, confirmed, strict=True) if not sure]
        marks = signatures(look)
        return [
            replace(self._new(p.label, p.score, pending.picture, p.box), embeddings=(marks[p.index],))
            for p, sure in zip(proposals, confirmed, strict=True)
            if sure
        ][: max(0, MAX_FOLLOWED - len(targets))]


def _is_calm(target: Target, picture: Picture) -> bool:
    if target.visible:
        return target.resting or target.is_large(picture)
    return picture.stamp_ns - target.seen_ns > _EAGER_NS


def _remember(pictures: list[Picture], newest: Picture) -> None:
    """Behind a very slow finder the oldest are merged, which bounds the memory and the time to catch up."""
    pictures.append(newest)
    if len(pictures) > _MAX_CATCH_UP:
        first, second = pictures[:2]
        pictures[:2] = [second if first.warp is STILL else replace(second, warp=second.warp @ first.warp)]
