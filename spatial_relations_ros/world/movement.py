"""How one object moves in one camera's picture, once the camera's own motion is taken out."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ..core.geometry.boxes import STILL, centre, extent, travel, warped
from ..core.scene import NEVER, SECOND, SceneObject

_POSE_NOISE = 0.08  # Metres.
_STILL_NS = 35 * SECOND // 100  # Stillness is judged over this long.
_PARALLAX = 0.3  # The share of the camera's motion by which a near object may differ from the background.
_BREAK_NS = SECOND


@dataclass
class Path:
    """Its boxes are in the pixels of the latest frame."""

    home: np.ndarray  # Its box when it last rested.
    home_position: np.ndarray | None
    boxes: deque[tuple[int, np.ndarray]] = field(default_factory=lambda: deque(maxlen=32))
    moved_ns: int = NEVER
    moves: int = 0  # The frames in which it was under way, since it last rested.
    away_ns: int = NEVER  # When it was first seen, or last seen away from its home.
    stood: np.ndarray | None = None  # Its box when it last rested for a good while.
    origin: np.ndarray | None = None  # Its home before it was last carried.
    carried_ns: int = NEVER  # When it was last seen being carried.
    touched_ns: int = NEVER  # When an arm was last with it.

    @classmethod
    def at(cls, item: SceneObject) -> "Path":
        return cls(np.array(item.box), _position(item))

    @property
    def seen_ns(self) -> int:
        return self.boxes[-1][0]

    @property
    def still_s(self) -> float:
        """For how long it had been still when it was last seen."""
        return (self.seen_ns - self.moved_ns) / SECOND

    @property
    def is_under_way(self) -> bool:
        return self.moves >= 2

    def follow_camera(self, warp: np.ndarray) -> None:
        self.origin, self.stood = (None if box is None else warped(box, warp) for box in (self.origin, self.stood))
        self.home, self.boxes = warped(self.home, warp), deque(((at, warped(b, warp)) for at, b in self.boxes), 32)

    def extend(self, box: np.ndarray, warp: np.ndarray, now: int, still_box_sizes: float) -> None:
        slack = 0.0 if warp is STILL else _PARALLAX * float(np.linalg.norm(centre(warped(box, warp)) - centre(box)))
        if slack:
            offset = centre(box) - centre(self.home)
            self.home = self.home + np.tile(offset * min(1, slack / max(float(np.linalg.norm(offset)), 1e-9)), 2)
        while len(self.boxes) > 1 and now - self.boxes[1][0] >= _STILL_NS:
            self.boxes.popleft()
        if self.boxes and not np.array_equal(self.boxes[0][1], box):
            tolerance, (seen_ns, last) = still_box_sizes * extent(box), self.boxes[-1]
            if np.linalg.norm(travel(self.boxes[0][1], box)) - slack * len(self.boxes) > tolerance:
                # One leap is a detector's doing, or a move that nobody saw. Carrying takes several frames.
                is_step = now - seen_ns <= _BREAK_NS and np.linalg.norm(travel(last, box)) - slack > 0.3 * tolerance
                self.moved_ns, self.moves = now, self.moves + bool(is_step)
        self.away_ns = self.away_ns if self.boxes else now
        self.boxes.append((now, box))

    def come_to_rest(self, item: SceneObject) -> None:
        self.home, self.home_position, self.moves = np.array(item.box), _position(item), 0

    def is_back(self, box: np.ndarray, box_sizes: float) -> bool:
        """Whether it is where it stood before. Then an arm may only have dragged its box about."""
        return self.stood is not None and bool(np.linalg.norm(travel(self.stood, box)) < box_sizes * extent(box))

    def is_away(self, item: SceneObject, box_sizes: float) -> bool:
        box = np.array(item.box)
        if np.array_equal(box, self.home):
            return False
        if item.place and self.home_position is not None:
            distance = np.linalg.norm(self.home_position - item.place.position)
            if distance < _POSE_NOISE + box_sizes * max(item.place.size):
                return False
        return bool(np.linalg.norm(travel(self.home, box)) > box_sizes * min(extent(box), extent(self.home)))


def _position(item: SceneObject) -> np.ndarray | None:
    return np.array(item.place.position) if item.place else None
