"""Noticing that this process stood still, as under a debugger or in swap, while messages piled up."""

import time

from rclpy.node import Node

from ....core.scene import SECOND
from .timers import steady_timer

_STALL_SECONDS, _DRAIN_SECONDS = 2.0, 1.0


class StallWatch:
    def __init__(self, node: Node):
        self._node, self._awake_at = node, time.monotonic()
        self._woke_at, self._stalled_for = -_DRAIN_SECONDS, 0.0
        steady_timer(node, _STALL_SECONDS / 4, self._note_awake)

    def age_if_overtaken(self, stamp_ns: int) -> float:
        """Seconds, for a frame that was taken during a stall which has just ended; otherwise 0."""
        self._note_awake()
        age = (self._node.get_clock().now().nanoseconds - stamp_ns) / SECOND
        is_draining = self._awake_at - self._woke_at < _DRAIN_SECONDS
        return age if is_draining and _STALL_SECONDS < age < self._stalled_for + _STALL_SECONDS else 0.0

    def _note_awake(self) -> None:
        now = time.monotonic()
        if now - self._awake_at > _STALL_SECONDS:
            self._woke_at, self._stalled_for = now, now - self._awake_at
        self._awake_at = now
