"""Frames in, facts out, for Python users. It runs the chain that the nodes run, and needs no ROS."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .chain import Chain
from .config import config_from
from .core.clock import has_jumped_back
from .core.errors import InputError
from .core.geometry.camera import Lens, checked_pose
from .core.geometry.depth import aligned_metres
from .core.scene import SECOND, SceneObject
from .facts.events import Event
from .io.space import Space
from .models.predictor import checked_boxes, checked_size
from .planning.state import State
from .planning.task import Task
from .seeing.examples import Example
from .seeing.pipeline import Shot

_LOG = logging.getLogger(__name__)
_REPORT_AFTER_NS = 3 * SECOND


class Observer:
    """Takes `classes`, `present` and any other setting by its name. `detector` is the detector's `model`."""

    def __init__(self, **settings: object):
        for name in ("classes", "present"):
            labels = settings.get(name)
            if isinstance(labels, str | list | tuple) and not any(str(label).strip() for label in labels):
                raise InputError(f"{name} holds no label; give some, as in: cup, saucer, table")
        self._chain = Chain(config_from([], {name: value for name, value in settings.items() if value is not None}))
        self._knowledge, self._warned = self._chain.knowledge, set[str]()
        if isinstance(self._knowledge.mapping, Task):
            _LOG.info("%s", self._knowledge.mapping.summary())
        self._first_ns: int | None = None
        self._now_ns = 0
        self._stamps: dict[str, int] = {}  # each camera's latest
        self._chain.pipeline("camera")  # so that a wrong setting fails now

    @property
    def events(self) -> list[Event]:
        """So far, oldest first."""
        return list(self._knowledge.events)

    def show(self, rgb: np.ndarray, label: str, box: ArrayLike) -> None:
        """One example of a thing that has no good name. Every camera follows it from its next frame on."""
        if not isinstance(label, str):
            raise InputError(f"the label must be text, not {label!r}")
        self._chain.show(rgb, [Example(label, checked_boxes([box], *checked_size(rgb))[0])])

    def reject(self, name: str) -> State:
        """This object is not what it is called. It goes at once, and stays gone; with `examples`, in later runs too."""
        self._chain.reject(name)
        return self._state()

    def tell(self, *words: str, holds: bool = True) -> State:
        """What the robot knows from its own actions, as in tell("cup_1", "held"). Later frames may overturn it."""
        if not 1 <= len(words) <= 3:
            raise InputError('tell as tell("cup_1", "on", "saucer_1") or tell("cup_1", "held", holds=False)')
        subject, predicate, other = ("", words[0], "") if len(words) == 1 else (*words, "")[:3]
        self._knowledge.impose((subject, predicate, other), holds, self._now_ns)
        return self._state()

    def advance(self, seconds: float) -> State:
        """Let time pass with no frame, until `seconds` on the clock of `observe`."""
        self._now_ns = max(self._now_ns, _stamp_of(seconds))
        self._chain.pass_time(self._now_ns, anyway=True)
        return self._state()

    def reset(self, *, forget_places: bool = False) -> None:
        """A new episode. What was shown or rejected is kept. So is a `memory_file`, unless `forget_places` is true."""
        if forget_places:
            self._knowledge.reset()
        self._chain.reset()
        self._first_ns, self._now_ns, self._stamps = None, 0, {}
        self._state()

    def observe(
        self,
        rgb: np.ndarray,
        seconds: float,
        *,
        boxes: ArrayLike | None = None,
        labels: Sequence[str] | None = None,
        ids: Sequence[str | int] | None = None,
        depth: np.ndarray | None = None,
        intrinsics: Sequence[float] | None = None,
        pose: ArrayLike | None = None,
        camera: str = "camera",
        holding: bool | Sequence[bool] | None = None,
    ) -> State:
        """`seconds` is the frame's time on any clock. `holding` is the gripper's signal, or one for each gripper."""
        size, stamp, knowledge = checked_size(rgb), _stamp_of(seconds), self._knowledge
        space = self._space(size, depth, intrinsics, pose)
        if boxes is None and (labels is not None or ids is not None):
            raise InputError("labels and ids go with boxes")
        objects = [] if boxes is None else _given(checked_boxes(boxes, *size), labels, ids)
        if knowledge.frame_id not in (None, camera) and pose is None and not knowledge.world.fixed_frame:
            raise InputError(f"a second camera, {camera!r}, needs depth, intrinsics and a pose, and so does the first")
        # The caller's own clock is not second-guessed as a camera's stamps are: going back begins an episode.
        if has_jumped_back(self._stamps.get(camera, stamp), stamp):
            self._chain.start_anew(stamp)
            self._first_ns, self._stamps = None, {}
        self._now_ns = self._stamps[camera] = stamp
        for gripper, holds in enumerate([] if holding is None else np.ravel(holding).tolist()):
            knowledge.signal(str(gripper), bool(holds), stamp)
        self._chain.see(camera, Shot(rgb.copy(), objects, stamp, camera, space=space), detect=boxes is None)
        self._first_ns = stamp if self._first_ns is None else self._first_ns
        if boxes is None and stamp - self._first_ns >= _REPORT_AFTER_NS and "never found" not in self._warned:
            self._warned.add("never found")
            self._warn(self._chain.detector(camera).never_found())
        return self._state()

    def _state(self) -> State:
        self._chain.take_news()
        for text in self._chain.problems:
            self._warn(f"{text[0].upper()}{text[1:].removesuffix('.')}.")
        if self._knowledge.has_unsaved_changes:
            self._knowledge.save()
        return self._knowledge.state()

    def _space(
        self,
        size: tuple[int, int],
        depth: np.ndarray | None,
        intrinsics: Sequence[float] | None,
        pose: ArrayLike | None,
    ) -> Space:
        if pose is not None and intrinsics is None:
            raise InputError("a pose needs intrinsics, as fx, fy, cx, cy")
        return Space(
            None if depth is None else aligned_metres(depth, size, self._chain.config.relations.depth_scale),
            None if intrinsics is None else Lens.checked(intrinsics),
            None if pose is None else checked_pose(pose),
            self._knowledge.world.fixed_frame or "world",
        )

    def _warn(self, text: str) -> None:
        if text and text not in self._warned:
            self._warned.add(text)
            _LOG.warning("%s", text)


def _stamp_of(seconds: float) -> int:
    if not (isinstance(seconds, int | float | np.number) and math.isfinite(seconds) and abs(seconds) < 4e9):
        raise InputError(f"the time must be a number of seconds, not {seconds!r}")
    return round(float(seconds) * SECOND)


def _given(boxes: np.ndarray, labels: Sequence[str] | None, ids: Sequence[str | int] | None) -> list[SceneObject]:
    for name, values in (("labels", labels), ("ids", ids)):
        if values is not None and (isinstance(values, str) or len(values) != len(boxes)):
            raise InputError(f"{name} must be a list with one entry for each of the {len(boxes)} boxes")
    objects = [SceneObject("", "", tuple(box), index=index) for index, box in enumerate(boxes.tolist())]
    if labels is not None:
        objects = [replace(item, label=str(label)) for item, label in zip(objects, labels, strict=True)]
    if ids is not None:
        objects = [replace(item, id="" if id_ is None else str(id_)) for item, id_ in zip(objects, ids, strict=True)]
    return objects
