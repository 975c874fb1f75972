"""Pairs of scenes that differ only in whether one relation holds, and whose boxes cannot tell which is which."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.geometry.boxes import overlaps
from ...core.predicates import PREDICATES
from ...core.records import PAIR, Record
from ...core.scene import Relation, SceneObject
from .furniture import Furniture
from .labels import physical_labels
from .layout import rested
from .observe import visible_boxes
from .paints import Painter
from .render import Stage
from .shapes import Workshop, box_shape
from .solids import cuboid
from .world import Camera, Shape, Thing, turn

KINDS = {"held above": "on", "behind a bowl": "in", "behind a block": "on"}  # what the false half shows, and of what
_SIDE, _LEAST_OVERLAP, _JITTER = 224, 0.6, 0.01


@dataclass(frozen=True)
class Half:
    rgb: np.ndarray
    record: Record


def contrastive_pair(number: int, rng: np.random.Generator, furniture: Furniture | None) -> list[Half]:
    """The true half and the false one. The kinds take turns."""
    kind = list(KINDS)[number % len(KINDS)]
    while not (halves := _attempt(kind, rng, furniture)):
        pass
    for half in halves:
        half.record.extra = {PAIR: f"{number}", "kind": kind}
    return halves


def _attempt(kind: str, rng: np.random.Generator, furniture: Furniture | None) -> list[Half]:
    painter = Painter(rng)
    workshop = Workshop(rng, painter)
    table = Thing(box_shape("table", (2.0, 1.6, 0.04), painter.any(0.5, 0.8)), np.array([0, 0, -0.04]), detected=False)
    wall = Thing(Shape("wall", (cuboid((12, 0.1, 6), (0, 1.2, 0), painter.plain(1)),)), np.zeros(3), detected=False)
    block = box_shape(
        "block", (rng.uniform(0.09, 0.14), rng.uniform(0.09, 0.14), rng.uniform(0.04, 0.07)), painter.any(0.75, 0.15)
    )
    base = Thing(workshop.bowl() if KINDS[kind] == "in" else block, np.zeros(3), turn(2, rng.uniform(-0.5, 0.5)))
    shape = (
        furniture.draw("small", rng)
        if furniture
        else getattr(workshop, rng.choice(["can", "fruit", "toy", "bottle"]))()
    )
    width = base.shape.size[0] * rng.uniform(0.3, 0.55)
    height = base.shape.size[2] * rng.uniform(1.6, 1.85) if KINDS[kind] == "in" else width * rng.uniform(0.8, 1.6)
    shape = shape.stretched(np.array([width, width, height]) / [*[shape.size[:2].max()] * 2, shape.size[2]])
    resting = rested(shape, turn(2, rng.uniform(0, 6.3)), rng.normal(0, 0.005, 2), base, base.shape.platforms[0])
    pitch = rng.uniform(*{"held above": (0.45, 0.8), "behind a bowl": (0.16, 0.3), "behind a block": (0.2, 0.38)}[kind])
    target = (base.centre + resting.centre) / 2 + rng.normal(0, 0.01, 3)
    camera = Camera(
        target, rng.uniform(0.36, 0.48), np.pi / 2 + rng.uniform(-0.5, 0.5), pitch, fov=0.65, width=_SIDE, height=_SIDE
    )
    light, views = rng.integers(1 << 30), []
    for subject, holds in ((resting, 1), (_twin(kind, resting, base, camera, rng), 0)):
        collides = not holds and kind != "held above" and subject.shared_footprint(base) > 0
        if collides or physical_labels([subject, base])[0, 1, PREDICATES.index(KINDS[kind])] != holds:
            return []
        views.append([subject, base, table, wall])
    if kind == "held above":  # a gripper in both halves, or it would give the answer away
        parts, scale = workshop.gripper(float(width)), views[1][0].shape.size[2] / resting.shape.size[2]
        for things, factor in zip(views, (1, scale), strict=True):
            grip = things[0].position + np.array([0, 0, 0.75 * things[0].shape.size[2]])
            things += [Thing(part.scaled(factor), grip, detected=False) for part in parts]
    pictures = [_picture(things, camera, np.random.default_rng(light)) for things in views]
    if (
        any(len(boxes) < 2 for _, boxes in pictures)
        or overlaps(pictures[0][1], pictures[1][1]).diagonal().min() < _LEAST_OVERLAP
    ):
        return []
    # Even a small difference between the boxes would give the answer away, so both halves get their mean.
    mean = (pictures[0][1] + pictures[1][1]) / 2
    halves = []
    for (rgb, _), holds in zip(pictures, (True, False), strict=True):
        boxes = np.clip(mean + rng.normal(0, _JITTER, (2, 4)) * np.tile(mean[:, 2:] - mean[:, :2], 2), 0, _SIDE).round(
            1
        )
        ends = zip(("subject", "object"), (shape.label, base.shape.label), boxes.tolist(), strict=True)
        objects = tuple(SceneObject(name, label, tuple(box)) for name, label, box in ends)
        halves.append(
            Half(
                rgb,
                Record(objects, (Relation("subject", KINDS[kind], "object", holds=holds),), width=_SIDE, height=_SIDE),
            )
        )
    return halves


def _twin(kind: str, resting: Thing, base: Thing, camera: Camera, rng: np.random.Generator) -> Thing:
    """Slid along the line of sight and resized to match, a thing covers the same pixels from another place."""
    ray = resting.position - camera.position
    if kind == "behind a bowl":
        factor = 1 + (base.shape.size[0] + 1.5 * resting.shape.size[:2].max()) / 2 / np.linalg.norm(ray[:2])
        top = camera.position[2] + factor * (resting.high[2] - camera.position[2])
        shape = resting.shape.stretched(np.array([factor, factor, max(top, 0.01) / resting.shape.size[2]]))
        return replace(resting, shape=shape, position=np.append(camera.position[:2] + factor * ray[:2], 0))
    height = resting.position[2] + rng.uniform(0.015, 0.035) if kind == "held above" else 0
    factor = (height - camera.position[2]) / ray[2]
    return replace(resting, shape=resting.shape.scaled(factor), position=camera.position + factor * ray)


def _picture(things: list[Thing], camera: Camera, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    stage = Stage(things, rng, np.zeros(3), 0.25)
    rgb, owners = stage.picture(things, camera)
    stage.close()
    return rgb, np.array(list(visible_boxes(things, camera, owners).values()))
