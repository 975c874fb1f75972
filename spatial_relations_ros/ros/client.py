"""A node that calls services and listens to topics for a program that is no node itself."""

import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import rclpy
from rclpy.action import ActionClient
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor

T = TypeVar("T")
C = TypeVar("C", bound="Client")
_NUMBERS = itertools.count()


def wait_until(condition: Callable[[], T | None], what: str, seconds: float = 30.0) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.005)
    return result


class Client:
    def __init__(self, namespace: str = "/", name: str = "probe"):
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node(
            f"{name}_{os.getpid()}_{next(_NUMBERS)}", namespace=namespace, context=self._context
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients: dict[str, Any] = {}
        self._open = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self: C) -> C:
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
            time.sleep(0.5)  # DDS drops an answer to a client that the server has not discovered yet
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
            with suppress(InvalidHandle):  # a publisher may be destroyed while the executor gathers what to wait for
                self._executor.spin_once(timeout_sec=0.1)
