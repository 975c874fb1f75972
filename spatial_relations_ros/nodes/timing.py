"""The live relation_node, timed from publishing a frame to receiving its relations."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping

import numpy as np
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from spatial_relations_ros.msg import RelationArray

from ..messages.kit import ROS
from ..messages.sensors import to_detections, to_image
from ..scene import SceneObject
from .probe import Probe, isolate, wait_until


def time_node(
    parameters: Mapping[str, object],
    rgb: np.ndarray,
    boxes: np.ndarray,
    repeats: int,
    model_alone: Callable[[], float],
    memory_of: Callable[[int], float | None],
) -> dict[str, float | None]:
    """`model_alone` times the same frame without ROS, in turn with the node."""
    isolate()
    settings = [word for name, value in parameters.items() if value for word in ("-p", f"{name}:={value}")]
    node = subprocess.Popen(
        [sys.executable, "-m", __package__, "relation_node", "--ros-args", "--log-level", "error", *settings]
    )
    objects = [SceneObject("", "block", tuple(box)) for box in boxes.tolist()]
    arrivals: list[float] = []
    try:
        with Probe() as probe:
            probe.node.create_subscription(
                RelationArray, "relations", lambda _: arrivals.append(time.perf_counter()), 10
            )
            camera, detector = probe.publisher(Image, "image"), probe.publisher(Detection2DArray, "detections")
            time.sleep(1)  # for the node to find this side too
            live, alone = [], []
            for _ in range(repeats + 2):
                header = ROS.header(probe.now(), "camera")
                image, detections = to_image(ROS, rgb, header), to_detections(ROS, objects, header)
                arrivals.clear()
                sent = time.perf_counter()
                camera.publish(image)
                detector.publish(detections)
                live.append(1000 * (wait_until(lambda: arrivals, "relations")[0] - sent))
                alone.append(model_alone())
            return {
                "latency": statistics.median(live[2:]),
                "model": statistics.median(alone[2:]),
                "memory": memory_of(node.pid),
            }
    finally:
        node.terminate()
        node.wait()
