"""Doubtful facts in, a vision-language model's verdicts out."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

import spatial_relations_ros.msg as msg
import spatial_relations_ros.srv as srv

from ...core.errors import FactError, InputError, SpatialRelationsError, UnknownObjectError
from ...core.predicates import PREDICATES
from ...core.scene import SceneObject, Triple
from ...facts.model import UNVERIFIED, Snapshot, Verdict
from ...io.detections import stamp_of
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import OURS, ROS
from ...io.messages.protocols import ImageMessage
from ...io.pairing import ImageBuffer
from ...io.rotation import upright_objects
from ...planning.user_predicates import read_user_predicates
from ...verify.methods import Method, parse_method
from ...verify.questions import marked_question, question_about
from ...verify.schedule import Agenda, Budget
from ...verify.settings import VerifierSettings
from ...verify.verifier import Outcome, Verifier, requests_needed
from ..messages.facts import from_fact_array, to_verdict, triple_of
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.parameters import NODE_OPTIONS, Parameters
from .support.subscriptions import LATCHED, MatchedSubscription
from .support.timers import steady_timer
from .support.worker import Worker

_BUFFER_SECONDS = 8.0
_MAX_REQUESTS_WAITING = 8


@dataclass
class _Job:
    triple: Triple
    snapshot: Snapshot
    revision: int
    image: ImageMessage
    objects: list[SceneObject]  # the subject and the object first
    method: Method
    answered: Future
    outcome: Outcome | None = None


class VerifierNode(Node):
    def __init__(self) -> None:
        super().__init__("verifier_node", **NODE_OPTIONS)
        self._config = Parameters(self, VerifierSettings, _check)
        _check(self._config.settings)
        self._verifier = Verifier(self._config.settings)
        own = read_user_predicates(self._config.settings.user_predicates)
        self._questions = own.questions if own else {}
        self._agenda, self._budget, self._images = Agenda(), Budget(), ImageBuffer()
        self._snapshot: Snapshot | None = None
        self._thresholds: dict[str, float] = {}
        self._rotation = self._prompt_tokens = self._reply_tokens = 0
        self._queue: deque[_Job] = deque()  # the worker has the first
        self._worker: Worker[_Job] = Worker(self._ask, self._fail)

        self._verdicts = self.create_publisher(msg.Verdict, "verdicts", 10)
        self._diagnostics = Diagnostics(
            self, self._assess, ("images", "confirmed", "rejected", "unverified", "skipped")
        )
        self._camera = MatchedSubscription(self, "image", IMAGE_TYPES, self._on_image)
        MatchedSubscription(self, "relations", (OURS + "RelationArray",), self._on_relations, depth=1)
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
            response.verdict = await self._enqueue(triple_of(request)).answered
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
            doubtful = self._agenda.due(self._snapshot, self._thresholds, self._config.settings)
            for triple in (
                *self._agenda.unanswered(self._snapshot, self._questions),
                *(fact.triple for fact in doubtful),
            ):
                with suppress(FactError):  # over budget, or its image is gone: a later tick tries again
                    self._enqueue(triple)
                    break

    def _enqueue(self, triple: Triple) -> _Job:
        snapshot, settings = self._snapshot, self._config.settings
        if snapshot is None:
            raise FactError("no facts have arrived; is fact_node running?")
        names = [item.name for item in snapshot.objects]
        known, is_question = (
            [*PREDICATES, *(name for name in self._questions if name in snapshot.predicates)],
            triple[1] in self._questions,
        )
        if triple[1] not in known:
            raise FactError(f"there is no predicate {triple[1]!r}; known: {', '.join(known)}")
        ends = triple[0], triple[0] if is_question else triple[2]
        for name in set(ends) - set(names):
            raise UnknownObjectError(name, names)
        s, o = map(names.index, ends)
        pair = [snapshot.objects[s], snapshot.objects[o]]
        image = self._images.nearest(pair[0].last_seen_ns)
        if (s == o) != is_question or image is None or pair[0].last_seen_ns != pair[1].last_seen_ns:
            raise FactError(f"no recent image shows {' together with '.join(filter(None, triple[::2]))}")
        method = parse_method("vanilla" if is_question else settings.method)
        requests = requests_needed(method, triple[1])
        if not self._budget.allows(requests, settings.requests_per_minute, time.monotonic()):
            raise FactError(
                f"the budget of {settings.requests_per_minute} requests a minute is spent; see requests_per_minute"
            )
        self._budget.spend(requests, time.monotonic())
        rest = [item for item in snapshot.objects if item not in pair and item.last_seen_ns == pair[0].last_seen_ns]
        revision = int(snapshot.revisions[s, o, snapshot.predicates.index(triple[1])])
        job = _Job(
            triple,
            snapshot,
            revision,
            image,
            [item.sighting for item in pair + rest],
            method,
            Future(executor=self.executor),
        )
        self._queue.append(job)
        if len(self._queue) == 1:
            self._worker.submit(job)
        return job

    def _ask(self, job: _Job) -> None:
        rgb, objects = upright_objects(decode_image(job.image), job.objects, self._rotation)
        own = self._questions.get(job.triple[1])
        question = (
            question_about(rgb, objects[0], own.ask)
            if own
            else marked_question(rgb, objects, 0, job.triple[1], 1, job.method)
        )
        job.outcome = self._verifier.verify(question, job.method)

    def _fail(self, error: Exception) -> None:
        self._diagnostics.skipped(error)
        self._queue[0].outcome = Outcome(UNVERIFIED, str(error))

    def _finish(self, job: _Job, outcome: Outcome) -> None:
        self._budget.spend(outcome.retries, time.monotonic())
        if outcome.server_failed:
            self._budget.spend(self._config.settings.retries, time.monotonic())
        else:
            self._agenda.note_asked(job.snapshot.epoch, job.triple, job.revision)
        verdict = Verdict(
            job.triple,
            outcome.verdict,
            outcome.reason,
            outcome.reply,
            job.snapshot.epoch,
            job.revision,
            stamp_of(job.image.header),
        )
        message = to_verdict(ROS, verdict, job.image.header.frame_id)
        self._verdicts.publish(message)
        job.answered.set_result(message)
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


def _check(settings: VerifierSettings) -> None:
    method = parse_method(settings.method)
    for name in settings.predicates:
        if name not in PREDICATES:
            raise InputError(f"predicates names {name!r}; known: {', '.join(PREDICATES)}")
        if requests_needed(method, name) > settings.requests_per_minute:
            raise InputError(
                f"{method.name} takes {requests_needed(method, name)} requests a question; raise requests_per_minute"
            )
