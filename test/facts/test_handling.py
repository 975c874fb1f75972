from dataclasses import replace

import numpy as np
import pytest
from helpers import at, scene_of
from world import World

from spatial_relations_ros.core.errors import FactError
from spatial_relations_ros.facts.model import FALSE, TRUE

REST = {
    "ball": (100, 200, 140, 240),
    "mat": (80, 235, 160, 260),
    "bowl": (300, 180, 420, 260),
    "can": (500, 190, 540, 260),
}


def show(world, *true, motion=None, **boxes):
    """One frame. An object's box is where it rests unless it is given, and None hides it."""
    boxes = {name: box for name, box in (REST | boxes).items() if box}
    world.seconds += 0.1
    scene = scene_of(at(world.seconds), list(boxes), true)
    objects = tuple(replace(item, box=tuple(map(float, boxes[item.id]))) for item in scene.objects)
    world.state.update(replace(scene, objects=objects, motion=np.eye(3) if motion is None else motion))


def shifted(name, x, y):
    return tuple(np.add(REST[name], (x, y, x, y)))


def carry(world, start, end):
    for x, y in np.linspace(start, end, 8):
        show(world, ball=shifted("ball", x, y))


@pytest.fixture
def world():
    world = World()
    for _ in range(15):
        show(world, "ball on mat")
    return world


def test_a_carried_thing_is_held_rests_on_nothing_and_is_put_down(world):
    assert (world.truth("ball_1 held"), world.truth("hand_empty")) == (FALSE, TRUE)
    carry(world, (0, 0), (100, -100))
    assert [world.truth(fact) for fact in ("ball_1 held", "ball_1 on mat_1", "hand_empty")] == [TRUE, FALSE, FALSE]
    carry(world, (100, -100), (400, -48))
    for _ in range(10):
        show(world, "ball on can", ball=shifted("ball", 400, -48))
    assert [world.truth(fact) for fact in ("ball_1 held", "ball_1 on can_1", "hand_empty")] == [FALSE, TRUE, TRUE]


def test_nothing_is_held_because_the_camera_pans(world):
    for step in range(1, 10):
        boxes = {name: shifted(name, 10 * step, 0) for name in REST}
        show(world, "ball on mat", motion=np.array([[1.0, 0, 10], [0, 1, 0], [0, 0, 1]]), **boxes)
        assert world.truth("hand_empty") == TRUE


def test_nothing_is_held_because_an_arms_motion_was_taken_for_the_cameras(world):
    for _ in range(10):
        show(world, "ball on mat", motion=np.array([[1.0, 0, 35], [0, 1, 0], [0, 0, 1]]))
        assert world.truth("hand_empty") == TRUE


@pytest.mark.parametrize(("path", "inside"), [([(240, -120), (240, -10)], TRUE), ([(150, -10), (215, -10)], FALSE)])
def test_what_goes_down_into_a_container_is_in_it_and_what_passes_behind_it_is_not(world, path, inside):
    for start, end in zip([(0, 0), *path], path, strict=False):
        carry(world, start, end)
    for _ in range(20):
        show(world, ball=None)
    assert (world.truth("ball_1 in bowl_1") == TRUE) == inside


def test_a_gripper_signal_wins_and_keeps_what_the_gripper_hides(world):
    show(world, ball=None)
    world.state.signal("left", True, at(world.seconds))
    world.state.signal("right", False, at(world.seconds))
    for _ in range(400):
        show(world, ball=None)
    assert [world.truth(fact) for fact in ("ball_1 held", "ball_1 on mat_1", "hand_empty")] == [TRUE, FALSE, FALSE]
    world.state.signal("left", False, at(world.seconds))
    carry(world, (0, 0), (100, -100))
    assert (world.truth("ball_1 held"), world.truth("hand_empty")) == (FALSE, TRUE)
    with pytest.raises(FactError, match="every gripper"):
        world.state.impose(("ball_1", "held", ""), True, at(world.seconds))
