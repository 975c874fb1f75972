from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from helpers import KIT, assert_obeys_rules, at, scene_of
from hypothesis import given
from hypothesis import strategies as st
from phrases import BOTH, GREEN, ON, RED, World, stacked

from spatial_relations_ros.core.errors import FactError
from spatial_relations_ros.core.predicates import PREDICATES, UNKNOWN
from spatial_relations_ros.facts.model import CONFIRMED, FALSE, REJECTED, TRUE, FactSettings, Verdict
from spatial_relations_ros.knowledge import Knowledge
from spatial_relations_ros.ros.messages.facts import from_fact_array, to_fact_array
from spatial_relations_ros.world.clock import StreamClock


def test_a_steady_relation_becomes_a_fact_with_what_follows_from_it():
    world = stacked()
    true = {" ".join(fact.triple).strip() for fact in world.state.board.snapshot().facts if fact.truth == TRUE}
    assert true == {
        "cup_1 on book_1",
        "book_1 under cup_1",
        "cup_1 left_of book_1",
        "book_1 right_of cup_1",
        "cup_1 clear",
    }
    assert world.truth("book_1 clear") == FALSE
    assert world.fact().confidence == pytest.approx(0.95)


@pytest.mark.parametrize("rate", [1, 5, 30])
def test_one_wrong_frame_changes_nothing_at_any_rate(rate):
    world = stacked(rate=rate)
    assert not world.show(1 / rate, BOTH) + world.show(1, BOTH, "cup on book", "cup left_of book")


@pytest.mark.parametrize("rate", [5, 10, 60])
def test_a_true_change_takes_the_same_seconds_at_any_rate(rate):
    world = stacked(rate=rate)
    world.show(0.4, BOTH)
    assert world.truth() == TRUE
    world.show(0.2, BOTH)
    assert world.truth() == FALSE


@pytest.mark.parametrize(("chance", "truth"), [(0.49, TRUE), (0.3, FALSE)])
def test_a_frame_weighs_as_much_as_its_probability_is_clear(chance, truth):
    world = stacked()
    world.show(1, BOTH, "cup on book", chance=chance)
    assert world.truth() == truth


@pytest.mark.parametrize(("score", "truth"), [(0.02, UNKNOWN), (0.3, TRUE), (0, TRUE)])
def test_a_box_that_its_detector_hardly_believes_makes_no_fact(score, truth):
    world = World()
    for step in range(300):
        view = scene_of(at(step / 10), BOTH, ["cup on book"])
        world.state.take(replace(view, objects=(replace(view.objects[0], score=score), view.objects[1])))
    assert (world.truth(), world.truth("book_1 clear")) == (truth, FALSE if truth == TRUE else UNKNOWN)


def test_fact_survives_a_short_occlusion_and_then_turns_unknown():
    world = stacked()
    world.show(2, ["book"])
    assert (world.truth(), world.fact().seen, world.truth("cup_1 left_of book_1")) == (TRUE, False, UNKNOWN)
    changes = world.show(9, ["book"])
    assert (world.truth(), world.truth("book_1 clear")) == (UNKNOWN, TRUE)
    assert ON in [fact.triple for fact in changes]
    world.show(20, ["book"])
    assert (world.state.names, world.truth("book_1 clear")) == (["book_1"], TRUE)


def test_left_and_right_last_between_the_frames_of_a_slow_detector():
    world = World(rate=1 / 3)
    world.show(12, BOTH, "cup left_of book")
    assert not world.state.pass_time(at(14.9)) + world.show(3, BOTH, "cup left_of book")
    assert (world.truth("cup_1 left_of book_1"), world.fact("cup_1 left_of book_1").seen) == (TRUE, True)
    world.state.pass_time(at(22))
    assert world.truth("cup_1 left_of book_1") == UNKNOWN


def test_left_and_right_expire_over_one_pause_of_a_fast_detector():
    world = stacked()
    world.seconds += 3
    world.show(0.1, ["book"])
    assert world.truth("cup_1 left_of book_1") == UNKNOWN


