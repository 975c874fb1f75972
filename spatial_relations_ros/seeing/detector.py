"""The bundled detector: it tracks every thing or, given nothing to look for, finds the classes of a fixed model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..core.clock import Stamp, StampGate
from ..core.errors import InputError
from ..core.geometry.boxes import STILL, quarter_turns, sides
from ..core.scene import SECOND, Box, SceneObject, boxes_of, fast_replace
from ..core.view import NO_RELATIONS, Offer, Track, View
from ..io.rotation import upright
from ..labels.examples import Cutout
from ..labels.opinions import Opinions
from ..models.predictor import checked_boxes, checked_size
from .blindness import Blindness
from .examples import Correction, Example, load_examples, mark_replaced, save_examples, save_views
from .follower import Follower, Runner, at_once
from .opening import DetectorModels
from .picture import Picture
from .report import offers, reported_tracks
from .settings import FIXED_CLASS_MODEL, MAX_FOLLOWED, DetectorSettings, check_label
from .tracker import NUMBERS as TRACKER

if TYPE_CHECKING:
    from ..models.finders.fixed_classes import FixedClassDetector

_Boxed = TypeVar("_Boxed", bound=SceneObject)
_LEAST_STEP_NS = SECOND // 16  # following gains nothing from more frames than this
_LEAST_SIDE = 4  # pixels of a shown box
_NO_BOXES = np.zeros((0, 4))


class Detector:
    """Boxes are in the image as it came. A model is loaded when it is first needed."""

    def __init__(
        self,
        settings: DetectorSettings,
        run: Runner = at_once,
        expects_examples: bool = False,
        models: DetectorModels | None = None,
    ):
        self.settings, self._run, self._models = settings, run, models or DetectorModels(settings)
        self.follower: Follower | None = None
        self._fixed: FixedClassDetector | None = None
        self._shown: dict[str, Example] = {}  # by track id
        self._taught: dict[str, tuple[Example, Cutout]] = {}  # all that hold, by key
        self._last_views: dict[str, tuple[np.ndarray, Example]] = {}  # by track id, for a rejection
        self.restart()
        if settings.labels or settings.examples or expects_examples:
            self._following().reader.prepare(settings.labels)
        else:
            self._fixed_classes()
        for rgb, examples in load_examples(Path(settings.examples).expanduser()) if settings.examples else ():
            self.show(rgb, examples, keep=False)

    def restart(self) -> None:
        """A new episode. What was shown or rejected is kept."""
        self._gate, self._blindness, self._blind = StampGate(), Blindness(), ""
        self._stepped_ns: int | None = None
        self._reported: tuple[int, set[str]] | None = None
        if self.follower:
            self.follower.restart()

    @property
    def device(self) -> str:
        return self.follower.reader.finder.device if self.follower else str(self._fixed_classes().device)

    @property
    def follows(self) -> bool:
        return bool(self.follower or self.settings.labels)

    def wants(self, stamp_ns: int) -> bool:
        """False for a frame so soon after the last that it need not even be decoded."""
        least = 0.9 * min(_LEAST_STEP_NS, SECOND / self.settings.report_rate)
        return self._stepped_ns is None or not 0 <= stamp_ns - self._stepped_ns < least

    def detect(self, rgb: np.ndarray, stamp_ns: int, arrival_ns: int | None = None) -> View | None:
        """A view with no relations yet. That of a model with fixed classes is not followed, and has no ids.

        None is for a frame that is not worth reporting, as `report_rate` says.
        """
        stamp_ns = stamp_ns or arrival_ns or 0  # a camera that does not stamp its images
        if not self.follows:
            return View(tuple(map(Track.of, self.detect_once(rgb))), NO_RELATIONS, rgb.shape[1], rgb.shape[0], stamp_ns)
        follower, verdict = self._following(), self._gate.judge(stamp_ns, arrival_ns)
        if verdict is Stamp.JUMPED or verdict is Stamp.RETURNED:
            self.restart()
            self._gate.judge(stamp_ns, arrival_ns)
        if verdict is Stamp.ODD or not self.wants(stamp_ns):
            return None
        turned, self._stepped_ns = self._upright(rgb), stamp_ns
        picture = Picture(turned, stamp_ns)
        was_blind, self._blind = self._blind, self._blindness.cause(picture)
        if self._blind and not was_blind:
            follower.lose_sight()
        if not self._blind:
            follower.step(picture)
        ids = {track.id for track in follower.tracker.tracks if track.label and track.is_visible}
        interval = 0.9 * SECOND / self.settings.report_rate
        if self._reported and stamp_ns - self._reported[0] < interval and ids <= self._reported[1]:
            return None
        self._reported, view = (stamp_ns, ids), self._view(follower, rgb, turned, stamp_ns)
        labelled = {track.id for track in follower.tracker.tracks if track.label}
        self._last_views = {key: last for key, last in self._last_views.items() if key in labelled} | {
            item.id: (rgb, Example(item.label, np.array(item.box), is_rejected=True)) for item in view.scene.objects
        }
        return view

    def detect_once(self, rgb: np.ndarray) -> list[SceneObject]:
        """For a photo, or a detector with fixed classes. The objects have no ids."""
        turned, settings = self._upright(rgb), self.settings
        if not settings.labels:
            return self._as_it_came(
                turned, self._fixed_classes().detect(turned, settings.image_size, settings.min_score)
            )
        found = [
            SceneObject("", track.label, tuple(track.box.tolist()), track.evidence.probabilities[track.label], index)
            for index, track in enumerate(self._following().find(turned))
        ]
        return self._as_it_came(turned, found)

    def show(self, rgb: np.ndarray, examples: Sequence[Example], keep: bool = True) -> None:
        """With `keep`, they also go into the folder that the setting `examples` names, if it names one."""
        examples, follower = checked_examples(rgb, examples), self._following()
        if (count := len(self._shown) + sum(not each.is_rejected for each in examples)) > MAX_FOLLOWED:
            raise InputError(f"{count} shown objects are over the limit of {MAX_FOLLOWED}")
        if keep and self.settings.examples:
            examples = save_examples(Path(self.settings.examples).expanduser(), rgb, examples)
        turned, boxes = upright(rgb, np.array([each.box for each in examples]).reshape(-1, 4), self.settings.rotation)
        placed = list(zip(examples, boxes, strict=True))
        for each, box in placed:
            self._taught[each.key] = each, Cutout.of(turned, box)
            self._teach(each, (Cutout(turned.copy(), box), *each.views))
        shown = [(each, box) for each, box in placed if not each.is_rejected]
        ids = follower.show(turned, [(each.label, box.astype(float)) for each, box in shown]) if shown else []
        follower.look_again()
        for track_id, (each, _) in zip(ids, shown, strict=True):
            self._withdraw(track_id)
            self._shown[track_id], views = each, follower.examples[track_id].evidence.cutouts
            self._teach(each, views)
            save_views(each, views)
        for track_id in self._shown.keys() - follower.examples.keys():
            self._withdraw(track_id)

    def reject(self, track_id: str) -> None:
        """This track is not what it was called, and nor is anything that looks like one of its views."""
        if not self.follower or (views := self.follower.reject(track_id)) is None:
            return
        self._withdraw(track_id)
        rgb, example = self._last_views.pop(track_id, (None, None))
        if rgb is not None and example and sides(example.box).min() >= _LEAST_SIDE:
            if self.settings.examples:
                (example,) = save_examples(Path(self.settings.examples).expanduser(), rgb, [example])
                save_views(example, views)
            self.show(rgb, [replace(example, views=views)], keep=False)

    def corrections(self) -> list[Correction]:
        return [Correction(key, each.label, each.is_rejected, view) for key, (each, view) in [*self._taught.items()]]

    def undo(self, key: str) -> None:
        """Takes back one of the `corrections`, if it is among them."""
        if key in self._taught:
            example = self._taught[key][0]
            self._forget(example)
            shown = [track_id for track_id, each in self._shown.items() if each.key == key]
            self._shown = {track_id: each for track_id, each in self._shown.items() if track_id not in shown}
            self._following().take_back(shown, example.label if example.is_rejected else "")

    def hear(self, opinions: Opinions) -> None:
        self._following().hear(opinions)

    def _teach(self, example: Example, views: Sequence[Cutout]) -> None:
        for view in views:
            self._following().reader.scorer.taught.add(
                example.label, view.rgb, view.box, not example.is_rejected, example.key
            )

    def _withdraw(self, track_id: str) -> None:
        """The example that this track was shown by no longer holds."""
        if example := self._shown.pop(track_id, None):
            self._forget(example)

    def _forget(self, example: Example) -> None:
        mark_replaced(example)
        self._taught.pop(example.key, None)
        self._following().reader.scorer.taught.remove(example.key)

    def never_found(self) -> str:
        """Which labels no object has had, and what to try. Empty if there is none."""
        best, found = (self.follower.best, self.follower.found) if self.follower else ({}, set())
        missing = [label for label in self.settings.labels if label in best and label not in found]
        listed = [label + (f" (at most {best[label]:.0%} likely)" if best[label] >= 0.1 else "") for label in missing]
        advice = "If it is in view, show it once, or try a plainer English word or one with its colour."
        return f"Never found: {', '.join(listed)}. {advice}" if missing else ""

    def _following(self) -> Follower:
        if self.follower is None:
            self.follower, self._fixed = Follower(self._models.reader(), self.settings, self._run), None
        self.follower.settings = self.settings
        return self.follower

    def _fixed_classes(self) -> "FixedClassDetector":
        if self._fixed is None:
            from ..models.finders.fixed_classes import FixedClassDetector

            settings = self.settings
            self._fixed = FixedClassDetector(settings.model or FIXED_CLASS_MODEL, settings.device, settings.threads)
        return self._fixed

    def _upright(self, rgb: np.ndarray) -> np.ndarray:
        checked_size(rgb)
        return upright(rgb, _NO_BOXES, self.settings.rotation)[0]

    def _view(self, follower: Follower, rgb: np.ndarray, turned: np.ndarray, stamp_ns: int) -> View:
        tracker, settings, motion = follower.tracker, self.settings, follower.take_motion()
        if self.settings.rotation and motion is not None and motion is not STILL:
            corners = np.array(self._turned_back(turned, np.array([0.0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1])))[:, :2]
            back = np.vstack([np.column_stack([*(corners[1:] - corners[0]), corners[0]]), [0, 0, 1]])
            motion = back @ motion @ np.linalg.inv(back)
        # Until the finder has answered, only what was shown is tracked, and anything may lie anywhere.
        left_out = tracker.left_out if follower.has_looked else np.array([[0.0, 0, *turned.shape[1::-1]]])
        is_full = follower.has_looked and len(left_out)
        return View(
            tuple(self._as_it_came(turned, reported_tracks(tracker, settings, (turned.shape[1], turned.shape[0])))),
            NO_RELATIONS,
            rgb.shape[1],
            rgb.shape[0],
            stamp_ns,
            motion=motion,
            blindness=self._blind,
            is_followed=True,
            cuts=follower.cuts.count,
            grippers=self._turned_back(turned, tracker.grippers),
            labels=settings.labels,
            present=tuple(Counter(settings.counts).elements()),
            offers=tuple(Offer(label, *self._turned_back(turned, box)) for label, box in offers(tracker, settings)),
            left_out=self._turned_back(turned, left_out),
            limit=f"there are more things than the {TRACKER.max_unlabelled} that are tracked" if is_full else "",
        )

    def _turned_back(self, turned: np.ndarray, boxes: np.ndarray) -> tuple[Box, ...]:
        size = turned.shape[1], turned.shape[0]
        return tuple(map(tuple, quarter_turns(boxes.reshape(-1, 4), size, -self.settings.rotation % 360).tolist()))

    def _as_it_came(self, turned: np.ndarray, objects: Sequence[_Boxed]) -> list[_Boxed]:
        boxes = self._turned_back(turned, boxes_of(objects))
        return [fast_replace(item, box=box) for item, box in zip(objects, boxes, strict=True)]


def checked_examples(rgb: np.ndarray, examples: Sequence[Example]) -> list[Example]:
    boxes = checked_boxes([each.box for each in examples], *checked_size(rgb))
    for each, box in zip(examples, boxes, strict=True):
        check_label(each.label)
        if sides(box).min() < _LEAST_SIDE:
            raise InputError(f"the box of {each.label} has fewer than {_LEAST_SIDE} pixels across within the image")
    return [replace(e, label=" ".join(e.label.split()), box=box) for e, box in zip(examples, boxes, strict=True)]
