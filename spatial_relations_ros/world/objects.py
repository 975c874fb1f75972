"""One object of the world."""

from collections import Counter, deque
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from ..core.geometry.boxes import around, centre, sides
from ..core.geometry.space import as_arrays, gaps, joined
from ..core.names import plain_label
from ..core.scene import SECOND, Place, Scene, SceneObject, changed

_PLACES_KEPT = 7
_EDGE = 0.05  # a box that comes this share of its size near the edge is taken to be cut
FURNITURE = 0.5  # metres; a view seldom shows all of a thing this large


class Sight(Enum):
    VISIBLE = "in view"
    HIDDEN = "hidden"  # behind or inside something that is in view
    OUT_OF_VIEW = "out of view"  # no camera looks there, or none shows anything
    MISSING = "missing"  # it should be seen where it was, and is not
    GONE = "gone"  # depth showed its place to be empty


@dataclass(eq=False)
class WorldObject:
    """It has been confirmed and named. Until then it is only a newcomer of the roster."""

    name: str
    sighting: SceneObject
    colours: np.ndarray  # averaged over seconds
    first_seen_ns: int
    last_seen_ns: int
    camera: str = ""  # of the last sighting
    place: Place | None = None  # with one, it is remembered for as long as the robot runs
    sight: Sight = Sight.OUT_OF_VIEW
    hidden_by: "WorldObject | None" = None  # None for the arm
    container: "WorldObject | None" = None  # that it is out of sight in, and moves with
    in_transit: bool = False  # it was picked up, so it may turn up anywhere
    was_carried: bool = False
    has_contained: bool = False
    drifted_box: np.ndarray | None = None  # where the camera or its container has taken its last sighting
    seen_from: np.ndarray | None = None  # the camera's position at that sighting
    label_ns: Counter[str] = field(default_factory=Counter)  # for how long it has been called what
    recent_places: deque[tuple[float, ...]] = field(default_factory=lambda: deque(maxlen=_PLACES_KEPT))
    _is_place_cut: bool = False  # so far, the picture's edge has cut every sighting that gave its place

    @property
    def label(self) -> str:
        return self.sighting.label

    @property
    def box(self) -> np.ndarray:
        """Where it would show now, if it has stayed put."""
        return np.array(self.sighting.box) if self.drifted_box is None else self.drifted_box

    @property
    def has_place(self) -> bool:
        return self.place is not None and self.sight is not Sight.GONE

    @property
    def is_settled(self) -> bool:
        """It stands in a known place, so its facts last."""
        return self.has_place and not self.in_transit

    def is_called(self, text: str) -> bool:
        return text == self.name or plain_label(text) == plain_label(self.label)

    def see(self, item: SceneObject, scene: Scene) -> None:
        self.label_ns[item.label] += min(max(scene.stamp_ns - self.last_seen_ns, 0), SECOND // 2)
        # The label stays the one that the name was made from, as a planner's types must.
        score = item.score if item.label == self.label else self.sighting.score
        self.sighting, self.camera = changed(item, label=self.label, score=score), scene.frame_id
        self.sight, self.hidden_by, self.container, self.drifted_box = Sight.VISIBLE, None, None, None
        self.seen_from = scene.viewpoint.pose[:3, 3] if scene.viewpoint else None
        self.last_seen_ns, colours = max(scene.stamp_ns, self.last_seen_ns), np.array(item.appearance)
        # Slowly, so that a gripper closing over the object does not become its colour.
        self.colours = 0.95 * self.colours + 0.05 * colours if len(colours) == len(self.colours) else colours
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

    def go_with(self, container: "WorldObject | None") -> None:
        """It is out of sight in this, or in nothing."""
        self.container = container
        if container:
            self.in_transit, self.drifted_box = False, around(centre(container.box), sides(self.box))
            if self.place and container.place and gaps(*as_arrays([self.place, container.place])).any():
                self.put_at(Place(container.place.position, self.place.size))

    def become(self, other: "WorldObject") -> None:
        self.name, self.first_seen_ns = other.name, other.first_seen_ns

    def put_at(self, place: Place | None) -> None:
        self.place = place
        self.recent_places.clear()
