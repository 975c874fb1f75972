"""The wait_for_fact action of fact_node."""

import time
from collections import deque
from dataclasses import dataclass
from typing import TypeAlias

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from spatial_relations_ros.action import WaitForFact

from ....core.errors import FactError
from ....core.predicates import UNKNOWN
from ....core.scene import SECOND
from ....facts.model import FALSE, TRUE, TRUTH_NAMES, Fact
from ....io.messages.kit import ROS
from ....knowledge import Knowledge
from ...messages.facts import to_fact, triple_of

Result: TypeAlias = WaitForFact.Result
MAX_WAITS = 200
_BURST, _BURST_SECONDS = 4, 0.08  # a client's queue holds ten results, and drops the rest
_ORPHAN_SECONDS = 5.0  # longer than discovery takes to find a new client


@dataclass
class _Wait:
    goal: ServerGoalHandle
    epoch: int
    asked_ns: int  # on the node's clock
    after_ns: int  # on the camera's
    done: Future
    reported: int | None = None


class FactWaits:
    def __init__(self, node: Node, knowledge: Knowledge):
        self._node, self._knowledge = node, knowledge
        self._waits: list[_Wait] = []
        self._finished: deque[tuple[_Wait, Result]] = deque()
        self._sent_at: deque[float] = deque([-_BURST_SECONDS] * _BURST, maxlen=_BURST)
        self._client_at = time.monotonic()
        self._server = ActionServer(
            node,
            WaitForFact,
            "wait_for_fact",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=30,
        )

    def __len__(self) -> int:
        return len(self._waits)

    def check(self) -> None:
        if self._waits:
            if self._node.count_subscribers(self._node.resolve_topic_name("wait_for_fact/_action/feedback")):
                self._client_at = time.monotonic()
            now = self._node.get_clock().now().nanoseconds
            results = [(wait, self._result(wait, now)) for wait in self._waits]
            self._waits = [wait for wait, result in results if result is None]
            self._finished.extend((wait, result) for wait, result in results if result is not None)
        while self._finished and time.monotonic() - self._sent_at[0] >= _BURST_SECONDS:
            wait, result = self._finished.popleft()
            wait.done.set_result(result)
            self._sent_at.append(time.monotonic())

    async def _execute(self, goal: ServerGoalHandle) -> Result:
        if len(self._waits) + len(self._finished) >= MAX_WAITS:
            goal.abort()
            return Result(error_code=Result.INVALID, error=f"{MAX_WAITS} waits are running, which is the limit")
        now, self._client_at = self._node.get_clock().now().nanoseconds, time.monotonic()
        wait = _Wait(
            goal,
            self._knowledge.epoch,
            now,
            self._knowledge.clock.capture_time(now),
            Future(executor=self._node.executor),
        )
        self._waits.append(wait)
        self.check()
        result = await wait.done
        (goal.succeed if result.success else goal.canceled if goal.is_cancel_requested else goal.abort)()
        return result

    def _result(self, wait: _Wait, now: int) -> Result | None:
        request = wait.goal.request
        triple, wanted = triple_of(request), TRUE if request.holds else FALSE
        if wait.goal.is_cancel_requested or time.monotonic() - self._client_at > _ORPHAN_SECONDS:
            return Result(error_code=Result.CANCELLED, error="cancelled")
        if wait.epoch != self._knowledge.epoch:
            return Result(error_code=Result.NEW_EPOCH, error="the facts were reset, and the names with them")
        if not request.timeout >= 0:
            return Result(error_code=Result.INVALID, error=f"the timeout must be 0 or more, not {request.timeout}")
        inquiry = self._knowledge.inquiry
        try:
            answer = inquiry.whether(triple)
        except FactError as error:
            return Result(error_code=Result.INVALID, error=str(error))
        truth, deciding = answer.truth, answer.facts or (Fact(*triple, UNKNOWN),)
        if truth == wanted and (shown := inquiry.confirmation(answer, wait.after_ns)):
            return Result(success=True, fact=to_fact(ROS, shown))
        cause = "".join(f"{name} was never seen, or has been forgotten" for name in answer.missing[:1])
        if request.timeout and now - wait.asked_ns >= request.timeout * SECOND:
            cause = (
                cause
                or "; ".join(answer.doubts or answer.failing)
                or ("no newer image showed it" if truth == wanted else f"it is {TRUTH_NAMES[truth]}")
            )
            return Result(error_code=Result.TIMED_OUT, error=f"timed out: {cause}", fact=to_fact(ROS, deciding[0]))
        if truth != wait.reported:
            wait.reported = truth
            wait.goal.publish_feedback(WaitForFact.Feedback(fact=to_fact(ROS, deciding[0])))
        return None
