"""Relations in, facts for a planner out."""

import gc
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from rclpy.node import Node
from std_msgs.msg import Bool

import spatial_relations_ros.msg as msg

from ...core.errors import SpatialRelationsError
from ...core.scene import SECOND, Scene
from ...facts.model import Fact, FactSettings
from ...io.messages.kit import OURS, ROS
from ...planning.inquiry import Inquiry, open_state
from ...world.clock import StreamClock
from ..messages.facts import from_verdict, to_fact_array, to_fact_changes
from ..messages.places import Markers, to_objects
from ..messages.views import ViewPairer
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.fact_services import FactServices
from .support.fact_waits import FactWaits
from .support.lazy_publisher import LazyPublisher
from .support.memory_keeper import MemoryKeeper
from .support.parameters import NODE_OPTIONS, Parameters
from .support.scene_reader import SceneReader
from .support.subscriptions import LATCHED, MatchedSubscription
from .support.timers import steady_timer

_TICK_SECONDS, _PLACES_SECONDS, _SWITCH_SECONDS = 0.1, 0.2, 0.0003


class FactNode(Node):
    def __init__(self) -> None:
        super().__init__("fact_node", **NODE_OPTIONS)
        self._config = Parameters(self, FactSettings, lambda settings: setattr(self._state, "settings", settings))
        state, mapping = open_state(self._config.settings, epoch=time.time_ns())
        self._state, self._stream, self._views = state, StreamClock(), ViewPairer()
        self._keeper = MemoryKeeper(self, state)
        self._last_now, self._updated_at, self._outline = 0, 0.0, tuple[object, ...]([None])

        # Large messages are read and built on these threads. Python must then switch often, or a query waits its turn.
        self._background = ThreadPoolExecutor(2)
        sys.setswitchinterval(_SWITCH_SECONDS)
        facts = self.create_publisher(msg.FactArray, "facts", LATCHED)
        self._facts = LazyPublisher(facts, state.snapshot, partial(to_fact_array, ROS), self._background)
        self._places = self._place_publishers() if state.fixed_frame else []
        self._changes = self.create_publisher(msg.FactChanges, "fact_changes", 100)
        counters = ("relation arrays", "changes", "skipped", "verdicts", "outdated verdicts")
        self._diagnostics = Diagnostics(self, self._assess, counters)
        self._input = SceneReader(self, self._background, self._on_scene, self._diagnostics.skipped).subscription
        MatchedSubscription(self, "views", (OURS + "View",), self._on_view)
        self.create_subscription(msg.Verdict, "verdicts", self._on_verdict, 10)
        self._unheard = set(state.settings.gripper_topics)
        for topic in state.settings.gripper_topics:
            MatchedSubscription(self, topic, ("std_msgs/msg/Bool",), partial(self._on_gripper, topic), latch=True)
        FactServices(self, state, mapping, lambda: self._stream.capture_time(self._now()), self._announce)
        self._waits = FactWaits(self, state, Inquiry(state, mapping), self._stream)
        steady_timer(self, _TICK_SECONDS, self._tick)
        gc.freeze()  # or each full collection walks every imported module, and stalls the queries

    def stop_work(self) -> None:
        self._background.shutdown()
        self._keeper.save()

    def _place_publishers(self) -> list[LazyPublisher]:
        snapshot, markers = partial(self._state.snapshot, with_facts=False), Markers(ROS)
        topics = (
            ("objects", "vision_msgs/msg/Detection3DArray", partial(to_objects, ROS)),
            ("markers", "visualization_msgs/msg/MarkerArray", markers.of),
        )
        return [
            LazyPublisher(
                self.create_publisher(ROS.type(kind), name, LATCHED), snapshot, build, self._background, _PLACES_SECONDS
            )
            for name, kind, build in topics
        ]

    def _now(self) -> int:
        now = self.get_clock().now().nanoseconds
        # The wall clock may be nudged back by a little; a looped bag or a reset simulator goes further.
        if now < self._last_now - SECOND // 2 and self._state.frame_id is not None:
            self._state.reset()
            self.get_logger().warning("The facts start anew, as the clock jumped back.")
        self._last_now = now
        return now

    def _on_view(self, message: msg.View) -> None:
        self._views.add_view(message)
        self._take_scenes()

    def _on_scene(self, scene: Scene) -> None:
        self._views.add_scene(scene, time.monotonic_ns())
        self._take_scenes()

    def _take_scenes(self) -> None:
        try:
            for scene in self._views.ready(time.monotonic_ns()):
                self._update(scene)
        except SpatialRelationsError as error:
            self._diagnostics.skipped(error)

    def _update(self, unstamped: Scene) -> None:
        now, started = self._now(), time.perf_counter()
        scene = self._stream.stamped(unstamped, now)
        changes = self._state.update(scene, now)
        self._stream.note(scene, now)
        if self._stream.delay_ns:
            self._diagnostics.problem(
                f"Relations arrive with a delay of {self._stream.delay_ns / SECOND:.0f} s, and count as that old."
            )
            changes = _last_of_each(changes + self._state.advance(self._stream.stream_time(now)))
        while self._state.notices:
            self._diagnostics.problem(self._state.notices.pop(0))
        for publisher in self._places:
            publisher.outdate()
        self._announce(changes)
        self._updated_at = time.monotonic()
        self._diagnostics.count("relation arrays")
        self._diagnostics.time("update time", time.perf_counter() - started)

    def _on_gripper(self, topic: str, message: Bool) -> None:
        self._unheard.discard(topic)
        if changes := self._state.signal(topic, message.data, self._stream.capture_time(self._now())):
            self._announce(changes)

    def _on_verdict(self, message: msg.Verdict) -> None:
        try:
            self._announce(self._state.attach(from_verdict(message)))
            self._diagnostics.count("verdicts")
        except SpatialRelationsError:
            self._diagnostics.count("outdated verdicts")

    def _tick(self) -> None:
        self._take_scenes()
        now, is_fed = self._now(), time.monotonic() - self._updated_at < 3 * _TICK_SECONDS
        self._announce([] if is_fed else self._state.advance(self._stream.stream_time(now)))
        self._keeper.save_if_due()

    def _announce(self, changes: Sequence[Fact]) -> None:
        state, outline = self._state, self._state.outline()
        for publisher in (self._facts, *self._places):
            is_due = time.monotonic() - publisher.sent_at >= state.settings.heartbeat - _TICK_SECONDS / 2
            if changes or is_due or outline != self._outline:
                publisher.outdate()
            publisher.flush()
        if changes or state.epoch != self._outline[0]:
            if self._changes.get_subscription_count():
                self._changes.publish(
                    to_fact_changes(ROS, changes, ROS.header(state.now, state.frame_id or ""), state.epoch)
                )
            self._diagnostics.count("changes", len(changes))
        self._outline = outline
        self._waits.check()

    def _assess(self, window: Window) -> Assessment:
        warning, state = self._keeper.problem, self._state
        if window.full and not window.counts["relation arrays"]:
            warning = f"No relations in {window.seconds} s, so the facts are going stale. {self._input.problem}".strip()
        elif not self._stream.agrees:
            warning = f"Image stamps are {self._stream.lag_ns / SECOND:.0f} s behind this node's clock."
            warning += " For a bag or a simulator, set use_sim_time:=true."
        elif window.full and self._unheard:
            warning = (
                f"Nothing has come on {', '.join(sorted(self._unheard))}; publish the gripper's state at its start too."
            )
        shown = {
            "objects": len(state.objects()),
            "camera": state.frame_id or "",
            "epoch": state.epoch,
            "waits": len(self._waits),
        }
        return "", warning, shown


def _last_of_each(changes: Sequence[Fact]) -> list[Fact]:
    return list({fact.triple: fact for fact in changes}.values())
