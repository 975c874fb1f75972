"""Frames in, facts out, for Python users. It runs the stages that the nodes run, and needs no ROS."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from .config import config_from
from .core.errors import FactError, InputError
from .core.geometry.camera import Lens, checked_pose
from .core.geometry.depth import aligned_metres
from .core.names import plain_label
from .core.predicates import UNKNOWN
from .core.scene import SECOND, Box, SceneObject
from .facts.archive import with_remembered
from .facts.memory import read_memory, write_memory
from .facts.model import TRUE, Snapshot
from .io.space import Space
from .models.predictor import checked_boxes, checked_size
from .planning import mapping as domain
from .planning.inquiry import any_of, open_state
from .planning.pddl import write_problem
from .planning.words import describe
from .seeing.detector import Detector
from .seeing.pipeline import Pipeline, Shot

_LOG = logging.getLogger(__name__)
_REPORT_AFTER_NS = 3 * SECOND


@dataclass(frozen=True)
class Thing:
    label: str
    box: Box  # from the last sighting
    seen: bool
    position: tuple[float, ...] | None
    size: tuple[float, ...] | None
    age: float  # seconds since it was last seen


class State:
    """The facts after one frame. It never changes."""

    def __init__(self, snapshot: Snapshot, mapping: domain.Mapping):
        self._snapshot, self._mapping = snapshot, mapping

    @cached_property
    def objects(self) -> Mapping[str, Thing]:
        snapshot = self._snapshot
        return MappingProxyType(
            {
                item.name: Thing(
                    item.sighting.label,
                    item.sighting.box,
                    item.seen,
                    item.place.position if item.place else None,
                    item.place.size if item.place else None,
                    (snapshot.stamp_ns - item.last_seen_ns) / SECOND,
                )
                for item in (*snapshot.objects, *snapshot.remembered)
            }
        )

    @cached_property
    def facts(self) -> tuple[tuple[str, ...], ...]:
        """Such as ("cup_1", "on", "saucer_1"), ("cup_1", "clear") and ("hand_empty",)."""
        whole, found = self._whole, list[tuple[str, ...]]()
        names = [item.name for item in whole.objects]
        for s, o, plane in np.argwhere(whole.truths == TRUE).tolist():
            predicate = self._mapping.vocabulary[plane]
            if predicate.arity == 2 - (s == o):
                found.append((names[s], *predicate.key.split(), *([names[o]] if s != o else [])))
        return (*found, *((name,) for name, truth in whole.propositions.items() if truth == TRUE))

    def holds(self, *words: str) -> bool | None:
        """None if it is unknown, as for an object never seen. A label stands for any object that has it."""
        if not 1 <= len(words) <= 3:
            raise FactError('ask as holds("cup_1", "on", "saucer_1"), holds("cup_1", "clear") or holds("hand_empty")')
        subject, name, other = ("", words[0], "") if len(words) == 1 else (*words, "")[:3]
        mapping, known = self._mapping, {predicate.name: predicate for predicate in self._mapping.vocabulary}
        if name not in known and name in (*mapping.traits, *mapping.traits_unless):
            truths = [int(mapping.has_trait(self._whole.objects[s].sighting.label, name)) for s in self._meant(subject)]
        elif name not in known and name in mapping.always:
            truths = [TRUE]
        elif triples := [(subject, name, other)] if name in known else mapping.in_our_words((subject, name, other)):
            if len(words) != 1 + mapping.arity(name):
                raise FactError(f"`{name}` takes {mapping.arity(name)} objects, and was given {len(words) - 1}")
            truths = [truth for triple in triples for truth in self._truths(*triple)]
        else:
            raise FactError(f"there is no predicate {name!r}; known: {', '.join(known)}")
        return None if any_of(truths) == UNKNOWN else any_of(truths) == TRUE

    def describe(self) -> str:
        return describe(self._snapshot, self._mapping.vocabulary)

    def pddl(self, goal: str = "") -> str:
        return write_problem(self._snapshot, self._mapping, goal).text

    def __repr__(self) -> str:
        return f"<State: {self.describe()}>"

    @cached_property
    def _whole(self) -> Snapshot:
        return with_remembered(self._snapshot)

    def _meant(self, text: str) -> list[int]:
        objects = self._whole.objects
        named = [slot for slot, item in enumerate(objects) if item.name == text]
        return named or [
            slot for slot, item in enumerate(objects) if plain_label(item.sighting.label) == plain_label(text)
        ]

    def _truths(self, subject: str, name: str, other: str) -> list[int]:
        whole = self._whole
        if name in whole.propositions:
            return [whole.propositions[name]]
        if name not in whole.predicates:
            if f"{name} {other}" not in whole.predicates:
                raise FactError(f"there is no region {other!r}")
            name, other = f"{name} {other}", ""
        plane = whole.truths[..., whole.predicates.index(name)]
        return [int(plane[s, o]) for s in self._meant(subject) for o in (self._meant(other) if other else [s])]


class Observer:
    """Takes `classes`, and any other setting of the nodes, by its name. `detector` is the detector's `model`."""

    def __init__(self, **settings: object):
        if isinstance(classes := settings.get("classes"), str | list | tuple) and not any(
            map(str.strip, map(str, classes))
        ):
            raise InputError("classes holds no name; give some, as in: cup, saucer, table")
        self._config = config_from([], {name: value for name, value in settings.items() if value is not None})
        self._state, self._mapping = open_state(self._config.facts)
        self._predictor = self._config.relations.load()
        self._pipelines: dict[str, Pipeline] = {}
        self._detectors: dict[str, Detector] = {}
        self._shown: list[tuple[np.ndarray, str, np.ndarray]] = []
        self._warned: set[str] = set()
        self._first_ns: int | None = None
        Pipeline(self._predictor, self._config.relations)  # so that a wrong setting fails now
        self._memory_file = self._config.facts.own_memory_file
        if self._memory_file and self._memory_file.exists():
            self._state.restore(read_memory(self._memory_file))
        self._saved: tuple[object, ...] = self._state.outline()

    def show(self, rgb: np.ndarray, label: str, box: ArrayLike) -> None:
        """One example of a thing that has no good name. Every camera follows it from its next frame on."""
        if not isinstance(label, str):
            raise InputError(f"the label must be text, not {label!r}")
        example = (label, checked_boxes([box], *checked_size(rgb))[0])
        for number, detector in enumerate(
            list(self._detectors.values()) or [self._detector("", expects_examples=True)]
        ):
            detector.show(rgb, [example], keep=not number)
        if not self._config.detector.examples:
            self._shown.append((rgb.copy(), *example))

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
        size = checked_size(rgb)
        space = self._space(size, depth, intrinsics, pose)
        if not (isinstance(seconds, int | float | np.number) and math.isfinite(seconds) and abs(seconds) < 4e9):
            raise InputError(f"the time must be a number of seconds, not {seconds!r}")
        if self._state.frame_id not in (None, camera) and pose is None and not self._state.fixed_frame:
            raise InputError(f"a second camera, {camera!r}, needs depth, intrinsics and a pose, and so does the first")
        if boxes is None and (labels is not None or ids is not None):
            raise InputError("labels and ids go with boxes")
        stamp = round(float(seconds) * SECOND)
        objects = (
            self._detected(rgb, stamp, camera) if boxes is None else _given(checked_boxes(boxes, *size), labels, ids)
        )
        for gripper, holds in enumerate([] if holding is None else np.ravel(holding).tolist()):
            self._state.signal(str(gripper), bool(holds), stamp)
        if objects is not None:
            self._relate(Shot(rgb, objects, stamp, camera, space=space))
        if self._memory_file and self._saved != (outline := self._state.outline()) and self._state.fixed_frame:
            write_memory(self._memory_file, self._state.memory())
            self._saved = outline
        return State(self._state.snapshot(with_facts=False), self._mapping)

    def _relate(self, shot: Shot) -> None:
        if shot.frame_id not in self._pipelines:
            self._pipelines[shot.frame_id] = Pipeline(self._predictor, self._config.relations)
        related = self._pipelines[shot.frame_id].relate_shot(shot)
        try:
            self._state.update(related.scene)
        except FactError as error:
            self._warn(f"A frame was left out: {error}.")
        for text in (*self._state.notices, *(f"Objects left out: {cause}." for cause in related.dropped)):
            self._warn(text)
        self._state.notices = []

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
            None if depth is None else aligned_metres(depth, size, self._config.relations.depth_scale),
            None if intrinsics is None else Lens.checked(intrinsics),
            None if pose is None else checked_pose(pose),
            self._state.fixed_frame or "world",
        )

    def _detected(self, rgb: np.ndarray, stamp: int, camera: str) -> list[SceneObject] | None:
        if camera not in self._detectors:
            # One that `show` made before the first frame goes to the first camera.
            self._detectors[camera] = (
                self._detectors.pop("") if "" in self._detectors else self._detector(camera, bool(self._shown))
            )
        objects = self._detectors[camera].detect(rgb.copy(), stamp)
        self._first_ns = stamp if self._first_ns is None else self._first_ns
        if stamp - self._first_ns >= _REPORT_AFTER_NS and "never found" not in self._warned:
            self._warned.add("never found")
            self._warn(self._detectors[camera].never_found())
        return objects

    def _detector(self, camera: str, expects_examples: bool) -> Detector:
        detector = self._detectors[camera] = Detector(self._config.detector, expects_examples=expects_examples)
        for rgb, label, box in self._shown:
            detector.show(rgb, [(label, box)])
        return detector

    def _warn(self, text: str) -> None:
        if text and text not in self._warned and len(self._warned) < 100:
            self._warned.add(text)
            _LOG.warning("%s", text)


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
