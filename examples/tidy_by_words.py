"""Drives the simulated blocks as a language-model planner would: from `describe()` and queries, with no ROS.

    tools/in-env python examples/tidy_by_words.py

The task is to take every stack apart. tidy_by_words.yaml adds a rule for that, and a region. `choose` stands where a
language model would, so that the example needs no server: it reads the same sentences that would go into a prompt.
"""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import numpy as np

from spatial_relations_ros import Observer
from spatial_relations_ros.core.geometry.boxes import overlaps
from spatial_relations_ros.core.scene import boxes_of
from spatial_relations_ros.lab.simulation.workcell import Workcell
from spatial_relations_ros.observer import State


def choose(description: str) -> str | None:
    """The block to put on the table next."""
    found = re.search(r"top_of_stack holds for (\w+)", description)
    return found and found[1]


def tidy(seed: int) -> bool:
    cell, clock = Workcell(seed, props=False, sees_carried=True), count(0, 0.2)
    observer = Observer(user_predicates=Path(__file__).with_suffix(".yaml"))

    def watch(steps: Iterable[object]) -> State:
        for _ in steps:
            shot = cell.shoot(seconds := next(clock))
            state = observer.observe(
                shot.rgb, seconds, boxes=boxes_of(shot.detections), labels=["block"] * len(shot.detections)
            )
        return state

    def block_at(box: tuple[float, ...]) -> int:
        """The arm grasps whatever is in that box."""
        truth = cell.shoot(next(clock)).truth.objects
        return cell.ids.index(truth[overlaps(np.array([box]), boxes_of(truth)).argmax()].id)

    state = watch(range(7))
    for _ in range(8):
        print(f"Seen: {state.describe()}")
        if state.holds("all_apart") or not (name := choose(state.describe())):
            break
        print(f"Plan: put {name} on the table.")
        if watch(cell.lift(block_at(state.objects[name].box))).holds(name, "held") is not True:
            print(f"The facts do not show {name} in the gripper.")
        watch(cell.put(None))
        state = watch(range(8))
    cell.close()
    return len(cell.clear_blocks()) == cell.blocks


if __name__ == "__main__":
    print("Every block truly stands on the table." if tidy(0) else "Some blocks are still stacked.")
