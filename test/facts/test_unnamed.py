"""Things that have no name, were lost, or were left out, and what they do to the facts of the others."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import KIT, at, picture, scene_of
from phrases import World

from spatial_relations_ros import Observer
from spatial_relations_ros.core.predicates import UNKNOWN
from spatial_relations_ros.core.scene import Place, Viewpoint
from spatial_relations_ros.facts.model import FALSE, TRUE
from spatial_relations_ros.ros.messages.facts import to_fact_array
from spatial_relations_ros.ros.messages.views import from_view, to_view
from spatial_relations_ros.world.objects import Sight

BOXES = {
    "plate": (100, 200, 260, 280),
    "toy": (150, 190, 200, 250),
    "cup": (150, 190, 200, 250),
    "bowl": (380, 200, 520, 300),
    "block-1": (420, 220, 460, 260),
    "block-2": (300, 380, 340, 420),
    "table": (0, 150, 640, 480),
}
UNNAMED = {"label": "", "is_labelled": False, "objectness": 0.9}
GRIPPER = ((540, 0, 640, 100),)


def show(world, seconds, ids, *true, tracks=None, **about):
    """`tracks` changes the fields of some, by id."""
    for _ in range(round(seconds * 10)):
        world.seconds += 0.1
        view = scene_of(at(world.seconds), ids, true)
        objects = [replace(t, **{"box": BOXES.get(t.id)} | (tracks or {}).get(t.id, {})) for t in view.objects]
        world.state.take(replace(view, objects=tuple(objects), motion=np.eye(3), **about))
    return world.state.state()


def events(world, name):
    return [str(event) for event in world.state.news()[0] if event.subject == name]


@pytest.mark.parametrize(("objectness", "truth", "words"), [(0.9, FALSE, "is"), (0.3, UNKNOWN, "may be")])
def test_an_unnamed_thing_blocks_clear_and_a_scrap_leaves_it_unknown(objectness, truth, words):
    world, toy = World(), UNNAMED | {"objectness": objectness}
    state = show(world, 2, ["plate", "toy"], "toy on plate", tracks={"toy": toy})
    assert (world.truth("plate_1 clear"), f"Something {words} on plate_1." in state.describe()) == (truth, True)
    assert list(state.objects) == [o.name for o in to_fact_array(KIT, world.state.board.snapshot()).objects]
    assert (list(state.objects), "object" in state.pddl().partition(":objects")[2]) == (["plate_1"], False)
    assert show(world, 12, ["plate"]).holds("plate clear")


def test_a_rejected_thing_still_lies_on_the_plate():
    world = World()
    show(world, 2, ["plate", "cup"], "cup on plate")
    world.state.reject("cup_1")
    assert world.truth("plate_1 clear") == FALSE
    state = show(world, 40, ["plate", "cup"], "cup on plate")
    assert (list(state.objects), state.holds("plate clear")) == (["plate_1"], False)


def test_a_thing_rests_on_something_and_is_loose_for_a_planner():
    state = show(World(), 2, ["cup", "table"], "cup on table", tracks={"table": UNNAMED | {"is_surface": True}})
    assert ("cup_1 is on something." in state.describe(), state.holds("cup loose")) == (True, True)


def test_a_label_comes_changes_and_goes_and_the_object_keeps_its_facts():
    world, ids, followed = World(), ["plate", "toy"], {"is_followed": True}
    show(world, 2, ids, "toy on plate", tracks={"toy": UNNAMED}, **followed)
    # From here on the frames are too doubtful to decide anything, so what is known must come from before.
    for label, name in (("mug", "mug_1"), ("cup", "cup_1"), ("mug", "mug_1")):
        for _ in range(4):
            world.seconds += 0.1
            view = scene_of(at(world.seconds), ids, ["toy on plate"], chance=0.51)
            tracks = [replace(track, box=BOXES[track.id]) for track in view.objects]
            world.state.take(replace(view, objects=(tracks[0], replace(tracks[1], label=label)), **followed))
        assert (world.state.names, world.truth(f"{name} on plate_1")) == (["plate_1", name], TRUE)
    assert len(world.state.world.objects) == 2


@pytest.fixture
def sorting(tmp_path):
    (rules := tmp_path / "rules.yaml").write_text(
        "rules:\n  tidy: (forall (?x) (imply (is ?x block) (in ?x bowl_1)))\n"
        "  empty ?b: (not (exists (?x) (in ?x ?b)))\n"
    )
    return World(user_predicates=str(rules))


def answers(state):
    return [state.holds(goal) for goal in ("every block in bowl", "tidy", "not block on table")]


@pytest.mark.parametrize(("candidates", "expected"), [((), True), (("block",), None)])
def test_every_and_not_are_unknown_while_an_unnamed_thing_may_have_the_label(sorting, candidates, expected):
    ids, other = ["bowl", "table", "block-1", "block-2"], {"block-2": UNNAMED | {"candidates": candidates}}
    assert answers(show(sorting, 2, ids, "block-1 in bowl", "block-2 on table", tracks=other)) == [expected] * 3
    assert answers(show(sorting, 2, ids, "block-1 in bowl", "block-2 in bowl", tracks=other)) == [True] * 3


def test_a_bowl_with_an_unnamed_thing_in_it_is_not_called_empty(sorting):
    assert show(sorting, 2, ["bowl"]).holds("bowl empty") is True
    state = show(sorting, 2, ["bowl", "block-1"], "block-1 in bowl", tracks={"block-1": UNNAMED})
    assert state.holds("bowl empty") is None


def test_a_lost_member_leaves_every_unknown_until_it_is_forgotten(sorting):
    show(sorting, 2, ["bowl", "table", "block-1", "block-2"], "block-1 in bowl", "block-2 on table")
    state = show(sorting, 60, ["bowl", "table", "block-1"], "block-1 in bowl")
    assert ("block_2" in state.objects, answers(state)) == (False, [None] * 3)
    assert state.inquiry.goal("every block in bowl").doubts == ("block_2 was lost",)
    sorting.state.forget("block_2")
    assert answers(sorting.state.state()) == [True] * 3


def test_a_limit_that_is_reached_makes_answers_unknown_and_is_named():
    def last(count):
        observer, boxes = (
            Observer(model="boxes"),
            [(n % 10 * 62, n // 10 * 70, n % 10 * 62 + 30, n // 10 * 70 + 30) for n in range(count)],
        )
        return [observer.observe(picture(), n / 5, boxes=boxes, labels=["cup"] * count) for n in range(8)][-1]

    assert [last(30).holds(goal) for goal in ("every cup not held", "not cup in cup")] == [True, True]
    crowded = last(60)
    assert [crowded.holds(goal) for goal in ("every cup not held", "not cup in cup")] == [None, None]
    assert "max_objects (32)" in crowded.inquiry.goal("not cup in cup").doubts[0] and "(32)" in crowded.describe()


def test_a_thing_that_was_left_out_may_lie_on_what_it_overlaps():
    state = show(World(), 2, ["plate", "bowl"], left_out=(BOXES["toy"],), limit="a limit")
    assert (state.holds("plate clear"), state.holds("bowl clear")) == (None, True)


def test_hand_empty_takes_a_gripper_that_is_seen_to_be_empty_or_the_robots_word():
    world = World()
    assert [show(world, 0.1, []).holds("hand_empty"), show(world, 2, ["cup"]).holds("hand_empty")] == [None, None]
    assert show(world, 1, ["cup"], grippers=GRIPPER).holds("hand_empty") is True
    assert show(world, 1, [], grippers=((130, 120, 220, 255),)).holds("hand_empty") is None
    assert show(world, 11, ["cup"]).holds("hand_empty") is None
    world.state.impose(("", "hand_empty", ""), True, at(world.seconds))
    assert show(world, 30, ["cup"]).holds("hand_empty") is True


@pytest.mark.parametrize(("true", "expected"), [(["toy on table"], False), ([], None)], ids=["rested", "never rested"])
def test_an_unnamed_thing_in_the_gripper_blocks_hand_empty(true, expected):
    world, ids = World(), ["table", "toy"]
    show(world, 1, ids, *true, tracks={"toy": UNNAMED}, grippers=GRIPPER)
    for rise in range(10, 120, 10):
        lifted = UNNAMED | {"box": (150, 190 - rise, 200, 250 - rise)}
        state = show(world, 0.1, ids, tracks={"toy": lifted}, grippers=GRIPPER)
    assert (state.holds("hand_empty"), list(state.objects)) == (expected, ["table_1"])


def test_a_held_thing_is_not_clear_in_the_facts_or_in_the_pddl():
    world = World()
    show(world, 1, ["cup"])
    world.state.impose(("cup_1", "held", ""), True, at(world.seconds))
    state = world.state.state()
    assert (state.holds("cup clear"), "(clear cup_1)" in state.pddl()) == (False, False)


def test_what_a_thing_stands_on_does_not_hide_it():
    world = World()
    show(world, 2, ["plate", "cup"], "cup on plate", is_followed=True)
    show(world, 1, ["plate"], is_followed=True)
    assert world.state.world.named("cup_1").sight is Sight.MISSING
    state = show(world, 3, ["plate"], is_followed=True)
    assert (state.holds("cup on plate"), state.holds("plate clear")) == (None, True)


def test_a_carry_that_the_arm_hides_is_still_a_pick_and_a_place():
    world, ids = World(), ["table", "plate", "cup"]
    show(world, 2, ids, "cup on table", tracks={"cup": {"box": (400, 300, 450, 360)}})
    show(world, 2, ids[:2])
    show(world, 2, ids, "cup on plate")
    assert events(world, "cup_1") == ["cup_1 was found", "cup_1 was picked", "cup_1 was placed on plate_1"]


def carry(world, ids, name, start, end, *true, **about):
    for box in np.linspace(start, end, 10).tolist():
        show(world, 0.1, ids, *true, tracks={name: {"box": tuple(box)}}, **about)


def test_a_thing_that_never_moved_does_not_rest_on_one_that_was_put_before_it():
    world, ids, before = World(), ["table", "toy", "block-2"], (150, 235, 190, 275)
    show(world, 2, ids, "toy on table", "block-2 on table")
    carry(world, ids, "block-2", BOXES["block-2"], before, "toy on table")
    state = show(world, 3, ids, "toy on block-2", "block-2 on table", tracks={"block-2": {"box": before}})
    assert (state.holds("toy on block"), state.holds("toy on table")) == (False, True)


@pytest.mark.parametrize(("grippers", "expected"), [(((420, 120, 480, 240),), False), ((), True)])
def test_a_thing_that_the_gripper_hides_over_a_bowl_is_not_yet_in_it(grippers, expected):
    world, ids = World(), ["table", "bowl", "toy"]
    show(world, 2, ids, "toy on table", "bowl on table")
    carry(world, ids, "toy", BOXES["toy"], (425, 60, 475, 120), "bowl on table")
    carry(world, ids, "toy", (425, 60, 475, 120), (425, 190, 475, 250), "bowl on table")
    assert bool(show(world, 2, ids[:2], "bowl on table", grippers=grippers).holds("toy in bowl")) == expected


def test_after_a_cut_nothing_of_the_old_scene_is_true():
    world = World()
    show(world, 2, ["plate", "cup"], "cup on plate", is_followed=True)
    assert show(world, 0.1, [], is_followed=True, cuts=1).holds("cup on plate") is None


def test_a_memory_and_a_camera_with_no_pose_give_the_cause():
    world, viewpoint = World(), Viewpoint("map", np.eye(4), (500, 500, 320, 240))
    show(world, 1, ["cup"], tracks={"cup": {"place": Place((0, 0, 1), (0.1, 0.1, 0.1))}}, viewpoint=viewpoint)
    show(world, 1, ["cup-2"], tracks={"cup-2": {"box": BOXES["bowl"]}})
    assert world.state.names == ["cup_1"] and "has no pose in map" in world.state.news()[1][-1]


def test_a_view_survives_its_one_message_and_released_ones_have_only_the_labelled_things():
    view = scene_of(at(0), ["plate", "toy"], ["toy on plate"])
    toy = replace(view.objects[1], **UNNAMED | {"objectness": 0.5}, candidates=("cup", "mug"), is_measured=False)
    view = replace(view, objects=(view.objects[0], replace(toy, embedding=np.float32([0, 1]))), grippers=GRIPPER)
    view = replace(view, limit="a limit", left_out=GRIPPER, cuts=2, labels=("cup",), is_followed=True, is_fresh=False)
    message = to_view(KIT, view)
    back = from_view(
        KIT.store.deserialize_cdr(KIT.store.serialize_cdr(message, message.__msgtype__), message.__msgtype__)
    )
    assert replace(back, prediction=None) == replace(view, prediction=None)
    assert (back.relations(), back.objects[1].embedding.tolist()) == (view.relations(), [0, 1])
    assert ([item.id for item in back.scene.objects], back.scene.relations()) == (["plate"], [])
