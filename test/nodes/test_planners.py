"""The planners' clients. In the slow tests they close the loop in real time, and nothing waits for the nodes."""

import json
import re

import pytest
from agent import tools_of
from behaviour_tree import Confirm, stack_two_blocks
from fact_rig import running
from helpers import ROOT
from live import launch
from py_trees.common import Status
from restack import PDDL, plan_for
from simulated_robot import SimulatedRobot

from spatial_relations_ros.action import WaitForFact
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.srv import EditFacts, GetProblem

BLOCKS = ROOT / "test/planning/blocks"


def test_a_behaviour_succeeds_on_what_is_shown_and_fails_on_what_is_not(probe):
    with running(probe):
        for behaviour, outcome in (
            (Confirm(probe, "goal", "cup on book", 30.0), Status.SUCCESS),
            (Confirm(probe, "goal", "cup held", 0.3), Status.FAILURE),
        ):
            wait_until(lambda each=behaviour: each.tick_once() or each.status != Status.RUNNING, "an outcome", 60)
            assert behaviour.status == outcome


def test_a_wait_for_an_action_of_the_users_problem_names_the_literals_that_fail(probe, tmp_path):
    def wait(predicate, action, timeout):
        goal = probe.start_goal(WaitForFact, "wait_for_fact", subject=action, predicate=predicate, timeout=timeout)
        return wait_until(probe.send(goal.get_result_async).result, "the result", 60).result

    text = (BLOCKS / "problem.pddl").read_text().lower().replace("cup", "cup_1").replace("book", "book_1")
    (problem := tmp_path / "problem.pddl").write_text(text)
    with running(probe, domain=BLOCKS / "domain.pddl", problem=problem):
        probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.ASSERT, predicate="hand_empty")
        assert wait("can", "(unstack r2 cup_1 book_1)", 30.0).success
        assert wait("did", "(stack r2 cup_1 book_1)", 30.0).success
        assert "(clear book_1) is false" in wait("can", "(pick-up r2 book_1)", 0.3).error
        assert "(charged r2)" in probe.call(GetProblem, "get_problem").problem


def test_an_agents_tools_follow_the_running_nodes(probe):
    with running(probe) as camera, tools_of("--ros", "--namespace", probe.node.get_namespace()) as call:
        assert call("wait_for", subject="cup on book", timeout=60) == "confirmed"
        assert call("wait_for", subject="cup held", timeout=0.3) != "confirmed"
        assert json.loads(call("locate", subject="cup"))["name"] == "cup_1"
        assert "(on cup_1 book_1)" in call("pddl", goal="cup_1 clear")
        camera.ids = ["cup", "book", "bowl"]
        wait_until(lambda: "bowl_1 was found" in call("recent_events"), "the event")


@pytest.mark.slow
def test_a_behaviour_tree_tries_again_after_a_slip(probe):
    with launch(probe, **PDDL), SimulatedRobot(probe, seed=1, slips=[True]) as robot:
        assert stack_two_blocks(probe, robot) == ([False, True], [True], True)


@pytest.mark.slow
def test_an_agent_restacks_blocks_through_the_tools_and_no_slip_is_confirmed(probe):
    with (
        launch(probe),
        SimulatedRobot(probe, seed=1, slips=[True]) as robot,
        tools_of("--ros", "--namespace", probe.node.get_namespace()) as call,
    ):
        assert call("wait_for", subject="not block_4 held", timeout=120) == "confirmed"
        blocks = {
            f"block_{n}": robot.block_at(json.loads(call("locate", subject=f"block_{n}"))["box"]) for n in (1, 2, 3, 4)
        }
        top, bottom = (name for name, block in blocks.items() if block in robot.cell.clear_blocks()[:2])
        answers = []
        while plan := plan_for(call("pddl", goal=f"{top} on {bottom}")):
            action, name, *onto = plan[0]
            if is_pick := action in ("pick_up", "unstack"):
                robot.pick(blocks[name])
            else:
                robot.place(blocks[onto[0]] if onto else None)
            goal = f"{name} held" if is_pick else f"{name} on {onto[0]}" if onto else f"{name} loose"
            answers.append(call("wait_for", subject=goal, timeout=5) == "confirmed")
            assert len(answers) < 10
        assert (answers, robot.cell.holds(blocks[top], "on", blocks[bottom])) == ([False, True, True], True)
        assert re.search(rf"{top} was picked\n.*{top} was placed on {bottom}", call("recent_events"))
