"""Images in, detections out."""

import time
from typing import Any

from rclpy.node import Node
from vision_msgs.msg import Detection2DArray

from ..errors import explain
from ..inputs.images import IMAGE_TYPES, decode_image
from ..messages.kit import ROS
from ..messages.sensors import to_detections
from ..objects.detector import Detector, DetectorSettings
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.parameters import Parameters
from .support.spin import StartupError
from .support.subscriptions import MatchedSubscription
from .support.worker import Worker, in_background


class DetectorNode(Node):
    def __init__(self) -> None:
        super().__init__("detector_node")
        self._config = Parameters(self, DetectorSettings)
        self._detections = self.create_publisher(Detection2DArray, "detections", 10)
        self._diagnostics = Diagnostics(self, self._assess, ("images", "published", "dropped as too late", "skipped"))
        self._loading = in_background(lambda: Detector(self._config.settings))
        self._worker: Worker[Any] = Worker(self._publish, self._diagnostics.skipped)
        self._images = MatchedSubscription(self, "image", IMAGE_TYPES, self._on_image, depth=1)

    def stop_work(self) -> None:
        self._worker.stop()

    def _on_image(self, message: Any) -> None:
        self._diagnostics.count("images")
        if self._loading.done() and self._worker.submit(message):
            self._diagnostics.count("dropped as too late")

    def _publish(self, image: Any) -> None:
        started, detector = time.perf_counter(), self._loading.result()
        detector.settings = self._config.settings
        self._detections.publish(to_detections(ROS, detector.detect(decode_image(image)), image.header))
        self._diagnostics.count("published")
        self._diagnostics.time("model time", time.perf_counter() - started)

    def _assess(self, window: Window) -> Assessment:
        if not self._loading.done():
            return "", "Loading the detector. The first start also downloads it.", {}
        if error := self._loading.exception():
            raise StartupError(explain(error))
        silent = window.full and not window.counts["images"]
        return (
            "",
            f"The camera is not publishing. {self._images.problem}" if silent else "",
            {"device": self._loading.result().device},
        )
