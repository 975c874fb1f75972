"""Facts into PlanSys2's problem expert."""

import time
from typing import Any

from plansys2_msgs.msg import Node as PddlNode
from plansys2_msgs.msg import Param
from plansys2_msgs.srv import AffectNode, AffectParam, GetProblemInstances, GetStates
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup, ReentrantCallbackGroup
from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from spatial_relations_ros.msg import FactArray
from spatial_relations_ros.srv import GetFacts

from ...core.errors import FactError, SpatialRelationsError
from ...facts.vocabulary import BUILT_IN
from ...planning.mapping import Atom
from ...planning.problem_sync import BridgeSettings, difference
from ...planning.task import read_words
from ...planning.user_predicates import read_user_predicates
from ..messages.facts import from_fact_array
from .support.diagnostics import Assessment, Diagnostics, Window
from .support.parameters import NODE_OPTIONS, Parameters
from .support.subscriptions import LATCHED
from .support.timers import steady_timer

_SERVICES = {
    "get_problem_predicates": GetStates,
    "get_problem_instances": GetProblemInstances,
    "add_problem_instance": AffectParam,
    "add_problem_predicate": AffectNode,
    "remove_problem_predicate": AffectNode,
}


class PlanSys2Bridge(Node):
    def __init__(self) -> None:
        super().__init__("plansys2_bridge", **NODE_OPTIONS)
        self._config = Parameters(self, BridgeSettings)
        own = read_user_predicates(self._config.settings.user_predicates)
        settings, vocabulary = self._config.settings, (*BUILT_IN, *(own.predicates if own else ()))
        self._mapping = read_words(settings.mapping, settings.domain, settings.problem, vocabulary)
        self._facts: FactArray | None = None
        self._epoch: int | None = None  # of the last sync
        self._facts_at, self._unsent, self._failure = 0.0, False, ""
        self._deadlines: dict[Future, float] = {}
        group, expert = ReentrantCallbackGroup(), self._config.settings.expert
        self._expert = {
            name: self.create_client(kind, f"{expert}/{name}", callback_group=group) for name, kind in _SERVICES.items()
        }
        self._get_facts = self.create_client(GetFacts, "get_facts", callback_group=group)
        self._diagnostics = Diagnostics(self, self._assess, ("syncs", "added", "removed"))
        self.create_subscription(FactArray, "facts", self._on_facts, LATCHED)
        one_sync_at_a_time = MutuallyExclusiveCallbackGroup()
        self.create_service(Trigger, "sync_problem", self._on_request, callback_group=one_sync_at_a_time)
        steady_timer(self, 0.1, self._sync_if_new, one_sync_at_a_time)
        steady_timer(self, 0.1, self._end_overdue_calls)

    def _on_facts(self, message: FactArray) -> None:
        self._facts, self._facts_at, self._unsent = message, time.monotonic(), True

    async def _on_request(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = await self._try_sync()
        return response

    def _end_overdue_calls(self) -> None:
        for future, deadline in list(self._deadlines.items()):
            if time.monotonic() > deadline and not future.done():
                future.set_result(None)

    async def _sync_if_new(self) -> None:
        if self._config.settings.continuous and self._unsent:
            await self._try_sync()

    async def _try_sync(self) -> tuple[bool, str]:
        self._unsent = False
        try:
            report, self._failure = await self._sync(await self._current_facts()), ""
        except SpatialRelationsError as error:
            self._failure = str(error)
            return False, self._failure
        self._diagnostics.count("syncs")
        return True, report

    async def _current_facts(self) -> FactArray:
        if self._facts is None or time.monotonic() - self._facts_at > self._config.settings.stale_after:
            raise FactError("no recent facts; is fact_node running?")
        # A query or a wait may have shown a change that the topic has not brought yet. A bag has only the topic.
        if self._get_facts.service_is_ready():
            return (await self._answer(self._get_facts, GetFacts.Request())).facts
        return self._facts

    async def _sync(self, facts: FactArray) -> str:
        snapshot = from_fact_array(facts)
        if not snapshot.objects:
            raise FactError("the facts name no object yet, so nothing was sent")
        held = await self._call("get_problem_predicates", GetStates.Request())
        known = await self._call("get_problem_instances", GetProblemInstances.Request())
        if not (held.success and known.success):
            raise FactError(f"the problem expert did not give its problem: {held.error_info or known.error_info}")
        if is_new_epoch := self._epoch not in (None, snapshot.epoch):
            self.get_logger().warning(
                "The facts have a new epoch, so names start anew, and goals may name other objects."
            )
        change = difference(
            snapshot,
            self._mapping,
            {(node.name, *(p.name for p in node.parameters)) for node in held.states},
            is_new_epoch,
        )
        calls = [
            ("add_problem_instance", AffectParam.Request(param=Param(name=name, type=kind)), f"{name} - {kind}")
            for name, kind in change.instances.items()
            if (name, kind)
            not in {(each.name, each.type) for each in known.instances}  # PlanSys2 2.0.9 refuses a repeat
        ]
        for service, atoms in (("remove_problem_predicate", change.remove), ("add_problem_predicate", change.add)):
            calls += [(service, _request(atom, change.instances), " ".join(atom)) for atom in atoms]
        refused = []
        for service, request, text in calls:
            if not (response := await self._call(service, request)).success:
                refused.append(f"{service} ({text}): {response.error_info}")
        if refused:
            raise FactError(
                f"the problem expert refused {len(refused)} changes; check the mapping. {'; '.join(refused[:3])}"
            )
        self._epoch = snapshot.epoch
        self._diagnostics.count("added", len(change.add))
        self._diagnostics.count("removed", len(change.remove))
        report = f"{len(change.instances)} objects, {len(change.add)} predicates added, {len(change.remove)} removed"
        unknown = " ".join(f"({' '.join(atom)})" for atom in change.unknown[:20])
        return f"{report}; removed as no longer known: {unknown}" if unknown else report

    async def _call(self, name: str, request: object) -> Any:
        client = self._expert[name]
        if not client.service_is_ready():
            raise FactError(f"there is no service {client.srv_name}; is PlanSys2 running and active?")
        return await self._answer(client, request)

    async def _answer(self, client: Client, request: object) -> Any:
        future = client.call_async(request)
        self._deadlines[future] = time.monotonic() + self._config.settings.timeout
        response = await future
        del self._deadlines[future]
        if response is None:
            raise FactError(f"{client.srv_name} did not answer in {self._config.settings.timeout:g} s")
        return response

    def _assess(self, window: Window) -> Assessment:
        absent = window.full and not self._expert["get_problem_predicates"].service_is_ready()
        warning = (
            f"The last sync failed: {self._failure}"
            if self._failure
            else "PlanSys2's problem expert is not running."
            if absent
            else ""
        )
        return "", warning, {}


def _request(atom: Atom, types: dict[str, str]) -> AffectNode.Request:
    parameters = [Param(name=name, type=types.get(name, "")) for name in atom[1:]]
    return AffectNode.Request(node=PddlNode(node_type=PddlNode.PREDICATE, name=atom[0], parameters=parameters))
