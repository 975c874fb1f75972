import itertools
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import at, scene_of
from phrases import BOTH, World
from room import view_of

from spatial_relations_ros import Observer
from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.core.scene import Place, Viewpoint
from spatial_relations_ros.facts.model import FALSE, TRUE

TWINS = [("cup", (-0.2, 0)), ("cup", (0.2, 0)), ("block", (0, 0.1)), ("apple", (0, 0.1, 0.08))]


class Robot:
    def __init__(self, start=0, **settings):
        self.observer, self.clock = Observer(model="boxes", **settings), itertools.count(start, 0.2)

    def look(self, things, x=0.0, yaw=0.0, frames=10, **changes):
        view = view_of(things, x, yaw) | changes
        return [self.observer.observe(seconds=next(self.clock), **view) for _ in range(frames)][-1]

    def look_away(self):
        self.clock = itertools.count(next(self.clock) + 600, 0.2)
        return self.look([], x=3)


def places(state):
    return {name: tuple(np.round(thing.position[:2], 1) + 0.0) for name, thing in state.objects.items()}


def test_what_is_out_of_view_keeps_its_name_place_and_lasting_facts():
    robot = Robot()
    before, after = robot.look(TWINS), robot.look_away()
    assert places(after) == places(before) and set(places(after).values()) == {(-0.2, 0), (0.2, 0), (0, 0.1)}
    assert (after.holds("apple_1", "on", "block_1"), after.holds("block_1", "clear")) == (True, False)
    assert before.holds("cup_1", "left_of", "cup_2") is not None and after.holds("cup_1", "left_of", "cup_2") is None
    assert "apple_1 is on block_1 (remembered)" in after.describe() and after.objects["cup_1"].age > 600


def test_place_tells_twins_apart_from_the_other_side_and_in_a_second_camera():
    robot = Robot()
    before = robot.look(TWINS)
    robot.look_away()
    after = robot.look(TWINS, yaw=np.pi, camera="wrist")
    assert places(after) == places(before) and all(thing.seen for thing in after.objects.values())


def test_an_object_is_gone_only_when_its_place_is_seen_empty():
    robot = Robot()
    robot.look(TWINS)
    assert len(robot.look(TWINS, frames=100, boxes=np.zeros((0, 4)), labels=[]).objects) == 4
    assert len(robot.look(TWINS[1:], depth=np.zeros((240, 320), np.float32)).objects) == 4
    assert (-0.2, 0) not in places(robot.look(TWINS[1:])).values()


@pytest.mark.parametrize("new_x", [0.3, 1.5], ids=["in the same view", "seen first in its new place"])
def test_what_was_moved_has_its_old_name(new_x):
    robot, moved = Robot(), [("can", (new_x, 0))]
    robot.look([], x=1.5)
    robot.look([("can", (0, 0))])
    robot.look_away()
    robot.look(moved, x=new_x)
    assert places(robot.look(moved)) == {"can_1": (new_x, 0)}


def test_the_memory_survives_a_restart_and_a_damaged_file_is_not_written_over(tmp_path):
    path = tmp_path / "memory.json"
    before = Robot(memory_file=path).look(TWINS)
    after = Robot(100, memory_file=path).look([("cup", (3, 0))], x=3)
    assert places(after) == places(before) | {"cup_3": (3, 0)} and after.holds("apple_1", "on", "block_1")
    path.write_text('{"version": 1}')
    with pytest.raises(InputError, match="move it away"):
        Robot(memory_file=path)


def test_objects_beyond_max_objects_are_still_remembered():
    robot = Robot(**{"fact_node.max_objects": 4})
    robot.look(TWINS)
    robot.look_away()
    state = robot.look([(label, (x + 3, *rest)) for label, (x, *rest) in TWINS], x=3)
    assert len(state.objects) == 8 and state.holds("apple_1", "on", "block_1")
    assert "(on apple_1 block_1)" in state.pddl("block_1 clear")


