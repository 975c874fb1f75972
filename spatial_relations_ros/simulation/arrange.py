"""Random scenes: things put on and in each other, lifted by grippers, and looked at."""

from dataclasses import dataclass, replace

import numpy as np

from .furniture import Furniture
from .paints import Painter
from .shapes import Workshop, box_shape
from .solids import cuboid
from .world import Camera, Platform, Shape, Thing, turn

SETTINGS = {"table": 0.55, "floor": 0.33, "room": 0.12}
_CARRIERS: dict[str, dict[str, float]] = {
    "table": {
        "plate": 4,
        "bowl": 4,
        "pot": 2,
        "bin": 3,
        "tray": 1,
        "mat": 2,
        "book": 1,
        "box": 1.5,
        "block": 3,
        "cup": 1.5,
        "shelf": 1,
    },
    "floor": {"box": 6, "book": 4, "bottle": 1.5, "can": 1, "bin": 1, "block": 0.7, "bowl": 0.4, "mat": 0.3},
    "room": {"plate": 2, "bowl": 2, "bin": 2, "book": 2, "box": 2, "tray": 1, "mat": 1},
}
_ITEMS = {
    "mesh": 7,
    "block": 3,
    "fruit": 2.5,
    "bottle": 2,
    "can": 1.5,
    "cup": 2,
    "toy": 1,
    "utensil": 1,
    "box": 1,
    "book": 0.6,
    "bowl": 0.6,
}
GROUND = Thing(box_shape("ground", (40, 40, 1), Painter(np.random.default_rng(0)).plain()), np.array([0, 0, -1.0]))


@dataclass(frozen=True)
class Arrangement:
    setting: str
    things: tuple[Thing, ...]
    focus: np.ndarray
    radius: float


def rested(shape: Shape, rotation: np.ndarray, xy: np.ndarray, carrier: Thing, platform: Platform) -> Thing:
    """Lower a shape at `xy` until it touches the platform."""
    hovering = Thing(shape, np.append(xy, 0.0), rotation)
    return replace(hovering, position=np.append(xy, -carrier.clearance(hovering, platform)))


