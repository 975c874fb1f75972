"""A client that stands where a camera, a detector and a planner would: for the benchmark, the demo and the tests."""

import itertools
import os
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import rclpy
from rclpy.action import ActionClient
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor

from ...core.scene import SceneObject
from ...io.messages.kit import ROS, nanoseconds
from ...io.messages.sensors import to_detections, to_image

T = TypeVar("T")
_NUMBERS = itertools.count()


def isolate() -> None:
    """Keep this process and its children on localhost, in a ROS domain of their own."""
    os.environ["ROS_DOMAIN_ID"] = str(random.SystemRandom().randrange(30, 100))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def wait_until(condition: Callable[[], T | None], what: str, seconds: float = 30.0) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.005)
    return result


class Probe:
    def __init__(self, namespace: str = "/"):
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node(f"probe_{next(_NUMBERS)}", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._publishers: dict[str, Any] = {}
        self._clients: dict[str, Any] = {}
        self._open = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._executor.wake()
        self._thread.join()
        for client in self._clients.values():
            if isinstance(client, ActionClient):  # which destroy_node leaves alive
                client.destroy()
        self.node.destroy_node()
        self._context.try_shutdown()

    def listen(self, kind: Any, topic: str, qos: Any = 100, keep: int | None = None) -> deque[Any]:
        """A queue that fills as messages arrive."""
        received: deque[Any] = deque(maxlen=keep)
        self.node.create_subscription(kind, topic, lambda message: received.append(message), qos)
        return received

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

    def call(self, kind: Any, name: str, seconds: float = 30.0, **fields: Any) -> Any:
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        wait_until(self._clients[name].service_is_ready, name, seconds)
        future = self._clients[name].call_async(kind.Request(**fields))
        return wait_until(future.result, f"the answer of {name}", seconds)

    def start_goal(self, kind: Any, name: str, **fields: Any) -> Any:
        """Returns the goal's handle."""
        if name not in self._clients:
            self._clients[name] = ActionClient(self.node, kind, name)
        wait_until(self._clients[name].server_is_ready, name)
        future = self.send(self._clients[name].send_goal_async, kind.Goal(**fields))
        return wait_until(future.result, f"{name} to accept")

    def send(self, request: Callable[..., Any], *arguments: Any) -> Any:
        """Make an action's request on the executor's thread, and return its future.

        rclpy notes a request only after sending it, so from another thread a quick answer can be dropped as unexpected.
        """
        return wait_until(self._executor.create_task(request, *arguments).result, "a request to be sent")

    def _spin(self) -> None:
        while self._open:
            with suppress(InvalidHandle):  # `drop_publisher` may run while the executor gathers what to wait for
                self._executor.spin_once(timeout_sec=0.1)
