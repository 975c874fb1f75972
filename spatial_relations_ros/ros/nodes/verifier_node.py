"""Doubtful facts in, a vision-language model's verdicts out."""

import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

import spatial_relations_ros.msg as msg
import spatial_relations_ros.srv as srv

from ...core.errors import FactError, InputError, SpatialRelationsError
from ...core.scene import Triple
from ...facts.model import UNVERIFIED, Snapshot
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import OURS, ROS
from ...io.messages.protocols import ImageMessage
from ...io.pairing import ImageBuffer
from ...planning.user_predicates import read_user_predicates
from ...verify.cases import Case
from ...verify.naming import Namer, Naming
from ...verify.schedule import Agenda, Budget, check_settings, share_for_facts
from ...verify.settings import VerifierSettings
from ...verify.verifier import Outcome, Verifier
from ..messages.facts import from_fact_array, to_verdict, triple_of
from ..messages.views import VIEW_TYPE, from_view
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.parameters import NODE_OPTIONS, Parameters
from .support.subscriptions import LATCHED, MatchedSubscription
from .support.timers import steady_timer
from .support.worker import Worker

_BUFFER_SECONDS = 8.0
_MAX_REQUESTS_WAITING = 8


@dataclass
class _Job:
    case: Case | Naming
    image: ImageMessage
    answered: Future
    outcome: Outcome | None = None


