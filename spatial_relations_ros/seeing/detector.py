"""The bundled detector: it follows named and shown objects or, given neither, finds the classes of a fixed model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.errors import InputError
from ..core.files import read_json
from ..core.scene import SECOND, SceneObject, boxes_of, changed
from ..io.rotation import upright
from ..io.stamps import Stamp, StampGate
from ..models.predictor import checked_boxes, checked_size
from ..models.runtimes.hardware import check_device_name
from .examples import Example, load_examples, save_examples
from .finder import Finder
from .follower import Follower, Runner, at_once
from .hub import model_folder
from .owl.checkpoint import CONFIG
from .settings import FIXED_CLASS_MODEL, MAX_FOLLOWED, OPEN_VOCABULARY_MODEL, DetectorSettings, check_name

if TYPE_CHECKING:
    from .fixed_classes import FixedClassDetector

_LEAST_STEP_NS = SECOND // 16  # following gains nothing from more frames than this
_LEAST_SIDE = 4  # pixels of a shown box


class Detector:
    """Boxes are in the image as it came. A model is loaded when it is first needed."""

    def __init__(self, settings: DetectorSettings, run: Runner = at_once, expects_examples: bool = False):
        check_device_name(settings.device)
        self.settings, self._run = settings, run
        self.follower: Follower | None = None
        self._fixed: FixedClassDetector | None = None
        self._gate, self._shown = StampGate(), 0
        self._stepped_ns: int | None = None
        self._reported: tuple[int, list[str]] | None = None
        if settings.names or settings.examples or expects_examples:
            self._following().prepare(settings.names)
        else:
            self._fixed_classes()
        for rgb, examples in load_examples(Path(settings.examples).expanduser()) if settings.examples else ():
            self.show(rgb, examples, keep=False)

    @property
    def device(self) -> str:
        return self.follower.device if self.follower else str(self._fixed_classes().device)

    @property
    def follows(self) -> bool:
        return bool(self.follower or self.settings.names)

    def wants(self, stamp_ns: int) -> bool:
        """False for a frame so soon after the last that it need not even be decoded."""
        least = 0.9 * min(_LEAST_STEP_NS, SECOND / self.settings.report_rate)
        return self._stepped_ns is None or not 0 <= stamp_ns - self._stepped_ns < least

    def detect(self, rgb: np.ndarray, stamp_ns: int, arrival_ns: int | None = None) -> list[SceneObject] | None:
        """None for a frame that is not worth reporting, as `report_rate` says."""
        stamp_ns = stamp_ns or arrival_ns or 0  # a camera that does not stamp its images
        if not self.follows:
            return self.detect_once(rgb)
        follower, verdict = self._following(), self._gate.judge(stamp_ns, arrival_ns)
        if verdict is Stamp.ODD:
            return None
        if verdict is not Stamp.GOOD:
            follower.restart()
            self._stepped_ns = self._reported = None
        if not self.wants(stamp_ns):
            return None
        interval = SECOND / self.settings.report_rate
        turned, self._stepped_ns = self._upright(rgb), stamp_ns
        objects = self._as_it_came(turned, follower.step(turned, stamp_ns))
        ids = [item.id for item in objects]
        if self._reported and stamp_ns - self._reported[0] < 0.9 * interval and set(ids) <= set(self._reported[1]):
            return None
        self._reported = stamp_ns, ids
        return objects

    def detect_once(self, rgb: np.ndarray) -> list[SceneObject]:
        """For a photo, or a detector with fixed classes. The objects have no ids."""
        turned = self._upright(rgb)
        if self.settings.names:
            return self._as_it_came(turned, self._following().find(turned))
        return self._as_it_came(turned, self._fixed_classes().detect(turned, self.settings))

    def show(self, rgb: np.ndarray, examples: Sequence[Example], keep: bool = True) -> None:
        """With `keep`, they also go into the folder that the setting `examples` names, if it names one."""
        (width, height), labels = checked_size(rgb), [" ".join(label.split()) for label, _ in examples]
        boxes = checked_boxes([box for _, box in examples], width, height)
        for label, box in zip(labels, boxes, strict=True):
            check_name(label)
            if (box[2:] - box[:2]).min() < _LEAST_SIDE:
                raise InputError(f"the box of {label} has fewer than {_LEAST_SIDE} pixels across within the image")
        if self._shown + len(labels) > MAX_FOLLOWED:
            raise InputError(f"{self._shown + len(labels)} shown objects are over the limit of {MAX_FOLLOWED}")
        follower, (turned, turned_boxes) = self._following(), upright(rgb, boxes, self.settings.rotation)
        if keep and self.settings.examples:
            save_examples(Path(self.settings.examples).expanduser(), rgb, list(zip(labels, boxes, strict=True)))
        follower.show(turned, list(zip(labels, turned_boxes, strict=True)))
        self._shown += len(labels)

    def never_found(self) -> str:
        """Which names no object has had, or only by a guess, and what to try. Empty if there is none."""
        scores, found = (self.follower.discovery.best_scores, self.follower.found) if self.follower else ({}, set())
        least, tried = self.settings.min_name_score, [name for name in self.settings.names if name in scores]
        missing = [f"{name} (best score {scores[name]:.3f})" for name in tried if name not in found]
        guessed = [
            f"{name} (best score {scores[name]:.3f})" for name in tried if name in found and scores[name] < least
        ]
        parts = [
            missing
            and f"Never found: {', '.join(missing)}. If it is in view, try a plainer English name or one with its "
            f"colour, lower min_name_score from {least:g}, or show the object once.",
            guessed
            and f"Only guessed: {', '.join(guessed)}. Check the overlay; if that is not the thing, take the name "
            "out, or show the object once.",
        ]
        return " ".join(part for part in parts if part)

    def _following(self) -> Follower:
        if self.follower is None:
            self.follower, self._fixed = Follower(open_finder(self.settings), self.settings, self._run), None
        self.follower.settings = self.settings
        return self.follower

    def _fixed_classes(self) -> "FixedClassDetector":
        if self._fixed is None:
            from .fixed_classes import FixedClassDetector

            self._fixed = FixedClassDetector(self.settings)
        return self._fixed

    def _upright(self, rgb: np.ndarray) -> np.ndarray:
        checked_size(rgb)
        return upright(rgb, np.zeros((0, 4)), self.settings.rotation)[0]

    def _as_it_came(self, turned: np.ndarray, objects: list[SceneObject]) -> list[SceneObject]:
        if not self.settings.rotation:
            return objects
        boxes = upright(turned, boxes_of(objects), -self.settings.rotation % 360)[1]
        return [changed(item, box=tuple(box)) for item, box in zip(objects, boxes.tolist(), strict=True)]


def open_finder(settings: DetectorSettings) -> Finder:
    is_default = settings.model in (FIXED_CLASS_MODEL, OPEN_VOCABULARY_MODEL)
    config = {"model_type": "owlvit"} if is_default else read_json(model_folder(settings.model, [CONFIG]) / CONFIG)
    if config.get("model_type") == "owlvit":
        from .owl.finder import OwlFinder

        return OwlFinder(OPEN_VOCABULARY_MODEL if is_default else settings.model, settings.device, settings.threads)
    if "text_config" in config:
        from .zero_shot import ZeroShotFinder

        return ZeroShotFinder(settings.model, settings.device, settings.threads)
    logging.getLogger(__name__).warning(
        "%s has fixed classes, so %s finds yours.", settings.model, OPEN_VOCABULARY_MODEL
    )
    return open_finder(replace(settings, model=OPEN_VOCABULARY_MODEL))
