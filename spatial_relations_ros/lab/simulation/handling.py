"""One scene at two moments: a gripper or a hand holds a thing just over its place, and then has let it go."""

import copy
from dataclasses import replace

import numpy as np

from .arrange import Arrangement
from .paints import Painter
from .shapes import Workshop
from .world import Camera, Shape, Thing, turn

PARKED = np.array([0.0, 0.0, -30.0])  # where no camera looks
_LIFT = (0.012, 0.14)  # metres; as many lifts are under 4 cm as over
_LARGEST = 0.24  # metres across of what one gripper carries


def two_moments(scene: Arrangement, rng: np.random.Generator) -> tuple[list[list[Thing]], Thing] | None:
    """Both have the same shapes in the same order, so that one stage shows them. Also returns the thing at rest."""
    things = [thing for thing in scene.things if thing.detected]
    movable = [t for t in things if t.shape.size.max() < _LARGEST and not t.holding and not _is_loaded(t, things)]
    if not movable:
        return None
    # What rests on more than the table, and lids, are where a wrong answer makes a false success.
    odds = np.array([1 + 2 * _is_stacked(t, things) + 3 * (t.shape.label == "lid") for t in movable], float)
    resting = movable[rng.choice(len(movable), p=odds / odds.sum())]
    shift = np.append(rng.normal(0, 0.012, 2), np.exp(rng.uniform(*np.log(_LIFT))))
    lifted = replace(resting, rotation=turn(0, rng.normal(0, 0.12)) @ resting.rotation)
    lifted = replace(lifted, position=resting.position + shift + [0, 0, resting.low[2] - lifted.low[2]])

    lean = rng.uniform(0, 0.5) if rng.random() < 0.5 else rng.uniform(0.5, 1.5)
    rotation = turn(2, rng.uniform(0, 2 * np.pi)) @ turn(0, lean) @ turn(2, rng.normal(0, 0.3))
    width, grip = float(np.ptp(lifted.points @ rotation[:, 0])), lifted.centre.copy()
    grip[2] = lifted.high[2] - min(0.03, lifted.shape.size[2] / 2)
    if width > 0.1:  # too wide for the fingers, so it is taken by its knob or its rim
        width, reach = 0.02, 0 if lifted.shape.label == "lid" else 0.45 * lifted.shape.size[:2].min()
        grip[:2] += reach * rotation[:2, 0] / max(np.linalg.norm(rotation[:2, 0]), 0.3)
    is_human, looks = rng.random() < 0.25, rng.spawn(1)[0]
    closed, opened = (_arm(copy.deepcopy(looks), gap, is_human) for gap in (width, width + rng.uniform(0.02, 0.05)))
    withdrawn = grip - shift + rotation[:, 2] * rng.uniform(0.0, 0.14) + [0, 0, rng.uniform(0.01, 0.06)]

    def moment(thing: Thing, closed_at: np.ndarray, opened_at: np.ndarray, held: Thing | None) -> list[Thing]:
        arms = [
            Thing(closed[0], closed_at, rotation, held is not None, held),
            Thing(closed[1], closed_at, rotation, False),
        ]
        arms += [Thing(opened[0], opened_at, rotation, held is None), Thing(opened[1], opened_at, rotation, False)]
        return [*(thing if each is resting else each for each in scene.things), *arms]

    return [moment(lifted, grip, PARKED, lifted), moment(resting, PARKED, withdrawn, None)], resting


def working_camera(scene: Arrangement, thing: Thing, rng: np.random.Generator) -> Camera:
    """A robot's head camera, or one on a stand beside the table."""
    fov = np.radians(rng.uniform(40, 72))
    pitch = np.radians(rng.uniform(*[(8, 25), (25, 60), (60, 85)][rng.choice(3, p=[0.25, 0.6, 0.15])]))
    target = (scene.focus + thing.centre) / 2 + rng.normal(0, 0.04, 3)
    distance = max(0.4, scene.radius / np.tan(fov / 2) * rng.uniform(0.8, 1.7))
    height = 360 if rng.random() < 0.3 else 480
    return Camera(target, distance, np.pi / 2 + rng.uniform(-0.9, 0.9), pitch, rng.normal(0, 0.05), fov, 640, height)


def _arm(rng: np.random.Generator, opening: float, is_human: bool) -> tuple[Shape, Shape]:
    workshop = Workshop(rng, Painter(rng))
    return workshop.hand(opening) if is_human else workshop.gripper(opening)


def _is_loaded(thing: Thing, things: list[Thing]) -> bool:
    return any(other.low[2] > thing.low[2] + 1e-3 and thing.shared_footprint(other) > 0.1 for other in things)


def _is_stacked(thing: Thing, things: list[Thing]) -> bool:
    lower = (other for other in things if other.low[2] < thing.low[2] - 1e-3 and other.shape.label != "table")
    return any(thing.shared_footprint(other) > 0.3 for other in lower)
