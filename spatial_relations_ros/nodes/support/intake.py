"""A thread that takes a node's sensor messages, and waits for nothing else."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation

from ...messages.typestore import BagKit
from ...scene import SECOND
from .subscriptions import MATCH_SECONDS, MatchedSubscription

Input = tuple[str, Sequence[str], Callable[[Any], None]]  # topic, types, callback
# rosbags reads this in a third of rclpy's time. The detectors' own types change between versions, and stay with rclpy.
_TAKEN_AS_BYTES = "vision_msgs/msg/Detection2DArray"


class _HiddenFromExecutor(CallbackGroup):
    def can_execute(self, _: Any) -> bool:
        return False


class Intake:
    """rclpy's executor gathers all of a node's services and timers anew for each message, and holds the GIL for it."""

    def __init__(self, node: Any, inputs: Sequence[Input], kit: BagKit, on_error: Callable[[Exception], None]):
        self._inputs = [MatchedSubscription(node, *each, own_group=_HiddenFromExecutor()) for each in inputs]
        self._wait_set = rclpy_implementation.WaitSet(len(inputs), 0, 0, 0, 0, 0, node.context.handle)
        self._node, self._store, self._on_error, self._stopped = node, kit.store, on_error, False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def problems(self) -> list[str]:
        return [each.problem for each in self._inputs]

    def stop(self) -> None:
        self._stopped = True
        self._thread.join()
        self._wait_set.destroy_when_not_in_use()
        for each in self._inputs:
            self._node.destroy_subscription(each.subscription)

    def _run(self) -> None:
        matched_at = time.monotonic()
        while not self._stopped:
            try:
                # On this thread, as a subscription cannot be replaced while it is waited for.
                if time.monotonic() - matched_at >= MATCH_SECONDS:
                    matched_at = time.monotonic()
                    for each in self._inputs:
                        each.match()
                self._take()
            except Exception as error:  # one bad message must not end the thread
                self._on_error(error)

    def _take(self) -> None:
        self._wait_set.clear_entities()
        for each in self._inputs:
            self._wait_set.add_subscription(each.subscription.handle)
        self._wait_set.wait(SECOND // 10)
        for each in self._inputs:
            subscription, raw = each.subscription, each.kind == _TAKEN_AS_BYTES
            if taken := subscription.handle.take_message(subscription.msg_type, raw):
                subscription.callback(self._store.deserialize_cdr(taken[0], each.kind) if raw else taken[0])
