"""One followed object: what it looks like, where it last rested, and where it is now."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ..core.geometry.boxes import STILL, areas, centre, extent, overlap, overlaps, share_inside, warped
from .picture import Picture, alike
from .template import Template

INTACT = 0.8  # share of its pixels that an undisturbed object still shows
_VISIBLE = 0.25
_FOUND, _CLEARLY_BETTER = 0.5, 0.12
_UNCHANGED = 0.88
_SEARCH_CELLS, _SETTLE_CELLS = 12, 3
_LARGE = 0.2  # share of the frame from which an object, such as a table, only moves with the camera


@dataclass(frozen=True, eq=False)
class Rest:
    """A place where the object surely was, with the whole picture of that moment."""

    box: np.ndarray
    template: Template
    picture: Picture
    warp: np.ndarray = field(default_factory=lambda: STILL)  # from that picture to the present one

    @classmethod
    def at(cls, picture: Picture, box: np.ndarray) -> "Rest":
        return cls(box, Template.of(picture, box), picture)

    def carried_along(self, warp: np.ndarray) -> "Rest":
        return self if warp is STILL else replace(self, box=warped(self.box, warp), warp=warp @ self.warp)

    def shows_the_same(self, picture: Picture, box: np.ndarray) -> bool:
        """Whether what is in this box stood there already while the object was here. Then it is something else."""
        then, now = self.picture.cut(box, (12, 12), warp=self.warp), picture.cut(box, (12, 12))
        return overlap(box, self.box) < 0.3 and float(alike(then, now).mean()) > _UNCHANGED


@dataclass(frozen=True, eq=False)
class Target:
    id: str
    label: str
    score: float
    box: np.ndarray
    template: Template  # from the finder's last sighting
    rests: tuple[Rest, ...]  # the first, and the latest few
    seen_ns: int
    alibis: tuple[Rest, ...] = ()  # more moments at which it rested, so that what else stood about then is known
    embeddings: tuple[np.ndarray, ...] = ()  # the first, and some recent ones
    shown: bool = False  # by the user, and not found by its name
    visible: bool = True
    resting: bool = True  # intact at one of its rests
    covered: bool = False  # something has been put on it or before it
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    last_look_box: np.ndarray | None = None  # where the look before this one found it

    @classmethod
    def at(cls, name: str, label: str, score: float, picture: Picture, box: np.ndarray) -> "Target":
        rest = Rest.at(picture, box)
        return cls(name, label, score, box, rest.template, (rest,), picture.stamp_ns)

    def is_something_else(self, picture: Picture, box: np.ndarray) -> bool:
        return any(rest.shows_the_same(picture, box) for rest in (self.rests[0], *self.alibis))

    def is_large(self, picture: Picture) -> bool:
        return bool(areas(self.box) > _LARGE * np.prod(picture.size))


def follow(targets: list[Target], picture: Picture) -> list[Target]:
    """One frame on. Those at rest go first, so that no other takes their place."""
    targets = [_carried_along(target, picture) for target in targets]
    for index, target in enumerate(targets):
        others = [other.box for other in targets if other is not target and other.visible]
        targets[index] = _at_rest(target, picture, others) or replace(target, resting=False)
    taken = np.array([target.box for target in targets if target.resting]).reshape(-1, 4)
    targets = [
        replace(target, covered=not target.resting and _is_covered(target, targets, picture)) for target in targets
    ]
    return [target if target.resting or target.covered else _searched(target, picture, taken) for target in targets]


def _is_covered(target: Target, targets: list[Target], picture: Picture) -> bool:
    """It stays where it rested while another object that has been moved overlaps it, as that explains the change."""
    home = target.rests[-1]
    return overlap(target.box, home.box) > 0.7 and any(
        other.visible
        and other.id != target.id
        and not other.is_large(picture)
        and share_inside(home.box, other.box) > 0.1
        and (overlap(other.box, other.rests[-1].box) < 0.3 or other.rests[-1].picture.stamp_ns > home.picture.stamp_ns)
        and overlap(other.box, other.rests[0].box) < 0.3
        for other in targets
    )


def _carried_along(target: Target, picture: Picture) -> Target:
    if (warp := picture.warp) is STILL:
        return target
    rests = tuple(rest.carried_along(warp) for rest in target.rests)
    alibis = tuple(rest.carried_along(warp) for rest in target.alibis)
    last = None if target.last_look_box is None else warped(target.last_look_box, warp)
    return replace(target, box=warped(target.box, warp), rests=rests, alibis=alibis, last_look_box=last)


def _at_rest(target: Target, picture: Picture, others: list[np.ndarray]) -> Target | None:
    """An object that the arm hid, or that following lost, is recognised as soon as its old place looks as it did."""
    for index, rest in reversed(list(enumerate(target.rests))):
        box, is_here = rest.box, overlap(rest.box, target.box) > 0.5
        if not picture.shows(box) or (not is_here and any(overlap(box, other) > 0.5 for other in others)):
            continue
        match = rest.template.match(picture, box)
        if rest.warp is not STILL and match < 0.95 and not target.is_large(picture):
            # Things at different distances do not move alike, so the camera's motion places them only roughly.
            matches = rest.template.matches(picture.cut(box, rest.template.shape, _SETTLE_CELLS))
            if matches.max() > max(match + 0.03, INTACT):
                match, box = (
                    matches.max(),
                    rest.template.shifted_boxes(box, _SETTLE_CELLS).reshape(-1, 4)[matches.argmax()],
                )
        if match > (INTACT if is_here else _UNCHANGED):
            rests = (*target.rests[:index], replace(rest, box=box), *target.rests[index + 1 :])
            sighted = {"visible": True, "resting": True, "seen_ns": picture.stamp_ns, "velocity": np.zeros(2)}
            return replace(target, box=box, template=rest.template, rests=rests, **sighted)  # type: ignore[arg-type]
    return None


def _searched(target: Target, picture: Picture, taken: np.ndarray) -> Target:
    template = target.template
    if not picture.shows(target.box):
        return replace(target, visible=False)
    if target.is_large(picture):
        return target
    window, boxes = (
        picture.cut(target.box, template.shape, _SEARCH_CELLS),
        template.shifted_boxes(target.box, _SEARCH_CELLS),
    )
    pixels, colours = template.matches(window), template.colour_matches(window)
    fit, here = 0.6 * pixels + 0.4 * colours, (_SEARCH_CELLS, _SEARCH_CELLS)
    surprise = np.linalg.norm(centre(boxes) - centre(target.box) - target.velocity, axis=-1) / extent(target.box)
    merit = fit - 0.1 * surprise - 0.3 * _already_there(target, picture, window, boxes)
    merit[(overlaps(boxes.reshape(-1, 4), taken) > 0.5).any(1).reshape(merit.shape)] = -1
    best = np.unravel_index(merit.argmax(), merit.shape)
    stays_home = overlap(target.box, target.rests[-1].box) > 0.9
    margin = _CLEARLY_BETTER if stays_home or not target.visible else 0.02
    if merit[best] > (_FOUND if stays_home or not target.visible else 0.35) and merit[best] > merit[here] + margin:
        velocity = centre(boxes[best]) - centre(target.box)
        return replace(target, box=boxes[best], velocity=0.7 * velocity, visible=True, seen_ns=picture.stamp_ns)
    visible = bool(merit[here] > (_VISIBLE if target.visible else _FOUND))
    return replace(
        target, velocity=np.zeros(2), visible=visible, seen_ns=picture.stamp_ns if visible else target.seen_ns
    )


def _already_there(target: Target, picture: Picture, window: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`Rest.shows_the_same` at every shift, from 0 to 1."""
    rest, shape = target.rests[-1], target.template.shape
    same = alike(rest.picture.cut(target.box, shape, _SEARCH_CELLS, rest.warp), window)
    share = cv2.matchTemplate(same, target.template.weights.astype(np.float32), cv2.TM_CCORR)
    elsewhere = overlaps(boxes.reshape(-1, 4), rest.box[None]).reshape(share.shape) < 0.3
    return elsewhere * np.clip((share - 0.6) / 0.3, 0, 1)
