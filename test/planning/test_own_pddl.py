"""The user's own domain and problem."""

import itertools
import pickle
import shutil

import numpy as np
import pytest
from helpers import DEMO, ROOT, at, outside_data, scene_of
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import OneshotPlanner, PlanValidator, get_environment

from spatial_relations_ros.core.errors import FactError, InputError
from spatial_relations_ros.facts.model import FactSettings
from spatial_relations_ros.hindsight.stacks import best_supports
from spatial_relations_ros.hindsight.steps import Steps
from spatial_relations_ros.knowledge import Knowledge
from spatial_relations_ros.planning.meanings import label_for
from spatial_relations_ros.planning.plans import read_plan
from spatial_relations_ros.planning.problem_sync import difference

DOMAIN, PROBLEM = (ROOT / "test/planning/blocks" / name for name in ("domain.pddl", "problem.pddl"))


def knowing(*true, domain=DOMAIN, problem=PROBLEM, **settings):
    knowledge = Knowledge(FactSettings(domain=str(domain), problem=str(problem), **settings))
    knowledge.impose(("", "hand_empty", ""), True, at(0))
    for step in range(5):
        knowledge.take(scene_of(at(step / 4), ["cup", "book"], true))
    return knowledge


def plan_for(problem, domain=DOMAIN):
    with OneshotPlanner(name="pyperplan") as planner:
        return planner.solve(PDDLReader().parse_problem_string(domain.read_text(), problem)).plan


def test_the_problem_keeps_its_names_its_goal_and_what_no_camera_sees():
    knowledge = knowing("cup on book")
    assert "Kept as the problem has them: charged" in knowledge.mapping.summary()
    text = pickle.loads(pickle.dumps(knowledge.state())).pddl()
    assert "(on cup book)" in text and "(charged r2)" in text and "(on-table cup)" not in text
    assert [step.action.name for step in plan_for(text).actions] == ["unstack", "put-down", "pick-up", "stack"]


def test_an_action_is_checked_before_and_after_and_the_literals_that_fail_are_named():
    knowledge = knowing("cup on book")
    state = knowledge.state()
    assert (state.can("(unstack r2 cup book)"), state.can("(PICK-UP r2 book)")) == (True, False)
    assert (state.did("(stack r2 cup book)"), state.did("(stack r2 book cup)")) == (True, False)
    assert knowledge.inquiry.whether(("(pick-up r2 book)", "can", "")).failing == ("(clear book) is false",)
    for action, cause in (
        ("(fly r2)", "known: pick-up"),
        ("(pick-up cup r2)", "takes a robot"),
        ("(stack r2)", "takes 3"),
    ):
        with pytest.raises(FactError, match=cause):
            state.can(action)


def test_a_run_that_stops_is_told_at_which_step(tmp_path):
    (tmp_path / "plan").write_text("; found\n0.000: (STACK r2 cup book) [1.0]\nstep 1: unstack r2 cup book\n")
    before, after = knowing(), knowing("cup on book")
    steps = Steps(read_plan(tmp_path / "plan", before.mapping))
    steps.add(0, before.inquiry)
    steps.add(4, after.inquiry)
    first, second = steps.outcomes(after.inquiry)
    assert (first["outcome"], first["seconds"], second["outcome"]) == ("success", 4, "failure")
    assert "(on cup book) is true" in second["reason"]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("domain", "(holding ?r ?x)\n", "(holding ?r ?x\n", r"domain.pddl, line \d+"),
        ("problem", "(on book cup)", "(on book mug)", "problem.pddl, line 4: .*mug"),
        ("problem", "r2 - robot", "r2 - droid", "problem.pddl, line 2: .*droid"),
    ],
)
def test_bad_pddl_gets_its_file_and_line(tmp_path, file, old, new, cause):
    files = {"domain": shutil.copy(DOMAIN, tmp_path), "problem": shutil.copy(PROBLEM, tmp_path)}
    (path := tmp_path / f"{file}.pddl").write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        knowing(**files)


def test_a_mapping_overrides_and_one_that_does_not_fit_names_its_line(tmp_path):
    (mapping := tmp_path / "m.yaml").write_text("labels:\n  cup: book\n  book: cup\n")
    assert knowing("cup on book", mapping=str(mapping)).state().holds("(on book cup)")
    mapping.write_text("predicates:\n  clear: clear\n  on: charged\n")
    with pytest.raises(InputError, match="line 3: on is about 2 objects"):
        knowing(mapping=str(mapping))


def test_no_break_spaces_are_spaces(tmp_path):
    (problem := tmp_path / "p.pddl").write_text(PROBLEM.read_text().replace(" ", "\u00a0"))
    (mapping := tmp_path / "m.yaml").write_text("labels: {cup: red\u00a0mug}")
    assert knowing(problem=problem, mapping=str(mapping)).mapping.labels == {"cup": "red mug", "book": "book"}


def test_the_bridge_sends_the_problems_own_names_and_leaves_other_predicates_alone():
    knowledge = knowing("cup on book")
    change = difference(knowledge.board.snapshot(), knowledge.mapping, {("charged", "r2"), ("on-table", "cup")})
    assert {("on", "cup", "book"), ("arm-empty", "r2")} <= set(change.add) and change.remove == [("on-table", "cup")]


def test_a_name_and_its_type_give_the_label():
    names = ("green", "green_block", "block-green", "b1", "mug2")
    assert [label_for(name, "block") for name in names] == [*["green block"] * 3, "block", "mug"]


@pytest.mark.parametrize("seed", range(5))
def test_the_chosen_towers_are_the_best_of_all_that_are_possible(seed):
    scores = np.random.default_rng(seed).normal((1, 1, 1, 1, 0), size=(4, 5))

    def is_possible(supports):
        below, loads = list(range(4)), [each for each in supports if each < 4]
        for _ in range(4):
            below = [(*supports, 4)[thing] for thing in below]
        return set(below) == {4} and len(loads) == len(set(loads))

    best = max(filter(is_possible, itertools.product(range(5), repeat=4)), key=lambda s: scores[range(4), s].sum())
    assert best_supports(scores, np.ones(4, bool))[0] == list(best)


@pytest.mark.usefixtures("shared_towers")
def test_a_photo_is_grounded_and_a_thing_that_is_not_in_it_makes_it_unsure(cli, tmp_path):
    for other, expected in (("", 0), (" giraffe", 3)):
        text = PROBLEM.read_text().replace("Cup book", f"cup book{other}").replace("book", "saucer")
        (problem := tmp_path / "p.pddl").write_text(text)
        status, out, err = cli("ground", DEMO / "coffee.jpg", "--domain", DOMAIN, "--problem", problem)
        assert (status, "(on cup saucer)" in out, "Not found: giraffe" in err) == (expected, True, bool(other))


@pytest.mark.usefixtures("shared_towers")
def test_a_plan_from_photos_of_real_blocks_is_valid_in_the_true_state(cli, monkeypatch):
    monkeypatch.setattr(get_environment(), "error_used_name", False)  # Its robot is called robot.
    folder, domain = outside_data("data/blocks/003"), outside_data("data/blocks/domain.pddl")
    out = cli("ground", *folder.glob("*.jpg"), "--domain", domain, "--problem", folder / "problem.pddl")[1]
    true = PDDLReader().parse_problem(domain, folder / "problem.pddl")
    steps = [f"({' '.join([s.action.name, *map(str, s.actual_parameters)])})" for s in plan_for(out, domain).actions]
    with PlanValidator(name="sequential_plan_validator") as validator:
        assert steps and validator.validate(true, PDDLReader().parse_plan_string(true, "\n".join(steps)))
