from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import at, scene_of
from hypothesis import given
from hypothesis import strategies as st
from phrases import World

from spatial_relations_ros.core.errors import FactError
from spatial_relations_ros.core.geometry.boxes import quarter_turns
from spatial_relations_ros.core.predicates import UNKNOWN
from spatial_relations_ros.facts.model import FALSE, TRUE
from spatial_relations_ros.world.grippers import gripper_signals
from spatial_relations_ros.world.objects import Sight

REST = {
    "ball": (100, 200, 140, 240),
    "mat": (80, 235, 160, 260),
    "bowl": (300, 180, 420, 260),
    "can": (500, 190, 540, 260),
}
PARKED = ((560, 0, 640, 80),)  # A gripper that is in view, and far from everything.


def show(world, *true, motion=None, grippers=PARKED, blindness="", touched=(), predicted=(), chance=0.95, **boxes):
    """One frame. An object's box is where it rests unless it is given, and None hides it."""
    boxes = {name: box for name, box in (REST | boxes).items() if box}
    world.seconds += 0.1
    scene = scene_of(at(world.seconds), list(boxes), true, chance=chance)
    objects = tuple(replace(item, box=tuple(map(float, boxes[item.id]))) for item in scene.objects)
    objects = tuple(replace(o, is_touched=o.id in touched, is_measured=o.id not in predicted) for o in objects)
    motion = np.eye(3) if motion is None else motion
    world.state.take(replace(scene, objects=objects, motion=motion, grippers=grippers, blindness=blindness))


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


def turned(box, degrees):
    """Where a camera that is mounted so sees an upright box."""
    return tuple(quarter_turns(np.array([box], float), (640, 480), -degrees % 360)[0].tolist())


@pytest.mark.parametrize("rotation", [90, 180, 270])
@pytest.mark.parametrize(("path", "inside"), [([(240, -120), (240, -10)], True), ([(150, -10), (215, -10)], False)])
def test_a_turned_camera_sees_the_same_go_into_a_container(rotation, path, inside):
    world, size = World(), (640, 480) if rotation == 180 else (480, 640)
    moves = [step for start, end in zip([(0, 0), *path], path, strict=False) for step in np.linspace(start, end, 8)]
    for ball in [REST["ball"]] * 15 + [shifted("ball", *step) for step in moves] + [None] * 20:
        boxes = {name: turned(box, rotation) for name, box in (REST | {"ball": ball}).items() if box}
        world.seconds += 0.1
        scene = scene_of(at(world.seconds), list(boxes), ["ball on mat"] * (ball == REST["ball"]))
        objects = tuple(replace(item, box=boxes[item.id]) for item in scene.objects)
        world.state.take(replace(scene, objects=objects, width=size[0], height=size[1], rotation=rotation))
    assert (world.truth("ball_1 in bowl_1") == TRUE) == inside


def put_in_the_bowl(world):
    carry(world, (0, 0), (240, -120))
    carry(world, (240, -120), (240, -10))
    for _ in range(20):
        show(world, ball=None)


def test_what_is_in_a_container_moves_with_it_and_comes_out_under_its_name(world):
    put_in_the_bowl(world)
    for step in [*range(0, 100, 10), *[100] * 400]:
        show(world, ball=None, bowl=shifted("bowl", -step, 0))
    ball = next(item for item in world.state.board.objects if item.name == "ball_1")
    assert (world.truth("ball_1 in bowl_1"), ball.sight) == (TRUE, Sight.HIDDEN)
    for rise in range(10, 130, 10):
        show(world, ball=shifted("ball", 140, -rise), bowl=shifted("bowl", -100, 0))
    assert (world.truth("ball_1 in bowl_1"), world.truth("ball_1 held"), len(world.state.names)) == (FALSE, TRUE, 4)


def test_a_pick_and_a_place_are_events(world):
    put_in_the_bowl(world)
    events = [str(event) for event in world.knowledge.news()[0] if event.subject == "ball_1"]
    assert events == ["ball_1 was found", "ball_1 was picked", "ball_1 was placed in bowl_1"]


def test_a_thing_that_is_held_still_stays_held_while_the_arm_is_with_it(world):
    carry(world, (0, 0), (100, -100))
    for _ in range(60):
        show(world, ball=shifted("ball", 100, -100), touched=["ball"])
    assert world.truth("ball_1 held") == TRUE
    for _ in range(20):
        show(world, ball=shifted("ball", 100, -100))
    assert world.truth("ball_1 held") == FALSE


