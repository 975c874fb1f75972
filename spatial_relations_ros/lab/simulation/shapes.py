"""Procedural household shapes. Each call draws a new one."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .paints import Painter
from .solids import cuboid, cylinder, ellipsoid, lathe, rod
from .world import Paint, Part, Platform, Shape, standing, turn


def box_shape(label: str, size: tuple[float, float, float], paint: Paint) -> Shape:
    x, y, z = size
    return Shape(label, (cuboid(size, (0, 0, z / 2), paint),), (Platform((x / 2, y / 2), z),))


def vessel(
    label: str,
    radius: float,
    height: float,
    flat: float,
    paint: Paint,
    encloses: bool = True,
    squareness: float = 2.0,
    aspect: float = 1.0,
) -> Shape:
    """A dish or pot whose floor is level out to `flat` of the radius."""
    wall = 0.004
    inner = radius - wall
    steps = np.linspace(0, 1, 5)
    inside = [(inner * (flat + (1 - flat) * step), wall + (height - wall) * step**2) for step in steps]
    outside = [(r + wall, z - wall * (1 - step)) for (r, z), step in zip(inside, steps, strict=True)]
    body = lathe([(0, 0), *outside, *inside[::-1], (0, wall)], paint, squareness, aspect)
    platform = Platform((inner, inner * aspect), wall, height - wall, (0, 0), squareness < 4, flat, encloses)
    return Shape(label, (body,), (platform,))


class Workshop:
    def __init__(self, rng: np.random.Generator, painter: Painter):
        self._rng = rng
        self._between = rng.uniform
        self.painter = painter

    def block(self) -> Shape:
        side, paint = self._between(0.025, 0.07), self.painter.any(0.75, 0.15)
        if self._rng.random() < 0.15:
            return Shape("block", (cylinder(side / 2, 0, side, paint),), (Platform((side / 2,) * 2, side, round=True),))
        x, y, z = side * (self._between(0.6, 1.8, 3) if self._rng.random() < 0.4 else np.ones(3))
        return box_shape("block", (x, y, z), paint)

    def box(self) -> Shape:
        x = self._between(0.07, 0.32)
        return box_shape("box", (x, x * self._between(0.4, 1), x * self._between(0.2, 1.1)), self.painter.printed())

    def book(self) -> Shape:
        x, z = self._between(0.16, 0.3), self._between(0.012, 0.06)
        y, cover = x * self._between(0.62, 0.8), self.painter.printed()
        parts = [cuboid((x, y, 0.002), (0, 0, level), cover) for level in (0.001, z - 0.001)]
        parts.append(cuboid((x, 0.003, z), (0, y / 2, z / 2), cover))
        parts.append(cuboid((x - 0.006, y - 0.004, z - 0.004), (0, 0, z / 2), Paint((0.92, 0.9, 0.85, 1))))
        if self._rng.random() < 0.25:
            return standing("book", [part.moved(turn(1, np.pi / 2)) for part in parts])
        return Shape("book", tuple(parts), (Platform((x / 2, y / 2), z),))

    def mat(self) -> Shape:
        x = self._between(0.12, 0.42)
        label, z = ("cloth", 0.004) if self._rng.random() < 0.6 else ("board", self._between(0.01, 0.025))
        return box_shape(label, (x, x * self._between(0.55, 1), z), self.painter.any(0.35))

    def can(self) -> Shape:
        radius, z = self._between(0.022, 0.05), self._between(0.04, 0.15)
        lid = cylinder(radius * 1.02, z - 0.005, z, self.painter.plain(0.8))
        body = cylinder(radius, 0, z - 0.004, self.painter.printed())
        return Shape("can", (body, lid), (Platform((radius, radius), z, round=True),))

    def bottle(self) -> Shape:
        radius, z = self._between(0.022, 0.045), self._between(0.1, 0.28)
        neck, shoulder = radius * self._between(0.35, 0.75), z * self._between(0.55, 0.8)
        paint = self.painter.glass() if self._rng.random() < 0.3 else self.painter.plain()
        squareness = self._rng.choice([2, 2, 5])
        profile = [(0, 0), (radius, 0), (radius, shoulder), (neck, z * 0.88), (neck, z * 0.95)]
        parts = [lathe(profile, paint, squareness), cylinder(neck * 1.1, z * 0.9, z, self.painter.plain())]
        if self._rng.random() < 0.6:
            parts.append(cylinder(radius * 1.02, z * 0.2, z * 0.5, self.painter.printed(), squareness))
        if self._rng.random() < 0.15:
            return standing("bottle", [part.moved(turn(1, np.pi / 2)) for part in parts])
        return Shape("bottle", tuple(parts), (Platform((neck, neck), z, round=True),))

    def fruit(self) -> Shape:
        side, paint = self._between(0.04, 0.085), self.painter.any(0.6, 0.05)
        if self._rng.random() < 0.65:
            return standing("fruit", [ellipsoid(side * self._between([1, 0.85, 0.6], [1.5, 1, 1.05]), paint)])
        along = np.linspace(-1, 1, 8)
        body = lathe([(side * 0.3 * (1 - t**4), t * side * 1.4) for t in along], paint)
        bent = body.vertices + np.outer(body.vertices[:, 2] ** 2, [0, self._between(0, 5), 0])
        return standing("fruit", [replace(body, vertices=bent).moved(turn(1, np.pi / 2))])

    def utensil(self) -> Shape:
        length, radius = self._between(0.11, 0.22), self._between(0.004, 0.009)
        head = ellipsoid((length * 0.3, radius * self._between(2, 6), radius * 2), self.painter.plain(0.7))
        handle = rod((0, 0, radius), (length, 0, radius), radius, self.painter.plain())
        return standing("utensil", [handle, head])

    def toy(self) -> Shape:
        side, paint = self._between(0.04, 0.1), self.painter.any(0.5, 0.2)
        lumps = [ellipsoid(side * self._between(0.3, 1, 3), paint) for _ in range(self._rng.integers(3, 7))]
        return standing("toy", [lump.moved(np.eye(3), self._between(-0.3, 0.3, 3) * side) for lump in lumps])

    def plate(self) -> Shape:
        radius, paint = self._between(0.06, 0.15), self.painter.any(0.85, 0.6)
        return vessel("plate", radius, radius * self._between(0.09, 0.17), self._between(0.5, 0.75), paint, False)

    def deep_plate(self) -> Shape:
        radius, paint = self._between(0.06, 0.13), self.painter.any(0.85, 0.35)
        height, flat = radius * self._between(0.17, 0.27), self._between(0.6, 0.85)
        return vessel("plate", radius, height, flat, paint, False, self._rng.choice([2, 2, 3.5, 5]))

    def upturned_cup(self) -> Shape:
        radius, height = self._between(0.033, 0.05), self._between(0.07, 0.12)
        top = radius * self._between(0.65, 0.85)
        body = lathe([(0, 0), (radius, 0), (top, height), (0, height)], self.painter.plain(0.2))
        return Shape("cup", (body,), (Platform((top, top), height, round=True),))

    def tray(self) -> Shape:
        radius, height = self._between(0.12, 0.22), self._between(0.01, 0.022)
        return vessel("tray", radius, height, 0.88, self.painter.any(0.7), False, 8, self._between(0.6, 0.85))

    def bowl(self) -> Shape:
        radius, paint = self._between(0.055, 0.14), self.painter.any(0.8, 0.5)
        return vessel("bowl", radius, radius * self._between(0.55, 1), self._between(0.3, 0.6), paint)

    def cup(self) -> Shape:
        radius, height = self._between(0.033, 0.05), self._between(0.06, 0.12)
        paint = self.painter.glass() if self._rng.random() < 0.15 else self.painter.any(0.8)
        body = vessel("cup", radius, height, self._between(0.7, 0.95), paint)
        if self._rng.random() < 0.4:
            return body
        loop = [
            (radius * 0.9 + 0.03 * np.sin(t), 0, height * (0.52 + 0.3 * np.cos(t))) for t in np.linspace(0, np.pi, 5)
        ]
        return with_parts(body, [rod(a, b, 0.005, paint) for a, b in pairwise(loop)])

    def pot(self) -> Shape:
        radius, paint = self._between(0.06, 0.13), self.painter.plain(0.8)
        height = radius * self._between(0.45, 1.2)
        length, sides = (radius * 1.2, [1]) if self._rng.random() < 0.5 else (0.025, [1, -1])
        z = height * 0.85
        handles = [rod((s * radius, 0, z), (s * (radius + length), 0, z), 0.008, paint, True) for s in sides]
        return with_parts(vessel("pot", radius, height, 0.88, paint), handles)

    def bin(self) -> Shape:
        radius, aspect = self._between(0.08, 0.22), self._between(0.6, 1)
        height, paint = radius * self._between(0.45, 1.2), self.painter.any(0.5)
        if self._rng.random() < 0.6:
            return vessel(
                "basket", radius, height, self._between(0.78, 0.95), paint, True, self._rng.choice([3, 6, 12]), aspect
            )
        x, y = radius, radius * aspect
        slats = (
            [(height, height / 2)]
            if self._rng.random() < 0.7
            else [(height / 7, height * k / 14) for k in (1, 5, 9, 13)]
        )
        parts = [cuboid((2 * x, 2 * y, 0.005), (0, 0, 0.0025), paint)]
        for side in (-1, 1):
            parts += [cuboid((0.005, 2 * y, tall), (side * x, 0, z), paint) for tall, z in slats]
            parts += [cuboid((2 * x, 0.005, tall), (0, side * y, z), paint) for tall, z in slats]
            parts += [cuboid((0.008, 0.008, height), (side * x, end * y, height / 2), paint) for end in (-1, 1)]
        return Shape("crate", tuple(parts), (Platform((x - 0.004, y - 0.004), 0.005, height - 0.005, encloses=True),))

    def shelf(self, scale: float = 1.0) -> Shape:
        """A unit that is open towards -y, or a bare rack, whose boards carry things without enclosing them."""
        x, y, gap = scale * self._between([0.25, 0.16, 0.14], [0.5, 0.25, 0.22])
        levels, board = int(self._rng.integers(1, 3 + (scale > 1))), 0.012 * scale
        paint, closed = self.painter.any(0.4, 0.6), self._rng.random() < 0.65
        height = levels * gap + board
        parts = [cuboid((x, y, board), (0, 0, level * gap + board / 2), paint) for level in range(levels + 1)]
        for side in (-x / 2, x / 2):
            posts = [(y, 0.0)] if closed else [(board, -y / 2), (board, y / 2)]
            parts += [cuboid((board, depth, height), (side, at, height / 2), paint) for depth, at in posts]
        if closed:
            parts.append(cuboid((x, board, height), (0, y / 2, height / 2), paint))
        half = (x / 2 - board, y / 2 - board / 2)
        inside = [
            Platform(half, level * gap + board, gap - board, encloses=closed, roofed=True) for level in range(levels)
        ]
        return Shape("shelf", tuple(parts), (*inside, Platform((x / 2, y / 2), height)))

    def table(self) -> Shape:
        x, y, z = self._between([0.7, 0.5, 0.45], [1.6, 1.0, 0.9])
        top, frame, thick = self.painter.any(0.3, 0.7), self.painter.any(0.7, 0.8), self._between(0.02, 0.05)
        kind = self._rng.random()
        if kind < 0.12:
            parts = [
                cylinder(y * 0.65, z - thick, z, top),
                cylinder(0.04, 0, z - thick, frame),
                cylinder(0.2, 0, 0.02, frame),
            ]
            return Shape("table", tuple(parts), (Platform((y * 0.65,) * 2, z, round=True),))
        parts = [cuboid((x, y, thick), (0, 0, z - thick / 2), top, self._rng.choice([1, 1, 2, 4]))]
        leg = z - thick
        if kind < 0.35:
            parts.append(cuboid((x - 0.04, y - 0.04, leg), (0, 0, leg / 2), frame))
        else:
            corners = [(a * (x / 2 - 0.05), b * (y / 2 - 0.05), leg / 2) for a in (-1, 1) for b in (-1, 1)]
            parts += [cuboid((0.045, 0.045, leg), corner, frame) for corner in corners]
        return Shape("table", tuple(parts), (Platform((x / 2, y / 2), z),))

    def floor(self) -> Part:
        return cuboid((24, 24, 0.1), (0, 0, -0.05), self.painter.any(0.25, 0.8), self._between(8, 40))

    def hand(self, opening: float) -> tuple[Shape, Shape]:
        """A person's hand and forearm, placed as a gripper is."""
        tone = self._between(0.35, 0.95)
        skin = Paint((tone, tone * self._between(0.68, 0.8), tone * self._between(0.52, 0.68), 1), gloss=0.1)
        sleeve = self.painter.any(0.7) if self._rng.random() < 0.5 else skin
        parts = [ellipsoid((0.06, 0.09, 0.11), skin).moved(np.eye(3), (0.01, 0, 0.055))]
        for side, y in [(-1, 0.0), *((1, 0.019 * k - 0.028) for k in range(4))]:
            knuckle = (side * (opening / 2 + 0.018), y, 0.045)
            parts.append(rod((side * (opening / 2 + 0.008), y, -0.005), knuckle, 0.009, skin))
            parts.append(rod(knuckle, (side * 0.02, y, 0.095), 0.011, skin))
        elbow = self._between([-0.1, -0.1, 0.4], [0.1, 0.1, 0.5])
        forearm = rod((0.01, 0, 0.14), elbow, 0.032, sleeve), rod(elbow, elbow * 2, 0.045, sleeve)
        return Shape("hand", tuple(parts)), Shape("arm", forearm)

    def see_through_bin(self) -> Shape:
        radius, is_round = self._between(0.06, 0.19), self._rng.random() < 0.25
        paint = Paint((*self.painter.colour(0.85), self._between(0.1, 0.35)), gloss=1.0)
        shape = (2, 1.0) if is_round else (self._rng.choice([6, 12]), self._between(0.6, 1))
        label = self._rng.choice(["bowl", "jar"] if is_round else ["bin", "box", "container"])
        return vessel(label, radius, radius * self._between(0.5, 1.4), self._between(0.8, 0.95), paint, True, *shape)

    def open_box(self) -> Shape:
        """Boxes, cans and bins whose word does not say that they are open."""
        label = self._rng.choice(["box", "can", "bin"])
        if label == "can":
            radius = self._between(0.04, 0.09)
            return vessel(label, radius, radius * self._between(1.5, 3), 0.95, self.painter.printed())
        radius, paint = self._between(0.07, 0.17), self.painter.any(0.6)
        return vessel(label, radius, radius * self._between(0.6, 1.6), 0.95, paint, True, 20, self._between(0.6, 1))

    def gripper(self, opening: float) -> tuple[Shape, Shape]:
        """A hand and its arm. The fingertips meet around the origin, and the arm leaves along +z."""
        dark = Paint((*[self._between(0.05, 0.2)] * 3, 1), gloss=0.6)
        shell = dark if self._rng.random() < 0.45 else self.painter.plain(0.92)
        tips = dark if self._rng.random() < 0.6 else self.painter.plain(0.6)
        length, thick, wrist = self._between([0.05, 0.005, 0.025], [0.12, 0.011, 0.042])
        palm = self._between([max(0.06, opening), 0.03, 0.03], [max(0.17, opening + 0.04), 0.07, 0.08])
        parts = [cuboid(palm, (0, 0, length + palm[2] / 2), shell)]
        top = length + palm[2] + self._between(0.03, 0.09)
        parts.append(cylinder(wrist, length + palm[2], top, dark if self._rng.random() < 0.5 else shell))
        fingers = (
            [(-1, 0.0), (1, 0.0)]
            if self._rng.random() < 0.75
            else [(-1, 0.0), *((1, 0.018 * k - 0.027) for k in range(4))]
        )
        bow = self._between(0, 0.025)
        for side, y in fingers:
            tip, knuckle = (
                (side * (opening / 2 + thick), y, -0.008),
                (side * (opening / 2 + thick + bow), y, length / 2),
            )
            parts.append(rod(tip, knuckle, thick, tips, True))
            parts.append(
                rod(knuckle, (side * min(opening / 2, palm[0] / 2.5), y, length + 0.01), thick * 1.3, dark, True)
            )
        for _ in range(self._rng.integers(2, 6)):
            at = self._between([-0.04, -0.04, length], [0.04, 0.04, top])
            parts.append(cuboid(self._between(0.01, 0.04, 3), at, self.painter.plain(0.9)))
        elbow = np.array([0, 0, top + self._between(0.08, 0.25)])
        links = [
            rod((0, 0, top), elbow, wrist * 1.1, shell),
            ellipsoid([wrist * 3] * 3, dark).moved(np.eye(3), elbow - [0, 0, wrist * 1.5]),
            rod(elbow, elbow + self._between([-0.4, -0.4, 0.2], [0.4, 0.4, 0.5]), wrist * 1.25, shell),
        ]
        return Shape("gripper", tuple(parts)), Shape("arm", tuple(links))


def with_parts(shape: Shape, parts: list[Part]) -> Shape:
    return replace(shape, parts=(*shape.parts, *parts))
