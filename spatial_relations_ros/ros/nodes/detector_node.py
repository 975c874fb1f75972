"""Images in, detections out."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from spatial_relations_ros.srv import ShowObject

from ...core.errors import InputError, SpatialRelationsError, explain
from ...io.detections import stamp_of
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import ROS
from ...io.messages.protocols import ImageMessage
from ...io.messages.sensors import to_detections
from ...seeing.detector import Detector
from ...seeing.settings import DetectorSettings
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.parameters import NODE_OPTIONS, Parameters
from .support.spin import StartupError
from .support.subscriptions import MatchedSubscription
from .support.worker import Worker, in_background


class DetectorNode(Node):
    def __init__(self) -> None:
        super().__init__("detector_node", **NODE_OPTIONS)
        self._config = Parameters(self, DetectorSettings, self._check_names)
        self._detections = self.create_publisher(Detection2DArray, "detections", 10)
        self._searched = self.create_publisher(Image, "searched_image", 2)
        self._diagnostics = Diagnostics(self, self._assess, ("images", "published", "dropped as too late", "skipped"))
        self._looks, self._in_use = ThreadPoolExecutor(1), threading.Lock()
        self.get_logger().info("Loading the detector. The first start also downloads and converts it.")
        self._loading = in_background(self._load)
        self._newest: ImageMessage | None = None
        self._worker: Worker[tuple[ImageMessage, int]] = Worker(self._publish, self._diagnostics.skipped)
        self._images = MatchedSubscription(self, "image", IMAGE_TYPES, self._on_image, depth=1)
        self.create_service(ShowObject, "show_object", self._on_show)

    def stop_work(self) -> None:
        self._worker.stop()
        self._looks.shutdown(cancel_futures=True)

    def _load(self) -> Detector:
        detector = Detector(self._config.settings, self._looks.submit)
        self.get_logger().info(f"Loaded the detector on {detector.device}.")
        return detector

    def _check_names(self, settings: DetectorSettings) -> None:
        if self._loading.done() and (follower := self._loading.result().follower):
            follower.prepare(settings.names)

    def _on_image(self, message: ImageMessage) -> None:
        self._diagnostics.count("images")
        self._newest = message
        if self._loading.done() and self._worker.submit((message, self.get_clock().now().nanoseconds)):
            self._diagnostics.count("dropped as too late")

    def _publish(self, job: tuple[ImageMessage, int]) -> None:
        (image, arrival_ns), started, detector = job, time.perf_counter(), self._loading.result()
        stamp = stamp_of(image.header)
        with self._in_use:
            detector.settings = self._config.settings
            if not detector.wants(stamp or arrival_ns):
                return
            if not detector.follows and isinstance(image, Image):
                # A detector with fixed classes takes seconds, by when relation_node's buffer may have lost a raw image.
                self._searched.publish(image)
            objects = detector.detect(decode_image(image), stamp, arrival_ns)
        self._diagnostics.time("model time", time.perf_counter() - started)
        if objects is not None:
            self._detections.publish(to_detections(ROS, objects, image.header))
            self._diagnostics.count("published")

    def _on_show(self, request: ShowObject.Request, response: ShowObject.Response) -> ShowObject.Response:
        try:
            image = request.image if len(request.image.data) else self._newest
            if image is None or not self._loading.done():
                raise InputError("no image has arrived" if image is None else "the detector is still loading")
            with self._in_use:
                self._loading.result().show(decode_image(image), [(request.label, np.array(request.box))])
            response.success = True
        except (SpatialRelationsError, OSError) as error:
            response.error = explain(error)
        return response

    def _assess(self, window: Window) -> Assessment:
        if not self._loading.done():
            return "", "Loading the detector.", {}
        if error := self._loading.exception():
            raise StartupError(explain(error))
        detector, silent = self._loading.result(), window.full and not window.counts["images"]
        warning = f"The camera is not publishing. {self._images.problem}" if silent else detector.never_found()
        return "", warning, {"device": detector.device, "looks": detector.follower.looks if detector.follower else 0}
