"""What the tracker keeps of one thing."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..core.geometry.boxes import STILL, areas, iou, warped
from ..core.scene import fast_replace
from ..core.view import SURE_THING
from ..labels.evidence import LabelEvidence
from .picture import Picture, alike
from .template import Template

PATCH = (12, 12)  # The cells in which two looks at one place are compared.
UNCHANGED = 0.88  # The share of those that are alike if nothing has happened there.
_LARGE = 0.2  # The share of the frame from which a thing moves only with the camera.


@dataclass(frozen=True, eq=False)
class Anchor:
    """A place where the thing surely was, with the whole picture of that moment."""

    box: np.ndarray
    template: Template
    picture: Picture
    warp: np.ndarray = field(default_factory=lambda: STILL)  # From that picture to the present one.

    @classmethod
    def at(cls, picture: Picture, box: np.ndarray) -> "Anchor":
        return cls(box, Template.of(picture, box), picture)

    def warped(self, warp: np.ndarray) -> "Anchor":
        return fast_replace(self, box=warped(self.box, warp), warp=warp @ self.warp)

    def shows_the_same(self, picture: Picture, box: np.ndarray) -> bool:
        """Whether what is in this box stood there already while the thing was here. Then it is something else."""
        if iou(box, self.box) >= 0.3:
            return False
        return float(alike(self.picture.cut(box, PATCH, warp=self.warp), picture.cut(box, PATCH)).mean()) > UNCHANGED


@dataclass(frozen=True, eq=False)
class TrackState:
    """A track of a user's own detections has no template and no anchors, as that detector says where things are."""

    id: str
    box: np.ndarray
    seen_ns: int
    embeddings: tuple[np.ndarray, ...] = ()  # The first two, and some recent ones.
    evidence: LabelEvidence = field(default_factory=LabelEvidence)
    detected_objectness: float = 1.0  # Averaged over the keyframes.
    is_surface: bool = False
    is_confirmed: bool = True  # False until a second keyframe has found it in the same place.
    has_given_id: bool = False  # The user's detector chose its id.
    detection: int | None = None  # Its index among the latest detections, if they had it.
    detected_box: np.ndarray | None = None  # Its box there.
    misses: int = 0  # Detections in a row that did not have it.

    template: Template | None = None  # From its last detection.
    anchors: tuple[Anchor, ...] = ()  # The first, and the latest few.
    backdrops: tuple[Anchor, ...] = ()  # More moments at which it rested, which show what else stood about then.
    crop_patch: np.ndarray | None = None  # Its pixels when it was last cropped for the checker.
    listed_patch: np.ndarray | None = None  # Its pixels in the last keyframe, if a label may have fitted it there.
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # In pixels a frame.
    is_visible: bool = True
    is_measured: bool = True  # False while its box is only where it ought to be.
    is_resting: bool = True  # It is intact at one of its anchors.
    is_covered: bool = False  # Something has been put on it or before it, so it is held in place.
    is_current: bool = False  # It was followed in the picture before, and nothing else has changed it since.

    @property
    def label(self) -> str:
        return self.evidence.label

    @property
    def objectness(self) -> float:
        return 1.0 if self.label or self.is_surface else self.detected_objectness

    @property
    def is_sure(self) -> bool:
        return self.is_confirmed and self.objectness >= SURE_THING

    def anchored(self, picture: Picture, box: np.ndarray) -> "TrackState":
        """With this as its one known look and place."""
        anchor = Anchor.at(picture, box)
        return replace(
            self, box=box, template=anchor.template, anchors=(anchor,), backdrops=(), is_resting=True, is_current=False
        )

    def warped(self, warp: np.ndarray) -> "TrackState":
        """After the camera has moved."""
        if warp is STILL:
            return self
        return fast_replace(
            self,
            box=warped(self.box, warp),
            is_current=False,
            anchors=tuple(anchor.warped(warp) for anchor in self.anchors),
            backdrops=tuple(anchor.warped(warp) for anchor in self.backdrops),
            detected_box=None if self.detected_box is None else warped(self.detected_box, warp),
        )

    def lost(self) -> "TrackState":
        return replace(self, is_visible=False, is_resting=False, detected_box=None, is_current=False)


def is_large(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return areas(boxes) > _LARGE * size[0] * size[1]
