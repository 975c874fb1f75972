"""One object of the world: any whole thing that a camera has tracked, whether it has a label or not."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from ..core.geometry.boxes import around, centre, sides
from ..core.geometry.space import as_arrays, gaps, joined
from ..core.scene import NEVER, SECOND, Place
from ..core.view import SURE_THING, Track, View
from ..labels.belief import LabelBelief
from .movement import Path

FURNITURE = 0.5  # Metres. A view seldom shows all of a thing this large.
_PLACES_KEPT, _GALLERY = 7, 8
_EDGE = 0.05  # A box that comes this share of its size near the edge is taken to be cut.


class Sight(Enum):
    VISIBLE = "in view"
    HIDDEN = "hidden"  # Behind or inside something that is in view.
    OUT_OF_VIEW = "out of view"  # No camera looks there, or none shows anything.
    MISSING = "missing"  # It should be seen where it was, and is not.
    GONE = "gone"  # Depth showed its place to be empty.


class Link(Enum):
    ON = auto()
    IN = auto()
    HELD = auto()
    LOOSE = auto()  # It stands still, on nothing that is tracked.
    UNKNOWN = auto()  # It was moved, and nobody saw where to.


class Source(Enum):
    IMAGES = auto()
    INFERENCE = auto()
    EDIT = auto()
    SIGNAL = auto()


@dataclass(frozen=True, eq=False)
class Parent:
    """What an object moves with."""

    link: Link
    other: "WorldObject | None" = None  # For `ON` and `IN`.
    source: Source = Source.IMAGES
    since_ns: int = NEVER


@dataclass(eq=False)
class WorldObject:
    id: int
    track: Track  # Its last sighting.
    camera: str  # Of that sighting.
    first_seen_ns: int
    last_seen_ns: int
    present_ns: int  # When it was last known to be where it is, as it also is while it lies hidden in a bowl.
    colours: np.ndarray  # Averaged over seconds.
    gallery: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=_GALLERY))  # The finder's embeddings.
    merged_ids: list[int] = field(default_factory=list)  # The newcomers that have turned out to be this object.

    belief: LabelBelief = field(default_factory=LabelBelief)
    labelled_ns: int = NEVER  # Since when it has had its present label.
    names: dict[str, str] = field(default_factory=dict)  # By label, so that a label which returns has its old name.
    is_ignored: bool = False  # The user took it out of the state.
    is_sure: bool = False  # It is taken for a whole thing, and not for a scrap.

    sight: Sight = Sight.OUT_OF_VIEW
    sight_ns: int = NEVER  # Since when.
    hidden_by: "WorldObject | None" = None  # None for the arm.
    drifted_box: np.ndarray | None = None  # Where the camera or its container has taken its last sighting.

    parent: Parent = Parent(Link.LOOSE)
    next_parent: Parent | None = None  # A support that the latest frames show, and that has not lasted yet.
    paths: dict[str, Path] = field(default_factory=dict)  # By camera.
    is_carried: bool = False  # By the images alone, which a gripper's signal overrules.
    was_carried: bool = False
    moved_ns: int = NEVER  # When it was last seen far from where it had rested.
    has_rested: bool = False  # On or in something.
    has_contained: bool = False

    place: Place | None = None  # With one, it is remembered for as long as the robot runs.
    seen_from: np.ndarray | None = None  # The camera's position at its last sighting.
    recent_places: deque[tuple[float, ...]] = field(default_factory=lambda: deque(maxlen=_PLACES_KEPT))
    is_place_cut: bool = False  # So far, the picture's edge has cut every sighting that gave its place.

    @property
    def label(self) -> str:
        return self.belief.label or ""

    @property
    def name(self) -> str:
        """Empty for a thing that is in no message and no PDDL."""
        return "" if self.belief.label is None or self.is_ignored else self.names.get(self.belief.label, "")

    @property
    def possible_labels(self) -> tuple[str, ...]:
        """Of a thing with no name."""
        return self.belief.candidates if self.belief.label is None else (self.belief.label,)

    @property
    def box(self) -> np.ndarray:
        """Where it would show now, if it has stayed put."""
        return np.array(self.track.box) if self.drifted_box is None else self.drifted_box

    @property
    def path(self) -> Path | None:
        return self.paths.get(self.camera)

    @property
    def container(self) -> "WorldObject | None":
        return self.parent.other if self.parent.link is Link.IN else None

    @property
    def is_held(self) -> bool:
        return self.parent.link is Link.HELD

    @property
    def in_transit(self) -> bool:
        """It may turn up anywhere."""
        return self.parent.link is Link.HELD or self.parent.link is Link.UNKNOWN

    @property
    def has_place(self) -> bool:
        return self.place is not None and self.sight is not Sight.GONE

    @property
    def is_settled(self) -> bool:
        """It stands in a known place, so its facts last."""
        return self.has_place and not self.in_transit

    def ancestors(self) -> list["WorldObject"]:
        """All that it rests on or in, nearest first."""
        found, other = list[WorldObject](), self.parent.other
        while other and other is not self and other not in found:
            found.append(other)
            other = other.parent.other
        return found

    def see(self, track: Track, view: View) -> None:
        seconds = min(max(view.stamp_ns - self.last_seen_ns, 0) / SECOND, 0.5)
        self.hear_label(track, view, seconds)
        self.track, self.camera, self.drifted_box = track, view.frame_id, None
        self.is_sure = track.objectness >= SURE_THING
        self.set_sight(Sight.VISIBLE, view.stamp_ns)
        self.seen_from = view.viewpoint.pose[:3, 3] if view.viewpoint else None
        self.present_ns = self.last_seen_ns = max(view.stamp_ns, self.last_seen_ns)
        # The colours change slowly, so that a gripper which closes over the object does not become its colour.
        colours = np.array(track.appearance)
        self.colours = 0.95 * self.colours + 0.05 * colours if len(colours) == len(self.colours) else colours
        if track.embedding is not None and not any(track.embedding @ known > 0.99 for known in self.gallery):
            self.gallery.append(track.embedding)
        if track.place:
            x0, y0, x1, y1 = track.box
            margin = min(x0, y0, view.width - x1, view.height - y1)
            self._note_place(track.place, is_cut=margin < _EDGE * max(x1 - x0, y1 - y0))

    def absorb(self, newcomer: "WorldObject", view: View) -> None:
        """The newcomer has turned out to be this object, so its last sighting is this one's."""
        self.merged_ids = [*self.merged_ids[-3:], newcomer.id]
        if not self.place:
            self.place, self.recent_places, self.is_place_cut = (
                newcomer.place,
                newcomer.recent_places,
                newcomer.is_place_cut,
            )
        self.gallery.extend(newcomer.gallery)
        self.hear_label(newcomer.track, view, 0.0)
        for name in ("track", "camera", "last_seen_ns", "present_ns", "is_sure", "drifted_box", "seen_from"):
            setattr(self, name, getattr(newcomer, name))
        self.set_sight(newcomer.sight, view.stamp_ns, newcomer.hidden_by)

    def hear_label(self, track: Track, view: View, seconds: float) -> None:
        before = self.belief.label
        self.belief.observe(track, view.frame_id, seconds, view.is_followed)
        self.labelled_ns = self.labelled_ns if self.belief.label == before else view.stamp_ns

    def set_sight(self, sight: Sight, now_ns: int, hidden_by: "WorldObject | None" = None) -> None:
        self.sight_ns = self.sight_ns if sight is self.sight else now_ns
        self.sight, self.hidden_by = sight, hidden_by

    def stay_in(self, container: "WorldObject") -> None:
        """It is out of sight in this, and so is wherever this is."""
        self.drifted_box = around(centre(container.box), sides(self.box))
        self.present_ns = max(self.present_ns, container.present_ns)
        if self.place and container.place and gaps(*as_arrays([self.place, container.place])).any():
            self.put_at(Place(container.place.position, self.place.size))

    def put_at(self, place: Place | None) -> None:
        self.place = place
        self.recent_places.clear()

    def _note_place(self, seen: Place, is_cut: bool) -> None:
        known = self.place if self.recent_places else None
        if known and max(known.size) < FURNITURE and is_cut != self.is_place_cut:
            # What the picture's edge leaves of an object is too small and off its middle, so whole sightings win.
            if is_cut and np.linalg.norm(np.subtract(known.position, seen.position)) < 2 * max(known.size):
                return
            self.recent_places.clear()
        # Both a pose's noise and an arm before the object give single wrong places, hence the median.
        self.recent_places.append((*seen.position, *seen.size))
        middle = [sorted(values)[len(values) // 2] for values in zip(*self.recent_places, strict=True)]
        place, known, self.is_place_cut = Place(tuple(middle[:3]), tuple(middle[3:])), self.place, is_cut
        is_part = known and min(max(known.size), max(place.size)) > FURNITURE and not self.in_transit
        self.place = joined(known, place) if known and is_part else place


def colour_distance(first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray) -> float:
    """0 for the same colours, or when either is not known, and 1 for none in common."""
    return float(np.abs(np.subtract(first, second)).sum() / 2) if len(first) == len(second) else 0.0
