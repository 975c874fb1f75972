"""Timers that run even when simulated time stands still."""

from collections.abc import Callable

from rclpy.callback_groups import CallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer


def steady_timer(
    node: Node, seconds: float, callback: Callable[[], object], group: CallbackGroup | None = None
) -> Timer:
    return node.create_timer(seconds, callback, callback_group=group, clock=Clock(clock_type=ClockType.STEADY_TIME))
