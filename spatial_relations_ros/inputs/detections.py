"""Objects from the detection messages that detectors really publish."""

import math
from typing import Any

from ..errors import InputError
from ..scene import SECOND, Box, SceneObject

DETECTION_TYPES = (
    "vision_msgs/msg/Detection2DArray",
    "yolo_msgs/msg/DetectionArray",
    "yolov8_msgs/msg/DetectionArray",
    "ultralytics_ros/msg/YoloResult",
)
MAX_DETECTIONS = 10_000


def stamp_of(header: Any) -> int:
    return header.stamp.sec * SECOND + header.stamp.nanosec


def detection_stamp(message: Any) -> int:
    """The array's own stamp or, where a detector leaves that at zero, the first one inside it."""
    array = _array(message)
    headers = (item.header for item in (message, array, *array.detections[:100]) if hasattr(item, "header"))
    return next(filter(None, map(stamp_of, headers)), 0)


def read_detections(message: Any) -> list[SceneObject]:
    """Boxes are as the detector gave them, and may be impossible."""
    detections = _array(message).detections
    if len(detections) > MAX_DETECTIONS:
        raise InputError(f"{len(detections)} detections are over the limit of {MAX_DETECTIONS}; filter them by score")
    return [
        (_from_yolo if hasattr(item, "class_name") else _from_vision)(item, index)
        for index, item in enumerate(detections)
    ]


def _array(message: Any) -> Any:
    return message.detections if hasattr(message.detections, "detections") else message


def _from_vision(detection: Any, index: int) -> SceneObject:
    box = _box(detection.bbox.center, detection.bbox.size_x, detection.bbox.size_y)
    name = getattr(detection, "id", "")
    if not len(detection.results):
        return SceneObject(name, "", box, index=index)
    best = max(detection.results, key=lambda result: _finite(_hypothesis(result).score))
    hypothesis = _hypothesis(best)
    label = hypothesis.class_id if hasattr(hypothesis, "class_id") else str(hypothesis.id)
    return SceneObject(
        name, label, box, _finite(hypothesis.score), index, _pose(best.pose.pose), detection.header.frame_id
    )


def _hypothesis(result: Any) -> Any:
    """ROS 1 keeps `id` and `score` in the result itself."""
    return getattr(result, "hypothesis", result)


def _from_yolo(detection: Any, index: int) -> SceneObject:
    box = _box(detection.bbox.center, detection.bbox.size.x, detection.bbox.size.y)
    label, solid = detection.class_name or str(detection.class_id), detection.bbox3d
    return SceneObject(detection.id, label, box, _finite(detection.score), index, _pose(solid.center), solid.frame_id)


def _box(centre: Any, width: float, height: float) -> Box:
    point = getattr(centre, "position", centre)
    if centre.theta and math.isfinite(centre.theta) and width > 0 and height > 0:
        cos, sin = abs(math.cos(centre.theta)), abs(math.sin(centre.theta))
        width, height = width * cos + height * sin, width * sin + height * cos
    return point.x - width / 2, point.y - height / 2, point.x + width / 2, point.y + height / 2


def _pose(pose: Any) -> tuple[float, ...] | None:
    at, turn = pose.position, pose.orientation
    return (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w) if at.x or at.y or at.z else None


def _finite(score: float) -> float:
    return min(max(score, -1e6), 1e6) if math.isfinite(score) else 0.0
