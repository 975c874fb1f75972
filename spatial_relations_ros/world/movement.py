"""Which objects a gripper or a hand carries, as far as the images tell: those that move when the camera does not."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ..core.geometry.boxes import STILL, centre, extent, travel, warped
from ..core.predicates import columns
from ..core.scene import SECOND, Scene, SceneObject
from .identity import Identity

_PICKED_UP = 0.5  # of its own size: further than a nudge, or a detector's jitter
_POSE_NOISE = 0.08  # metres
_STILL, _STILL_NS = 0.1, 35 * SECOND // 100  # it is still if it moves less than this share of its size in this time
_PUT_DOWN_NS = SECOND  # still for this long, it rests even if its support is not detected
_PARALLAX = 0.3  # share of the camera's motion by which a near object may differ from the background
_EXPLAINED = 0.2  # share of its size by which a resting object may differ from the camera's motion
_BREAK_NS = SECOND


@dataclass
class _Path:
    """One object in one camera, with the camera's own motion taken out."""

    rest: np.ndarray  # its box when it last rested
    rest_position: np.ndarray | None
    boxes: deque[tuple[int, np.ndarray]] = field(default_factory=lambda: deque(maxlen=32))
    moved_ns: int = 0
    carried_ns: int | None = None  # when it was last seen being carried
    origin: np.ndarray | None = None  # where it rested before that
    moves: int = 0  # frames in a row in which it was under way


@dataclass(frozen=True)
class Way:
    """Boxes of an object that went out of sight while it was carried, or just after."""

    origin: np.ndarray
    shortly_before: np.ndarray
    last: np.ndarray


class Movement:
    def __init__(self) -> None:
        self.carried: set[Identity] = set()
        self.raised: set[Identity] = set()  # in the latest frame: above something, and resting on nothing
        self._paths: dict[str, dict[Identity, _Path]] = {}  # by camera

    def observe(self, scene: Scene, named: dict[int, Identity]) -> None:
        paths, now = self._paths.get(scene.frame_id, {}), scene.stamp_ns
        paths = {i: path for i, path in paths.items() if i in self.carried or now - path.boxes[-1][0] <= 10 * SECOND}
        self._paths[scene.frame_id] = paths
        steps = [(paths[i].boxes[-1][1], scene.objects[at].box) for at, i in named.items() if i in paths]
        warp = _camera_motion(scene, np.array(steps))
        if not np.array_equal(warp, STILL):
            for path in paths.values():
                path.origin = None if path.origin is None else warped(path.origin, warp)
                path.rest, path.boxes = (
                    warped(path.rest, warp),
                    deque(((at, warped(b, warp)) for at, b in path.boxes), 32),
                )
        supported, above = (_holding(scene, names) for names in (("on", "in"), ("above",)))
        self.raised = {identity for position, identity in named.items() if above[position] and not supported[position]}
        for position, identity in named.items():
            item = scene.objects[position]
            path = paths.setdefault(identity, _Path(np.array(item.box), _position(item)))
            self._advance(identity, path, item, warp, now, supported[position])

    def has_left_its_place(self, identity: Identity) -> bool:
        path = self._paths.get(identity.camera, {}).get(identity)
        return path is None or _is_away(path, identity.sighting)

    def take_last_way(self, identity: Identity) -> Way | None:
        """In the pixels of its camera's latest frame. Each way is given only once."""
        path = self._paths.get(identity.camera, {}).get(identity)
        if path is None or path.origin is None or path.carried_ns is None:
            return None
        carried_ns, path.carried_ns = path.carried_ns, None
        is_recent = identity.last_seen_ns - carried_ns <= 2 * _PUT_DOWN_NS
        return Way(path.origin, path.boxes[0][1], path.boxes[-1][1]) if is_recent else None

    def _advance(
        self, identity: Identity, path: _Path, item: SceneObject, warp: np.ndarray, now: int, supported: bool
    ) -> None:
        box = np.array(item.box)
        slack = _PARALLAX * float(np.linalg.norm(centre(warped(box, warp)) - centre(box)))
        if slack:
            offset = centre(box) - centre(path.rest)
            path.rest = path.rest + np.tile(offset * min(1, slack / max(float(np.linalg.norm(offset)), 1e-9)), 2)
        while len(path.boxes) > 1 and now - path.boxes[1][0] >= _STILL_NS:
            path.boxes.popleft()
        unbroken = bool(path.boxes) and now - path.boxes[-1][0] <= _BREAK_NS
        step = np.linalg.norm(travel(path.boxes[-1][1], box)) - slack if unbroken else 0
        drift = np.linalg.norm(travel(path.boxes[0][1], box)) - slack * len(path.boxes) if path.boxes else 0
        path.boxes.append((now, box))
        if drift > _STILL * extent(box):
            # One leap is a detector's doing, or a move that nobody saw. Carrying takes several frames.
            path.moved_ns, path.moves = now, path.moves + (step > 0.3 * _STILL * extent(box))
        is_raised, still_ns = identity in self.raised, now - path.moved_ns
        if still_ns > 0 and not is_raised and (supported or still_ns >= _PUT_DOWN_NS):
            if identity in self.carried or still_ns >= _PUT_DOWN_NS or _is_away(path, item):
                path.rest, path.rest_position, path.moves = box, _position(item), 0
            self.carried.discard(identity)
        elif _is_away(path, item) and (path.moves >= 2 or is_raised):
            self.carried.add(identity)
        if identity in self.carried:
            path.carried_ns, path.origin = now, path.rest


def _position(item: SceneObject) -> np.ndarray | None:
    return np.array(item.place.position) if item.place else None


def _is_away(path: _Path, item: SceneObject) -> bool:
    box = np.array(item.box)
    if item.place and path.rest_position is not None:
        distance = np.linalg.norm(path.rest_position - item.place.position)
        if distance < _POSE_NOISE + _PICKED_UP * max(item.place.size):
            return False
    return bool(np.linalg.norm(travel(path.rest, box)) > _PICKED_UP * min(extent(box), extent(path.rest)))


def _holding(scene: Scene, names: tuple[str, ...]) -> list[bool]:
    column = columns(scene.prediction.meanings)
    return np.ravel(scene.prediction.holds[..., [column[n] for n in names if n in column]].any((1, 2))).tolist()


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
