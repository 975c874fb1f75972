"""Two tables with identical cups, and the two depth cameras of a robot that drives between them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.scene import SceneObject
from .observe import noisy_detections, visible_boxes
from .paints import Painter
from .render import Stage
from .shapes import Workshop, box_shape, vessel
from .solids import cuboid
from .world import Camera, Paint, Shape, Thing

TABLES = np.array([[0.0, 0, 0], [2.5, 0, 0]])
_SPOTS = np.array([(x, y, 0) for y in (-0.12, 0.12) for x in (-0.26, 0, 0.26)])
_POSE_NOISE = 0.02, np.radians(1)  # the deviation along and about each axis, anew for every frame


@dataclass(frozen=True)
class DepthShot:
    rgb: np.ndarray
    depth: np.ndarray  # metres
    intrinsics: tuple[float, ...]
    pose: np.ndarray  # as the robot believes it
    detections: list[SceneObject]  # with no ids and no table


class TwoTables:
    """Each table has two cups, a can and a block. `things` holds those of the first table first."""

    def __init__(self, seed: int):
        self._rng = rng = np.random.default_rng(seed)
        painter = Painter(rng)
        workshop, wood = Workshop(rng, painter), painter.pattern("grain", neutral=1)
        cup = vessel("cup", 0.04, 0.09, 0.8, Paint((0.15, 0.35, 0.8, 1.0)))
        self.things: list[Thing] = []
        for table in TABLES:
            shapes = (cup, cup, workshop.can(), box_shape("block", (0.06,) * 3, painter.plain(0)))
            for shape, spot in zip(shapes, rng.permutation(_SPOTS), strict=False):
                self.things.append(Thing(shape, table + spot + np.append(rng.uniform(-0.02, 0.02, 2), 0)))
        room = (
            cuboid((14, 12, 0.1), (0, 0, -0.8), painter.plain(1)),
            cuboid((14, 0.1, 6), (0, 1.2, 2), painter.plain(1)),
        )
        tops = [Thing(box_shape("table", (1.1, 0.7, 0.04), wood), at - [0, 0, 0.04], detected=False) for at in TABLES]
        self._scenery = [*tops, Thing(Shape("room", room), np.zeros(3), detected=False)]
        self._stage = Stage([*self.things, *self._scenery], rng, TABLES.mean(0), 1.3)

    def close(self) -> None:
        self._stage.close()

    def move(self, index: int) -> None:
        """Somebody puts a thing in a free spot of its table."""
        table = TABLES[index * len(TABLES) // len(self.things)]
        free = [
            spot for spot in table + _SPOTS if all(np.linalg.norm(spot - thing.position) > 0.1 for thing in self.things)
        ]
        self.things[index] = replace(self.things[index], position=free[self._rng.integers(len(free))])

    def thing_at(self, position: np.ndarray, reach: float) -> int | None:
        distances = [np.linalg.norm(thing.centre - position) for thing in self.things]
        return int(np.argmin(distances)) if min(distances) <= reach else None

    def shoot(self, camera_name: str, aim: np.ndarray, yaw: float) -> DepthShot:
        """The head looks at the aim from a metre away, and the wrist from half that and from the side."""
        distance, aside, pitch = (1.0, 0.0, 0.7) if camera_name == "head" else (0.5, 0.5, 0.9)
        camera = Camera(aim, distance, np.pi / 2 + yaw + aside, pitch, fov=0.8, width=424, height=320)
        everything, rng = [*self.things, *self._scenery], self._rng
        rgb, owners = self._stage.picture(everything, camera)
        boxes = visible_boxes(everything, camera, owners)
        seen = [SceneObject("", self.things[index].shape.label, tuple(box.tolist())) for index, box in boxes.items()]
        pose = camera.pose.copy()
        pose[:3, 3] += rng.normal(0, _POSE_NOISE[0], 3)
        pose[:3, :3] = Rotation.from_rotvec(rng.normal(0, _POSE_NOISE[1], 3)).as_matrix() @ pose[:3, :3]
        return DepthShot(
            rgb, self._stage.depth(camera), camera.intrinsics, pose, noisy_detections(seen, 0.1, 0.03, rng)
        )
