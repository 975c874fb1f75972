"""A py_trees tree that checks each step of a plan before and after it, and tries again after a slip.

    tools/in-env python examples/behaviour_tree.py

With py_trees_ros, an `action_clients.FromConstant` for the action `wait_for_fact` takes the place of `Confirm`.
"""

import time
from collections.abc import Callable

import py_trees
from py_trees.common import Status
from py_trees.composites import Sequence
from restack import PDDL, Launch, plan_for
from simulated_robot import SimulatedRobot

from spatial_relations_ros.action import WaitForFact
from spatial_relations_ros.lab.harness.probe import Probe, isolate
from spatial_relations_ros.msg import FactArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.nodes.support.subscriptions import LATCHED
from spatial_relations_ros.srv import EditFacts, GetProblem


class Confirm(py_trees.behaviour.Behaviour):
    """Succeeds once a new image shows that an action `can` be done or `did` happen, or that a `goal` holds."""

    def __init__(self, client: Probe, predicate: str, subject: str, timeout: float = 5.0):
        super().__init__(f"{predicate} {subject}")
        self._client, self.answers = client, list[bool]()
        self._fields = {"subject": subject, "predicate": predicate, "timeout": timeout}

    def initialise(self) -> None:
        wait = self._client.start_goal(WaitForFact, "wait_for_fact", **self._fields)
        self._result = self._client.send(wait.get_result_async)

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
    probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.ASSERT, predicate="hand_empty")
    goal, tree, checks = f"{names[block]} on {names[target]}", Sequence("plan", True), []
    plan = wait_until(lambda: plan_for(probe.call(GetProblem, "get_problem", goal=goal).problem), "a plan")
    for words, move in zip(plan, (lambda: robot.pick(block), lambda: robot.place(target)), strict=True):
        checks.append(did := Confirm(probe, "did", action := f"({' '.join(words)})"))
        step = Sequence(action, True, [Confirm(probe, "can", action), Act("move", move), did])
        tree.add_child(py_trees.decorators.Retry("retry", step, num_failures=3))
    while tree.status not in (Status.SUCCESS, Status.FAILURE):
        tree.tick_once()
        time.sleep(0.05)
    return checks[0].answers, checks[1].answers, robot.cell.holds(block, "on", target)


if __name__ == "__main__":
    isolate()
    with Launch(namespace="tree", **PDDL), Probe("tree") as probe, SimulatedRobot(probe, seed=1, slips=[True]) as robot:
        print("Picks confirmed: {}. Places confirmed: {}. Truly stacked: {}.".format(*stack_two_blocks(probe, robot)))