def test_a_jump_of_the_map_is_named_and_makes_no_new_objects(caplog):
    robot = Robot()
    before, jumped = robot.look(TWINS), view_of(TWINS, 0)["pose"].copy()
    jumped[0, 3] += 1
    after = robot.look(TWINS, pose=jumped)
    assert places(after) == {name: (round(x + 1, 1), y) for name, (x, y) in places(before).items()}
    assert "jumped by 1.00 m" in caplog.text


def test_depth_in_the_wrong_unit_is_named_and_corrupts_nothing():
    robot = Robot()
    before = robot.look(TWINS)
    with pytest.raises(InputError, match="depth_scale"):
        robot.look(TWINS, depth=1000 * view_of(TWINS, 0)["depth"])
    assert places(robot.look(TWINS)) == places(before)


@pytest.mark.parametrize("stamps", [[0], [100.5], [9000, 102]], ids=["a restart", "a step back", "one far ahead"])
def test_the_memory_file_outlives_any_clock(tmp_path, stamps):
    path = tmp_path / "memory.json"
    before = (robot := Robot(100, memory_file=path)).look(TWINS)
    if stamps == [0]:
        del robot
        robot = Robot(memory_file=path)
    for stamp in stamps:
        robot.clock = itertools.count(stamp, 0.2)
        after = robot.look([], x=3, frames=10 if stamp == stamps[-1] else 1)
    assert (places(after), after.holds("apple_1", "on", "block_1")) == (places(before), True)
    assert "apple_1" in path.read_text()
    robot.observer.reset()
    assert places(robot.look([], x=3)) == places(before) and "apple_1" in path.read_text()
    robot.observer.reset(forget_places=True)
    assert "apple_1" not in path.read_text()


def test_a_memory_file_has_one_writer_is_written_through_a_link_and_fails_in_our_words(tmp_path, monkeypatch):
    (link := tmp_path / "link.json").symlink_to(target := tmp_path / "memory.json")
    (robot := Robot(memory_file=link)).look(TWINS)
    assert link.is_symlink() and "apple_1" in target.read_text()
    program = f"from spatial_relations_ros import Observer; Observer(model='boxes', memory_file='{target}')"
    assert (
        "is using the memory file"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )
    monkeypatch.setattr(Path, "write_text", lambda *_, **__: Path("/dev/full").write_bytes(b"x"))
    with pytest.raises(InputError, match="No space left"):
        robot.look([("can", (3, 0))], x=3)
    assert "apple_1" in target.read_text()


def test_twins_with_no_depth_in_another_room_get_new_names():
    robot, no_depth = Robot(), np.zeros((240, 320), np.float32)
    robot.look([("cup", (0, 0))], depth=no_depth)
    robot.look([], x=5)
    assert robot.look([("cup", (10, 0))], x=10, depth=no_depth).objects["cup_2"].seen


def test_a_remembered_object_beyond_max_objects_keeps_what_was_believed():
    robot = Robot(**{"fact_node.max_objects": 4})
    before = robot.look(TWINS)
    robot.look_away()
    after = robot.look([(label, (x + 3, *rest)) for label, (x, *rest) in TWINS], x=3)
    assert (after.holds("block_1", "clear"), after.holds("apple_1", "clear")) == (False, before.holds("apple_1 clear"))
    assert after.holds("cup_1", "left_of", "cup_2") is None


def test_a_doubtful_view_makes_no_lasting_fact_true():
    world, viewpoint = World(), Viewpoint("map", np.eye(4), (500, 500, 320, 240))
    for true, chance, expected in (([], 0.95, FALSE), (["cup on book"], 0.55, FALSE), (["cup on book"], 0.95, TRUE)):
        for _ in range(30):
            world.seconds += 0.1
            scene = scene_of(at(world.seconds), BOTH, true, chance=chance)
            objects = tuple(replace(item, place=Place((0, 0, 1), (0.1, 0.1, 0.1))) for item in scene.objects)
            world.state.take(replace(scene, objects=objects, viewpoint=viewpoint))
        assert world.truth() == expected
