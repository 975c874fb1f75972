"""Images and detections as messages."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.scene import SceneObject
from .kit import Kit, Message


def to_image(kit: Kit, rgb: np.ndarray, header: Message) -> Message:
    height, width = rgb.shape[:2]
    return kit.type("sensor_msgs/msg/Image")(
        header=header,
        height=height,
        width=width,
        encoding="rgb8",
        is_bigendian=0,
        step=3 * width,
        data=kit.numbers(rgb, "u1"),
    )


def to_compressed_image(kit: Kit, rgb: np.ndarray, header: Message, quality: int = 90) -> Message:
    jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return kit.type("sensor_msgs/msg/CompressedImage")(
        header=header, format="rgb8; jpeg compressed bgr8", data=kit.numbers(jpeg, "u1")
    )


def to_detections(kit: Kit, objects: Sequence[SceneObject], header: Message) -> Message:
    def make(name: str, **fields: Message) -> Message:
        return kit.type(f"vision_msgs/msg/{name}")(**fields)

    detections = []
    for item in objects:
        x0, y0, x1, y1 = map(float, item.box)
        centre = make("Pose2D", position=make("Point2D", x=(x0 + x1) / 2, y=(y0 + y1) / 2), theta=0.0)
        result = make(
            "ObjectHypothesisWithPose",
            hypothesis=make("ObjectHypothesis", class_id=item.label, score=float(item.score)),
            pose=kit.pose_with_covariance(kit.pose(item.pose)),
        )
        box = make("BoundingBox2D", center=centre, size_x=x1 - x0, size_y=y1 - y0)
        detections.append(make("Detection2D", header=header, results=[result], bbox=box, id=item.id))
    return make("Detection2DArray", header=header, detections=detections)
