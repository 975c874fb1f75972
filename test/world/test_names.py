"""Who is who, and which facts an object keeps, when detectors and cameras do what real ones do."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import at, scene_of
from phrases import BOTH, GREEN, ON, RED, World, stacked

from spatial_relations_ros.core.errors import FactError
from spatial_relations_ros.core.predicates import UNKNOWN
from spatial_relations_ros.facts.model import FALSE, REJECTED, TRUE
from spatial_relations_ros.world.clock import StreamClock


def show_boxes(world, seconds, *things, true=(), **changes):
    """Each thing is an id, a label, a box and its colours."""
    for _ in range(round(seconds * world.rate)):
        world.seconds += 1 / world.rate
        scene = scene_of(at(world.seconds), [thing[0] for thing in things], true)
        objects = [
            replace(o, label=t[1], box=t[2], appearance=t[3]) for o, t in zip(scene.objects, things, strict=True)
        ]
        world.state.take(replace(scene, objects=tuple(objects), **changes))


CUP, BOOK = ("7", "cup", (100, 100, 150, 150), RED), ("8", "book", (80, 145, 200, 180), GREEN)


@pytest.mark.parametrize("pause", [0, 5])
@pytest.mark.parametrize(("label", "name"), [("bottle", "bottle_1"), ("cup", "cup_2")])
def test_an_id_that_passes_to_another_thing_gets_a_new_name_and_no_old_facts(pause, label, name):
    world = World()
    show_boxes(world, 2, CUP, BOOK, true=["7 on 8"])
    show_boxes(world, pause, BOOK)
    show_boxes(world, 1, ("7", label, (400, 300, 450, 350), GREEN), BOOK)
    assert (world.state.name_of("7"), world.truth(f"{name} on book_1"), world.fact().seen) == (name, FALSE, False)


def test_one_frame_with_a_wrong_label_renames_nothing():
    world = World()
    for seconds, label in ((2, "cup"), (0.1, "vase"), (1, "cup")):
        show_boxes(world, seconds, ("7", label, *CUP[2:]))
    assert world.state.names == ["cup_1"]


def test_a_false_twin_in_one_frame_causes_no_new_name():
    world, far = World(), ("false", "cup", (580, 400, 630, 450), RED)
    show_boxes(world, 2, CUP)
    for number in (1, 2, 3):
        cup = (f"track{number}", "cup", (100 + 100 * number, 100, 150 + 100 * number, 150), RED)
        show_boxes(world, 2)
        show_boxes(world, 0.3, cup)
        show_boxes(world, 0.1, cup, *[far] * (number == 1))
        show_boxes(world, 1.5, cup)
        assert world.state.name_of(cup[0]) == "cup_1"


def test_a_plate_that_returns_under_a_smaller_cup_keeps_its_name():
    world, box = World(), (100, 100, 300, 220)
    show_boxes(world, 2, ("1", "plate", box, GREEN))
    show_boxes(world, 0.5)
    show_boxes(world, 1, ("2", "plate", box, RED), ("3", "cup", (150, 90, 250, 195), RED))
    assert world.state.name_of("2") == "plate_1"


def test_what_an_arm_uncovers_keeps_its_name_while_the_camera_pans():
    world, pan = World(), np.array([[1.0, 0, 8], [0, 1, 0], [0, 0, 1]])
    show_boxes(world, 1, CUP)
    show_boxes(world, 1, motion=pan)
    show_boxes(world, 1, ("9", "cup", (180, 120, 230, 150), GREEN), motion=np.eye(3))
    assert world.state.names == ["cup_1"]


@pytest.mark.parametrize("by_edit", [False, True])
def test_a_new_support_ends_the_old_one(by_edit):
    world = World()
    world.show(2, [*BOTH, "plate"], "cup on book")
    if by_edit:
        world.state.impose(("cup_1", "on", "plate_1"), True, at(world.seconds))
    else:
        world.show(1, ["cup", "plate"], "cup on plate")
    assert (world.truth(), world.truth("cup_1 on plate_1")) == (FALSE, TRUE)


def test_a_missing_object_and_a_pan_leave_clear_alone():
    world = World()
    world.show(2, [*BOTH, "pen"])
    for _ in range(7):
        world.show(5, BOTH)
        assert (world.truth("cup_1 clear"), world.truth("book_1 clear")) == (TRUE, TRUE)
    world.show(1, ["c", "d"])
    assert [world.truth(f"{name}_1 clear") for name in (*BOTH, "c", "d")] == [TRUE] * 4


def test_a_thing_on_top_counts_before_it_has_a_name():
    world = World()
    world.show(2, ["book"])
    asked = at(world.seconds)
    world.show(0.1, BOTH, "cup on book")
    assert not world.state.board.shown_after(("book_1", "clear", ""), TRUE, asked)
    world.show(0.1, BOTH, "cup on book")
    assert (world.state.names, world.truth("book_1 clear")) == (["book_1"], FALSE)


def test_loose_is_queried_like_clear():
    world = stacked()
    assert (world.truth("cup_1 loose"), world.truth("book_1 loose")) == (FALSE, TRUE)


@pytest.mark.parametrize("rate", [1, 2, 4, 5])
def test_one_frame_never_makes_a_fact(rate):
    world = World(rate=rate)
    world.show(4, BOTH)
    world.show(11, ["book"])
    world.show(1 / rate, BOTH, "cup on book")
    assert world.truth() == UNKNOWN


def test_reused_answers_never_decide_a_doubtful_fact():
    world = World()
    world.show(1, BOTH)
    for step in range(50):
        world.state.take(replace(scene_of(at(1.1 + step / 10), BOTH, ["cup on book"], chance=0.55), is_fresh=False))
    assert world.truth() == FALSE


def test_an_edit_ends_only_the_overrulings_that_it_contradicts():
    world = World(overrule=True)
    world.show(1, [*BOTH, "pen", "box"], "cup on book")
    world.judge(REJECTED)
    world.state.impose(("pen_1", "in", "box_1"), True, at(1))
    assert world.truth() == FALSE
    world.state.impose(ON, True, at(1))
    assert world.truth() == TRUE


def test_a_new_camera_takes_over_from_a_silent_one():
    world = stacked()
    world.seconds += 120
    world.show(1, BOTH, frame_id="camera_optical")
    assert (world.state.epoch, world.state.frame_id, world.state.names) == (2, "camera_optical", ["cup_2", "book_2"])


def test_of_two_relation_nodes_one_is_followed():
    world = stacked()
    for _ in range(10):
        world.show(0.1, BOTH, "cup on book", epoch=2)
        with pytest.raises(FactError, match="two relation_nodes"):
            world.show(0.1, BOTH, epoch=1)
    assert (world.state.epoch, world.truth()) == (1, TRUE)


def test_frames_that_waited_in_a_queue_count_as_old():
    clock = StreamClock()
    for step in range(20):
        clock.note_stamp(at(step / 10), at(step / 10 + 0.05))
    clock.note_stamp(at(2), at(17))
    assert clock.stream_time(at(17)) == pytest.approx(at(17), abs=2e8)
