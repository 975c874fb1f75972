"""Images and detections in, relations out."""

import time
from collections.abc import Callable
from concurrent.futures import Future

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import Image

from spatial_relations_ros.msg import CameraView, RelationArray

from ...core.errors import explain
from ...io.detections import DETECTION_TYPES, read_detections
from ...io.health import explain_flow
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import ROS
from ...io.messages.protocols import ImageMessage
from ...io.pairing import Frame
from ...models.runtimes.hardware import gpu_present
from ...seeing.pipeline import Pipeline, RelationSettings
from ..messages.relations import to_relation_array
from ..messages.views import from_view, to_view
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.giving_up import if_inherited
from .support.live_overlay import LiveOverlay
from .support.parameters import NODE_OPTIONS, Parameters
from .support.space_subscriptions import SpaceSubscriptions
from .support.spin import StartupError
from .support.stalls import StallWatch
from .support.subscriptions import MatchedSubscription
from .support.timers import steady_timer
from .support.worker import Worker, in_background

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class RelationNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("relation_node", **NODE_OPTIONS)
        self._pipeline: Pipeline | None = None
        self._worker: Worker[tuple[Frame, float]] | None = None
        self._inputs: list[MatchedSubscription] = []
        self._space: SpaceSubscriptions | None = None
        self._loading: Future[Pipeline] | None = None
        self._failure = ""
        self._stalls, self._odd_stamps = StallWatch(self), 0
        self._config = Parameters(
            self, RelationSettings, lambda settings: self._pipeline.configure(settings) if self._pipeline else None
        )
        self._config.unlocked = lambda: self._pipeline is None and self._loading is None
        shared = f"{self.get_namespace().rpartition('/')[0]}/" if self._config.settings.shares_outputs else ""
        self._views = self.create_publisher(CameraView, f"{shared}camera_views", 10)
        self._relations = self.create_publisher(RelationArray, f"{shared}relations", 10)
        self._overlay = LiveOverlay(self, f"{shared}facts")
        self._detector_views = self.create_subscription(CameraView, "detector_views", self._add_detections, 10)
        self.create_subscription(Image, "searched_image", self._on_searched_image, 2)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = _answering_refusals(service.callback)
        counters = (
            "images",
            "detection arrays",
            "pairs",
            "published",
            "dropped as too late",
            "skipped",
            "objects left out",
            "unchanged",
        )
        self._diagnostics = Diagnostics(self, self._assess, counters)
        self._patience = steady_timer(self, 0.05, lambda: self._submit([]))  # runs while frames wait for depth or tf
        self._patience.cancel()
        if self._config.settings.autostart:
            self.get_logger().info("Loading the model. The first start also downloads and converts it.")
            self._loading = in_background(self._load)
            self._starter = steady_timer(self, 0.05, self._start_when_loaded)

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        loading, self._loading = self._loading, None
        try:
            self._pipeline = pipeline = loading.result() if loading else self._load()
            pipeline.configure(self._config.settings)
        except Exception as error:  # rclpy would turn it into an error code, and log nothing
            self._pipeline, self._failure = None, explain(error)
            self.get_logger().error(self._failure)
            return FAILURE
        self._failure, spec = "", pipeline.predictor.runtime.spec
        self._config.declare_entries(
            "thresholds", dict(zip(spec.predicates, spec.thresholds or [0.5] * len(spec.predicates), strict=True))
        )
        self.get_logger().info(f"Loaded {pipeline.predictor}.")
        return SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline
        try:
            self._worker = Worker(self._publish, self._diagnostics.skipped)
            self._space = SpaceSubscriptions(self, self._pipeline.space, self._diagnostics, lambda: self._submit([]))
            self._inputs.append(MatchedSubscription(self, "image", IMAGE_TYPES, self._on_image))
            self._inputs.append(MatchedSubscription(self, "detections", DETECTION_TYPES, self._on_detections))
        except Exception as error:  # as in on_configure
            self._failure = explain(error)
            self.get_logger().error(self._failure)
            self.on_deactivate(state)
            return FAILURE
        self._diagnostics.restart_window()
        return SUCCESS

    def on_deactivate(self, _: LifecycleState | None) -> TransitionCallbackReturn:
        for part in filter(None, (*self._inputs, self._space, self._worker)):
            part.stop()
        self._worker, self._space, self._inputs = None, None, []
        return SUCCESS

    def on_cleanup(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        self._pipeline = None
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def stop_work(self) -> None:
        self.on_cleanup(None)

    def _load(self) -> Pipeline:
        settings = self._config.settings
        pipeline = Pipeline(settings.load(), settings, time.time_ns(), self.resolve_topic_name("image"))
        pipeline.predictor.warm_up(settings.max_objects)
        return pipeline

    def _start_when_loaded(self) -> None:
        if self._loading is None:  # a lifecycle manager got there first
            self._starter.cancel()
        elif self._loading.done():
            self._starter.cancel()
            if self.trigger_configure() != SUCCESS:
                cause = self._failure or "the model could not be loaded"
                raise StartupError(cause + if_inherited("model") * (self._config.settings.model in cause))
            if self.trigger_activate() != SUCCESS:
                raise StartupError(self._failure)

    def _on_image(self, message: ImageMessage) -> None:
        assert self._pipeline  # the subscriptions end before the pipeline goes
        self._diagnostics.count("images")
        pairer, epoch = self._pipeline.pairer, self._pipeline.pairer.epoch
        self._submit(self._pipeline.add_image(message))
        if pairer.odd_stamps > self._odd_stamps:
            self._diagnostics.count("skipped", pairer.odd_stamps - self._odd_stamps)
            self._diagnostics.problem("Skipped: an image's stamp is out of step with those around it.")
        self._odd_stamps = pairer.odd_stamps
        if pairer.epoch != epoch:
            self.get_logger().warning("The images' stamps jumped back and stayed there, so a new epoch begins.")

    def _on_searched_image(self, message: ImageMessage) -> None:
        if self._pipeline:
            self._pipeline.pairer.pin(message)

    def _on_detections(self, message: object) -> None:
        """Those of our own detector are left aside, as its views have them too, and the unnamed things besides."""
        if not self.count_publishers(self._detector_views.topic_name):
            self._add_detections(message)

    def _add_detections(self, message: object) -> None:
        if self._pipeline and self._worker:
            self._diagnostics.count("detection arrays")
            self._submit(self._pipeline.add_detections(message))

    def _submit(self, frames: list[Frame]) -> None:
        if not (self._pipeline and self._worker):
            return
        for frame in self._pipeline.space.complete(frames, time.monotonic_ns()):
            self._diagnostics.count("pairs")
            if age := self._stalls.age_if_overtaken(frame.stamp_ns):
                self._diagnostics.problem(f"Dropped frames that are {age:.0f} s old, as this process stood still.")
            if age or self._worker.submit((frame, time.perf_counter())):
                self._diagnostics.count("dropped as too late")
        is_holding = self._pipeline.space.is_holding
        if is_holding and self._patience.is_canceled():
            self._patience.reset()
        elif not is_holding:
            self._patience.cancel()

    def _publish(self, job: tuple[Frame, float]) -> None:
        assert self._pipeline  # the worker stops before the pipeline goes
        frame, paired_at = job
        read = from_view if isinstance(frame.detections, CameraView) else read_detections
        related = self._pipeline.relate(
            self._pipeline.shot_of(frame, decode_image(frame.image), read(frame.detections))
        )
        self._views.publish(to_view(ROS, related.view))
        self._relations.publish(to_relation_array(ROS, related.view.scene))
        if related.view.is_fresh:
            self._diagnostics.time("model time", related.model_seconds)
        self._diagnostics.time("latency from pairing", time.perf_counter() - paired_at)
        self._diagnostics.count("published")
        self._diagnostics.count("unchanged", not related.view.is_fresh)
        for cause, count in related.dropped.items():
            self._diagnostics.count("objects left out", count)
            self._diagnostics.problem(f"Objects left out: {cause}.", count)
        for cause in filter(None, (related.view.blindness, *related.problems)):
            self._diagnostics.problem(f"{cause[0].upper()}{cause[1:]}.")
        self._overlay.publish(related, frame.image.header)

    def _assess(self, window: Window) -> Assessment:
        if self._pipeline is None:
            return self._failure, "Loading the model." if self._loading else "Not configured.", {}
        predictor, pairer, settings = self._pipeline.predictor, self._pipeline.pairer, self._config.settings
        shown = {"device": predictor.device, "model": predictor}
        if not self._inputs:
            return "", "Inactive.", shown
        flow = (
            explain_flow(window.counts, window.seconds, pairer.last_gap, is_full=pairer.is_full) if window.full else ""
        )
        warnings = [flow, *(each.problem for each in self._inputs)] if flow else []
        if predictor.device == "cpu" and settings.device == "auto" and gpu_present():
            remedy = "onnxruntime-gpu" if settings.model.endswith(".onnx") else "a CUDA build of torch"
            warnings.append(f"There is a GPU, and the model runs on the CPU. Install {remedy}, or set device to cpu.")
        return "", " ".join(filter(None, warnings)), shown


def _answering_refusals(change_state: Callable[..., ChangeState.Response]) -> Callable[..., ChangeState.Response]:
    """rclpy raises on a transition that the present state does not allow, and the caller would get no answer."""

    def answer(request: ChangeState.Request, response: ChangeState.Response) -> ChangeState.Response:
        try:
            return change_state(request, response)
        except RuntimeError:
            return response

    return answer
