"""Objects from the detection messages that detectors really publish. Their fields differ by package and version."""

import math
from typing import Any

from ..core.errors import InputError
from ..core.scene import SECOND, Box, SceneObject
from .messages.protocols import Header, Pose

DETECTION_TYPES = (
    "vision_msgs/msg/Detection2DArray",
    "vision_msgs/msg/Detection3DArray",
    "yolo_msgs/msg/DetectionArray",
    "yolov8_msgs/msg/DetectionArray",
    "ultralytics_ros/msg/YoloResult",
    "darknet_ros_msgs/msg/BoundingBoxes",
    "depthai_ros_msgs/msg/SpatialDetectionArray",
    "zed_msgs/msg/ObjectsStamped",
    "zed_interfaces/msg/ObjectsStamped",
)
MAX_DETECTIONS = 10_000
_ZED_TRACKED = 1  # its other states mean not tracked, hidden, and about to be dropped


def stamp_of(header: Header) -> int:
    return header.stamp.sec * SECOND + header.stamp.nanosec


def detection_stamp(message: Any) -> int:
    """The image's stamp if the message has it, else its own or, where a detector leaves that at zero, one inside it."""
    is_view = hasattr(message, "scene")  # Our own detector sends a CameraView.
    parts = (message, getattr(message, "detections", None), *(() if is_view else _items(message)[:100]))
    headers = [getattr(message, "image_header", None), *(getattr(part, "header", None) for part in parts)]
    return next(filter(None, map(stamp_of, filter(None, headers))), 0)


def read_detections(message: Any) -> list[SceneObject]:
    """Boxes are as the detector gave them, and may be impossible."""
    items = _items(message)
    if len(items) > MAX_DETECTIONS:
        raise InputError(f"{len(items)} detections are over the limit of {MAX_DETECTIONS}; filter them by score")
    readers = {"class_name": _from_yolo, "xmin": _from_darknet, "bounding_box_2d": _from_zed, "results": _from_vision}
    read = next((reader for field, reader in readers.items() if len(items) and hasattr(items[0], field)), _from_vision)
    return [read(item, index) for index, item in enumerate(items) if getattr(item, "tracking_state", 0) <= _ZED_TRACKED]


def is_in_pixels(detection: Any) -> bool:
    """depthai-ros puts flat boxes in pixels into a Detection3D, whose boxes are otherwise solids in metres."""
    return not detection.bbox.size.z and not detection.bbox.center.position.z


def _items(message: Any) -> Any:
    while field := next((name for name in ("detections", "bounding_boxes", "objects") if hasattr(message, name)), None):
        message = getattr(message, field)
    return message


def _from_vision(detection: Any, index: int) -> SceneObject:
    bbox = detection.bbox
    if hasattr(bbox, "size") and not is_in_pixels(detection):
        raise InputError("the Detection3DArray has boxes in metres, not in pixels; connect the detector's 2D topic")
    box = _box(bbox.center, *((bbox.size.x, bbox.size.y) if hasattr(bbox, "size") else (bbox.size_x, bbox.size_y)))
    name = getattr(detection, "id", "") or getattr(detection, "tracking_id", "")
    if not len(detection.results):
        return SceneObject(name, "", box, index=index)
    best = max(detection.results, key=lambda result: _finite(_hypothesis(result).score))
    hypothesis = _hypothesis(best)
    label = hypothesis.class_id if hasattr(hypothesis, "class_id") else str(hypothesis.id)
    if len(label) == 1 and ord(label) < ord(" "):  # ros_deep_learning assigns the class's number to the text
        label = str(ord(label))
    pose, frame = (_pose(best.pose.pose), detection.header.frame_id) if hasattr(best, "pose") else (None, "")
    return SceneObject(name, label, box, _finite(hypothesis.score), index, pose, frame)


def _hypothesis(result: Any) -> Any:
    """ROS 1 and Foxy keep `id` and `score` in the result itself."""
    return getattr(result, "hypothesis", result)


def _from_yolo(detection: Any, index: int) -> SceneObject:
    box = _box(detection.bbox.center, detection.bbox.size.x, detection.bbox.size.y)
    label, solid = detection.class_name or str(detection.class_id), detection.bbox3d
    return SceneObject(detection.id, label, box, _finite(detection.score), index, _pose(solid.center), solid.frame_id)


def _from_darknet(found: Any, index: int) -> SceneObject:
    """Its `id` is the class's number, and no track."""
    label = found.class_id if hasattr(found, "class_id") else found.Class
    return SceneObject("", label, (found.xmin, found.ymin, found.xmax, found.ymax), _finite(found.probability), index)


def _from_zed(found: Any, index: int) -> SceneObject:
    xs, ys = zip(*(map(float, corner.kp) for corner in found.bounding_box_2d.corners), strict=True)
    name = str(found.label_id) if found.tracking_available and found.tracking_state == _ZED_TRACKED else ""
    box = (min(xs), min(ys), max(xs), max(ys))
    return SceneObject(name, found.sublabel or found.label, box, _finite(found.confidence / 100), index)


def _box(centre: Any, width: float, height: float) -> Box:
    point, theta = getattr(centre, "position", centre), getattr(centre, "theta", 0)
    if theta and math.isfinite(theta) and width > 0 and height > 0:
        cos, sin = abs(math.cos(theta)), abs(math.sin(theta))
        width, height = width * cos + height * sin, width * sin + height * cos
    return point.x - width / 2, point.y - height / 2, point.x + width / 2, point.y + height / 2


def _pose(pose: Pose) -> tuple[float, ...] | None:
    at, turn = pose.position, pose.orientation
    return (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w) if at.x or at.y or at.z else None


def _finite(score: float) -> float:
    return min(max(score, -1e6), 1e6) if math.isfinite(score) else 0.0
