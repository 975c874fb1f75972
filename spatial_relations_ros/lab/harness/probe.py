"""A client that stands where a camera, a detector and a planner would: for the benchmark, the demo and the tests."""

import os
import random
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.scene import SceneObject
from ...io.messages.kit import ROS, nanoseconds
from ...io.messages.sensors import to_detections, to_image
from ...ros.client import Client, wait_until


def isolate() -> None:
    """Keep this process and its children on localhost, in a ROS domain of their own."""
    os.environ["ROS_DOMAIN_ID"] = str(random.SystemRandom().randrange(30, 100))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


class Probe(Client):
    def __init__(self, namespace: str = "/"):
        super().__init__(namespace)
        self._publishers: dict[str, Any] = {}

    def publisher(self, kind: Any, topic: str, qos: Any = 10, readers: int = 1, seconds: float = 180.0) -> Any:
        """Made on first use, when it waits for its readers."""
        if topic not in self._publishers:
            made = self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
            wait_until(lambda: made.get_subscription_count() >= readers, f"a reader of {topic}", seconds)
        return self._publishers[topic]

    def drop_publisher(self, topic: str) -> None:
        self.node.destroy_publisher(self._publishers.pop(topic))

    def publish(self, topic: str, message: Any) -> None:
        self.publisher(type(message), topic).publish(message)

    def now(self) -> int:
        return self.node.get_clock().now().nanoseconds

    def set_clock(self, now_ns: int, readers: int = 1) -> None:
        clock = ROS.type("rosgraph_msgs/msg/Clock")
        self.publisher(clock, "/clock", readers=readers).publish(clock(clock=ROS.time(now_ns)))

    def send_frame(self, rgb: np.ndarray, objects: Sequence[SceneObject], stamp_ns: int | None = None) -> int:
        header = ROS.header(self.now() if stamp_ns is None else stamp_ns, "camera")
        self.publish("image", to_image(ROS, rgb, header))
        self.publish("detections", to_detections(ROS, objects, header))
        return nanoseconds(header.stamp)

    def answer_to(self, received: deque[Any], stamp_ns: int, seconds: float = 30.0) -> Any:
        def newest_match() -> Any:
            return next((m for m in reversed(list(received)) if nanoseconds(m.header.stamp) == stamp_ns), None)

        return wait_until(newest_match, "the answer to a frame", seconds)
