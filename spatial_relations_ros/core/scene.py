"""The plain types that everything passes around."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

MAX_IMAGE_SIDE = 16384
MAX_IMAGE_PIXELS = 64_000_000
MAX_OBJECTS = 256
SECOND = 1_000_000_000
NEVER = -(2**62)  # a time long before any stamp

Box = tuple[float, float, float, float]
Triple = tuple[str, str, str]
_Scene = TypeVar("_Scene", bound="Scene")


@dataclass(frozen=True)
class Place:
    """An upright box in the fixed frame, in metres."""

    position: tuple[float, ...]
    size: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """Where a camera stood, and how far it saw."""

    fixed_frame: str
    pose: np.ndarray  # 4x4, from the optical frame to the fixed one
    intrinsics: tuple[float, ...]  # fx, fy, cx, cy
    depth: np.ndarray | None = None  # metres, at a low resolution; 0 where there is no reading


@dataclass(frozen=True)
class SceneObject:
    id: str
    label: str
    box: Box
    score: float = 1.0
    index: int = 0  # in the detection array
    pose: tuple[float, ...] | None = None  # position x y z, then orientation x y z w
    pose_frame_id: str = ""
    appearance: tuple[float, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)  # a record's keys that we do not know
    place: Place | None = None


@dataclass(frozen=True)
class Relation:
    subject: str
    predicate: str
    object: str
    confidence: float | None = None
    holds: bool | None = True  # None: not known
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def triple(self) -> Triple:
        return self.subject, self.predicate, self.object


@dataclass(frozen=True)
class Prediction:
    """Arrays are indexed [subject, object, predicate]."""

    predicates: tuple[str, ...]
    meanings: tuple[str, ...]  # which of our nine each predicate is; "" for none
    thresholds: np.ndarray
    probabilities: np.ndarray
    holds: np.ndarray

    def among(self, positions: Sequence[int]) -> "Prediction":
        block = np.ix_(positions, positions)
        return replace(self, probabilities=self.probabilities[block], holds=self.holds[block])

    def relations(self, ids: Sequence[str], everything: bool = False) -> list[Relation]:
        """What holds or, with `everything`, each relation that was judged."""
        listed = self.holds
        if everything:
            listed = ~np.isnan(self.probabilities) & ~np.eye(len(ids), dtype=bool)[..., None]
        rows = zip(
            np.argwhere(listed).tolist(), self.probabilities[listed].tolist(), self.holds[listed].tolist(), strict=True
        )
        return [Relation(ids[s], self.predicates[p], ids[o], chance, holds) for (s, o, p), chance, holds in rows]


@dataclass(frozen=True)
class Scene:
    """One frame's objects and the relations between them."""

    objects: tuple[SceneObject, ...]
    prediction: Prediction
    width: int
    height: int
    stamp_ns: int = 0
    frame_id: str = ""
    epoch: int = 0
    rotation: int = 0  # degrees clockwise that make the image upright

    def relations(self, everything: bool = False) -> list[Relation]:
        return self.prediction.relations([item.id for item in self.objects], everything)

    def only(self: _Scene, positions: Sequence[int]) -> _Scene:
        """The same frame with these of its objects."""
        if len(positions) == len(self.objects):
            return self
        prediction = self.prediction.among(positions) if self.prediction.predicates else self.prediction
        return replace(self, objects=tuple(self.objects[position] for position in positions), prediction=prediction)


_Record = TypeVar("_Record")


def fast_replace(item: _Record, **fields: Any) -> _Record:
    """A quicker `dataclasses.replace`, for what is done to every object of every frame."""
    copy = object.__new__(type(item))
    vars(copy).update(vars(item), **fields)
    return copy


def boxes_of(objects: Sequence[SceneObject]) -> np.ndarray:
    return np.array([item.box for item in objects], np.float32).reshape(-1, 4)
