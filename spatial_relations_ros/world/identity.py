"""One named object, as the roster knows it."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ..core.geometry.space import joined
from ..core.names import plain_label
from ..core.scene import Place, Scene, SceneObject, changed
from ..facts.model import TRUE, NamedObject
from ..facts.surroundings import Side, Surroundings

_PLACES_KEPT = 7
_EDGE = 0.05  # a box that comes this share of its size near the edge is taken to be cut
FURNITURE = 0.5  # metres; a view seldom shows all of a thing this large


@dataclass(eq=False)
class Identity:
    name: str
    sighting: SceneObject
    look: np.ndarray  # its colours, averaged over seconds
    first_seen_ns: int
    last_seen_ns: int
    camera: str = ""  # of the last sighting
    place: Place | None = None  # with one, it is remembered for as long as the robot runs
    in_transit: bool = False  # it was picked up, so it may turn up anywhere
    is_enclosed: bool = False  # it is hidden in a container
    is_gone: bool = False  # its place was seen empty
    drifted_box: np.ndarray | None = None  # where the camera's motion has taken its last sighting
    surroundings: Surroundings = field(default_factory=Surroundings.unknown)
    recent_places: deque[tuple[float, ...]] = field(default_factory=lambda: deque(maxlen=_PLACES_KEPT))
    _is_place_cut: bool = False  # so far, the picture's edge has cut every sighting that gave its place
    _named: NamedObject | None = None

    @classmethod
    def remembered(cls, item: NamedObject) -> "Identity":
        look, free = np.array(item.sighting.appearance), Surroundings(Side(TRUE), Side(TRUE))
        return cls(item.name, item.sighting, look, 0, item.last_seen_ns, item.camera, item.place, surroundings=free)

    @property
    def label(self) -> str:
        return self.sighting.label

    @property
    def box(self) -> np.ndarray:
        """Where it would show now, if it has stayed put."""
        return np.array(self.sighting.box) if self.drifted_box is None else self.drifted_box

    @property
    def has_place(self) -> bool:
        return self.place is not None and not self.is_gone

    @property
    def is_settled(self) -> bool:
        """It stands in a known place, so its facts last."""
        return self.has_place and not self.in_transit

    def is_called(self, text: str) -> bool:
        return text == self.name or plain_label(text) == plain_label(self.label)

    def sight(self, item: SceneObject, scene: Scene) -> None:
        # The label stays the one that the name was made from, as a planner's types must.
        self.sighting, self.camera = changed(item, label=self.label), scene.frame_id
        self.is_gone, self.drifted_box = False, None
        self.last_seen_ns, look = max(scene.stamp_ns, self.last_seen_ns), np.array(item.appearance)
        # Slowly, so that a gripper closing over the object does not become its colour.
        self.look = 0.95 * self.look + 0.05 * look if len(look) == len(self.look) else look
        if item.place:
            x0, y0, x1, y1 = item.box
            self._note_place(
                item.place, is_cut=min(x0, y0, scene.width - x1, scene.height - y1) < _EDGE * max(x1 - x0, y1 - y0)
            )

    def _note_place(self, seen: Place, is_cut: bool) -> None:
        known = self.place if self.recent_places else None
        if known and max(known.size) < FURNITURE and is_cut != self._is_place_cut:
            # What the picture's edge leaves of an object is too small and off its middle, so whole sightings win.
            if is_cut and np.linalg.norm(np.subtract(known.position, seen.position)) < 2 * max(known.size):
                return
            self.recent_places.clear()
        # The median, as both a pose's noise and an arm before the object give single wrong places.
        self.recent_places.append((*seen.position, *seen.size))
        middle = [sorted(values)[len(values) // 2] for values in zip(*self.recent_places, strict=True)]
        place, known, self._is_place_cut = Place(tuple(middle[:3]), tuple(middle[3:])), self.place, is_cut
        is_part = known and min(max(known.size), max(place.size)) > FURNITURE and not self.in_transit
        self.place = joined(known, place) if known and is_part else place

    def become(self, other: "Identity") -> None:
        self.name, self.first_seen_ns, self._named = other.name, other.first_seen_ns, None

    def put_at(self, place: Place | None) -> None:
        self.place = place
        self.recent_places.clear()

    def as_named(self, seen: bool) -> NamedObject:
        named = self._named
        if not (named and named.sighting is self.sighting and named.place is self.place and named.seen == seen):
            named = self._named = NamedObject(
                self.name, self.sighting, self.last_seen_ns, seen, self.place, self.camera
            )
        return named
