"""Putting things down so that they touch their support, and nothing else."""

from dataclasses import replace

import numpy as np

from .paints import Painter
from .shapes import box_shape
from .world import Platform, Shape, Thing, turn

GROUND = Thing(box_shape("ground", (40, 40, 1), Painter(np.random.default_rng(0)).plain()), np.array([0, 0, -1.0]))


def rested(shape: Shape, rotation: np.ndarray, xy: np.ndarray, carrier: Thing, platform: Platform) -> Thing:
    """Lower a shape at `xy` until it touches the platform."""
    hovering = Thing(shape, np.append(xy, 0.0), rotation)
    return replace(hovering, position=np.append(xy, -carrier.clearance(hovering, platform)))


class Layout:
    """The things of one scene so far. A `put` that finds no room gives None."""

    def __init__(self, rng: np.random.Generator):
        self._rng = rng
        self.things: list[Thing] = []
        self.beneath: dict[Thing, set[Thing]] = {}  # all that carry each thing, directly or not

    def add(self, thing: Thing, beneath: set[Thing]) -> Thing:
        self.things.append(thing)
        self.beneath[thing] = beneath
        return thing

    def is_free(self, thing: Thing, beneath: set[Thing]) -> bool:
        return not any(
            other not in beneath
            and thing.low[2] < other.high[2] - 1e-3
            and other.low[2] < thing.high[2] - 1e-3
            and thing.shared_footprint(other) > 0.02
            for other in self.things
        )

    def add_if_free(self, thing: Thing, beneath: set[Thing]) -> Thing | None:
        return self.add(thing, beneath) if self.is_free(thing, beneath) else None

    def put_at(
        self, shape: Shape, rotation: np.ndarray, xy: np.ndarray, carrier: Thing, platform: Platform
    ) -> Thing | None:
        thing = rested(shape, rotation, xy, carrier, platform)
        points, beneath = carrier.local(thing.points), self.beneath.get(carrier, set()) | {carrier}
        if platform.reach(carrier.local(thing.centre)) > 0.9:
            return None
        rim = platform.floor + platform.rim
        if (platform.encloses or platform.roofed) and points[:, 2].min() > platform.floor + 0.6 * platform.rim:
            return None
        ceilings = [(carrier, platform)] + [(below, p) for below in beneath - {carrier} for p in below.shape.platforms]
        for below, level in ceilings:
            rim = below.position[2] + level.floor + level.rim
            if level.roofed and thing.low[2] < rim < thing.high[2]:
                return None
        return self.add_if_free(thing, beneath)

    def put(self, shape: Shape, carrier: Thing, radius: float = np.inf, facing: float = 0.0) -> Thing | None:
        """With `facing`, the shape's front turns at most so many radians away from the room's open side."""
        rng, facing = self._rng, 0.5 if shape.label == "shelf" else facing
        for _ in range(8):
            platform = carrier.shape.platforms[rng.integers(len(carrier.shape.platforms))]
            room = np.clip(np.array(platform.half) * platform.flat**0.5 - shape.size[:2].min() / 2, 0.004, radius)
            offset = platform.centre + rng.uniform(-1, 1, 2) * room
            rotation = turn(2, rng.uniform(-facing, facing) if facing else rng.uniform(0, 2 * np.pi))
            if platform.encloses and not platform.roofed and not shape.platforms:
                too_long = shape.size[0] > 2 * max(platform.half)
                rotation = rotation @ turn(1, rng.uniform(1.1, 1.45) if too_long else rng.normal(0, 0.2))
                offset = offset - (carrier.rotation.T @ rotation @ [0, 0, shape.size[2] / 2])[:2]
            thing = self.put_at(
                shape, rotation, carrier.position[:2] + carrier.rotation[:2, :2] @ offset, carrier, platform
            )
            if thing:
                return thing
        return None

    def put_beside(self, shape: Shape, base: Thing) -> Thing | None:
        """Right next to another thing, where from some side the boxes look like `on` or `in`."""
        neighbours = [thing for thing in self.things if self.beneath[thing] == {base}]
        for _ in range(6 if neighbours else 0):
            neighbour = neighbours[self._rng.integers(len(neighbours))]
            angle = self._rng.normal(np.pi / 2, 0.5) + np.pi * (self._rng.random() < 0.35)
            reach = (neighbour.shape.size[:2].mean() + shape.size[:2].mean()) / 2 * self._rng.uniform(1, 1.7)
            xy = neighbour.position[:2] + reach * np.array([np.cos(angle), np.sin(angle)])
            thing = self.put_at(shape, turn(2, self._rng.uniform(0, 6.3)), xy, base, base.shape.platforms[-1])
            if thing:
                return thing
        return None
