"""Timers that run even when simulated time stands still."""

from collections.abc import Callable
from functools import cache

from rclpy.callback_groups import CallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer

_GRAPH_SECONDS = 0.2


def steady_timer(
    node: Node, seconds: float, callback: Callable[[], object], group: CallbackGroup | None = None
) -> Timer:
    return node.create_timer(seconds, callback, callback_group=group, clock=Clock(clock_type=ClockType.STEADY_TIME))


@cache
def graph_watchers(node: Node) -> list[Callable[[], None]]:
    """What is in this list is called regularly, to look at who publishes and reads.

    They share one timer, as waking rclpy's executor costs more than any of them.
    """
    watchers: list[Callable[[], None]] = []
    steady_timer(node, _GRAPH_SECONDS, lambda: [watch() for watch in tuple(watchers)])
    return watchers