class Arranger:
    """Builds one scene. A `hard` one adds deep plates, overhangs, things fixed to a side, and things barely lifted."""

    def __init__(
        self, rng: np.random.Generator, furniture: Furniture | None, textured: bool = True, hard: bool = False
    ):
        self._rng = rng
        self._furniture = furniture
        self._painter = Painter(rng, furniture.photographs if furniture and textured else (), textured)
        self._workshop = Workshop(rng, self._painter)
        self._things: list[Thing] = []
        self._beneath: dict[Thing, set[Thing]] = {}
        self._textured, self._hard = textured, hard

    def arrange(self) -> Arrangement:
        rng = self._rng
        setting = self._choose(SETTINGS)
        radius = rng.uniform(*{"table": (0.16, 0.4), "floor": (0.3, 1.0), "room": (0.4, 0.8)}[setting])
        bases = self._bases(setting)
        main = bases[0].shape.platforms[-1]
        focus = bases[0].position + bases[0].rotation @ [*main.centre, main.floor]

        def on_base(shape: Shape) -> Thing | None:
            base = bases[rng.integers(len(bases))]
            if setting == "room" and shape.size.max() < 0.15:
                shape = shape.scaled(rng.uniform(1, 2))
            return self._put(shape, base, radius)

        for _ in range(rng.integers(1, 5)):
            carrier = on_base(self._make(_CARRIERS[setting]))
            if carrier and rng.random() < 0.75:
                self._load(carrier, setting)
        for _ in range(rng.integers(1, 9 if setting == "floor" else 6)):
            shape = self._make(_ITEMS)
            if rng.random() > 0.35 or not self._put_beside(shape, bases[0]):
                on_base(shape)
        for _ in range(rng.choice(3, p=[0.3, 0.5, 0.2] if setting == "table" else [0.88, 0.12, 0])):
            self._reach_in(focus, radius)
        if setting == "floor" and self._furniture:
            for _ in range(rng.choice(3, p=[0.6, 0.25, 0.15])):
                self._put(self._furniture.draw("large", rng), GROUND, radius + 1.5)
        for _ in range(rng.integers(1, 4) if self._hard else 0):
            self._fix_to_a_side(setting, radius)
        scenery = self._scenery(setting) if self._textured else []
        return Arrangement(setting, (*self._things, *scenery), focus, radius)

    def _choose(self, weights: dict[str, float]) -> str:
        chances = np.array(list(weights.values()))
        return list(weights)[self._rng.choice(len(weights), p=chances / chances.sum())]

    def _make(self, weights: dict[str, float]) -> Shape:
        kind = self._choose(weights)
        if self._hard and kind in ("plate", "tray", "cup") and self._rng.random() < 0.6:
            return self._workshop.upturned_cup() if kind == "cup" else self._workshop.deep_plate()
        if kind == "mesh" and self._furniture:
            shape = self._furniture.draw("small", self._rng)
            return shape.scaled(min(1.0, self._rng.uniform(0.07, 0.3) / shape.size.max()))
        return getattr(self._workshop, "toy" if kind == "mesh" else kind)()

    def _bases(self, setting: str) -> list[Thing]:
        if setting == "floor":
            return [GROUND]
        if setting == "table":
            first = self._workshop.table()
        elif self._furniture and self._rng.random() < 0.75:
            first = self._furniture.draw("carrier", self._rng)
        else:
            first = self._workshop.shelf(self._rng.uniform(1.6, 2.4))
        bases = [Thing(first, np.zeros(3))]
        self._add(bases[0], set())
        if setting == "room":
            second = self._furniture.draw("carrier", self._rng) if self._furniture else self._workshop.table()
            other = self._put(second, GROUND, 1.6)
            bases += [bases[0], other] if other else []
        return bases

    def _add(self, thing: Thing, beneath: set[Thing]) -> Thing:
        self._things.append(thing)
        self._beneath[thing] = beneath
        return thing

    def _is_free(self, thing: Thing, beneath: set[Thing]) -> bool:
        return not any(
            other not in beneath
            and thing.low[2] < other.high[2] - 1e-3
            and other.low[2] < thing.high[2] - 1e-3
            and thing.shared_footprint(other) > 0.02
            for other in self._things
        )

    def _try(
        self, shape: Shape, rotation: np.ndarray, xy: np.ndarray, carrier: Thing, platform: Platform
    ) -> Thing | None:
        thing = rested(shape, rotation, xy, carrier, platform)
        points, beneath = carrier.local(thing.points), self._beneath.get(carrier, set()) | {carrier}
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
        return self._add(thing, beneath) if self._is_free(thing, beneath) else None

    def _put(self, shape: Shape, carrier: Thing, radius: float = np.inf) -> Thing | None:
        rng = self._rng
        for _ in range(8):
            platform = carrier.shape.platforms[rng.integers(len(carrier.shape.platforms))]
            room = np.clip(np.array(platform.half) * platform.flat**0.5 - shape.size[:2].min() / 2, 0.004, radius)
            offset = platform.centre + rng.uniform(-1, 1, 2) * room
            rotation = turn(2, rng.uniform(-0.5, 0.5) if shape.label == "shelf" else rng.uniform(0, 2 * np.pi))
            if platform.encloses and not platform.roofed and not shape.platforms:
                too_long = shape.size[0] > 2 * max(platform.half)
                rotation = rotation @ turn(1, rng.uniform(1.1, 1.45) if too_long else rng.normal(0, 0.2))
                offset = offset - (carrier.rotation.T @ rotation @ [0, 0, shape.size[2] / 2])[:2]
            thing = self._try(
                shape, rotation, carrier.position[:2] + carrier.rotation[:2, :2] @ offset, carrier, platform
            )
            if thing:
                return thing
        return None

    def _put_beside(self, shape: Shape, base: Thing) -> Thing | None:
        """Right next to another thing, where from some side the boxes look like `on` or `in`."""
        neighbours = [thing for thing in self._things if self._beneath[thing] == {base}]
        for _ in range(6 if neighbours else 0):
            neighbour = neighbours[self._rng.integers(len(neighbours))]
            angle = self._rng.normal(np.pi / 2, 0.5) + np.pi * (self._rng.random() < 0.35)
            reach = (neighbour.shape.size[:2].mean() + shape.size[:2].mean()) / 2 * self._rng.uniform(1, 1.7)
            xy = neighbour.position[:2] + reach * np.array([np.cos(angle), np.sin(angle)])
            thing = self._try(shape, turn(2, self._rng.uniform(0, 6.3)), xy, base, base.shape.platforms[-1])
            if thing:
                return thing
        return None

    def _load(self, carrier: Thing, setting: str, depth: int = 0) -> None:
        if not carrier.shape.platforms:
            return
        rng, platform = self._rng, carrier.shape.platforms[0]
        span = 2 * min(platform.half)
        for _ in range(rng.choice([1, 2, 3, 4], p=[0.55, 0.25, 0.12, 0.08]) if span > 0.11 else 1):
            if carrier.shape.label == "block" or (span < 0.08 and not platform.encloses):
                shape = self._workshop.block()
            elif carrier.shape.label == "cup" and rng.random() < 0.5:
                self._put(self._workshop.utensil(), carrier)
                continue
            else:
                shape = self._make(_CARRIERS[setting] if rng.random() < 0.25 else _ITEMS)
            limit = span * (rng.uniform(0.5, 0.85) if platform.encloses else rng.uniform(0.7, 1.4))
            if self._hard and not platform.rim and span > 0.08 and rng.random() < 0.3:
                shape, limit = self._make({"book": 3, "plate": 1, "mat": 1}), 2.2 * span
            factor = min(1.0, limit / shape.size[:2].max())
            if platform.encloses:
                factor = min(factor, platform.rim * (0.9 if platform.roofed else rng.uniform(1.2, 2.2)) / shape.size[2])
            if factor < 0.4:
                shape, factor = self._workshop.fruit() if platform.rim else self._workshop.block(), 0.8
            thing = self._put(shape.scaled(factor), carrier)
            if thing and depth < 3 and rng.random() < 0.45:
                self._load(thing, setting, depth + 1)

    def _reach_in(self, focus: np.ndarray, radius: float) -> None:
        """A gripper that carries something, closes on something at rest, or hovers empty."""
        rng = self._rng
        small = [thing for thing in self._things if thing.detected and thing.shape.size.max() < 0.45]
        if not small:
            return
        near = small[rng.integers(len(small))]
        lean = rng.uniform(0, 0.5) if rng.random() < 0.5 else rng.uniform(0.5, 1.4)
        rotation = turn(2, rng.uniform(0, 2 * np.pi)) @ turn(0, lean) @ turn(2, rng.normal(0, 0.4))
        xy = (
            near.centre[:2] + rng.normal(0, 0.02, 2)
            if rng.random() < 0.6
            else focus[:2] + rng.uniform(-radius, radius, 2)
        )
        below = [t.high[2] for t in small if (t.low[:2] - 0.05 < xy).all() and (xy < t.high[:2] + 0.05).all()]
        point = np.append(xy, max([focus[2], *below]) + rng.uniform(*(0.01, 0.07) if self._hard else (0.03, 0.2)))
        action, held = rng.choice(["carry", "grasp", "hover"], p=[0.5, 0.15, 0.35]), None
        if action == "carry":
            shape = self._make(_ITEMS)
            shape = shape.scaled(min(1.0, 0.16 / shape.size.max()))
            held = Thing(shape, point, turn(2, rng.uniform(0, 6.3)) @ turn(0, rng.normal(0, 0.2)))
            if not self._is_free(held, set()):
                return
            self._add(held, set())
        elif action == "grasp" and near.shape.size[:2].min() < 0.09 and near.holding is None:
            held = near
        if held:
            point = np.append(held.centre[:2], held.high[2] - min(0.025, held.shape.size[2] / 2))
        opening = min(0.1, float(np.ptp(held.points @ rotation[:, 0]))) if held else rng.uniform(0.005, 0.09)
        hand, arm = self._workshop.gripper(opening)
        gripper = Thing(hand, point, rotation, holding=held)
        if self._is_free(gripper, {held, *self._beneath[held]} if held else set()):
            self._add(gripper, set())
            self._add(Thing(arm, point, rotation, detected=False), set())

    def _fix_to_a_side(self, setting: str, radius: float) -> None:
        """A handle, a drawer, or what a person holds: inside the other's box, and neither on nor in it."""
        rng, furniture = self._rng, self._furniture
        tall = [thing for thing in self._things if thing.detected and thing.shape.size[2] > 0.12 and not thing.holding]
        if setting != "table" and furniture and rng.random() < 0.6:
            host = self._put(furniture.draw("person" if rng.random() < 0.7 else "large", rng), GROUND, radius + 1.2)
        else:
            host = tall[rng.integers(len(tall))] if tall and rng.random() < 0.5 else None
        if host is None or host.shape.label in ("table", "gripper"):
            return
        shape = self._make({"box": 2, "book": 1, "mesh": 2, "bin": 1, "block": 1})
        shape = shape.scaled(min(1.0, rng.uniform(0.25, 0.6) * (host.high - host.low)[[0, 2]].min() / shape.size.max()))
        x, z = (
            host.centre[0] + rng.normal(0, 0.12) * (host.high - host.low)[0],
            host.low[2] + rng.uniform(0.3, 0.65) * host.shape.size[2],
        )
        thing = Thing(shape, np.array([x, host.low[1] - shape.size[1] / 2, z]), holding=host)
        if self._is_free(thing, {host}):
            self._add(thing, set())

    def _scenery(self, setting: str) -> list[Thing]:
        rng, painter = self._rng, self._painter
        reach = rng.uniform(*{"table": (1.0, 3.0), "floor": (3.0, 7.0), "room": (2.0, 4.0)}[setting])
        parts = [cuboid((24, 24, 0.1), (0, 0, -0.05), painter.any(0.25, 0.8), rng.uniform(8, 40))]
        wall = cuboid((24, 0.1, 8), (0, reach, 4), painter.any(0.55, 0.8), rng.uniform(2, 10))
        parts += [wall, *(wall.moved(np.eye(3), (0, 3, 0)).moved(turn(2, side)) for side in (-1.57, 1.57))]
        scenery = [Thing(Shape("room", tuple(parts)), np.zeros(3), detected=False)]
        for _ in range(rng.integers(2, 7) if setting == "floor" else rng.integers(0, 3)):
            shape = self._furniture.draw("large", rng) if self._furniture else self._workshop.shelf(3)
            position = np.array([rng.uniform(-1, 1) * reach, reach - shape.size[1] / 2, 0])
            thing = Thing(shape, position, detected=False)
            scenery += [thing] if self._is_free(thing, set()) else []
        return scenery