def test_facts_go_stale_when_input_stops():
    world = stacked()
    world.state.pass_time(at(5))
    assert (world.truth(), world.fact().seen) == (TRUE, False)
    world.state.pass_time(at(12))
    assert world.truth() == UNKNOWN


def test_what_vanished_in_a_container_is_still_there_until_input_stops():
    world = World(rate=5)
    world.show(2, ["ball", "bowl", "cup"], "ball in bowl")
    world.show(60, ["bowl", "cup"])
    assert (world.truth("ball_1 in bowl_1"), world.fact("ball_1 in bowl_1").seen, world.truth("cup_1 clear")) == (
        TRUE,
        False,
        TRUE,
    )
    world.state.pass_time(at(75))
    assert world.truth("ball_1 in bowl_1") == UNKNOWN


def test_fresh_evidence_breaks_a_cycle_with_a_hidden_object():
    world = World()
    world.show(1, ["a", "b"], "a on b")
    world.show(1, ["b", "c"], "b in c")
    world.show(1, ["c", "a"], "c on a")
    assert [world.truth(phrase) for phrase in ("a_1 on b_1", "b_1 in c_1", "c_1 on a_1")] == [FALSE, TRUE, TRUE]


@given(st.integers(0, 2**32))
def test_no_sequence_yields_an_impossible_state(seed):
    rng, state, seconds = (
        np.random.default_rng(seed),
        Knowledge(FactSettings(memory=3, forget_after=1, overrule=True)),
        0.0,
    )
    for _ in range(12):
        ids = [name for name in "abcde" if rng.random() < 0.8]
        scene = scene_of(0, ids)
        scene.prediction.probabilities[:] = rng.random(scene.prediction.holds.shape)
        scene.prediction.holds[:] = scene.prediction.probabilities > rng.choice(
            [0.3, 0.7]
        )  # with no regard for the rules
        for _ in range(rng.integers(1, 5)):
            seconds += rng.choice([0.03, 0.3, 0.3, 2])
            state.take(replace(scene, stamp_ns=at(seconds)))
            if len(state.names) > 1 and rng.random() < 0.4:
                subject, other = rng.choice(state.names, 2, replace=False).tolist()
                triple = (subject, str(rng.choice(["on", "in", "above", "next_to", "behind"])), other)
                if rng.random() < 0.5:
                    state.impose(triple, rng.random() < 0.7, at(seconds))
                else:
                    revision = state.board.query(triple)[0].revision
                    state.attach(
                        Verdict(triple, rng.choice([CONFIRMED, REJECTED]), "", epoch=state.epoch, revision=revision)
                    )
            truths = state.board.snapshot().truths
            assert_obeys_rules(truths[..., :9] == TRUE)
            supports = (truths[..., :2] == TRUE).any(-1)
            assert not np.linalg.matrix_power(supports.astype(int), len(supports) or 1).any()
            on, clear = truths[..., PREDICATES.index("on")], state.board.snapshot().one_place("clear")
            assert (clear[(on == TRUE).any(0)] == FALSE).all()


def test_a_passing_false_detection_gets_no_name():
    world = stacked()
    world.show(0.2, [*BOTH, "ghost"], "cup on book")
    assert world.state.names == ["cup_1", "book_1"]


def test_the_frames_before_an_object_has_its_name_count_too():
    world = stacked()
    world.show(0.4, [*BOTH, "pen"], "cup on book", "pen on cup")
    assert world.truth("pen_1 on cup_1") == TRUE


def test_those_frames_do_not_count_twice_for_the_other_objects():
    world = stacked()
    world.show(0.4, [*BOTH, "pen"])
    assert ("pen_1" in world.state.names, world.truth()) == (True, TRUE)


