"""Building messages without knowing whose classes they are."""

import array
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from ...core.scene import SECOND
from .protocols import Time

# An instance of a generated class, rclpy's or rosbags', which exists only at run time. Its .msg file has the fields.
Message: TypeAlias = Any
OURS = "spatial_relations_ros/msg/"
NO_POSE = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


@cache
def ros_class(name: str) -> Any:
    package, kind, short = name.split("/")
    return getattr(import_module(f"{package}.{kind}"), short)


class Kit:
    """Makes rclpy's messages."""

    def type(self, name: str) -> Any:
        return ros_class(name)

    def numbers(self, values: object, dtype: str) -> Any:
        """For an unbounded array. rclpy checks any other sequence value by value, which takes 100 ms for an image."""
        return array.array(np.dtype(dtype).char, np.asarray(values, dtype).tobytes())

    def time(self, stamp_ns: int) -> Message:
        return self.type("builtin_interfaces/msg/Time")(sec=stamp_ns // SECOND, nanosec=stamp_ns % SECOND)

    def header(self, stamp_ns: int, frame_id: str) -> Message:
        return self.type("std_msgs/msg/Header")(stamp=self.time(stamp_ns), frame_id=frame_id)

    def pose(self, values: tuple[float, ...] | None) -> Message:
        x, y, z, *turn = values or NO_POSE
        return self.type("geometry_msgs/msg/Pose")(
            position=self.type("geometry_msgs/msg/Point")(x=x, y=y, z=z),
            orientation=self.type("geometry_msgs/msg/Quaternion")(**dict(zip("xyzw", turn, strict=True))),
        )

    def pose_with_covariance(self, pose: object) -> Message:
        return self.type("geometry_msgs/msg/PoseWithCovariance")(pose=pose, covariance=np.zeros(36))

    def vector(self, values: tuple[float, ...]) -> Message:
        return self.type("geometry_msgs/msg/Vector3")(**dict(zip("xyz", values, strict=True)))


ROS = Kit()


def nanoseconds(time: Time) -> int:
    return time.sec * SECOND + time.nanosec
