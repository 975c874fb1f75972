"""Relations in, facts for a planner out."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node

from spatial_relations_ros import msg, srv

from ..errors import FactError, SpatialRelationsError
from ..facts.clock import StreamClock
from ..facts.model import Fact, FactSettings
from ..facts.state import FactState
from ..messages.facts import from_verdict, to_fact, to_fact_array, to_fact_changes, triple_of
from ..messages.kit import OURS, ROS
from ..messages.relations import from_relation_array
from ..planning.mapping import read_mapping
from ..planning.pddl import write_problem
from ..scene import SECOND
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.fact_waits import FactWaits
from .support.parameters import Parameters
from .support.subscriptions import LATCHED, MatchedSubscription
from .support.timers import steady_timer

_TICK_SECONDS = 0.1


class FactNode(Node):
    def __init__(self) -> None:
        super().__init__("fact_node")
        self._config = Parameters(self, FactSettings, lambda settings: setattr(self._state, "settings", settings))
        self._mapping = read_mapping(self._config.settings.mapping)
        self._state, self._stream = FactState(self._config.settings, epoch=time.time_ns()), StreamClock()
        self._last_now, self._sent_at = 0, -math.inf
        self._sent: tuple[object, ...] = (None,)

        self._facts = self.create_publisher(msg.FactArray, "facts", LATCHED)
        self._changes = self.create_publisher(msg.FactChanges, "fact_changes", 100)
        counters = ("relation arrays", "changes", "skipped", "verdicts", "outdated verdicts")
        self._diagnostics = Diagnostics(self, self._assess, counters)
        self._input = MatchedSubscription(self, "relations", (OURS + "RelationArray",), self._on_relations)
        self.create_subscription(msg.Verdict, "verdicts", self._on_verdict, 10)
        self._serve(srv.QueryFacts, "query_facts", self._query)
        self._serve(srv.EditFacts, "edit_facts", self._edit)
        self._serve(srv.GetProblem, "get_problem", self._problem)
        self._waits = FactWaits(self, self._state, self._stream)
        steady_timer(self, _TICK_SECONDS, self._tick)

    def _now(self) -> int:
        now = self.get_clock().now().nanoseconds
        # The wall clock may be nudged back by a little; a looped bag or a reset simulator goes further.
        if now < self._last_now - SECOND // 2 and self._state.frame_id is not None:
            self._state.reset()
        self._last_now = now
        return now

    def _on_relations(self, message: Any) -> None:
        now, started = self._now(), time.perf_counter()
        try:
            scene = self._stream.stamped(from_relation_array(message), now)
            changes = self._state.update(scene)
        except SpatialRelationsError as error:
            self._diagnostics.skipped(error)
            return
        self._stream.note(scene, now)
        self._announce(changes)
        self._diagnostics.count("relation arrays")
        self._diagnostics.time("update time", time.perf_counter() - started)

    def _on_verdict(self, message: Any) -> None:
        try:
            self._announce(self._state.attach(from_verdict(message)))
            self._diagnostics.count("verdicts")
        except SpatialRelationsError:
            self._diagnostics.count("outdated verdicts")

    def _tick(self) -> None:
        self._announce(self._state.advance(self._stream.stream_time(self._now())))

    def _announce(self, changes: Sequence[Fact]) -> None:
        state = self._state
        outline = state.outline()
        due = time.monotonic() - self._sent_at >= state.settings.heartbeat - _TICK_SECONDS / 2
        if changes or due or outline != self._sent:
            facts = to_fact_array(ROS, state.snapshot())
            self._facts.publish(facts)
            if changes or state.epoch != self._sent[0]:
                self._changes.publish(to_fact_changes(ROS, changes, facts.header, state.epoch))
                self._diagnostics.count("changes", len(changes))
            self._sent, self._sent_at = outline, time.monotonic()
        self._waits.check()

    def _serve(self, kind: Any, name: str, handle: Callable[[Any, Any], None]) -> None:
        def respond(request: Any, response: Any) -> Any:
            try:
                handle(request, response)
                response.success = True
            except SpatialRelationsError as error:
                response.error = str(error)
            return response

        self.create_service(kind, name, respond)

    def _query(self, request: Any, response: Any) -> None:
        response.epoch = self._state.epoch
        facts, now = (
            self._state.query(triple_of(request), request.include_false),
            self._stream.capture_time(self._now()),
        )
        response.facts = [to_fact(ROS, fact) for fact in facts]
        response.ages = [(now - fact.last_seen_ns) / SECOND if fact.last_seen_ns else math.inf for fact in facts]

    def _edit(self, request: Any, _: Any) -> None:
        changes: list[Fact] = []
        if request.operation in (request.ASSERT, request.RETRACT):
            holds = request.operation == request.ASSERT
            changes = self._state.impose(triple_of(request), holds, self._stream.capture_time(self._now()))
        elif request.operation == request.FORGET:
            changes = self._state.forget(request.subject.strip())
        elif request.operation == request.RESET:
            self._state.reset()
        else:
            raise FactError(f"there is no operation {request.operation}; known: 0 assert, 1 retract, 2 forget, 3 reset")
        self._announce(changes)

    def _problem(self, request: Any, response: Any) -> None:
        problem = write_problem(self._state.snapshot(with_facts=False), self._mapping, request.goal)
        response.epoch, response.problem, response.unknown = self._state.epoch, problem.text, list(problem.unknown)

    def _assess(self, window: Window) -> Assessment:
        warning = ""
        if window.full and not window.counts["relation arrays"]:
            warning = f"No relations in {window.seconds} s, so the facts are going stale. {self._input.problem}".strip()
        elif not self._stream.agrees:
            warning = f"Image stamps are {self._stream.lag_ns / SECOND:.0f} s behind this node's clock."
            warning += " For a bag or a simulator, set use_sim_time:=true."
        return (
            "",
            warning,
            {"objects": len(self._state.names), "camera": self._state.frame_id or "", "epoch": self._state.epoch},
        )