class VerifierNode(Node):
    def __init__(self) -> None:
        super().__init__("verifier_node", **NODE_OPTIONS)
        self._config = Parameters(self, VerifierSettings, check_settings)
        check_settings(self._config.settings)
        self._verifier = Verifier(self._config.settings)
        own = read_user_predicates(self._config.settings.user_predicates)
        self._questions = own.questions if own else {}
        self._agenda, self._budget, self._images = Agenda(), Budget(), ImageBuffer()
        self._snapshot: Snapshot | None = None
        self._namer = Namer()
        self._latest_view: msg.CameraView | None = None
        self._thresholds: dict[str, float] = {}
        self._rotation = self._prompt_tokens = self._reply_tokens = 0
        self._queue: deque[_Job] = deque()  # the worker has the first
        self._worker: Worker[_Job] = Worker(self._ask, self._fail)

        self._verdicts = self.create_publisher(msg.Verdict, "verdicts", 10)
        self._corrections = self.create_publisher(msg.Correction, "corrections", 10)
        self._diagnostics = Diagnostics(
            self, self._assess, ("images", "confirmed", "rejected", "unverified", "skipped")
        )
        self._camera = MatchedSubscription(self, "image", IMAGE_TYPES, self._on_image)
        MatchedSubscription(self, "relations", (OURS + "RelationArray",), self._on_relations, depth=1)
        MatchedSubscription(self, "camera_views", (VIEW_TYPE,), self._on_view, depth=1)
        self.create_subscription(msg.FactArray, "facts", self._on_facts, LATCHED)
        self.create_service(
            srv.VerifyRelation, "verify_relation", self._on_request, callback_group=ReentrantCallbackGroup()
        )
        steady_timer(self, 0.1, self._tick)

    def stop_work(self) -> None:
        self._worker.stop(timeout=0.5)  # it may be waiting for a dead server

    def _on_image(self, message: ImageMessage) -> None:
        self._images.add(message, _BUFFER_SECONDS)
        self._diagnostics.count("images")

    def _on_relations(self, message: msg.RelationArray) -> None:
        self._thresholds, self._rotation = (
            dict(zip(message.meanings, message.thresholds, strict=False)),
            message.rotation,
        )

    def _on_view(self, message: msg.CameraView) -> None:
        self._latest_view = message if message.followed and message.labels else None

    def _on_facts(self, message: msg.FactArray) -> None:
        try:
            self._snapshot = from_fact_array(message)
        except InputError as error:
            self._diagnostics.skipped(error)

    async def _on_request(
        self, request: srv.VerifyRelation.Request, response: srv.VerifyRelation.Response
    ) -> srv.VerifyRelation.Response:
        try:
            if len(self._queue) >= _MAX_REQUESTS_WAITING:
                raise FactError(f"{len(self._queue)} questions are already waiting for the server")
            response.verdict = await self._enqueue(
                triple_of(request), self._config.settings.requests_per_minute
            ).answered
            response.success = True
        except SpatialRelationsError as error:
            response.error = str(error)
        return response

    def _tick(self) -> None:
        if self._queue and (outcome := self._queue[0].outcome):
            self._finish(self._queue.popleft(), outcome)
            if self._queue:
                self._worker.submit(self._queue[0])
        if self._snapshot and not self._queue and not self._verifier.client.paused:
            self._ask_next(self._snapshot, self._config.settings)

    def _ask_next(self, snapshot: Snapshot, settings: VerifierSettings) -> None:
        """What is over the budget, or whose image is gone, is tried again on a later tick."""
        is_naming = bool(settings.objects and any(settings.predicates) and self._latest_view)
        with suppress(FactError, InputError):
            if is_naming and (naming := self._namer.due(from_view(self._latest_view))):
                self._submit(naming, "the things to name", settings.requests_per_minute)
                return
        for triple in self._agenda.next(snapshot, self._thresholds, settings, self._questions, is_naming):
            with suppress(FactError):
                self._enqueue(triple, share_for_facts(settings, is_naming))
                return

    def _enqueue(self, triple: Triple, per_minute: int) -> _Job:
        snapshot, settings = self._snapshot, self._config.settings
        if snapshot is None:
            raise FactError("no facts have arrived; is fact_node running?")
        case = Case.of(triple, snapshot, settings.method, {name: each.ask for name, each in self._questions.items()})
        return self._submit(case, " together with ".join(filter(None, triple[::2])), per_minute)

    def _submit(self, case: Case | Naming, things: str, per_minute: int) -> _Job:
        if (image := self._images.nearest(case.stamp_ns)) is None:
            raise FactError(f"no recent image shows {things}")
        if not self._budget.allows(case.requests, per_minute, time.monotonic()):
            raise FactError(f"the budget of {per_minute} requests a minute is spent; see requests_per_minute")
        self._budget.spend(case.requests, time.monotonic())
        job = _Job(case, image, Future(executor=self.executor))
        self._queue.append(job)
        if len(self._queue) == 1:
            self._worker.submit(job)
        return job

    def _ask(self, job: _Job) -> None:
        case, rgb = job.case, decode_image(job.image)
        job.outcome = (
            case.ask(self._verifier, rgb, self._rotation) if isinstance(case, Case) else case.ask(self._verifier, rgb)
        )

    def _fail(self, error: Exception) -> None:
        self._diagnostics.skipped(error)
        self._queue[0].outcome = Outcome(UNVERIFIED, str(error))

    def _finish(self, job: _Job, outcome: Outcome) -> None:
        self._budget.spend(outcome.retries, time.monotonic())
        if outcome.server_failed:
            self._budget.spend(self._config.settings.retries, time.monotonic())
        case, camera = job.case, job.image.header.frame_id
        if isinstance(case, Naming):
            if opinions := self._namer.opinions(case, outcome):
                self._corrections.publish(msg.Correction(camera=case.camera, opinions=json.dumps(opinions)))
        else:
            if not outcome.server_failed:
                self._agenda.note_asked(case.epoch, case.triple, case.revision)
            self._verdicts.publish(to_verdict(ROS, case.evidence(outcome), camera))
            job.answered.set_result(to_verdict(ROS, case.verdict(outcome), camera))
        self._prompt_tokens += outcome.prompt_tokens
        self._reply_tokens += outcome.completion_tokens
        self._diagnostics.count(outcome.verdict)

    def _assess(self, window: Window) -> Assessment:
        client, warning = self._verifier.client, ""
        if client.last_error:
            warning = f"{'Paused' if client.paused else 'The last request failed'}: {client.last_error}."
        elif window.full and not window.counts["images"]:
            warning = f"The camera is not publishing. {self._camera.problem}".strip()
        elif window.full and self._snapshot is None:
            warning = "No facts have arrived; is fact_node running?"
        cost = self._config.settings.cost(self._prompt_tokens, self._reply_tokens)
        return (
            "",
            warning,
            {"prompt tokens": self._prompt_tokens, "reply tokens": self._reply_tokens}
            | ({} if cost is None else {"cost": f"{cost:.4f}"}),
        )
