"""Random scenes: things put on and in each other, lifted by grippers, and looked at."""

from dataclasses import dataclass, replace

import numpy as np

from .furniture import Furniture
from .interior import furnished_room
from .layout import GROUND, Layout
from .paints import Painter
from .shapes import Workshop
from .solids import cuboid
from .structures import add_structure, covered_vessel
from .world import Camera, Shape, Thing, turn

SETTINGS = {"table": 0.55, "floor": 0.33, "room": 0.12}
HARD_SETTINGS = {"table": 0.57, "floor": 0.08, "room": 0.05, "interior": 0.3}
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
_WORKED_WITH = _CARRIERS["table"] | {"see_through_bin": 4, "open_box": 3, "shelf": 0.3}
ITEMS = {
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


@dataclass(frozen=True)
class Arrangement:
    setting: str
    things: tuple[Thing, ...]
    focus: np.ndarray
    radius: float


class Arranger:
    """Builds one scene. A `hard` one shows what is easily misjudged, such as deep plates and things barely lifted."""

    def __init__(
        self, rng: np.random.Generator, furniture: Furniture | None, textured: bool = True, hard: bool = False
    ):
        self._rng = rng
        self._furniture = furniture
        self._painter = Painter(rng, furniture.photographs if furniture and textured else (), textured)
        self._workshop = Workshop(rng, self._painter)
        self._layout = Layout(rng)
        self._textured, self._hard = textured, hard

    def arrange(self) -> Arrangement:
        rng = self._rng
        setting = self._choose(HARD_SETTINGS if self._hard else SETTINGS)
        if setting == "interior":
            return self._interior()
        radius = rng.uniform(*{"table": (0.16, 0.4), "floor": (0.3, 1.0), "room": (0.4, 0.8)}[setting])
        bases = self._bases(setting)
        main = bases[0].shape.platforms[-1]
        focus = bases[0].position + bases[0].rotation @ [*main.centre, main.floor]

        def on_base(shape: Shape) -> Thing | None:
            base = bases[rng.integers(len(bases))]
            if setting == "room" and shape.size.max() < 0.15:
                shape = shape.scaled(rng.uniform(1, 2))
            return self._layout.put(shape, base, radius)

        if self._hard and rng.random() < 0.7:
            for part in add_structure(self._layout, self._workshop, bases[0], radius, rng):
                self._load(part, setting)
        for _ in range(rng.integers(1, 4 if self._hard else 5)):
            carrier = on_base(self._make(_CARRIERS[setting]))
            if carrier and rng.random() < 0.75:
                self._load(carrier, setting)
        for _ in range(rng.integers(1, 9 if setting == "floor" else 6)):
            shape = self._make(ITEMS)
            if rng.random() > 0.35 or not self._layout.put_beside(shape, bases[0]):
                on_base(shape)
        for _ in range(rng.choice(3, p=[0.3, 0.5, 0.2] if setting == "table" else [0.88, 0.12, 0])):
            self._reach_in(focus, radius)
        if setting == "floor" and self._furniture:
            for _ in range(rng.choice(3, p=[0.6, 0.25, 0.15])):
                self._layout.put(self._furniture.draw("large", rng), GROUND, radius + 1.5)
        for _ in range(rng.integers(1, 4) if self._hard else 0):
            self._fix_to_a_side(setting, radius)
        scenery = self._scenery(setting) if self._textured else []
        return Arrangement(setting, (*self._layout.things, *scenery), focus, radius)

    def work_table(self) -> Arrangement:
        """What a robot arm is set to work on, with no arm in it yet."""
        rng, (table,) = self._rng, self._bases("table")
        radius, top = rng.uniform(0.18, 0.36), table.shape.platforms[-1]
        if (kind := rng.random()) < 0.5:
            for part in (covered_vessel if kind < 0.3 else add_structure)(
                self._layout, self._workshop, table, radius, rng
            ):
                self._load(part, "table")
        for _ in range(rng.integers(1, 4)):
            shape = self._make(_WORKED_WITH)
            carrier = (rng.random() < 0.3 and self._layout.put_beside(shape, table)) or self._layout.put(
                shape, table, radius
            )
            if carrier and rng.random() < 0.7:
                self._load(carrier, "table")
        for _ in range(rng.integers(1, 5)):
            shape = self._make(ITEMS)
            if rng.random() > 0.35 or not self._layout.put_beside(shape, table):
                self._layout.put(shape, table, radius)
        things = (*self._layout.things, *self._scenery("table"))
        return Arrangement("table", things, np.array([*top.centre, top.floor]), radius)

    def _interior(self) -> Arrangement:
        rng, reach = self._rng, self._rng.uniform(1.1, 2.6)
        walls, carriers = furnished_room(self._layout, self._workshop, self._furniture, reach, rng)
        for index in rng.integers(len(carriers), size=rng.integers(8, 15)):
            shape = self._make(ITEMS if rng.random() < 0.6 else _CARRIERS["room"])
            self._layout.put(shape.scaled(rng.uniform(1, 2.2)), carriers[index], reach)
        return Arrangement("interior", (*self._layout.things, walls), np.array([0, 0, 0.8]), reach)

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
        self._layout.add(bases[0], set())
        if setting == "room":
            second = self._furniture.draw("carrier", self._rng) if self._furniture else self._workshop.table()
            other = self._layout.put(second, GROUND, 1.6)
            bases += [bases[0], other] if other else []
        return bases

    def _load(self, carrier: Thing, setting: str, depth: int = 0) -> None:
        if not carrier.shape.platforms:
            return
        rng, platform = self._rng, carrier.shape.platforms[0]
        span = 2 * min(platform.half)
        for _ in range(rng.choice([1, 2, 3, 4], p=[0.55, 0.25, 0.12, 0.08]) if span > 0.11 else 1):
            if carrier.shape.label == "block" or (span < 0.08 and not platform.encloses):
                shape = self._workshop.block()
            elif carrier.shape.label == "cup" and rng.random() < 0.5:
                self._layout.put(self._workshop.utensil(), carrier)
                continue
            else:
                shape = self._make(_CARRIERS[setting] if rng.random() < 0.25 else ITEMS)
            limit = span * (rng.uniform(0.5, 0.85) if platform.encloses else rng.uniform(0.7, 1.4))
            if self._hard and not platform.rim and span > 0.08 and rng.random() < 0.3:
                shape, limit = self._make({"book": 3, "plate": 1, "mat": 1}), 2.2 * span
            factor = min(1.0, limit / shape.size[:2].max())
            if platform.encloses:
                factor = min(factor, platform.rim * (0.9 if platform.roofed else rng.uniform(1.2, 2.2)) / shape.size[2])
            if factor < 0.4:
                shape, factor = self._workshop.fruit() if platform.rim else self._workshop.block(), 0.8
            thing = self._layout.put(shape.scaled(factor), carrier)
            if thing and depth < 3 and rng.random() < 0.45:
                self._load(thing, setting, depth + 1)

    def _reach_in(self, focus: np.ndarray, radius: float) -> None:
        """A gripper that carries something, closes on something at rest, or hovers empty."""
        rng = self._rng
        small = [thing for thing in self._layout.things if thing.detected and thing.shape.size.max() < 0.45]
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
            shape = self._make(ITEMS)
            shape = shape.scaled(min(1.0, 0.16 / shape.size.max()))
            held = Thing(shape, point, turn(2, rng.uniform(0, 6.3)) @ turn(0, rng.normal(0, 0.2)))
            if not self._layout.add_if_free(held, set()):
                return
        elif action == "grasp" and near.shape.size[:2].min() < 0.09 and near.holding is None:
            held = near
        if held:
            point = np.append(held.centre[:2], held.high[2] - min(0.025, held.shape.size[2] / 2))
        opening = min(0.1, float(np.ptp(held.points @ rotation[:, 0]))) if held else rng.uniform(0.005, 0.09)
        hand, arm = self._workshop.gripper(opening)
        gripper = Thing(hand, point, rotation, holding=held)
        if self._layout.is_free(gripper, {held, *self._layout.beneath[held]} if held else set()):
            self._layout.add(gripper, set())
            self._layout.add(Thing(arm, point, rotation, detected=False), set())

    def _fix_to_a_side(self, setting: str, radius: float) -> None:
        """A handle, a drawer, or what a person holds: inside the other's box, and neither on nor in it."""
        rng, furniture = self._rng, self._furniture
        tall = [
            thing
            for thing in self._layout.things
            if thing.detected and thing.shape.size[2] > 0.12 and not thing.holding
        ]
        if setting != "table" and furniture and rng.random() < 0.6:
            host = self._layout.put(
                furniture.draw("person" if rng.random() < 0.7 else "large", rng), GROUND, radius + 1.2
            )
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
        if self._layout.is_free(thing, {host}):
            self._layout.add(thing, set())

    def _scenery(self, setting: str) -> list[Thing]:
        rng, painter = self._rng, self._painter
        reach = rng.uniform(*{"table": (1.0, 3.0), "floor": (3.0, 7.0), "room": (2.0, 4.0)}[setting])
        parts = [self._workshop.floor()]
        wall = cuboid((24, 0.1, 8), (0, reach, 4), painter.any(0.55, 0.8), rng.uniform(2, 10))
        parts += [wall, *(wall.moved(np.eye(3), (0, 3, 0)).moved(turn(2, side)) for side in (-1.57, 1.57))]
        scenery = [Thing(Shape("room", tuple(parts)), np.zeros(3), detected=False)]
        for _ in range(rng.integers(2, 7) if setting == "floor" else rng.integers(0, 3)):
            shape = self._furniture.draw("large", rng) if self._furniture else self._workshop.shelf(3)
            position = np.array([rng.uniform(-1, 1) * reach, reach - shape.size[1] / 2, 0])
            thing = Thing(shape, position, detected=False)
            scenery += [thing] if self._layout.is_free(thing, set()) else []
        return scenery


def random_camera(arrangement: Arrangement, rng: np.random.Generator) -> Camera:
    """A head, wrist, mast or ankle-high view, always from the open side of the room."""
    fov = np.radians(rng.uniform(38, 75))
    if arrangement.setting == "interior":
        return _camera_in_room(arrangement.radius, fov, rng)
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


def _camera_in_room(reach: float, fov: float, rng: np.random.Generator) -> Camera:
    position = rng.uniform([-0.8 * reach, -1.25 * reach, 0.7], [0.8 * reach, -0.65 * reach, 1.7])
    target = rng.uniform([-reach, 0, 0.35], [reach, reach, 1.3])
    x, y, z = target - position
    distance = float(np.linalg.norm([x, y, z]))
    return Camera(target, distance, np.arctan2(y, x), np.arcsin(-z / distance), rng.normal(0, 0.04), fov)
