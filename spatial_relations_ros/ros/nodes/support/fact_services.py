"""The services of fact_node."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_srvs.srv import Trigger

from spatial_relations_ros.msg import Correction
from spatial_relations_ros.srv import EditFacts, GetFacts, GetProblem, LocateObjects, QueryFacts

from ....core.errors import FactError, SpatialRelationsError
from ....core.scene import SECOND
from ....facts.model import Fact
from ....io.messages.kit import ROS
from ....knowledge import Knowledge
from ....planning.pddl import write_problem
from ....planning.words import describe
from ...messages.facts import to_fact, to_fact_array, triple_of
from .prompt_service import PromptService

Request = TypeVar("Request")
Response = TypeVar("Response")


def _responding(handle: Callable[[Request, Response], None]) -> Callable[[Request, Response], Response]:
    def respond(request: Request, response: QueryFacts.Response) -> Response:
        try:
            handle(request, response)
            response.success = True
        except SpatialRelationsError as error:
            response.error = str(error)
        return response

    return respond


class FactServices:
    def __init__(
        self, node: Node, knowledge: Knowledge, now: Callable[[], int], announce: Callable[[Sequence[Fact]], None]
    ):
        self._node, self._knowledge = node, knowledge
        self._now, self._announce = now, announce
        self._corrections = node.create_publisher(Correction, "corrections", 10)
        self._frozen = self._knowledge.board, knowledge.state()
        self._queries = PromptService(node, QueryFacts, "query_facts", _responding(self._query))
        self._serve(EditFacts, "edit_facts", self._edit)
        self._serve(GetProblem, "get_problem", self._problem)
        self._serve(LocateObjects, "locate_objects", self._locate)
        node.create_service(GetFacts, "get_facts", self._facts)
        node.create_service(Trigger, "describe_facts", self._describe)

    def stop(self) -> None:
        self._queries.stop()

    def refresh(self) -> None:
        """Queries never wait for a frame, as they read a frozen copy. Call this before any change is made known."""
        if self._frozen[0] is not self._knowledge.board:
            self._frozen = self._knowledge.board, self._knowledge.state()

    def _serve(self, kind: type, name: str, handle: Callable[[Request, Response], None]) -> None:
        self._node.create_service(kind, name, _responding(handle))

    def _query(self, request: QueryFacts.Request, response: QueryFacts.Response) -> None:
        state, now = self._frozen[1], self._knowledge.clock.capture_time(self._node.get_clock().now().nanoseconds)
        response.epoch = state.outline.epoch
        facts = state.inquiry.ask(triple_of(request), request.include_false)
        response.facts = [to_fact(ROS, fact) for fact in facts]
        response.ages = [(now - fact.last_seen_ns) / SECOND if fact.last_seen_ns else math.inf for fact in facts]

    def _edit(self, request: EditFacts.Request, _: EditFacts.Response) -> None:
        changes: list[Fact] = []
        if request.operation in (request.ASSERT, request.RETRACT):
            changes = self._knowledge.impose(triple_of(request), request.operation == request.ASSERT, self._now())
        elif request.operation == request.FORGET:
            changes = self._knowledge.forget(request.subject.strip())
        elif request.operation == request.RESET:
            self._knowledge.reset()
        elif request.operation == request.REJECT:
            changes, tracks = self._knowledge.reject(request.subject.strip())
            for camera, track in tracks:
                sender = self._node.get_fully_qualified_name()
                self._corrections.publish(Correction(sender=sender, camera=camera, rejected_id=track))
        else:
            known = "0 assert, 1 retract, 2 forget, 3 reset, 4 reject"
            raise FactError(f"there is no operation {request.operation}; known: {known}")
        self._announce(changes)

    def _problem(self, request: GetProblem.Request, response: GetProblem.Response) -> None:
        problem = write_problem(self._knowledge.board.outline, self._knowledge.mapping, request.goal)
        response.epoch, response.problem, response.unknown = self._knowledge.epoch, problem.text, list(problem.unknown)

    def _locate(self, request: LocateObjects.Request, response: LocateObjects.Response) -> None:
        state, now = self._knowledge, self._knowledge.clock.capture_time(self._now())
        response.epoch, response.frame_id = state.epoch, state.world.fixed_frame
        if not state.world.fixed_frame:
            raise FactError("objects have no positions; launch with fixed_frame and depth")
        meant = state.board.meant_by(request.subject.strip())
        for item in state.board.objects:
            if item.place and (meant is None or item.name in meant):
                response.names.append(item.name)
                response.positions.append(Point(**dict(zip("xyz", item.place.position, strict=True))))
                response.sizes.append(Vector3(**dict(zip("xyz", item.place.size, strict=True))))
                response.ages.append((now - item.last_seen_ns) / SECOND)

    def _facts(self, _: GetFacts.Request, response: GetFacts.Response) -> GetFacts.Response:
        response.facts = to_fact_array(ROS, self._knowledge.board.snapshot())
        return response

    def _describe(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = (
            True,
            describe(self._knowledge.board.outline, self._knowledge.predicates),
        )
        return response
