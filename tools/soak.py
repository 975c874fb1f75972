"""Runs the real nodes under more input than they can handle, with a fault every few seconds.

tools/in-env python tools/soak.py --minutes 30
"""

import argparse
import itertools
import math
import random
import signal
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from launch_xml import Launch
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState

from spatial_relations_ros.core.scene import SECOND
from spatial_relations_ros.io.bags.reader import Bag
from spatial_relations_ros.io.detections import read_detections
from spatial_relations_ros.io.images import decode_image
from spatial_relations_ros.io.messages.kit import ROS, nanoseconds
from spatial_relations_ros.io.messages.sensors import to_detections, to_image
from spatial_relations_ros.lab.evaluation.speed import memory_mb
from spatial_relations_ros.lab.harness.probe import Probe, isolate
from spatial_relations_ros.msg import FactArray, RelationArray

CLIP = Path(__file__).resolve().parents[1] / "examples" / "demo" / "clip"
FINDER = {"namespace": "soak/finder", "image": "/soak/image", "classes": "toy block, bowl", "use_sim_time": True}
RATE, RESUME_SECONDS, MAX_GROWTH = 15, 2.0, 5.0


class Soak:
    def __init__(self, probe: Probe, nodes: Launch):
        self._probe, self._nodes, self._rng = probe, nodes, random.Random(0)
        with Bag(CLIP) as bag:
            messages = [message for _, _, message in bag.messages(bag.topics)]
        pairs = zip(messages[::2], messages[1::2], strict=True)
        self._frames = itertools.cycle(
            [(to_image(ROS, decode_image(i), ROS.header(0, "")), read_detections(d)) for i, d in pairs]
        )
        self._relations, self._facts = (
            probe.listen(RelationArray, "relations", keep=1),
            probe.listen(FactArray, "facts", keep=1),
        )
        self._found = probe.listen(ROS.type("vision_msgs/msg/Detection2DArray"), "finder/detections", keep=1)
        self._now = 10_000 * SECOND
        self.faults = [
            self.malformed,
            self.publishers_die,
            self.clock_jumps,
            self.bad_stamps,
            self.lifecycle,
            self.fact_node_dies,
        ]

    def feed(
        self, seconds: float, until: Callable[[], object] = lambda: False, spoil: Callable[..., None] | None = None
    ) -> float:
        started = time.monotonic()
        while time.monotonic() - started < seconds and not until():
            self._now += SECOND // RATE
            image, objects = next(self._frames)
            image.header = ROS.header(self._now, "camera")
            detections, intact = to_detections(ROS, objects, image.header), (image.encoding, image.step)
            if spoil:
                spoil(image, detections)
            self._probe.set_clock(self._now, readers=0)
            self._probe.publisher(type(image), "image", readers=0).publish(image)
            self._probe.publisher(type(detections), "detections", readers=0).publish(detections)
            image.encoding, image.step = intact
            time.sleep(1 / RATE)
        return time.monotonic() - started

    def resume(self, patience: float = 30) -> float:
        """Seconds from the first good input until detections, relations and facts all come from it."""
        since = self._now
        self._relations.clear()
        self._facts.clear()

        def fresh() -> bool:
            if not (self._relations and self._facts and self._found):
                return False
            # Not the stamp of `facts`, which moves on with every heartbeat, input or none.
            sighted = max((nanoseconds(item.last_seen) for item in self._facts[-1].objects), default=0)
            stamps = [nanoseconds(each[-1].header.stamp) for each in (self._relations, self._found)]
            return all(since < at <= self._now for at in (*stamps, sighted))

        return self.feed(patience, fresh)

    def malformed(self) -> None:
        def spoil(image, detections) -> None:
            kind = self._rng.randrange(5)
            if kind == 0:
                image.encoding = self._rng.choice(["32FC1", f"unknown{self._rng.random()}"])
            elif kind == 1:
                image.step = self._rng.randrange(5000)
            elif kind == 2:
                self._probe.publish("relations", RelationArray(header=image.header, predicates=["on"]))
            for detection in detections.detections if kind > 2 else ():
                detection.bbox.size_x = self._rng.choice([math.nan, math.inf, -5.0, 0.0, 1e30])
                detection.id = "same"

        self.feed(1, spoil=spoil)

    def publishers_die(self) -> None:
        for topic in ("image", "detections"):
            self._probe.drop_publisher(topic)
        time.sleep(1)

    def clock_jumps(self) -> None:
        self._now += self._rng.choice([-60, -2, 3600]) * SECOND

    def bad_stamps(self) -> None:
        """Single ones, which must not start an epoch."""
        epoch, right = self._facts[-1].epoch, self._now
        for wrong in (0, right - 60 * SECOND, right + 3600 * SECOND):

            def spoil(image, detections, wrong=wrong) -> None:
                image.header = detections.header = ROS.header(wrong, "camera")
                for detection in detections.detections:
                    detection.header = image.header

            self.feed(0.01, spoil=spoil)
            self.feed(0.7)
        if self._facts[-1].epoch != epoch:
            raise RuntimeError("one bad stamp started a new epoch")

    def lifecycle(self) -> None:
        steps = ["DEACTIVATE", *self._rng.choice([[], ["CLEANUP", "CONFIGURE"]]), "ACTIVATE"]
        for step in steps:
            transition = Transition(id=getattr(Transition, f"TRANSITION_{step}"))
            if not self._probe.call(ChangeState, "relation_node/change_state", transition=transition).success:
                raise RuntimeError(f"{step} failed")

    def fact_node_dies(self) -> None:
        self._nodes.stop("fact_node", signal.SIGKILL)
        self._nodes.start("fact_node")
        self._facts.clear()
        self.feed(30, lambda: self._facts)  # the time that Python takes to start is not the node's to answer for


