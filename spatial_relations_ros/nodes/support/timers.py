"""Timers that run even when simulated time stands still."""

from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType


def steady_timer(node: Any, seconds: float, callback: Callable[[], Any], group: Any = None) -> Any:
    return node.create_timer(seconds, callback, callback_group=group, clock=Clock(clock_type=ClockType.STEADY_TIME))
