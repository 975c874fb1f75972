"""A py_trees tree that confirms a pick and a place with `wait_for_fact`, and tries again after a slip.

    tools/in-env python examples/behaviour_tree.py

With py_trees_ros, an `action_clients.FromConstant` for the action `wait_for_fact` takes the place of `Confirm`.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import py_trees
from py_trees.common import Status
from simulated_robot import SimulatedRobot

from spatial_relations_ros.action import WaitForFact
from spatial_relations_ros.lab.harness.probe import Probe, isolate
from spatial_relations_ros.msg import FactArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.nodes.support.subscriptions import LATCHED

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools"))
from launch_xml import Launch


class Confirm(py_trees.behaviour.Behaviour):
    """Succeeds once a new image shows the fact, and fails if none does in time."""

    def __init__(self, client: Probe, goal: str, timeout: float = 5.0):
        super().__init__(goal)
        self._client, self._timeout, self.answers = client, timeout, list[bool]()

    def initialise(self) -> None:
        fields = {"subject": self.name, "predicate": "goal", "timeout": self._timeout}
        self._result = self._client.send(
            self._client.start_goal(WaitForFact, "wait_for_fact", **fields).get_result_async
        )

    def update(self) -> Status:
        if not self._result.done():
            return Status.RUNNING
        self.answers.append(self._result.result().result.success)
        return Status.SUCCESS if self.answers[-1] else Status.FAILURE


class Act(py_trees.behaviour.Behaviour):
    def __init__(self, name: str, action: Callable[[], None]):
        super().__init__(name)
        self._action = action

    def update(self) -> Status:
        self._action()
        return Status.SUCCESS


def stack_two_blocks(probe: Probe, robot: SimulatedRobot) -> tuple[list[bool], list[bool], bool]:
    """Returns the answers about the picks and about the place, and whether the block truly is on the other."""
    facts = probe.listen(FactArray, "facts", LATCHED, keep=1)
    wait_until(lambda: facts and sum(item.seen for item in facts[-1].objects) == robot.cell.blocks, "the blocks", 120)
    names = {robot.block_at(item.sighting.box): item.name for item in facts[-1].objects}
    block, target = robot.cell.clear_blocks()[:2]
    held, placed = Confirm(probe, f"{names[block]} held"), Confirm(probe, f"{names[block]} on {names[target]}")
    pick = py_trees.composites.Sequence("pick", True, [Act("grasp", lambda: robot.pick(block)), held])
    steps = [py_trees.decorators.Retry("retry", pick, num_failures=3), Act("put", lambda: robot.place(target)), placed]
    tree = py_trees.composites.Sequence("stack", True, steps)
    while tree.status not in (Status.SUCCESS, Status.FAILURE):
        tree.tick_once()
        time.sleep(0.05)
    return held.answers, placed.answers, robot.cell.holds(block, "on", target)


if __name__ == "__main__":
    isolate()
    with Launch(namespace="tree"), Probe("tree") as probe, SimulatedRobot(probe, seed=1, slips=[True]) as robot:
        print("Picks confirmed: {}. Places confirmed: {}. Truly stacked: {}.".format(*stack_two_blocks(probe, robot)))
