"""Relations in, facts for a planner out."""

import gc
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from rclpy.node import Node

import spatial_relations_ros.msg as msg

from ...core.errors import SpatialRelationsError
from ...core.scene import SECOND
from ...core.view import View
from ...facts.model import Fact, FactSettings
from ...io.messages.kit import ROS
from ...knowledge import Knowledge
from ...planning.task import Task
from ..messages.facts import from_verdict, to_event, to_fact_array, to_fact_changes
from ..messages.places import Markers, to_objects
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.fact_services import FactServices
from .support.fact_waits import FactWaits
from .support.lazy_publisher import LazyPublisher
from .support.parameters import NODE_OPTIONS, Parameters
from .support.subscriptions import LATCHED, MatchedSubscription
from .support.timers import steady_timer
from .support.view_reader import ViewReader

_TICK_SECONDS, _PLACES_SECONDS, _SWITCH_SECONDS = 0.1, 0.2, 0.0001
_UNCOLLECTED = 100_000  # Python objects: more than a crowded frame has, which are freed with no collection


class FactNode(Node):
    def __init__(self) -> None:
        super().__init__("fact_node", **NODE_OPTIONS)
        self._config = Parameters(self, FactSettings, lambda settings: self._knowledge.configure(settings))
        owner = (f"domain {os.environ.get('ROS_DOMAIN_ID', '0')}", self.get_namespace(), self.get_name())
        self._knowledge = Knowledge(self._config.settings, time.time_ns(), [part for part in owner if part != "/"])
        self._updated_at, self._fingerprint, self._saving_problem = 0.0, tuple[object, ...]([None]), ""
        if isinstance(self._knowledge.mapping, Task):
            self.get_logger().info(self._knowledge.mapping.summary())
        if remembered := len(self._knowledge.board.objects):
            self.get_logger().info(f"Remembering {remembered} objects from the memory file.")

        # Large messages are read and built on these threads. Python must then switch often, or a query waits its turn.
        self._background = ThreadPoolExecutor(2)
        sys.setswitchinterval(_SWITCH_SECONDS)
        facts = self.create_publisher(msg.FactArray, "facts", LATCHED)
        self._facts = LazyPublisher(
            facts, lambda: self._knowledge.board.snapshot(), partial(to_fact_array, ROS), self._background
        )
        self._places = self._place_publishers() if self._knowledge.world.fixed_frame else []
        self._changes = self.create_publisher(msg.FactChanges, "fact_changes", 100)
        counters = ("relation arrays", "changes", "skipped", "verdicts", "outdated verdicts")
        self._diagnostics = Diagnostics(self, self._assess, counters)
        self._input = ViewReader(self, self._background, self._on_view, self._diagnostics.skipped).relations
        self._events = self.create_publisher(msg.Event, "events", 100)
        self.create_subscription(msg.Verdict, "verdicts", self._on_verdict, 10)
        for topic, kind in {signal.topic: signal.message_type for signal in self._knowledge.grippers}.items():
            MatchedSubscription(self, topic, (kind,), partial(self._on_gripper, topic), latch=True)
        self._fact_services = FactServices(self, self._knowledge, self._now, self._announce)
        self._waits = FactWaits(self, self._knowledge)
        steady_timer(self, _TICK_SECONDS, self._tick)
        gc.freeze()  # or each full collection walks every imported module, and stalls the queries
        gc.set_threshold(_UNCOLLECTED)

    def stop_work(self) -> None:
        self._fact_services.stop()
        self._background.shutdown()
        self._save(self._knowledge.save)

    def _place_publishers(self) -> list[LazyPublisher]:
        snapshot, markers = lambda: self._knowledge.board.outline, Markers(ROS)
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
        self._knowledge.watch_clock(now)
        return now

    def _on_view(self, view: View) -> None:
        started = time.perf_counter()
        changes = self._knowledge.take(view, self._now())
        for publisher in self._places:
            publisher.outdate()
        self._announce(changes)
        self._updated_at = time.monotonic()
        self._diagnostics.count("relation arrays")
        self._diagnostics.time("update time", time.perf_counter() - started)

    def _on_gripper(self, topic: str, message: object) -> None:
        if changes := self._knowledge.hear_gripper(topic, message, self._now()):
            self._announce(changes)

    def _save(self, save: Callable[[], None]) -> None:
        try:
            save()
            self._saving_problem = self._saving_problem if self._knowledge.has_unsaved_changes else ""
        except SpatialRelationsError as error:
            self._saving_problem = f"{str(error)[0].upper()}{str(error)[1:]}."

    def _on_verdict(self, message: msg.Verdict) -> None:
        try:
            self._announce(self._knowledge.attach(from_verdict(message)))
            self._diagnostics.count("verdicts")
        except SpatialRelationsError:
            self._diagnostics.count("outdated verdicts")

    def _tick(self) -> None:
        now, is_fed = self._now(), time.monotonic() - self._updated_at < 3 * _TICK_SECONDS
        self._announce([] if is_fed else self._knowledge.pass_time(now))
        self._save(self._knowledge.save_if_due)

    def _announce(self, changes: Sequence[Fact]) -> None:
        self._fact_services.refresh()
        state, fingerprint = self._knowledge, self._knowledge.facts.fingerprint()
        for publisher in (self._facts, *self._places):
            is_due = time.monotonic() - publisher.sent_at >= state.settings.heartbeat - _TICK_SECONDS / 2
            if changes or is_due or fingerprint != self._fingerprint:
                publisher.outdate()
            publisher.flush()
        if changes or state.epoch != self._fingerprint[0]:
            if self._changes.get_subscription_count():
                self._changes.publish(
                    to_fact_changes(ROS, changes, ROS.header(state.facts.now, state.frame_id or ""), state.epoch)
                )
            self._diagnostics.count("changes", len(changes))
        self._fingerprint, (events, notices) = fingerprint, self._knowledge.news()
        for event in events:
            self._events.publish(to_event(ROS, event, state.frame_id or "", state.epoch))
        for text in notices:
            self._diagnostics.problem(text)
        self._waits.check()

    def _assess(self, window: Window) -> Assessment:
        warning, state, clock = self._saving_problem, self._knowledge, self._knowledge.clock
        if window.full and not window.counts["relation arrays"]:
            cause = self._input.problem or "relation_node runs, and its log says which of its inputs is silent."
            warning = f"No relations in {window.seconds} s, so the facts are going stale. {cause}"
        elif not clock.agrees:
            warning = f"Image stamps are {clock.lag_ns / SECOND:.0f} s behind this node's clock."
            warning += " For a bag or a simulator, set use_sim_time:=true."
        elif blindness := state.board.outline.blindness:
            warning = f"The facts are going stale: {'; '.join(blindness)}."
        elif wrong := " ".join(filter(None, (signal.problem for signal in state.grippers))):
            warning = wrong
        elif window.full and (unheard := state.world.attachment.signals.unheard):
            warning = f"Nothing has come on {', '.join(sorted(unheard))}; publish the gripper's state at its start too."
        shown = {
            "objects": len(state.board.objects),
            "camera": state.frame_id or "",
            "epoch": state.epoch,
            "waits": len(self._waits),
        }
        return "", warning, shown
