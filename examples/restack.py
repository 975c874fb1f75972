"""Closes the loop: rendered frames, the real nodes, a real planner, and moves in the simulator.

    tools/in-env python examples/restack.py --scenes 20

The detections have no ids, no table and no gripper, and there is no gripper signal. One grasp in five slips or drops
its block, unannounced. The planner sees only the text from `get_problem`, and `wait_for_fact` tells it whether a
step had its effects. The robot finds a block by the last sighting in `facts`, as a grasp planner would.
"""

import argparse
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import OneshotPlanner, get_environment

from spatial_relations_ros.action import WaitForFact
from spatial_relations_ros.core.files import shipped
from spatial_relations_ros.core.geometry.boxes import overlaps
from spatial_relations_ros.core.scene import SECOND, boxes_of
from spatial_relations_ros.io.messages.kit import nanoseconds
from spatial_relations_ros.lab.harness.probe import Probe, isolate
from spatial_relations_ros.lab.simulation.workcell import Workcell
from spatial_relations_ros.msg import FactArray, RelationArray
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.nodes.support.subscriptions import LATCHED
from spatial_relations_ros.srv import EditFacts, GetProblem, QueryFacts

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools"))
from launch_xml import Launch

PERIOD = 0.2  # of simulated time, which by default runs in lockstep with the nodes
MAX_STEPS = 30
PDDL = {"domain": shipped("config/domain.pddl"), "mapping": shipped("config/mapping.yaml")}
SLIPS, DROPS = 0.1, 0.1  # shares of the grasps


@dataclass
class Outcome:
    reached: bool = False
    moves: int = 0
    confirmed: int = 0
    failed: int = 0
    failed_but_confirmed: int = 0
    identity_switches: int = 0


def plan_for(problem: str) -> list[list[str]] | None:
    """Each action's name and arguments."""
    get_environment().credits_stream = None
    with OneshotPlanner(name="pyperplan-opt") as planner:
        plan = planner.solve(PDDLReader().parse_problem_string(PDDL["domain"].read_text(), problem)).plan
    return None if plan is None else [[step.action.name, *map(str, step.actual_parameters)] for step in plan.actions]


