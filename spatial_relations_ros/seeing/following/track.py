"""One followed object: what it looks like, where it last rested, and where it is now."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ...core.geometry.boxes import STILL, areas, centre, extent, overlap, overlaps, share_inside, warped
from ...core.scene import changed
from .picture import Picture, alike
from .template import Template

INTACT = 0.8  # share of its pixels that an undisturbed object still shows
_VISIBLE = 0.25
_FOUND, _CLEARLY_BETTER = 0.5, 0.12
_UNCHANGED = 0.88
_SEARCH_CELLS, _SETTLE_CELLS = 12, 3
_LARGE = 0.2  # share of the frame from which an object, such as a table, only moves with the camera


@dataclass(frozen=True, eq=False)
class Anchor:
    """A place where the object surely was, with the whole picture of that moment."""

    box: np.ndarray
    template: Template
    picture: Picture
    warp: np.ndarray = field(default_factory=lambda: STILL)  # from that picture to the present one

    @classmethod
    def at(cls, picture: Picture, box: np.ndarray) -> "Anchor":
        return cls(box, Template.of(picture, box), picture)

    def carried_along(self, warp: np.ndarray) -> "Anchor":
        return self if warp is STILL else replace(self, box=warped(self.box, warp), warp=warp @ self.warp)

    def shows_the_same(self, picture: Picture, box: np.ndarray) -> bool:
        """Whether what is in this box stood there already while the object was here. Then it is something else."""
        then, now = self.picture.cut(box, (12, 12), warp=self.warp), picture.cut(box, (12, 12))
        return overlap(box, self.box) < 0.3 and float(alike(then, now).mean()) > _UNCHANGED


@dataclass(frozen=True, eq=False)
class Track:
    id: str
    label: str
    score: float
    box: np.ndarray
    template: Template  # from the finder's last sighting
    anchors: tuple[Anchor, ...]  # the first, and the latest few
    seen_ns: int
    backdrops: tuple[Anchor, ...] = ()  # more moments at which it rested, so that what else stood about then is known
    embeddings: tuple[np.ndarray, ...] = ()  # the first, and some recent ones
    shown: bool = False  # by the user, and not found by its name
    visible: bool = True
    resting: bool = True  # intact at one of its anchors
    covered: bool = False  # something has been put on it or before it
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    detected_box: np.ndarray | None = None  # where the finder had it in the last keyframe, if it did
    measured: bool = True  # False while its box is only where it ought to be
    misses: int = 0  # keyframes in a row in which the finder did not have it
    label_logits: dict[str, float] = field(default_factory=dict)  # empty for one that was shown
    crop_embeddings: tuple[np.ndarray, ...] = ()  # of the views that named it

    @classmethod
    def at(cls, name: str, label: str, score: float, picture: Picture, box: np.ndarray) -> "Track":
        anchor = Anchor.at(picture, box)
        return cls(name, label, score, box, anchor.template, (anchor,), picture.stamp_ns)

    def is_something_else(self, picture: Picture, box: np.ndarray) -> bool:
        return any(anchor.shows_the_same(picture, box) for anchor in (self.anchors[0], *self.backdrops))

    def is_large(self, picture: Picture) -> bool:
        return bool(areas(self.box) > _LARGE * np.prod(picture.size))


def follow(tracks: list[Track], picture: Picture) -> list[Track]:
    """One frame on. Those at rest go first, so that no other takes their place."""
    tracks = [_carried_along(track, picture) for track in tracks]
    for index, track in enumerate(tracks):
        others = [other.box for other in tracks if other is not track and other.visible]
        tracks[index] = _at_anchor(track, picture, others) or replace(track, resting=False)
    taken = np.array([track.box for track in tracks if track.resting]).reshape(-1, 4)
    tracks = [changed(track, covered=not track.resting and _is_covered(track, tracks, picture)) for track in tracks]
    return [track if track.resting else _moved_on(track, picture, taken) for track in tracks]


def _moved_on(track: Track, picture: Picture, taken: np.ndarray) -> Track:
    if not picture.shows(track.box):
        return replace(track, visible=False)
    if not (track.covered or track.is_large(picture)):
        # A template that has lost its object goes on with the gripper, so it counts only while the finder agrees.
        return replace(_searched(track, picture, taken), measured=not track.misses)
    # It is taken to stay where it is. That is a measurement only if some of it shows, or the finder saw it.
    match = track.template.match(picture, track.box)
    measured = match > (_VISIBLE / 2 if track.detected_box is not None else _VISIBLE)
    visible = track.visible and (measured or track.covered)
    return replace(track, visible=visible, measured=measured, seen_ns=picture.stamp_ns if visible else track.seen_ns)


def _is_covered(track: Track, tracks: list[Track], picture: Picture) -> bool:
    """It stays where it rested while another object that has been moved overlaps it, as that explains the change."""
    home = track.anchors[-1]
    return overlap(track.box, home.box) > 0.7 and any(
        other.visible
        and other.id != track.id
        and not other.is_large(picture)
        and share_inside(home.box, other.box) > 0.1
        and (
            overlap(other.box, other.anchors[-1].box) < 0.3
            or other.anchors[-1].picture.stamp_ns > home.picture.stamp_ns
        )
        and overlap(other.box, other.anchors[0].box) < 0.3
        for other in tracks
    )


def _carried_along(track: Track, picture: Picture) -> Track:
    if (warp := picture.warp) is STILL:
        return track
    anchors = tuple(anchor.carried_along(warp) for anchor in track.anchors)
    backdrops = tuple(anchor.carried_along(warp) for anchor in track.backdrops)
    last = None if track.detected_box is None else warped(track.detected_box, warp)
    return replace(track, box=warped(track.box, warp), anchors=anchors, backdrops=backdrops, detected_box=last)


def _at_anchor(track: Track, picture: Picture, others: list[np.ndarray]) -> Track | None:
    """An object that the arm hid, or that following lost, is recognised as soon as its old place looks as it did."""
    for index, anchor in reversed(list(enumerate(track.anchors))):
        box, is_here = anchor.box, overlap(anchor.box, track.box) > 0.5
        if not picture.shows(box) or (not is_here and any(overlap(box, other) > 0.5 for other in others)):
            continue
        match = anchor.template.match(picture, box)
        if anchor.warp is not STILL and match < 0.95 and not track.is_large(picture):
            # Things at different distances do not move alike, so the camera's motion places them only roughly.
            matches = anchor.template.matches(picture.cut(box, anchor.template.shape, _SETTLE_CELLS))
            if matches.max() > max(match + 0.03, INTACT):
                match, box = (
                    matches.max(),
                    anchor.template.shifted_boxes(box, _SETTLE_CELLS).reshape(-1, 4)[matches.argmax()],
                )
        if match > (INTACT if is_here else _UNCHANGED):
            anchors = (*track.anchors[:index], changed(anchor, box=box), *track.anchors[index + 1 :])
            sighted = {
                "visible": True,
                "measured": True,
                "misses": 0,
                "resting": True,
                "seen_ns": picture.stamp_ns,
                "velocity": np.zeros(2),
            }
            return changed(track, box=box, template=anchor.template, anchors=anchors, **sighted)
    return None


def _searched(track: Track, picture: Picture, taken: np.ndarray) -> Track:
    template = track.template
    window, boxes = (
        picture.cut(track.box, template.shape, _SEARCH_CELLS),
        template.shifted_boxes(track.box, _SEARCH_CELLS),
    )
    pixels, colours = template.matches(window), template.colour_matches(window)
    fit, here = 0.6 * pixels + 0.4 * colours, (_SEARCH_CELLS, _SEARCH_CELLS)
    surprise = np.linalg.norm(centre(boxes) - centre(track.box) - track.velocity, axis=-1) / extent(track.box)
    score = fit - 0.1 * surprise - 0.3 * _already_there(track, picture, window, boxes)
    score[(overlaps(boxes.reshape(-1, 4), taken) > 0.5).any(1).reshape(score.shape)] = -1
    best = np.unravel_index(score.argmax(), score.shape)
    stays_home = overlap(track.box, track.anchors[-1].box) > 0.9
    margin = _CLEARLY_BETTER if stays_home or not track.visible else 0.02
    if score[best] > (_FOUND if stays_home or not track.visible else 0.35) and score[best] > score[here] + margin:
        velocity = centre(boxes[best]) - centre(track.box)
        return replace(track, box=boxes[best], velocity=0.7 * velocity, visible=True, seen_ns=picture.stamp_ns)
    visible = bool(score[here] > (_VISIBLE if track.visible else _FOUND))
    return replace(track, velocity=np.zeros(2), visible=visible, seen_ns=picture.stamp_ns if visible else track.seen_ns)


def _already_there(track: Track, picture: Picture, window: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`Anchor.shows_the_same` at every shift, from 0 to 1."""
    anchor, shape = track.anchors[-1], track.template.shape
    same = alike(anchor.picture.cut(track.box, shape, _SEARCH_CELLS, anchor.warp), window)
    share = cv2.matchTemplate(same, track.template.weights.astype(np.float32), cv2.TM_CCORR)
    elsewhere = overlaps(boxes.reshape(-1, 4), anchor.box[None]).reshape(share.shape) < 0.3
    return elsewhere * np.clip((share - 0.6) / 0.3, 0, 1)
