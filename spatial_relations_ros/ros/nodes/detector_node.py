"""Images in, detections out."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from spatial_relations_ros.msg import CameraView, Correction, CorrectionList
from spatial_relations_ros.srv import ShowObject

from ...config import with_problem_present
from ...core.errors import InputError, SpatialRelationsError, explain
from ...io.detections import stamp_of
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import ROS
from ...io.messages.protocols import ImageMessage
from ...io.messages.sensors import to_detections, to_image
from ...seeing.detector import Detector
from ...seeing.examples import Example
from ...seeing.settings import DetectorSettings
from ..messages.views import to_view
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.giving_up import has_restarted
from .support.parameters import NODE_OPTIONS, Parameters
from .support.spin import StartupError
from .support.subscriptions import LATCHED, MatchedSubscription
from .support.worker import Worker, in_background


class DetectorNode(Node):
    def __init__(self) -> None:
        super().__init__("detector_node", **NODE_OPTIONS)
        self._config = Parameters(self, DetectorSettings, self._take_settings)
        self._settings = with_problem_present(self._config.settings)
        self._views = self.create_publisher(CameraView, "detector_views", 10)
        self._detections = self.create_publisher(Detection2DArray, "detections", 10)
        self._listed = self.create_publisher(CorrectionList, "correction_list", LATCHED)
        self._searched = self.create_publisher(Image, "searched_image", 2)
        self._diagnostics = Diagnostics(self, self._assess, ("images", "published", "dropped as too late", "skipped"))
        self._keyframes, self._in_use = ThreadPoolExecutor(1), threading.Lock()
        self.get_logger().info("Loading the detector. The first start also downloads and converts it.")
        if has_restarted():
            kept = "What was shown is read from examples" if self._config.settings.examples else "So is what was shown"
            self.get_logger().warning(
                f"The node has restarted, and parameters that were set since the launch are gone. {kept}."
            )
        self._loading = in_background(self._load)
        self._newest: ImageMessage | None = None
        self._worker: Worker[tuple[ImageMessage, int]] = Worker(self._publish, self._diagnostics.skipped)
        self._images = MatchedSubscription(self, "image", IMAGE_TYPES, self._on_image, depth=1)
        self.create_service(ShowObject, "show_object", self._on_show)
        shared = self.get_namespace().rpartition("/")[0] + "/" if self._config.settings.shares_outputs else ""
        self._corrections = self.create_publisher(Correction, f"{shared}corrections", 10)
        self.create_subscription(Correction, f"{shared}corrections", self._on_correction, 10)

    def stop_work(self) -> None:
        self._worker.stop()
        self._keyframes.shutdown(cancel_futures=True)

    def _load(self) -> Detector:
        detector = Detector(self._settings, self._keyframes.submit)
        self.get_logger().info(f"Loaded the detector on {detector.device}.")
        self._list_corrections(detector)
        return detector

    def _list_corrections(self, detector: Detector) -> None:
        listed = CorrectionList()
        for each in detector.corrections():
            listed.keys.append(each.key)
            listed.labels.append(each.label)
            listed.rejected.append(each.is_rejected)
            jpeg = cv2.imencode(".jpg", each.view.rgb[..., ::-1])[1].tobytes()
            listed.pictures.append(CompressedImage(format="jpeg", data=jpeg))
        self._listed.publish(listed)

    def _take_settings(self, settings: DetectorSettings) -> None:
        if self._loading.done() and (follower := self._loading.result().follower):
            follower.reader.prepare(settings.labels)
        self._settings = with_problem_present(settings)

    def _on_image(self, message: ImageMessage) -> None:
        self._diagnostics.count("images")
        self._newest = message
        if self._loading.done() and self._worker.submit((message, self.get_clock().now().nanoseconds)):
            self._diagnostics.count("dropped as too late")

    def _publish(self, job: tuple[ImageMessage, int]) -> None:
        (image, arrival_ns), started, detector = job, time.perf_counter(), self._loading.result()
        stamp = stamp_of(image.header)
        with self._in_use:
            detector.settings = self._settings
            if not detector.wants(stamp or arrival_ns):
                return
            if not detector.follows and isinstance(image, Image):
                # A detector with fixed classes takes seconds, by when relation_node's buffer may have lost a raw image.
                self._searched.publish(image)
            detected = detector.detect(decode_image(image), stamp, arrival_ns)
        self._diagnostics.time("model time", time.perf_counter() - started)
        if detected is not None:
            self._views.publish(to_view(ROS, replace(detected, stamp_ns=stamp, frame_id=image.header.frame_id)))
            self._detections.publish(to_detections(ROS, detected.scene.objects, image.header))
            self._diagnostics.count("published")

    def _on_show(self, request: ShowObject.Request, response: ShowObject.Response) -> ShowObject.Response:
        try:
            image = request.image if len(request.image.data) else self._newest
            if image is None or not self._loading.done():
                raise InputError("no image has arrived" if image is None else "the detector is still loading")
            rgb, sender = decode_image(image), self.get_fully_qualified_name()
            with self._in_use:
                self._loading.result().show(rgb, [Example(request.label, np.array(request.box))])
            picture = to_image(ROS, rgb, image.header)
            self._corrections.publish(Correction(sender=sender, label=request.label, box=request.box, image=picture))
            self._list_corrections(self._loading.result())
            response.success = True
        except (SpatialRelationsError, OSError) as error:
            response.error = explain(error)
        return response

    def _on_correction(self, message: Correction) -> None:
        if message.sender == self.get_fully_qualified_name() or not self._loading.done():
            return
        try:
            with self._in_use:
                is_mine = self._newest is not None and self._newest.header.frame_id == message.camera
                if message.label:  # A node that sends one has stored it already.
                    example = Example(message.label, np.array(message.box), message.is_not)
                    self._loading.result().show(decode_image(message.image), [example], keep=not message.sender)
                elif message.undone:
                    self._loading.result().undo(message.undone)
                elif is_mine and message.opinions:
                    self._loading.result().hear(json.loads(message.opinions))
                elif is_mine:
                    self._loading.result().reject(message.rejected_id)
            if not message.opinions:
                self._list_corrections(self._loading.result())
        except (SpatialRelationsError, OSError) as error:
            self._diagnostics.problem(f"A correction was not taken: {explain(error)}.")

    def _assess(self, window: Window) -> Assessment:
        if not self._loading.done():
            return "", "Loading the detector.", {}
        if error := self._loading.exception():
            raise StartupError(explain(error))
        detector, silent = self._loading.result(), window.full and not window.counts["images"]
        warning = f"The camera is not publishing. {self._images.problem}" if silent else detector.never_found()
        return (
            "",
            warning,
            {"device": detector.device, "keyframes": detector.follower.keyframes if detector.follower else 0},
        )
