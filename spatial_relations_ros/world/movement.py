"""How each object moves in a camera's picture, once the camera's own motion is taken out."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ..core.geometry.boxes import STILL, centre, extent, travel, warped
from ..core.scene import NEVER, SECOND, Scene, SceneObject
from .numbers import Numbers
from .objects import WorldObject

_POSE_NOISE = 0.08  # metres
_STILL_NS = 35 * SECOND // 100  # over which stillness is judged
_PARALLAX = 0.3  # share of the camera's motion by which a near object may differ from the background
_EXPLAINED = 0.2  # share of its size by which a resting object may differ from the camera's motion
_BREAK_NS, _KEPT_NS = SECOND, 10 * SECOND


@dataclass
class Path:
    """One object in one camera. Its boxes are in the pixels of the latest frame."""

    home: np.ndarray  # its box when it last rested
    home_position: np.ndarray | None
    boxes: deque[tuple[int, np.ndarray]] = field(default_factory=lambda: deque(maxlen=32))
    moved_ns: int = NEVER
    moves: int = 0  # frames in which it was under way, since it last rested
    origin: np.ndarray | None = None  # its home before it was last carried
    carried_ns: int = NEVER  # when it was last seen being carried
    touched_ns: int = NEVER  # when an arm was last with it

    def follow_camera(self, warp: np.ndarray) -> None:
        self.origin = None if self.origin is None else warped(self.origin, warp)
        self.home, self.boxes = warped(self.home, warp), deque(((at, warped(b, warp)) for at, b in self.boxes), 32)

    def extend(self, box: np.ndarray, warp: np.ndarray, now: int, numbers: Numbers) -> None:
        slack = _PARALLAX * float(np.linalg.norm(centre(warped(box, warp)) - centre(box)))
        if slack:
            offset = centre(box) - centre(self.home)
            self.home = self.home + np.tile(offset * min(1, slack / max(float(np.linalg.norm(offset)), 1e-9)), 2)
        while len(self.boxes) > 1 and now - self.boxes[1][0] >= _STILL_NS:
            self.boxes.popleft()
        unbroken = bool(self.boxes) and now - self.boxes[-1][0] <= _BREAK_NS
        step = np.linalg.norm(travel(self.boxes[-1][1], box)) - slack if unbroken else 0
        drift = np.linalg.norm(travel(self.boxes[0][1], box)) - slack * len(self.boxes) if self.boxes else 0
        self.boxes.append((now, box))
        if drift > numbers.still * extent(box):
            # One leap is a detector's doing, or a move that nobody saw. Carrying takes several frames.
            self.moved_ns, self.moves = now, self.moves + bool(step > 0.3 * numbers.still * extent(box))

    def come_to_rest(self, item: SceneObject) -> None:
        self.home, self.home_position, self.moves = np.array(item.box), _position(item), 0

    def is_away(self, item: SceneObject, own_sizes: float) -> bool:
        box = np.array(item.box)
        if item.place and self.home_position is not None:
            distance = np.linalg.norm(self.home_position - item.place.position)
            if distance < _POSE_NOISE + own_sizes * max(item.place.size):
                return False
        return bool(np.linalg.norm(travel(self.home, box)) > own_sizes * min(extent(box), extent(self.home)))


class Paths:
    def __init__(self) -> None:
        self._paths: dict[str, dict[WorldObject, Path]] = {}  # by camera

    def of(self, thing: WorldObject) -> Path | None:
        return self._paths.get(thing.camera, {}).get(thing)

    def observe(self, scene: Scene, named: dict[int, WorldObject], numbers: Numbers) -> None:
        paths, now = self._paths.get(scene.frame_id, {}), scene.stamp_ns
        paths = self._paths[scene.frame_id] = {
            thing: path for thing, path in paths.items() if now - path.boxes[-1][0] <= _KEPT_NS or thing.in_transit
        }
        steps = [(paths[thing].boxes[-1][1], scene.objects[at].box) for at, thing in named.items() if thing in paths]
        warp = _camera_motion(scene, np.array(steps))
        for path in () if np.array_equal(warp, STILL) else paths.values():
            path.follow_camera(warp)
        for position, thing in named.items():
            box = np.array((item := scene.objects[position]).box)
            paths.setdefault(thing, Path(box, _position(item))).extend(box, warp, now, numbers)


def _position(item: SceneObject) -> np.ndarray | None:
    return np.array(item.place.position) if item.place else None


def _camera_motion(scene: Scene, pairs: np.ndarray) -> np.ndarray:
    """`pairs` are each object's box before and now. The picture's own motion counts, unless the objects refute it."""
    if scene.motion is None:
        return _common_shift(pairs)
    if len(pairs) < 2 or np.array_equal(scene.motion, STILL):
        return scene.motion
    # Over a bare table a moving arm owns most of the picture's corners, and its motion is taken for the camera's.
    whole = pairs[((pairs[..., :2] > 2) & (pairs[..., 2:] < (scene.width - 2, scene.height - 2))).all((1, 2))]
    shift = _common_shift(whole)

    def explained(warp: np.ndarray) -> int:
        return sum(
            np.linalg.norm(centre(warped(old, warp)) - centre(new)) < _EXPLAINED * extent(new) for old, new in whole
        )

    return shift if explained(shift) > max(explained(scene.motion), 1) else scene.motion


def _common_shift(pairs: np.ndarray) -> np.ndarray:
    """The camera moved as far as most boxes did."""
    if len(pairs) < 2:
        return STILL
    shifts = centre(pairs[:, 1]) - centre(pairs[:, 0])
    ordered, warp = np.take_along_axis(shifts, np.abs(shifts).argsort(0), 0), np.eye(3)
    warp[:2, 2] = ordered[(len(pairs) - 1) // 2]
    return warp
