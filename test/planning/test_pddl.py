from dataclasses import replace

import pytest
from helpers import ROOT, at, scene_of
from hypothesis import example, given, settings
from hypothesis import strategies as st
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import OneshotPlanner

from spatial_relations_ros.core.errors import FactError, InputError
from spatial_relations_ros.facts.model import FactSettings
from spatial_relations_ros.knowledge import Knowledge
from spatial_relations_ros.planning.mapping import read_mapping
from spatial_relations_ros.planning.pddl import snapshot_of, write_problem
from spatial_relations_ros.planning.problem_sync import difference

MAPPING, READER = read_mapping(), PDDLReader()
OWN = """
domain: kitchen
predicates: {on: supports, in: inside}
swapped: [on]
types: {cup: item, Dining Table: furniture}
argument_types: {supports: [furniture, item]}
"""


def parse(text):
    return READER.parse_problem_string((ROOT / "config/domain.pddl").read_text(), text)


def state_of(ids, *true):
    state = Knowledge(FactSettings())
    state.impose(("", "hand_empty", ""), True, at(0))
    for step in range(5):
        state.take(scene_of(at(step / 4), ids, true))
    return state


def plan(state, goal):
    with OneshotPlanner(name="pyperplan-opt") as planner:
        return [
            str(action)
            for action in planner.solve(parse(write_problem(state.board.snapshot(), MAPPING, goal).text)).plan.actions
        ]


def test_the_durative_domain_has_the_same_actions():
    plain, durative = (READER.parse_problem(ROOT / "config" / name) for name in ("domain.pddl", "domain_durative.pddl"))
    assert [str(fluent) for fluent in plain.fluents] == [str(fluent) for fluent in durative.fluents]
    for action, lasting in zip(plain.actions, durative.actions, strict=True):
        (conditions,), (precondition,) = lasting.conditions.values(), action.preconditions
        assert set(map(str, conditions)) == set(
            map(str, precondition.args if precondition.is_and() else [precondition])
        )
        assert {str(effect) for effects in lasting.effects.values() for effect in effects} == set(
            map(str, action.effects)
        )


def test_a_real_planner_restacks_with_no_table_detected():
    expected = ["unstack(cup_1, book_1)", "put_down(cup_1)", "pick_up(book_1)", "stack(book_1, cup_1)"]
    assert plan(state_of(["cup", "book"], "cup on book"), "(on book_1 cup_1)") == expected


def test_a_table_has_room_for_more_and_a_bowl_takes_things_in():
    state = state_of(["ball", "bowl", "table", "pen"], "ball in bowl", "bowl on table", "pen on table")
    assert sorted(plan(state, "ball_1 on table_1 and pen_1 in bowl_1")) == [
        "pick_from(pen_1, table_1)",
        "place_on(ball_1, table_1)",
        "put_in(pen_1, bowl_1)",
        "take_out(ball_1, bowl_1)",
    ]


@settings(max_examples=20)
@given(
    st.lists(
        st.one_of(st.text(max_size=12), st.sampled_from(["on", "thing", "and", "a", "A", "a_1"])),
        max_size=4,
        unique=True,
    )
)
@example(["41", "dining table", "é) (:goal", "stack", "hand_empty", "pick_and_place", "scene", "object", "clear"])
def test_every_problem_parses_whatever_the_labels(labels):
    scene = scene_of(0, labels)
    for snapshot in (state_of(labels).board.snapshot(), snapshot_of(scene, MAPPING)):
        assert len(parse(write_problem(snapshot, MAPPING).text).all_objects) == len(labels)


def test_unknown_facts_are_left_out_and_listed():
    state = state_of(["cup", "book"], "cup on book")
    state.pass_time(at(12))
    problem = write_problem(state.board.snapshot(), MAPPING)
    assert "(on " not in problem.text
    assert {"(on cup_1 book_1)", "(clear book_1)"} <= set(problem.unknown)


@pytest.mark.parametrize(
    "goal",
    ["(AND (on cup_1 book_1)\n(clear cup_1))", "cup_1 on book_1, clear cup_1", "cup_1 on book_1 and cup_1 clear"],
)
def test_goals_may_be_written_in_several_ways(goal):
    assert (
        "(:goal (and (on cup_1 book_1) (clear cup_1)))"
        in write_problem(state_of(["cup", "book"]).board.snapshot(), MAPPING, goal).text
    )


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ("(on mug_1 book_1)", "known: cup_1, book_1"),
        ("cup_1 astride book_1", "known: on, in"),
        ("(on cup_1)", "takes 2 objects"),
        ("(imply (clear cup_1) (clear book_1))", "cannot read"),
        ("(clear cup_1))) (:init (on cup_1 book_1)", "cannot read"),
        ("(" * 30000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_goal_is_explained(goal, cause):
    with pytest.raises(FactError, match=cause):
        write_problem(state_of(["cup", "book"]).board.snapshot(), MAPPING, goal)


def test_only_what_is_mapped_is_written_in_the_users_words(tmp_path):
    (tmp_path / "m.yaml").write_text(OWN)
    snapshot = state_of(["cup", "dining table-1", "cat"], "cup on cat").board.snapshot()
    truths = snapshot.truths.copy()
    truths[0, 1, 0] = 1
    text = write_problem(
        replace(snapshot, truths=truths), read_mapping(str(tmp_path / "m.yaml")), "cup_1 on dining_table_1"
    ).text
    assert " ".join(text.split()) == (
        "(define (problem scene) (:domain kitchen) (:objects cup_1 - item dining_table_1 - furniture) "
        "(:init (supports dining_table_1 cup_1)) (:goal (and (supports dining_table_1 cup_1))))"
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("in: inside", "atop: inside", "predicates.atop"),
        ("cup: item", "cup: My Item", "types.cup"),
        ("cup: item", "cup: vessel", "no label has the type item"),
        ("swapped", "swaped", "did you mean swapped"),
        ("domain: kitchen", "", "domain is missing"),
    ],
)
def test_a_wrong_mapping_names_the_entry(tmp_path, old, new, cause):
    (tmp_path / "m.yaml").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_mapping(str(tmp_path / "m.yaml"))


def test_predict_prints_a_problem_for_the_shipped_domain(cli, coffee):
    out = cli("predict", coffee[0], "--boxes", coffee[1], "--format", "pddl", "--goal", "cup_1 on table_1")[1]
    assert "on(cup_1, saucer_1)" in map(str, parse(out).explicit_initial_values)


def test_a_sync_sends_constants_unless_something_is_held_and_takes_back_what_has_turned_unknown():
    mapping, state = (
        replace(MAPPING, always=("hand_empty",), predicates={"on": "on"}),
        state_of(["cup", "book"], "cup on book"),
    )
    assert ("hand_empty",) in difference(state.board.snapshot(), mapping, set()).add
    assert ("hand_empty",) not in difference(state.board.snapshot(), mapping, {("holding", "cup_1")}).add
    state.pass_time(at(15))
    held = {("on", "cup_1", "book_1")}
    change = difference(state.board.snapshot(), mapping, held)
    assert change.remove == change.unknown == list(held)
