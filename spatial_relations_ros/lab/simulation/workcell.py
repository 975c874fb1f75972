"""A table with coloured blocks, a gripper that moves them, a swaying camera and an imperfect detector."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...core.predicates import PREDICATES
from ...core.records import Record
from ...core.scene import SceneObject
from .labels import physical_labels
from .layout import rested
from .observe import labelled_record, noisy_detections, true_ids, visible_boxes
from .paints import Painter
from .render import Stage
from .shapes import Workshop, box_shape
from .solids import cuboid
from .world import Camera, Paint, Shape, Thing, turn

_COLOURS = ((0.85, 0.12, 0.1), (0.1, 0.6, 0.2), (0.12, 0.25, 0.85), (0.95, 0.8, 0.1), (0.6, 0.2, 0.7))
_SPOTS = np.array([(x, y) for y in (-0.11, 0.07) for x in (-0.24, -0.08, 0.08, 0.24)])
_LIFT = 0.14
_PARKED = np.array([0, 0, 30.0])


@dataclass(frozen=True)
class Shot:
    rgb: np.ndarray
    detections: list[SceneObject]  # with no ids, no table and no gripper
    truth: Record


class Workcell:
    """`things` holds the blocks, and then the props. A carried thing is detected only with `sees_carried`."""

    def __init__(
        self,
        seed: int,
        blocks: int = 4,
        props: bool = True,
        missed: float = 0.1,
        jitter: float = 0.03,
        sees_carried: bool = False,
    ):
        self._rng = rng = np.random.default_rng(seed)
        self._noise = np.random.default_rng([seed, 1])  # apart, so that a scene does not depend on how often it is shot
        self._missed, self._jitter, self.blocks = missed, jitter, blocks
        painter = Painter(rng)
        workshop = Workshop(rng, painter)
        wood = painter.pattern("grain", neutral=1)
        self._table = Thing(box_shape("table", (1.3, 0.8, 0.04), wood), np.array([0, 0, -0.04]), detected=False)
        room = (
            cuboid((12, 12, 0.1), (0, 0, -0.8), painter.plain(1)),
            cuboid((12, 0.1, 6), (0, 1.2, 2), painter.plain(1)),
        )
        hand, arm = workshop.gripper(0.05)
        self._scenery = [self._table, Thing(Shape("room", room), np.zeros(3), detected=False)]
        self._gripper = [Thing(shape, _PARKED, detected=False) for shape in (hand, arm)]
        self._carried: int | None = None
        self._sees_carried, self._grip = sees_carried, np.array([0, 0, _LIFT])

        self.things: list[Thing] = []
        for colour in rng.permutation(_COLOURS)[:blocks]:
            shape = box_shape("block", (rng.uniform(0.05, 0.06),) * 3, Paint((*colour, 1.0)))
            supports = [index for index in self.clear_blocks() if self.things[index].high[2] < 0.13]
            self.things.append(self._placed(shape, rng.choice(supports) if supports and rng.random() < 0.6 else None))
        for shape in (workshop.bowl(), workshop.can()) if props else ():
            self.things.append(self._placed(shape.scaled(min(1.0, 0.15 / shape.size[0])), None))
        self._view = Camera(
            np.array([0, 0, 0.05]),
            rng.uniform(0.65, 0.85),
            np.pi / 2 + rng.uniform(-0.3, 0.3),
            rng.uniform(0.5, 0.8),
            fov=0.8,
        )
        self._stage = Stage(self._everything(), rng, np.zeros(3), 0.4)

    def close(self) -> None:
        self._stage.close()

    @property
    def ids(self) -> list[str]:
        return true_ids(self.things)

    def holds(self, subject: int, predicate: str, other: int) -> bool:
        return bool(physical_labels(self.things)[subject, other, PREDICATES.index(predicate)] == 1)

    def clear_blocks(self) -> list[int]:
        count = len(self.things)
        return [o for o in range(min(count, self.blocks)) if not any(self.holds(s, "on", o) for s in range(count))]

    def shoot(self, seconds: float) -> Shot:
        """The camera's place follows from the time."""
        view = self._view
        camera = replace(
            view,
            yaw=view.yaw + 0.25 * np.sin(0.6 * seconds),
            pitch=view.pitch + 0.08 * np.sin(0.9 * seconds),
            target=view.target + np.array([0.04 * np.sin(1.1 * seconds), 0, 0]),
        )
        rgb, owners = self._stage.picture(self._everything(), camera)
        boxes = {
            index: box
            for index, box in visible_boxes(self._everything(), camera, owners).items()
            if index != self._carried or self._sees_carried
        }
        truth = labelled_record(self.things, camera, physical_labels(self.things), boxes)
        return Shot(rgb, noisy_detections(truth.objects, self._missed, self._jitter, self._noise), truth)

    def move(self, index: int, onto: int | None, steps: int = 10) -> Iterator[None]:
        """Carry a thing onto or into another, or to a free place. It pauses after each step, for a picture."""
        start = self.things[index]
        end = self._placed(start.shape, onto)
        self._carried = index
        for share in np.linspace(0, 1, steps):
            position = start.position + (end.position - start.position) * share + [0, 0, _LIFT * np.sin(np.pi * share)]
            self.things[index] = replace(end, position=position)
            grip = position + np.array([0, 0, 0.5 * start.shape.size[2]])
            self._gripper = [replace(part, position=grip) for part in self._gripper]
            yield
        self.things[index], self._carried = end, None
        self._gripper = [replace(part, position=_PARKED) for part in self._gripper]

    @property
    def carried(self) -> int | None:
        return self._carried

    def lift(self, index: int, slips: bool = False) -> Iterator[None]:
        """The first half of a move. If it `slips`, the gripper rises empty."""
        thing, self._carried = self.things[index], None if slips else index
        grip = thing.position + np.array([0, 0, 0.5 * thing.shape.size[2]])
        for height in np.linspace(0, _LIFT, 5):
            self._hand_at(grip + np.array([0, 0, height]))
            yield

    def put(self, onto: int | None, drops: bool = False) -> Iterator[None]:
        """The second half. If it `drops` the thing, that falls to the table and the gripper goes on empty."""
        index = self._carried
        shape = self.things[index or 0].shape
        end = self._placed(shape, onto)
        grip = end.position + np.array([0, 0, 0.5 * shape.size[2]])
        over = grip + np.array([0, 0, _LIFT / 2])
        for step, at in enumerate([*np.linspace(self._grip, over, 5)[1:], (over + grip) / 2, grip]):
            if drops and step == 2 and index is not None:
                self.things[index], self._carried = self._placed(shape, None), None
            self._hand_at(at)
            yield
        if self._carried is not None:
            self.things[self._carried], self._carried = end, None
        self._hand_at(_PARKED)

    def _hand_at(self, grip: np.ndarray) -> None:
        self._grip, self._gripper = grip, [replace(part, position=grip) for part in self._gripper]
        if self._carried is not None:
            thing = self.things[self._carried]
            self.things[self._carried] = replace(thing, position=grip - [0, 0, 0.5 * thing.shape.size[2]])

    def _everything(self) -> list[Thing]:
        return [*self.things, *self._gripper, *self._scenery]

    def _placed(self, shape: Shape, onto: int | None) -> Thing:
        rng = self._rng
        if onto is None:
            free = [
                spot
                for spot in _SPOTS
                if all(np.linalg.norm(spot - thing.position[:2]) > 0.08 for thing in self.things)
            ]
            carrier, xy = self._table, free[rng.integers(len(free))] + rng.uniform(-0.012, 0.012, 2)
        else:
            carrier = self.things[onto]
            xy = carrier.position[:2] + rng.uniform(-0.005, 0.005, 2)
        return rested(shape, turn(2, rng.uniform(-0.5, 0.5)), xy, carrier, carrier.shape.platforms[0])


def clip(seed: int, frames: int, rate: float = 10.0) -> Iterator[Shot]:
    """A rest of two seconds, a move of one, and so on."""
    cell, rng = Workcell(seed), np.random.default_rng([seed, 2])

    def script() -> Iterator[None]:
        bowl = cell.blocks
        while True:
            yield from [None] * round(2 * rate)
            inside = [
                index for index in range(cell.blocks) if cell.things[index].shared_footprint(cell.things[bowl]) > 0.5
            ]
            chosen = int(rng.choice(cell.clear_blocks()))
            targets = [
                o for o in cell.clear_blocks() if o != chosen and o not in inside and cell.things[o].high[2] < 0.13
            ]
            options = [*targets, *targets, None, *([] if inside else [bowl])]
            yield from cell.move(chosen, options[rng.integers(len(options))], round(rate))

    try:
        for number, _ in zip(range(frames), script(), strict=False):
            yield cell.shoot(number / rate)
    finally:
        cell.close()
