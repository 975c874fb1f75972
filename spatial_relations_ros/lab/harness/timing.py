"""The live relation_node, timed from publishing a frame to receiving its relations."""

import queue
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from spatial_relations_ros.msg import RelationArray

from ...core.files import shipped
from ...core.scene import SceneObject
from ...io.messages.kit import ROS
from ...io.messages.sensors import to_detections, to_image
from ...ros.nodes.support.dds import use_profile
from .node_process import running_node
from .probe import Probe, isolate


@contextmanager
def large_image_transport() -> Iterator[None]:
    """Give this process and its children the shipped Fast DDS profile, kept to localhost."""
    udp = "<type>UDPv4</type>"
    local = udp + "<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as profile:
        print(shipped("config/large_images.xml").read_text().replace(udp, local), file=profile, flush=True)
        use_profile(profile.name)
        yield


def time_node(
    parameters: Mapping[str, object],
    rgb: np.ndarray,
    boxes: np.ndarray,
    repeats: int,
    model_alone: Callable[[], float],
    memory_of: Callable[[int], float | None],
) -> tuple[list[float], list[float], float | None]:
    """Each frame's milliseconds in the node and in `model_alone`, which take turns, and the node's memory."""
    isolate()
    parameters = {**parameters, "skip_unchanged": False}  # the one frame is sent again and again
    objects = [SceneObject("", "block", tuple(box)) for box in boxes.tolist()]
    arrivals = queue.SimpleQueue[float]()  # polling would take a core from the node
    with running_node("relation_node", parameters) as node, Probe() as probe:
        probe.node.create_subscription(RelationArray, "relations", lambda _: arrivals.put(time.perf_counter()), 10)
        camera, detector = probe.publisher(Image, "image"), probe.publisher(Detection2DArray, "detections")
        time.sleep(1)  # for the node to find this side too
        live, alone = [], []
        for _ in range(repeats + 2):
            header = ROS.header(probe.now(), "camera")
            image, detections = to_image(ROS, rgb, header), to_detections(ROS, objects, header)
            sent = time.perf_counter()
            camera.publish(image)
            detector.publish(detections)
            live.append(1000 * (arrivals.get(timeout=30) - sent))
            alone.append(model_alone())
        return live[2:], alone[2:], memory_of(node)
