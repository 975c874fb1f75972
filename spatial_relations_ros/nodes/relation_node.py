"""Images and detections in, relations out."""

import time
from concurrent.futures import Future
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from sensor_msgs.msg import Image

from spatial_relations_ros.msg import RelationArray

from ..drawing.overlay import draw_scene
from ..errors import SpatialRelationsError, explain
from ..inputs.detections import DETECTION_TYPES
from ..inputs.health import explain_flow
from ..inputs.images import IMAGE_TYPES
from ..inputs.pairing import Frame
from ..messages.kit import ROS
from ..messages.relation_bytes import serialised
from ..messages.sensors import to_image
from ..messages.typestore import BagKit
from ..models.runtimes.hardware import gpu_present
from ..pipeline import Pipeline, RelationSettings
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.intake import Intake
from .support.parameters import Parameters
from .support.spin import StartupError
from .support.timers import steady_timer
from .support.worker import Worker, in_background

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class RelationNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("relation_node")
        self._pipeline: Pipeline | None = None
        self._worker: Worker[tuple[Frame, float]] | None = None
        self._intake: Intake | None = None
        self._loading: Future[Pipeline] | None = None
        self._failure = ""
        self._kit = BagKit()
        self._config = Parameters(
            self, RelationSettings, lambda settings: self._pipeline.configure(settings) if self._pipeline else None
        )
        self._config.unlocked = lambda: self._pipeline is None and self._loading is None
        self._relations = self.create_publisher(RelationArray, "relations", 10)
        self._overlay = self.create_publisher(Image, "overlay", 1)
        counters = (
            "images",
            "detection arrays",
            "pairs",
            "published",
            "dropped as too late",
            "skipped",
            "objects left out",
        )
        self._diagnostics = Diagnostics(self, self._assess, counters)
        if self._config.settings.autostart:
            self.get_logger().info("Loading the model. The first start also downloads and converts it.")
            self._loading = in_background(self._load)
            self._starter = steady_timer(self, 0.05, self._start_when_loaded)

    def on_configure(self, _: Any) -> TransitionCallbackReturn:
        loading, self._loading = self._loading, None
        try:
            self._pipeline = pipeline = loading.result() if loading else self._load()
            pipeline.configure(self._config.settings)
        except (SpatialRelationsError, ModuleNotFoundError) as error:
            self._pipeline, self._failure = None, explain(error)
            self.get_logger().error(self._failure)
            return FAILURE
        self._failure, spec = "", pipeline.predictor.runtime.spec
        self._config.declare_entries(
            "thresholds", dict(zip(spec.predicates, spec.thresholds or [0.5] * len(spec.predicates), strict=True))
        )
        self.get_logger().info(f"Loaded {pipeline.predictor}.")
        return SUCCESS

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        self._worker = Worker(self._publish, self._diagnostics.skipped)
        inputs = [("image", IMAGE_TYPES, self._on_image), ("detections", DETECTION_TYPES, self._on_detections)]
        self._intake = Intake(self, inputs, self._kit, self._diagnostics.skipped)
        self._diagnostics.restart_window()
        return SUCCESS

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        if self._intake:
            self._intake.stop()
        if self._worker:
            self._worker.stop()
        self._worker = self._intake = None
        return SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        self._pipeline = None
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def stop_work(self) -> None:
        self.on_cleanup(None)

    def _LifecycleNodeMixin__on_change_state(self, request: Any, response: Any) -> Any:
        # rclpy raises on a transition id that the current state does not allow, and the caller gets no answer.
        try:
            return super()._LifecycleNodeMixin__on_change_state(request, response)
        except rclpy_implementation.RCLError:
            return response

    def _load(self) -> Pipeline:
        settings = self._config.settings
        pipeline = Pipeline(settings.load(), settings, epoch=time.time_ns())
        pipeline.predictor.warm_up(settings.max_objects)
        return pipeline

    def _start_when_loaded(self) -> None:
        if self._loading is None:  # a lifecycle manager got there first
            self._starter.cancel()
        elif self._loading.done():
            self._starter.cancel()
            if self.trigger_configure() != SUCCESS:
                raise StartupError(self._failure or "the model could not be loaded")
            self.trigger_activate()

    def _on_image(self, message: Any) -> None:
        self._diagnostics.count("images")
        if self._pipeline:
            self._submit(self._pipeline.add_image(message))

    def _on_detections(self, message: Any) -> None:
        self._diagnostics.count("detection arrays")
        if self._pipeline:
            self._submit(self._pipeline.add_detections(message))

    def _submit(self, frames: list[Frame]) -> None:
        for frame in frames:
            self._diagnostics.count("pairs")
            if self._worker and self._worker.submit((frame, time.perf_counter())):
                self._diagnostics.count("dropped as too late")

    def _publish(self, job: tuple[Frame, float]) -> None:
        assert self._pipeline  # the worker stops before the pipeline goes
        frame, paired_at = job
        related = self._pipeline.relate(frame)
        self._relations.publish(serialised(related.scene))
        self._diagnostics.time("model time", related.model_seconds)
        self._diagnostics.time("latency from pairing", time.perf_counter() - paired_at)
        self._diagnostics.count("published")
        for cause, count in related.dropped.items():
            self._diagnostics.count("objects left out", count)
            self._diagnostics.problem(f"Objects left out: {cause}.", count)
        if self._overlay.get_subscription_count():
            self._overlay.publish(to_image(ROS, draw_scene(related.rgb, related.scene), frame.image.header))

    def _assess(self, window: Window) -> Assessment:
        if self._pipeline is None:
            return self._failure, "Loading the model." if self._loading else "Not configured.", {}
        predictor = self._pipeline.predictor
        shown = {"device": predictor.device, "model": predictor}
        if self._intake is None:
            return "", "Inactive.", shown
        flow = explain_flow(window.counts, window.seconds, self._pipeline.pairer.last_gap) if window.full else ""
        warnings = [flow, *self._intake.problems] if flow else []
        if predictor.device == "cpu" and gpu_present():
            warnings.append(
                "There is a GPU, and the model runs on the CPU. Install a CUDA build of torch, and set device:=auto."
            )
        return "", " ".join(filter(None, warnings)), shown