def test_names_are_valid_in_pddl_and_never_reused():
    world = World(name_prefix="Left Arm")
    world.show(1, ["dining table", "41", "Café", "桌"])
    assert world.state.names == [
        "left_arm_dining_table_1",
        "left_arm_object_41_1",
        "left_arm_cafe_1",
        "left_arm_object_1",
    ]
    world.state.forget("left_arm_cafe_1")
    world.show(11, [])
    world.show(1, ["Café"])
    assert world.state.names[-1] == "left_arm_cafe_2"


@pytest.mark.parametrize("away", [2, 60])
def test_a_block_that_was_carried_off_regains_its_name(away):
    world, looks = World(rate=5), {"block-1": RED, "block-2": GREEN, "block-3": GREEN, "block-4": RED}
    world.show(1, ["block-1", "block-2"], looks=looks)
    world.show(away, [])
    world.show(1, ["block-3", "block-4"], looks=looks)
    assert [world.state.name_of(track) for track in ("block-3", "block-4")] == ["block_2", "block_1"]


def test_twins_regain_their_names_by_place_and_otherwise_get_new_ones():
    world, places = World(), {"cup-1": 0, "cup-2": 200, "cup-3": 205, "cup-4": 900}
    world.show(1, ["cup-1", "cup-2"], places=places)
    world.show(1, ["cup-3"], places=places)
    assert world.state.name_of("cup-3") == "cup_2"
    world.show(1, [])
    world.show(1, ["cup-4"], places=places)
    assert world.state.name_of("cup-4") == "cup_3"


def test_a_track_that_breaks_in_place_keeps_its_name_whatever_its_colour():
    world, options = World(), {"looks": {"cup-1": RED, "cup-2": GREEN}, "places": {"cup-1": 0, "cup-2": 3}}
    world.show(1, ["cup-1"], **options)
    world.show(1, ["cup-2"], **options)
    assert world.state.names == ["cup_1"]


def test_an_object_hidden_by_a_placed_one_keeps_its_name_though_it_shows_the_others_colour():
    def show(seconds, *blocks):
        for _ in range(round(seconds * 5)):
            world.seconds += 0.2
            scene = scene_of(at(world.seconds), [name for name, _, _ in blocks])
            objects = [
                replace(o, box=box, appearance=look) for o, (_, box, look) in zip(scene.objects, blocks, strict=True)
            ]
            world.state.take(replace(scene, objects=tuple(objects)))

    world, standing = World(), ("block-2", (240, 195, 290, 245), GREEN)
    show(1, ("block-1", (430, 130, 490, 200), RED), standing)
    show(1, standing)
    show(0.4)
    show(1, ("block-3", (200, 197, 275, 280), RED), ("block-4", (238, 195, 278, 230), RED))
    assert [world.state.name_of(track) for track in ("block-3", "block-4")] == ["block_1", "block_2"]


def test_a_second_camera_is_refused():
    world = stacked()
    with pytest.raises(FactError, match=r"'wrist' are ignored.*serves 'camera'"):
        world.show(1, BOTH, frame_id="wrist")
    assert world.truth() == TRUE


def test_a_jump_back_starts_a_new_epoch():
    state = stacked().state
    for step in range(4):
        with suppress(FactError):  # the first frames of a jump look like bad stamps
            state.take(scene_of(at(step / 10 - 0.3), BOTH))
    assert (state.epoch, state.names) == (2, [])
    assert "start anew" in state.world.notices[0]


def test_after_a_restart_upstream_a_name_still_means_the_same_thing():
    world, looks = World(), {"cup-1": RED, "cup-2": GREEN}
    world.show(1, ["cup-1"], looks=looks)
    world.show(1, ["cup-2", "cup-1"], epoch=2, looks=looks)
    assert (world.state.epoch, world.state.name_of("cup-1"), world.state.name_of("cup-2")) == (1, "cup_1", "cup_2")


@pytest.mark.parametrize("stamp", [1, at(-5), at(3600)])
def test_one_bad_stamp_loses_nothing(stamp):
    world = stacked()
    world.state.take(scene_of(at(1.05), ["book"]), at(1.05))
    with pytest.raises(FactError, match="out of step"):
        world.state.take(scene_of(stamp, ["book"]), at(1.06))
    world.show(0.5, ["book"])
    assert (world.state.epoch, world.truth()) == (1, TRUE)


