"""Where a gripper's own signal comes from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError

# Fingers that only pass through the range have closed on nothing, so they must stop in it.
_STOPPED, _STOPPED_SECONDS = 0.03, 0.2  # a share of the range within which they stay, and for how long


@dataclass
class GripperSignal:
    topic: str
    joint: str = ""  # empty for a Bool
    low: float = 0.0
    high: float = 0.0
    _last: tuple[float, float] | None = None  # a time in seconds, and the joint's position then
    _joints: frozenset[str] = frozenset()  # Those that the topic has had. Several publishers may share it.

    @property
    def key(self) -> str:
        return f"{self.topic}:{self.joint}".rstrip(":")

    @property
    def message_type(self) -> str:
        return "sensor_msgs/msg/JointState" if self.joint else "std_msgs/msg/Bool"

    @property
    def problem(self) -> str:
        if not self._joints or self.joint in self._joints:
            return ""
        return f"{self.topic} has no joint {self.joint}; it has {', '.join(sorted(self._joints))}."

    def holds(self, message: Any, seconds: float) -> bool | None:
        """None for a message that does not tell: one without this joint, or with the fingers still on their way."""
        if not self.joint:
            return bool(message.data)
        if self.joint not in self._joints:
            self._joints |= frozenset(message.name)
        position = dict(zip(message.name, message.position, strict=False)).get(self.joint, math.nan)
        if math.isnan(position):
            return None
        if not self.low <= position <= self.high:
            self._last = None
            return False
        if self._last is None or abs(position - self._last[1]) > _STOPPED * (self.high - self.low):
            self._last = seconds, position
        return True if abs(seconds - self._last[0]) >= _STOPPED_SECONDS else None


def gripper_signals(setting: Sequence[str]) -> list[GripperSignal]:
    signals = []
    for entry in ",".join(setting).replace(",", " ").strip("[] ").split():
        topic, *rest = entry.split(":")
        try:
            joint, low, high = rest or ("", "0", "1")
            if not (float(low) < float(high) and topic and bool(joint) == bool(rest)):
                raise ValueError
        except ValueError:
            raise InputError(
                f"grippers: write {entry!r} as TOPIC for a Bool, or as /joint_states:finger_joint:0.1:0.6"
            ) from None
        signals.append(GripperSignal(topic, joint, float(low), float(high)))
    return signals
