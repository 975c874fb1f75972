"""Shapes, the things placed from them, and cameras. Lengths are metres, and z is up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class Paint:
    rgba: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    texture: np.ndarray | None = None
    gloss: float = 0.2


@dataclass(frozen=True, eq=False)
class Part:
    vertices: np.ndarray
    faces: np.ndarray
    paint: Paint
    uv: np.ndarray | None = None  # for each corner of each face

    def moved(self, matrix: np.ndarray, offset: np.ndarray | tuple[float, ...] = (0, 0, 0)) -> "Part":
        return replace(self, vertices=self.vertices @ matrix.T + offset)


@dataclass(frozen=True)
class Platform:
    """Where a shape can carry things: a top, a shelf, or the inside of a dish."""

    half: tuple[float, float]
    floor: float
    rim: float = 0.0  # height of the edge over the floor
    centre: tuple[float, float] = (0.0, 0.0)
    round: bool = False
    flat: float = 1.0  # the share of the radius that is level; beyond it the floor curves up to the rim
    encloses: bool = False
    roofed: bool = False

    def reach(self, points: np.ndarray) -> np.ndarray:
        """0 at the middle and 1 at the edge."""
        scaled = np.abs(points[..., :2] - self.centre) / self.half
        return np.hypot(scaled[..., 0], scaled[..., 1]) if self.round else scaled.max(-1)

    def height(self, reach: np.ndarray) -> np.ndarray:
        if self.flat == 1:
            return np.where(reach <= 1, self.floor, self.floor + self.rim)
        return self.floor + self.rim * np.clip((reach - self.flat) / (1 - self.flat), 0, 1) ** 2


@dataclass(frozen=True, eq=False)
class Shape:
    """Stands on z = 0, centred on the z axis."""

    label: str
    parts: tuple[Part, ...]
    platforms: tuple[Platform, ...] = ()

    @cached_property
    def points(self) -> np.ndarray:
        """A few hundred points that stand for the surface, its extremes included."""
        vertices = np.concatenate([part.vertices for part in self.parts])
        if len(vertices) > 160:
            extremes = np.concatenate([vertices.argmin(0), vertices.argmax(0)])
            return vertices[np.concatenate([extremes, np.linspace(0, len(vertices) - 1, 154).astype(int)])]
        blend = np.linspace(0.15, 0.85, len(vertices))[:, None]
        return np.concatenate([vertices, blend * vertices + (1 - blend) * vertices[::-1]])

    @cached_property
    def size(self) -> np.ndarray:
        return np.ptp(self.points, axis=0)

    @property
    def is_see_through(self) -> bool:
        return any(platform.encloses for platform in self.platforms) and self.parts[0].paint.rgba[3] < 0.4

    def stretched(self, factors: Sequence[float] | np.ndarray) -> "Shape":
        """Along x, y and z. It then carries nothing."""
        return Shape(self.label, tuple(part.moved(np.diag(factors)) for part in self.parts))

    def scaled(self, factor: float) -> "Shape":
        platforms = tuple(
            replace(
                p,
                half=(p.half[0] * factor, p.half[1] * factor),
                centre=(p.centre[0] * factor, p.centre[1] * factor),
                floor=p.floor * factor,
                rim=p.rim * factor,
            )
            for p in self.platforms
        )
        return Shape(self.label, tuple(part.moved(np.eye(3) * factor) for part in self.parts), platforms)


@dataclass(frozen=True, eq=False)
class Thing:
    shape: Shape
    position: np.ndarray
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    detected: bool = True  # scenery is drawn, but has no box
    holding: "Thing | None" = None  # grips it, or is fixed to it

    @cached_property
    def points(self) -> np.ndarray:
        return self.shape.points @ self.rotation.T + self.position

    @cached_property
    def low(self) -> np.ndarray:
        return self.points.min(0)

    @cached_property
    def high(self) -> np.ndarray:
        return self.points.max(0)

    @cached_property
    def centre(self) -> np.ndarray:
        return (self.low + self.high) / 2

    @cached_property
    def footprint(self) -> np.ndarray:
        """The convex outline seen from above, in millimetres, where OpenCV's polygon tests are well conditioned."""
        return cv2.convexHull((self.points[:, :2] * 1000).astype(np.float32))[:, 0]

    def local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.position) @ self.rotation

    def clearance(self, other: "Thing", platform: Platform) -> float:
        """How far `other` could fall before it touched this platform."""
        points = self.local(other.points)
        return float((points[:, 2] - platform.height(platform.reach(points))).min())

    def shared_footprint(self, other: "Thing") -> float:
        """The overlap seen from above, as a share of the smaller outline."""
        if (self.low[:2] > other.high[:2]).any() or (other.low[:2] > self.high[:2]).any():
            return 0.0
        shared, _ = cv2.intersectConvexConvex(self.footprint, other.footprint)
        return max(shared, 0.0) / max(min(cv2.contourArea(self.footprint), cv2.contourArea(other.footprint)), 1e-6)


@dataclass(frozen=True)
class Camera:
    target: np.ndarray
    distance: float
    yaw: float
    pitch: float  # downwards from level, in radians
    roll: float = 0.0
    fov: float = 0.9  # vertical
    width: int = 640
    height: int = 480

    @cached_property
    def heading(self) -> np.ndarray:
        return np.array([np.cos(self.yaw), np.sin(self.yaw), 0.0])

    @cached_property
    def axes(self) -> np.ndarray:
        """Rows: right, up and forward."""
        forward = self.heading * np.cos(self.pitch) - [0, 0, np.sin(self.pitch)]
        right = np.array([np.sin(self.yaw), -np.cos(self.yaw), 0.0])
        return turn(2, self.roll) @ np.array([right, np.cross(right, forward), forward])

    @cached_property
    def position(self) -> np.ndarray:
        return self.target - self.axes[2] * self.distance

    @cached_property
    def pose(self) -> np.ndarray:
        """Of its optical frame, as ROS has it: x right, y down and z forward."""
        return np.vstack([np.column_stack([self.axes.T * [1, -1, 1], self.position]), [0, 0, 0, 1]])

    @cached_property
    def intrinsics(self) -> tuple[float, ...]:
        focal = float(self.height / 2 / np.tan(self.fov / 2))
        return focal, focal, self.width / 2, self.height / 2

    def project(self, points: np.ndarray) -> np.ndarray:
        seen = (points - self.position) @ self.axes.T
        focal = self.intrinsics[0]
        return seen[:, :2] / np.maximum(seen[:, 2:], 0.02) * [focal, -focal] + [self.width / 2, self.height / 2]

    def whole_box(self, thing: Thing) -> np.ndarray:
        """The box around a thing, hidden parts included, cut at the image's edge."""
        pixels = self.project(thing.points)
        return np.clip(np.concatenate([pixels.min(0), pixels.max(0)]), 0, [self.width, self.height] * 2)


def turn(axis: int, angle: float) -> np.ndarray:
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[a, a] = matrix[b, b] = np.cos(angle)
    matrix[b, a] = np.sin(angle)
    matrix[a, b] = -matrix[b, a]
    return matrix


def standing(label: str, parts: list[Part]) -> Shape:
    """Shift parts so that they stand on z = 0 around the z axis."""
    vertices = np.concatenate([part.vertices for part in parts])
    middle = (vertices.min(0) + vertices.max(0)) / 2
    offset = (-middle[0], -middle[1], -vertices[:, 2].min())
    return Shape(label, tuple(part.moved(np.eye(3), offset) for part in parts))