@pytest.mark.parametrize(("chance", "held"), [(0.75, TRUE), (0.95, FALSE)])
def test_a_thing_in_the_gripper_is_put_down_only_on_a_sure_support_or_when_the_arm_leaves(world, chance, held):
    carry(world, (0, 0), (100, -100))
    carry(world, (100, -100), (400, -48))
    for _ in range(40):
        show(world, "ball on can", ball=shifted("ball", 400, -48), touched=["ball"], chance=chance)
    assert (world.truth("ball_1 held"), world.truth("ball_1 on can_1") == TRUE) == (held, held == FALSE)
    for _ in range(20):
        show(world, "ball on can", ball=shifted("ball", 400, -48), chance=chance)
    assert (world.truth("ball_1 held"), world.truth("ball_1 on can_1")) == (FALSE, TRUE)


def test_a_missed_grasp_holds_nothing_and_what_the_gripper_hides_is_unknown(world):
    for _ in range(20):
        show(world, "ball on mat", touched=["ball"])
    assert (world.truth("ball_1 held"), world.truth("ball_1 on mat_1")) == (FALSE, TRUE)
    for _ in range(20):
        show(world, ball=None, grippers=((90, 150, 150, 245),))
    assert world.truth("ball_1 held") == UNKNOWN


def test_hand_empty_is_unknown_without_evidence(world):
    assert World().truth("hand_empty") == UNKNOWN
    silent = World(grippers=("left",))
    show(silent)
    assert (silent.truth("hand_empty"), "Nothing is held" in silent.knowledge.state().describe()) == (UNKNOWN, False)
    carry(world, (0, 0), (100, -100))
    world.state.pass_time(at(world.seconds + 11))
    assert world.truth("hand_empty") == UNKNOWN
    assert "(hand_empty)" not in world.knowledge.state().pddl()


def test_a_joint_that_stops_within_its_range_holds_something():
    world = World(grippers=("joints:finger:0.01:0.03",))

    def hand_empty_at(position):
        for _ in range(10):
            show(world)
            joints = SimpleNamespace(name=["wrist", "finger"], position=[2.0, position])
            world.knowledge.hear_gripper("joints", joints, at(world.seconds))
        return world.truth("hand_empty")

    assert list(map(hand_empty_at, (0.04, 0.02, 0.0))) == [TRUE, FALSE, TRUE]


def test_a_box_that_is_only_predicted_is_no_evidence(world):
    before = at(world.seconds)
    for _ in range(20):
        show(world, "ball on can", predicted=["ball"])
    fact = world.fact("ball_1 on mat_1")
    assert (fact.truth, fact.seen, world.truth("ball_1 on can_1")) == (TRUE, False, FALSE)
    assert not world.state.board.shown_after(fact.triple, TRUE, before)


@pytest.mark.parametrize(
    ("frame", "sight"),
    [
        ({"can": (90, 180, 150, 250)}, Sight.HIDDEN),
        ({"grippers": ((90, 150, 150, 245),)}, Sight.HIDDEN),
        ({"motion": np.array([[1.0, 0, -60], [0, 1, 0], [0, 0, 1]])}, Sight.OUT_OF_VIEW),
        ({"blindness": "dark"}, Sight.OUT_OF_VIEW),
        ({}, Sight.MISSING),
    ],
)
def test_why_a_thing_is_not_seen_is_told_without_depth(world, frame, sight):
    for _ in range(3):
        show(world, ball=None, **frame)
    assert world.state.world.named("ball_1").sight is sight


@given(st.lists(st.tuples(st.integers(-80, 450), st.integers(-180, 0), st.sampled_from([*REST, None])), max_size=8))
def test_whatever_the_path_a_held_thing_rests_on_nothing_and_events_follow_the_facts(path):
    world, start, is_held = World(), (0, 0), False
    for x, y, support in [(0, 0, "mat"), *path]:
        for at_x, at_y in [*np.linspace(start, (x, y), 4), *[(x, y)] * 4]:
            ball = None if support == "ball" else shifted("ball", at_x, at_y)
            show(world, *[f"ball on {support}"] * bool(ball and support), ball=ball)
            facts, events = world.knowledge.state().facts, world.knowledge.news()[0]
            held = {fact[0] for fact in facts if fact[1:] == ("held",)}
            assert not any(fact[0] in held and fact[1] in ("on", "in") for fact in facts if len(fact) == 3)
            assert not (held and ("hand_empty",) in facts)
            assert any(str(e) == "ball_1 was picked" for e in events) == ("ball_1" in held and not is_held)
            is_held = "ball_1" in held
        start = x, y


def test_a_joint_that_the_topic_does_not_have_is_told_with_those_that_it_has():
    (signal,) = gripper_signals(["/joint_states:finger_joint:0.1:0.6"])
    signal.holds(SimpleNamespace(name=["knuckle", "wrist"], position=[0.3, 0]), 0)
    assert signal.problem == "/joint_states has no joint finger_joint; it has knuckle, wrist."