def random_camera(arrangement: Arrangement, rng: np.random.Generator) -> Camera:
    """A head, wrist, mast or ankle-high view, always from the open side of the room."""
    fov = np.radians(rng.uniform(38, 75))
    fit = arrangement.radius / np.tan(fov / 2)
    target = arrangement.focus + np.append(rng.normal(0, 0.25 * arrangement.radius, 2), rng.uniform(0, 0.1))
    if arrangement.setting == "table":
        pitch = np.radians(rng.uniform(*[(5, 25), (25, 60), (60, 90)][rng.choice(3, p=[0.25, 0.58, 0.17])]))
        distance = max(0.35, fit * rng.uniform(0.75, 1.6))
    elif arrangement.setting == "room":
        pitch, distance = np.radians(rng.uniform(3, 45)), max(1.0, fit * rng.uniform(0.9, 2))
    else:
        distance = arrangement.radius + np.exp(rng.uniform(np.log(0.4), np.log(3)))
        height = rng.uniform(0.25, 0.8) if rng.random() < 0.7 else rng.uniform(0.8, 1.7)
        pitch = np.arctan2(height, distance)
    height = 360 if rng.random() < 0.2 else 480
    camera = Camera(target, distance, np.pi / 2 + rng.uniform(-0.9, 0.9), pitch, rng.normal(0, 0.05), fov, 640, height)
    if arrangement.setting != "floor":
        return camera
    # A walking robot does not keep the objects in the middle of its view.
    aimed = replace(
        camera, yaw=camera.yaw + rng.normal(0, 0.22 * fov), pitch=max(0.0, pitch + rng.normal(0, 0.14 * fov))
    )
    return replace(aimed, target=camera.position + aimed.axes[2] * distance)
