"""A robot that moves: two depth cameras, two tables with identical cups, and a thing that is moved behind its back.

    tools/in-env python examples/fetch.py --scenes 20

It looks at one table and drives to the other. Meanwhile something on the first is moved. It is then sent for a named
object of the first table, which it finds by the positions on the `objects` topic alone.
"""

import argparse
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from vision_msgs.msg import Detection3DArray

from spatial_relations_ros.core.scene import SECOND
from spatial_relations_ros.io.messages.kit import ROS, nanoseconds
from spatial_relations_ros.io.messages.sensors import to_detections, to_image
from spatial_relations_ros.lab.harness.probe import Probe, isolate
from spatial_relations_ros.lab.harness.rgbd import to_camera_info, to_depth_image, to_tf
from spatial_relations_ros.lab.simulation.two_tables import TABLES, TwoTables
from spatial_relations_ros.msg import RelationArray
from spatial_relations_ros.srv import EditFacts

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools"))
from launch_xml import Launch

PERIOD = 0.1  # of simulated time from one frame to the next, with the two cameras taking turns
GRASP_REACH = 0.05  # metres by which a grasp may miss an object's middle


@dataclass
class Outcome:
    fetched: bool = False  # the grasp closed on the very object that had been named
    noticed: bool = False  # the moved object is published in its new place, under its old name
    names: int = 0  # for eight objects

    @property
    def reached(self) -> bool:
        return self.fetched and self.noticed


class Robot:
    def __init__(self, probe: Probe, lockstep: bool = True):
        self._probe, self._now, self._lockstep = probe, SECOND, lockstep
        self._relations = probe.listen(RelationArray, "relations", keep=5)
        self._objects = probe.listen(Detection3DArray, "objects", keep=1)
        probe.set_clock(self._now, readers=3)
        probe.publisher(ROS.type("tf2_msgs/msg/TFMessage"), "/tf", readers=2)
        time.sleep(1)

    def run(self, seed: int) -> Outcome:
        self._room, rng = TwoTables(seed), np.random.default_rng([seed, 1])
        self._probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.RESET)
        room, (wanted, moved) = self._room, rng.integers(4, size=2).tolist()
        self._look(TABLES[0], rng.uniform(-0.3, 0.3), 1.4)
        # The user points at things once. From then on the robot has only their names.
        names = {room.thing_at(position, 2 * GRASP_REACH): name for name, position in self._positions().items()}
        self._drive(TABLES[0], TABLES[1])
        room.move(moved)
        self._look(TABLES[1], rng.uniform(-0.3, 0.3), 1.0)

        outcome, remembered = Outcome(), self._positions().get(names.get(wanted, ""))
        if remembered is not None:
            self._drive(TABLES[1], remembered)
            self._look(remembered, rng.uniform(-0.4, 0.4), 1.6)
            self._look(TABLES[0], rng.uniform(-0.3, 0.3), 1.6)
            positions = self._positions()
            outcome.fetched, outcome.noticed = (
                names.get(index) in positions and room.thing_at(positions[names[index]], GRASP_REACH) == index
                for index in (wanted, moved)
            )
            outcome.names = len(positions)
        room.close()
        return outcome

    def _positions(self) -> dict[str, np.ndarray]:
        while not (self._objects and nanoseconds(self._objects[-1].header.stamp) >= self._now):
            time.sleep(0.02)
        centres = {item.id: item.bbox.center.position for item in self._objects[-1].detections}
        return {name: np.array([at.x, at.y, at.z]) for name, at in centres.items()}

    def _drive(self, start: np.ndarray, end: np.ndarray) -> None:
        """It takes a minute, of which the middle is rendered."""
        self._now += 30 * SECOND
        self._look((start + end) / 2, 0.0, 0.2)
        self._now += 30 * SECOND

    def _look(self, aim: np.ndarray, yaw: float, seconds: float) -> None:
        probe = self._probe
        for step in range(steps := round(seconds / PERIOD)):
            self._now, due = self._now + round(PERIOD * SECOND), time.monotonic() + PERIOD
            camera = ("head", "wrist")[step % 2]
            shot, header = self._room.shoot(camera, aim, yaw), ROS.header(self._now, f"{camera}_optical")
            probe.set_clock(self._now)
            probe.publish("/tf", to_tf(ROS, shot.pose, self._now, "map", header.frame_id))
            probe.publish(f"{camera}/camera_info", to_camera_info(ROS, shot.intrinsics, shot.depth.shape[::-1], header))
            probe.publish(f"{camera}/depth", to_depth_image(ROS, shot.depth, header))
            probe.publish(f"{camera}/image", to_image(ROS, shot.rgb, header))
            probe.publish(f"{camera}/detections", to_detections(ROS, shot.detections, header))
            if self._lockstep or step == steps - 1:  # the robot waits for the last view before it drives on
                probe.answer_to(self._relations, self._now)
            else:
                time.sleep(max(due - time.monotonic(), 0))


def run_scenes(seeds: Iterable[int], model: str = "default", lockstep: bool = True) -> list[Outcome]:
    kinds = ("image", "depth", "detections")
    topics = {
        f"{second}{kind}": f"/fetch/{camera}/{kind}"
        for second, camera in (("", "head"), ("second_", "wrist"))
        for kind in kinds
    }
    arguments = {"namespace": "/fetch", "fixed_frame": "map", "use_sim_time": True, "model": model}
    parameters, outcomes = {"fact_node": {"memory_file": ""}}, []
    with Launch("two_cameras.launch.xml", parameters, **arguments, **topics) as nodes, Probe("fetch") as probe:
        for node in ("relation_node", "second_relation_node"):
            nodes.wait_for_log(node, "Loaded")
        robot = Robot(probe, lockstep)
        for seed in seeds:
            outcomes.append(robot.run(seed))
            print(f"scene {seed}: {outcomes[-1]}", flush=True)
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", type=int, default=3)
    parser.add_argument("--at-least", type=int, default=0, help="fail if fewer scenes reach the goal")
    parser.add_argument("--model", default="default")
    parser.add_argument("--free-running", action="store_true", help="send frames in real time, ready or not")
    options = parser.parse_args()
    isolate()
    results = run_scenes(range(options.scenes), options.model, not options.free_running)
    print(f"Goal truly reached in {sum(result.reached for result in results)} of {len(results)} scenes.")
    sys.exit(sum(result.reached for result in results) < options.at_least)
