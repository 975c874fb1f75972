from contextlib import suppress

import numpy as np
import pytest
from helpers import assert_obeys_rules, at
from hypothesis import given
from hypothesis import strategies as st
from phrases import BOTH, GREEN, RED, World, stacked

from spatial_relations_ros.core.errors import FactError, InputError
from spatial_relations_ros.core.predicates import UNKNOWN
from spatial_relations_ros.facts.model import CONFIRMED, FALSE, TRUE
from spatial_relations_ros.planning.mapping import Mapping
from spatial_relations_ros.planning.pddl import write_problem
from spatial_relations_ros.planning.words import describe

OWN = """
regions:
  dock: {box: [0, 0, 100, 100]}
asserted: {washed: 1, door_open: 0}
questions:
  full: {ask: "Is it full?", labels: [cup]}
rules:
  stacked ?a: (exists (?b) (on ?a ?b))
  ready ?a: (and (washed ?a) (clear ?a) (not (held ?a)))
  all_docked: (forall (?a) (imply (is ?a cup) (at ?a dock)))
"""
PLACES = {"cup": 10, "book": 300}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "own.yaml"
    path.write_text(OWN)
    return str(path)


def test_rules_and_regions_follow_the_facts(own):
    world = World(user_predicates=own)
    world.show(1, BOTH, "cup on book", places=PLACES)
    asked = ("cup_1 stacked", "book_1 stacked", "cup_1 at dock", "book_1 at dock", "all_docked")
    assert [world.truth(fact) for fact in asked] == [TRUE, FALSE, TRUE, FALSE, TRUE]
    assert world.state.board.shown_after(("cup_1", "stacked", ""), TRUE, at(0.9))
    assert "cup_1 is at dock" in describe(world.state.board.snapshot(), world.state.predicates)
    changes = world.show(1, BOTH, places=PLACES)
    assert (("cup_1", "stacked", ""), FALSE) in [(fact.triple, fact.truth) for fact in changes]


def test_only_the_robot_asserts_and_nobody_edits_a_rule(own):
    world = stacked(user_predicates=own)
    assert world.truth("cup_1 ready") == world.truth("cup_1 washed") == UNKNOWN
    world.state.impose(("cup_1", "washed", ""), True, at(1))
    world.show(3, BOTH, "cup on book")
    assert world.truth("cup_1 ready") == TRUE
    with pytest.raises(FactError, match="derived"):
        world.state.impose(("cup_1", "ready", ""), False, at(4))


def test_a_question_is_unknown_until_answered_and_again_when_its_object_changes(own):
    world = World(user_predicates=own)
    world.show(1, BOTH, looks={"cup": RED})
    assert (world.truth("cup_1 full"), world.truth("book_1 full")) == (UNKNOWN, FALSE)
    world.judge(CONFIRMED, ("cup_1", "full", ""))
    world.show(3, BOTH, looks={"cup": RED})
    assert world.truth("cup_1 full") == TRUE
    world.show(3, BOTH, looks={"cup": GREEN})
    assert world.truth("cup_1 full") == UNKNOWN


def test_they_reach_pddl_through_a_mapping(own, tmp_path):
    (tmp_path / "m.yaml").write_text(
        "domain: d\npredicates: {at: at, stacked: piled}\ndefault_type: item\nregion_type: zone"
    )
    world = World(user_predicates=own, mapping=str(tmp_path / "m.yaml"))
    world.show(1, BOTH, "cup on book", places=PLACES)
    text = write_problem(world.state.board.snapshot(), world.mapping, "book_1 at dock").text
    assert all(part in text for part in ("dock - zone", "(at cup_1 dock)", "(piled cup_1)", "(and (at book_1 dock))"))


def test_a_label_stands_for_any_object_that_has_it():
    world = World()
    world.show(1, ["cup-a", "cup-b", "tray"], "cup-b on tray")
    found = world.knowledge.inquiry.ask(("cup", "on", "tray_1"), False)
    assert [fact.subject for fact in found] == [world.state.name_of("cup-b")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rules: {'x ?a': '__import__(1)'}", r"rules\.x \?a: .*one formula"),
        ("rules: {'x ?a': '(onn ?a ?a)'}", r"rules\.x \?a: .*did you mean on"),
        ("rules: {'x ?a': '(x ?a)'}", r"no predicate 'x' above"),
        ("rules: {'clear ?a': '(held ?a)'}", "is taken"),
        ("regions: {dock: {corner: [0, 0]}}", r"regions\.dock: give"),
        ("asserted: {open: 3}", r"asserted\.open"),
        ("version: 2", "upgrade"),
    ],
)
def test_a_wrong_file_fails_at_the_start_and_names_the_entry(tmp_path, text, words):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        World(user_predicates=str(tmp_path / "own.yaml"))


def test_labels_are_compared_whole_in_any_script():
    types = {"杯子1": "cup", "盘子1": "plate", "Чашка": "cup", "красный box": "red", "синий box": "blue"}
    mapping = Mapping("d", {"on": "on"}, types=types)
    assert [mapping.type_of(label) for label in ("盘子1", "синий box", "box", "чашка")] == ["plate", "blue", "", "cup"]


@given(seed=st.integers(0, 2**32))
def test_no_sequence_of_picks_signals_and_edits_yields_an_impossible_state(own, seed):
    rng, world = np.random.default_rng(seed), World(user_predicates=own, memory=2, forget_after=1)
    state, places, has_signal = (
        world.state,
        dict(zip("abcd", (0.0, 150.0, 300.0, 450.0), strict=True)),
        rng.random() < 0.5,
    )
    for _ in range(10):
        ids, moving = [name for name in places if rng.random() < 0.8], rng.choice(list(places))
        true = [
            f"{s} {rng.choice(['on', 'in', 'above'])} {o}" for s in ids for o in ids if s != o and rng.random() < 0.2
        ]
        if has_signal:
            state.signal(str(rng.integers(2)), rng.random() < 0.5, at(world.seconds))
        if state.names:
            with suppress(FactError):
                state.impose(
                    (rng.choice(state.names), rng.choice(["held", "washed"]), ""), rng.random() < 0.6, at(world.seconds)
                )
        for _ in range(rng.integers(2, 9)):
            places[moving] += 15
            world.show(0.1, ids, *true, places=places)
            snapshot = state.board.snapshot()
            truths, (held, clear, loose, ready, washed) = (
                snapshot.truths == TRUE,
                (snapshot.one_place(name) == TRUE for name in ("held", "clear", "loose", "ready", "washed")),
            )
            assert_obeys_rules(truths[..., :9])
            rests = truths[..., :2].any((1, 2))
            assert not (held & (rests | loose)).any() and not (loose & rests).any()
            assert not (clear & truths[..., 0].any(0)).any()
            assert not (held.any() and snapshot.propositions["hand_empty"] == TRUE)
            assert not has_signal or held.sum() <= 2
            assert ((snapshot.one_place("stacked") == TRUE) == truths[..., 0].any(1)).all()
            assert (ready == (washed & clear & (snapshot.one_place("held") == FALSE))).all()
