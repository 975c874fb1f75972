"""Closed loops in real time: nothing waits for the nodes."""

import json
import re

from agent import tools_of
from behaviour_tree import stack_two_blocks
from live import launch
from restack import plan_for
from simulated_robot import SimulatedRobot


def test_a_behaviour_tree_tries_again_after_a_slip(probe):
    with launch(probe), SimulatedRobot(probe, seed=1, slips=[True]) as robot:
        assert stack_two_blocks(probe, robot) == ([False, True], [True], True)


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