@pytest.mark.slow
def test_the_state_stays_small_as_objects_come_and_go():
    world = World(rate=2, max_objects=8)
    for number in range(600):
        world.show(1, [f"thing{number}"])
    assert len(world.state.names) == 8
    assert len(world.state.world.objects) == len(world.state.world._owners["camera"]) == 512


def test_wildcards_and_unknown_names():
    state = stacked().state
    assert [fact.triple for fact in state.board.query(("*", "on", "book_1"))] == [ON]
    assert [fact.subject for fact in state.board.query(("", "clear", ""))] == ["cup_1"]
    assert len(state.board.query(("cup_1", "", ""), everything=True)) == 10
    with pytest.raises(FactError, match="known: cup_1, book_1"):
        state.board.query(("mug_1", "on", ""))
    with pytest.raises(FactError, match="known: on, in"):
        state.board.query(("", "atop", ""))


def test_only_a_newer_image_that_agrees_confirms_a_fact():
    world = stacked()
    asked = at(world.seconds)
    assert not world.state.board.shown_after(ON, TRUE, asked)
    world.show(0.2, BOTH)
    assert (world.truth(), world.state.board.shown_after(ON, TRUE, asked)) == (TRUE, False)
    world.show(0.1, BOTH, "cup on book")
    assert world.state.board.shown_after(ON, TRUE, asked)


def test_an_edit_holds_against_older_images_and_yields_to_newer_ones():
    world = stacked()
    world.state.impose(("cup_1", "in", "book_1"), True, at(world.seconds + 1))
    world.show(1, BOTH, "cup on book")
    assert (world.truth(), world.truth("cup_1 in book_1")) == (FALSE, TRUE)
    world.show(1, BOTH, "cup on book")
    assert (world.truth(), world.truth("cup_1 in book_1")) == (TRUE, FALSE)


def test_a_verdict_is_attached_and_changes_nothing_by_default():
    world = stacked()
    assert not world.judge(REJECTED)
    assert (world.truth(), world.fact().verdict, world.fact().verdict_reason) == (TRUE, REJECTED, "why")
    world.show(1, BOTH)
    assert not world.fact().verdict


def test_a_verdict_on_a_fact_that_has_changed_is_dropped():
    world = stacked()
    verdict = Verdict(ON, REJECTED, "", epoch=world.state.epoch, revision=world.fact().revision)
    world.show(1, BOTH)
    with pytest.raises(FactError, match="changed"):
        world.state.attach(verdict)


def test_an_overruling_expires_and_leaves_the_revision_alone():
    world = stacked(overrule=True, overrule_time=2)
    revision = world.fact().revision
    world.judge(REJECTED)
    world.show(1, BOTH, "cup on book")
    assert (world.truth(), world.fact().overruled, world.truth("book_1 clear")) == (FALSE, True, TRUE)
    world.show(1.5, BOTH, "cup on book")
    assert (world.truth(), world.fact().overruled, world.fact().revision) == (TRUE, False, revision)


def test_a_state_survives_its_message():
    snapshot = stacked().state.board.snapshot()
    back = from_fact_array(to_fact_array(KIT, snapshot))
    assert (back.facts, back.objects, back.epoch) == (snapshot.facts, snapshot.objects, snapshot.epoch)
    assert np.array_equal(back.truths, snapshot.truths)


def test_facts_age_correctly_when_the_camera_has_another_clock():
    clock = StreamClock()
    clock.note_stamp(at(0), at(1000))
    assert (clock.agrees, clock.stream_time(at(1002)), clock.capture_time(at(1002))) == (False, at(2), at(3))
    clock.note_stamp(at(1), at(1.3))
    clock.note_stamp(at(1), at(1.9))
    assert (clock.stream_time(at(2)), clock.capture_time(at(2))) == (at(1.7), at(2))
