"""Running nodes, through their topics and services."""

import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

import spatial_relations_ros.msg as msg
import spatial_relations_ros.srv as srv
from spatial_relations_ros.action import WaitForFact

from ...core.errors import FactError, InputError
from ...core.scene import SECOND, Triple
from ...facts.events import Event
from ...facts.model import Fact
from ...io.images import IMAGE_TYPES, decode_image
from ...io.messages.kit import ROS, nanoseconds
from ...io.messages.sensors import to_image
from ...labels.examples import Cutout
from ...planning.pddl import Problem
from ...ros.client import Client, wait_until
from ...ros.messages.facts import from_fact, from_fact_array
from ...ros.messages.views import from_view
from ...ros.nodes.support.subscriptions import LATCHED, MatchedSubscription
from ...seeing.examples import Correction, Example
from .session import Location, Moment

_SILENT_SECONDS, _ANSWER_SECONDS, _KEPT_EVENTS = 2.0, 10.0, 200
_LOADING_SECONDS = 600.0  # a first label downloads a model


class RemoteSession:
    keeps_examples = "Corrections are kept if the nodes were launched with examples:=FOLDER."

    def __init__(self, namespace: str, image_topic: str | None):
        self._client = client = Client(namespace, "spatial_relations_client")
        self._facts = client.listen(msg.FactArray, "facts", LATCHED, keep=1)
        self._views = client.listen(msg.CameraView, "camera_views", keep=1)
        self._events = client.listen(msg.Event, "events", keep=_KEPT_EVENTS)
        self._listed = client.listen(msg.CorrectionList, "correction_list", LATCHED, keep=1)
        self._corrections = client.node.create_publisher(msg.Correction, "corrections", 10)
        self._newest: tuple[int, float, Any] | None = None  # its number, when it came, and the message
        self._decoded: tuple[int, np.ndarray | None] = 0, None
        self._decoded_list: tuple[object, list[Correction]] = None, []
        self._camera: MatchedSubscription | None = None
        self._image_topic = image_topic
        client.node.create_timer(0.3, self._find_camera)

    def close(self) -> None:
        self._client.__exit__()

    def moment(self) -> Moment:
        number, came, image = self._newest or (0, 0.0, None)
        if image is not None and number != self._decoded[0]:
            self._decoded = number, decode_image(image)
        snapshot = from_fact_array(self._facts[-1]) if self._facts else None
        view, notice = from_view(self._views[-1]) if self._views else None, ""
        if snapshot is None or not self._client.node.count_publishers(self._client.node.resolve_topic_name("facts")):
            notice = f"No fact_node is running in the namespace {self._client.node.get_namespace()}."
        elif time.monotonic() - came > _SILENT_SECONDS:
            notice = f"The camera is silent. {self._camera.problem if self._camera else ''}".strip()
        events = [
            Event(nanoseconds(each.header.stamp) / SECOND, each.kind, each.subject, each.predicate, each.object)
            for each in list(self._events)
            if snapshot and each.epoch == snapshot.epoch
        ]
        return Moment(*self._decoded, snapshot, [view] if view else [], events, view.labels if view else (), notice)

    def describe(self) -> str:
        return str(self._call(Trigger, "describe_facts").message)

    def query(self, pattern: Triple, everything: bool) -> list[Fact]:
        answer = self._call(srv.QueryFacts, "query_facts", **_words(pattern), include_false=everything)
        return list(map(from_fact, answer.facts))

    def wait(self, triple: Triple, holds: bool, timeout: float, stop: threading.Event) -> str:
        try:
            goal = self._client.start_goal(WaitForFact, "wait_for_fact", **_words(triple), holds=holds, timeout=timeout)
            future = self._client.send(goal.get_result_async)
            # The timeout is in ROS time, which a simulator may run slowly.
            wait_until(lambda: future.done() or stop.is_set(), "the wait to end", 10 * timeout + _ANSWER_SECONDS)
            if not future.done():
                self._client.send(goal.cancel_goal_async)
                return "cancelled"
            result = future.result().result
        except TimeoutError as error:
            raise FactError(f"{error}; is fact_node running?") from error
        if result.error_code == WaitForFact.Result.INVALID:
            raise FactError(result.error)
        return str(result.error)

    def locate(self, subject: str) -> tuple[str, list[Location]]:
        try:
            answer = self._call(srv.LocateObjects, "locate_objects", subject=subject)
        except FactError:  # there is no fixed frame
            return "", []
        rows = zip(answer.names, answer.positions, answer.sizes, strict=True)
        return answer.frame_id, [(name, (at.x, at.y, at.z), (size.x, size.y, size.z)) for name, at, size in rows]

    def problem(self, goal: str) -> Problem:
        answer = self._call(srv.GetProblem, "get_problem", goal=goal)
        return Problem(answer.problem, tuple(answer.unknown))

    def look_for(self, labels: Sequence[str]) -> None:
        classes = Parameter("classes", value=list(labels) or [""]).to_parameter_msg()
        self._call(GetParameters, "detector_node/get_parameters", names=["classes"])  # fails soon if there is none
        answer = self._call(SetParameters, "detector_node/set_parameters", _LOADING_SECONDS, parameters=[classes])
        if not answer.results[0].successful:
            raise InputError(answer.results[0].reason)

    def show(self, rgb: np.ndarray, example: Example) -> None:
        image, box = to_image(ROS, rgb, ROS.header(0, "")), example.box.astype(np.float32)
        if example.is_rejected:
            self._correct(msg.Correction(label=example.label, box=box, image=image, is_not=True))
        else:
            self._call(srv.ShowObject, "show_object", label=example.label, box=box, image=image)

    def corrections(self) -> Sequence[Correction]:
        if not self._listed:
            return []
        listed = self._listed[-1]
        if self._decoded_list[0] is not listed:
            views = (Cutout(decode_image(picture), np.zeros(4)) for picture in listed.pictures)
            self._decoded_list = listed, list(map(Correction, listed.keys, listed.labels, listed.rejected, views))
        return self._decoded_list[1]

    def undo(self, key: str) -> None:
        if key in (each.key for each in self.corrections()):
            self._correct(msg.Correction(undone=key))

    def _correct(self, correction: msg.Correction) -> None:
        """The node's new list says that it has taken it."""
        before = list(self._listed)
        self._corrections.publish(correction)
        try:
            wait_until(lambda: list(self._listed) != before, "detector_node to take it", _ANSWER_SECONDS)
        except TimeoutError as error:
            raise FactError(f"{error}; is it running?") from error

    def reject(self, name: str) -> None:
        self._call(srv.EditFacts, "edit_facts", operation=srv.EditFacts.Request.REJECT, subject=name)

    def play(self, paused: bool | None, seconds: float | None) -> None:
        raise InputError("only a recording can be paused or wound")

    def _call(self, kind: Any, name: str, seconds: float = _ANSWER_SECONDS, **fields: Any) -> Any:
        try:
            answer = self._client.call(kind, name, seconds, **fields)
        except TimeoutError as error:
            raise FactError(f"{error}; is its node running?") from error
        if getattr(answer, "error", ""):
            raise FactError(answer.error)
        return answer

    def _find_camera(self) -> None:
        """It is the one that relation_node reads."""
        node = self._client.node
        if self._camera or not (
            self._image_topic or ("relation_node", node.get_namespace()) in node.get_node_names_and_namespaces()
        ):
            return
        topics = [self._image_topic] if self._image_topic else [
            topic
            for topic, kinds in node.get_subscriber_names_and_types_by_node("relation_node", node.get_namespace())
            if set(kinds) & set(IMAGE_TYPES) and not topic.endswith("/searched_image")
        ]  # fmt: skip
        for topic in sorted(topics, key=lambda topic: "depth" in topic.lower())[:1]:
            self._camera = MatchedSubscription(node, topic, IMAGE_TYPES, self._on_image, depth=1)

    def _on_image(self, message: Any) -> None:
        self._newest = self._newest[0] + 1 if self._newest else 1, time.monotonic(), message


def _words(triple: Triple) -> dict[str, Any]:
    return dict(zip(("subject", "predicate", "object"), triple, strict=True))
