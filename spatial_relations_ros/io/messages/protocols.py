"""The fields that we read of other packages' messages. Both rclpy's classes and rosbags' have them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class Time(Protocol):
    sec: int
    nanosec: int


class Header(Protocol):
    stamp: Time
    frame_id: str


class Vector(Protocol):
    x: float
    y: float
    z: float


class Quaternion(Vector, Protocol):
    w: float


class Pose(Protocol):
    position: Vector
    orientation: Quaternion


class ImageMessage(Protocol):
    """A CompressedImage has only the header, the data and a `format`."""

    header: Header
    data: np.ndarray
    encoding: str
    width: int
    height: int
    step: int
    is_bigendian: int


class Region(Protocol):
    x_offset: int
    y_offset: int
    width: int
    height: int


class CameraInfo(Protocol):
    """It also has the matrices k, p and d, which ROS 1 spells in capitals."""

    header: Header
    width: int
    height: int
    distortion_model: str
    binning_x: int
    binning_y: int
    roi: Region


class Transform(Protocol):
    translation: Vector
    rotation: Quaternion


class TransformStamped(Protocol):
    header: Header
    child_frame_id: str
    transform: Transform


class TfMessage(Protocol):
    transforms: Sequence[TransformStamped]