class Robot:
    def __init__(self, probe: Probe, lockstep: bool = True):
        self._probe, self._now, self._lockstep = probe, SECOND, lockstep
        self._relations = probe.listen(RelationArray, "relations", keep=5)
        self._facts = probe.listen(FactArray, "facts", LATCHED, keep=1)
        probe.set_clock(self._now, readers=2)
        time.sleep(1)

    def run(self, seed: int) -> Outcome:
        """Build a tower of three blocks, in an order that the seed chooses."""
        self._cell, self._outcome = Workcell(seed, props=False, sees_carried=True), Outcome()
        self._luck, self._will_drop = np.random.default_rng([seed, 3]), False
        self._started, self._names, self._true_boxes = self._now, dict[int, str](), dict[int, Any]()
        self._probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.RESET)
        # No camera sees this gripper and it has no signal, so the robot says once that it starts empty.
        self._probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.ASSERT, predicate="hand_empty")
        self._watch(range(7))
        rng, wanted = np.random.default_rng(seed), list[tuple[int, int]]()
        while all(self._cell.holds(s, "on", o) for s, o in wanted):
            top, middle, bottom = rng.permutation(self._cell.blocks)[:3].tolist()
            wanted = [(top, middle), (middle, bottom)]
        # The user points at three blocks once. From then on the goal is only names.
        goal = " and ".join(f"{self._names.get(s)} on {self._names.get(o)}" for s, o in wanted)
        for _ in range(MAX_STEPS):
            plan = self._plan(goal)
            if plan == []:
                break
            action, *names = plan[0] if plan else ["look"]
            move = {"pick_up": self._pick, "unstack": self._pick, "put_down": self._place, "stack": self._place}
            if action in move and (truly := move[action](*map(self._block_at, names))) is not None:
                is_place = action in ("put_down", "stack")
                did = self._confirm(f"({action} {' '.join(names)})", truly, frames=9 if is_place else 2)
                self._outcome.confirmed += did and is_place
            else:
                self._watch(range(2))
        self._outcome.reached = all(self._cell.holds(s, "on", o) for s, o in wanted)
        self._cell.close()
        return self._outcome

    def _plan(self, goal: str) -> list[list[str]] | None:
        answer = self._probe.call(GetProblem, "get_problem", goal=goal)
        if not answer.success or any(atom.startswith("(on ") for atom in answer.unknown):
            return None
        return plan_for(answer.problem)

    def _pick(self, block: int | None, *_: object) -> bool | None:
        """Whether it truly worked. None if the world does not allow what the facts did."""
        cell, luck = self._cell, self._luck.random()
        if cell.carried is not None:  # the gripper opens before every grasp
            self._watch(cell.put(None))
        elif block is not None and block in cell.clear_blocks():
            self._outcome.moves, self._will_drop = self._outcome.moves + 1, luck > 1 - DROPS
            self._watch(cell.lift(block, slips=luck < SLIPS))
            return cell.carried == block
        return None

    def _place(self, _: object, *onto: int | None) -> bool | None:
        cell, block, (target,) = self._cell, self._cell.carried, onto or (None,)
        if onto and (target not in cell.clear_blocks() or target == block):
            return None
        self._watch(cell.put(target, drops=self._will_drop))
        return block is not None and (target is None or cell.holds(block, "on", target))

    def _confirm(self, action: str, truly: bool, frames: int) -> bool:
        """`truly` is only for the score."""
        timeout = (frames + 0.25) * PERIOD
        wait = self._probe.start_goal(WaitForFact, "wait_for_fact", subject=action, predicate="did", timeout=timeout)
        result = self._probe.send(wait.get_result_async)
        # A fixed number of frames, so that a scene does not depend on how soon the answer arrives.
        self._watch(range(frames))
        self._probe.set_clock(self._now + round(PERIOD * SECOND / 2))
        success = wait_until(result.result, "the wait's result").result.success
        self._outcome.failed += not truly
        self._outcome.failed_but_confirmed += success and not truly
        return success

    def _has_reached_fact_node(self) -> bool:
        (fact,) = self._probe.call(QueryFacts, "query_facts", predicate="hand_empty").facts
        return nanoseconds(fact.last_seen) == self._now

    def _block_at(self, name: str | None) -> int | None:
        sighting = next((item for item in self._facts[-1].objects if item.name == name), None)
        return None if sighting is None else self._true_block(sighting)

    def _true_block(self, named: Any) -> int | None:
        blocks, boxes = self._true_boxes.get(named.last_seen.sec * SECOND + named.last_seen.nanosec, ([], None))
        return blocks[overlaps(np.array([named.sighting.box]), boxes).argmax()] if blocks else None

    def _watch(self, steps: Iterable[object]) -> None:
        for _ in steps:
            self._now, due = self._now + round(PERIOD * SECOND), time.monotonic() + PERIOD
            shot = self._cell.shoot((self._now - self._started) / SECOND)
            self._true_boxes[self._now] = (
                [self._cell.ids.index(item.id) for item in shot.truth.objects],
                boxes_of(shot.truth.objects),
            )
            self._probe.set_clock(self._now)
            stamp = self._probe.send_frame(shot.rgb, shot.detections, self._now)
            if self._lockstep:
                self._probe.answer_to(self._relations, stamp)
                wait_until(self._has_reached_fact_node, "fact_node")
            else:
                time.sleep(max(due - time.monotonic(), 0))
            for named in self._facts[-1].objects if self._facts else ():
                if named.seen and (block := self._true_block(named)) is not None:
                    self._outcome.identity_switches += self._names.get(block, named.name) != named.name
                    self._names[block] = named.name


def run_scenes(seeds: Iterable[int], model: str = "default", lockstep: bool = True) -> list[Outcome]:
    outcomes = []
    with Launch(namespace="restack", use_sim_time=True, model=model, **PDDL) as nodes, Probe("restack") as probe:
        nodes.wait_for_log("relation_node", "Loaded")
        robot = Robot(probe, lockstep)
        for seed in seeds:
            outcomes.append(robot.run(seed))
            print(f"scene {seed}: {outcomes[-1]}", flush=True)
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", type=int, default=3)
    parser.add_argument("--at-least", type=int, default=0, help="fail with fewer goals reached, or a failure confirmed")
    parser.add_argument("--model", default="default")
    parser.add_argument("--free-running", action="store_true", help="send frames in real time, ready or not")
    options = parser.parse_args()
    isolate()
    results = run_scenes(range(options.scenes), options.model, not options.free_running)
    totals = {name: sum(getattr(result, name) for result in results) for name in vars(results[0])}
    print(
        f"Goal truly reached in {totals['reached']} of {len(results)} scenes. {totals['moves']} moves, "
        f"{totals['confirmed']} confirmed by wait_for_fact. {totals['failed']} failed, and "
        f"{totals['failed_but_confirmed']} of those were confirmed. {totals['identity_switches']} identity switches."
    )
    sys.exit(bool(options.at_least and (totals["reached"] < options.at_least or totals["failed_but_confirmed"])))
