"""The triangle meshes that procedural shapes are put together from."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from .world import Paint, Part

Vector = Sequence[float] | np.ndarray

_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_QUADS = np.array([[1, 3, 2, 0], [4, 6, 7, 5], [0, 4, 5, 1], [3, 7, 6, 2], [2, 6, 4, 0], [1, 5, 7, 3]])
_BOX_FACES = _QUADS[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
_BOX_UV = np.tile(np.array([[0, 1], [1, 1], [1, 0], [0, 1], [1, 0], [0, 0]], float), (6, 1)).reshape(-1, 3, 2)


def cuboid(size: Vector, centre: Vector, paint: Paint, repeat: float = 1.0) -> Part:
    return Part(_CORNERS * size + centre, _BOX_FACES, paint, _BOX_UV * repeat)


def lathe(profile: Sequence[Vector], paint: Paint, squareness: float = 2.0, aspect: float = 1.0) -> Part:
    """Sweep (radius, z) points about the z axis. A squareness over 2 turns the circle into a rounded rectangle."""
    radius, z = np.array(profile, float).T
    ring, faces, uv = _sweep(len(radius))
    ring = ring / (np.abs(ring) ** squareness).sum(1, keepdims=True) ** (1 / squareness) * [1, aspect]
    xy = np.maximum(radius, 1e-4)[:, None, None] * ring
    return Part(np.column_stack([xy.reshape(-1, 2), np.repeat(z, len(ring))]), faces, paint, uv)


def cylinder(radius: float, bottom: float, top: float, paint: Paint, squareness: float = 2.0) -> Part:
    return lathe([(0, bottom), (radius, bottom), (radius, top), (0, top)], paint, squareness)


def ellipsoid(size: Vector, paint: Paint) -> Part:
    angle = np.linspace(0, np.pi, 8)
    return lathe(list(zip(np.sin(angle) / 2, (1 - np.cos(angle)) / 2, strict=True)), paint).moved(np.diag(size))


def rod(start: Vector, end: Vector, radius: float, paint: Paint, square: bool = False) -> Part:
    along = np.subtract(end, start)
    length = float(np.linalg.norm(along))
    x, y, z = along / length
    across = np.array([0, z, -y]) / np.hypot(y, z) if abs(x) < 0.999 else np.array([0.0, 1.0, 0.0])
    frame = np.array([[across[1] * z - across[2] * y, across[2] * x, -across[1] * x], across, [x, y, z]]).T
    body = cuboid((2 * radius, 2 * radius, length), (0, 0, length / 2), paint) if square else None
    return (body or cylinder(radius, 0, length, paint)).moved(frame, tuple(start))


@cache
def _sweep(rows: int, segments: int = 24) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    angle = np.arange(segments) * 2 * np.pi / segments
    row, column = np.mgrid[: rows - 1, :segments].reshape(2, -1, 1)
    row, column = row + np.array([0, 0, 1, 0, 1, 1]), column + np.array([0, 1, 1, 0, 1, 0])
    faces = (row * segments + column % segments).reshape(-1, 3)
    uv = np.stack([column / segments, 1 - row / (rows - 1)], -1).reshape(-1, 3, 2)
    return np.column_stack([np.cos(angle), np.sin(angle)]), faces, uv