def soak(minutes: float, model: str) -> tuple[Counter[str], dict[str, float], dict[str, float]]:
    """The count and slowest recovery of each fault, and each node's memory growth in per cent."""
    counts, slowest = Counter[str](), dict[str, float]()
    memory: dict[str, list[float]] = {"detector_node": [], "relation_node": [], "fact_node": []}
    parameters = {"relation_node": {"threads": 1}, "detector_node": {"threads": 1}}
    with (
        Launch(parameters=parameters, namespace="soak", use_sim_time=True, model=model) as nodes,
        # It meets the same images and faults, but in a namespace of its own, as the soak sends bad detections too.
        Launch(parameters=parameters, only=["detector_node"], **FINDER) as finder,
        Probe("soak") as probe,
    ):
        finder.wait_for_log("detector_node", "Loaded")
        nodes.wait_for_log("relation_node", "Loaded")
        run = Soak(probe, nodes)
        run.resume()
        deadline = time.monotonic() + 60 * minutes
        for number, fault in enumerate(itertools.cycle(run.faults)):
            if time.monotonic() > deadline and number >= len(run.faults):
                break
            if fault == run.fact_node_dies and number // len(run.faults) % 10:
                continue  # only every tenth round, so that it also lives long enough to show a leak
            fault()
            counts[fault.__name__] += 1
            slowest[fault.__name__] = max(slowest.get(fault.__name__, 0), run.resume())
            run.feed(2)
            for launch, name in ((each, name) for each in (nodes, finder) for name in each.processes):
                process = launch.processes[name]
                if process.poll() is not None or "Traceback" in launch.log(name):
                    raise RuntimeError(f"{name} failed after {fault.__name__}:\n{launch.log(name)[-2000:]}")
                memory[name].append(memory_mb("VmRSS", process.pid))
    fifths = {
        name: (values[len(values) // 5 :][: len(values) // 5], values[-len(values) // 5 :])
        for name, values in memory.items()
    }
    return (
        counts,
        slowest,
        {name: 100 * (statistics.median(last) / statistics.median(warm) - 1) for name, (warm, last) in fifths.items()},
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    isolate()
    faults, recoveries, growth = soak(options.minutes, options.model)
    for kind, count in faults.items():
        print(f"{kind}: {count} times; output resumed within {recoveries[kind]:.2f} s")
    for node, percent in growth.items():
        print(f"{node}: memory grew {percent:.1f}% from the second fifth of the run to the last")
    sys.exit(max(recoveries.values()) > RESUME_SECONDS or max(growth.values()) >= MAX_GROWTH)
