"""The wait_for_fact action of fact_node."""

from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from spatial_relations_ros.action import WaitForFact

from ...errors import FactError
from ...facts.clock import StreamClock
from ...facts.model import FALSE, TRUE, TRUTH_NAMES
from ...facts.state import FactState
from ...messages.facts import to_fact, triple_of
from ...messages.kit import ROS
from ...scene import SECOND

Result = WaitForFact.Result


@dataclass
class _Wait:
    goal: Any
    epoch: int
    asked_ns: int  # on the node's clock
    after_ns: int  # on the camera's
    done: Future
    reported: int | None = None


class FactWaits:
    def __init__(self, node: Any, state: FactState, stream: StreamClock):
        self._node, self._state, self._stream = node, state, stream
        self._waits: list[_Wait] = []
        self._server = ActionServer(
            node,
            WaitForFact,
            "wait_for_fact",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=30,
        )

    def check(self) -> None:
        now = self._node.get_clock().now().nanoseconds
        for wait in self._waits:
            if (result := self._result(wait, now)) is not None:
                wait.done.set_result(result)
        self._waits = [wait for wait in self._waits if not wait.done.done()]

    async def _execute(self, goal: Any) -> Any:
        now = self._node.get_clock().now().nanoseconds
        wait = _Wait(goal, self._state.epoch, now, self._stream.capture_time(now), Future(executor=self._node.executor))
        self._waits.append(wait)
        self.check()
        result = await wait.done
        (goal.succeed if result.success else goal.canceled if goal.is_cancel_requested else goal.abort)()
        return result

    def _result(self, wait: _Wait, now: int) -> Any | None:
        request, state = wait.goal.request, self._state
        triple, wanted = triple_of(request), TRUE if request.holds else FALSE
        if wait.goal.is_cancel_requested:
            return Result(error_code=Result.CANCELLED, error="cancelled")
        if wait.epoch != state.epoch:
            return Result(error_code=Result.NEW_EPOCH, error="the facts were reset, and the names with them")
        if not request.timeout >= 0:
            return Result(error_code=Result.INVALID, error=f"the timeout must be 0 or more, not {request.timeout}")
        try:
            shown = state.shown_after(triple, wanted, wait.after_ns)
        except FactError as error:
            return Result(error_code=Result.INVALID, error=str(error))
        fact = state.query(triple)[0]
        if shown:
            return Result(success=True, fact=to_fact(ROS, fact))
        if request.timeout and now - wait.asked_ns >= request.timeout * SECOND:
            cause = "no newer image showed it" if fact.truth == wanted else f"it is {TRUTH_NAMES[fact.truth]}"
            return Result(error_code=Result.TIMED_OUT, error=f"timed out: {cause}", fact=to_fact(ROS, fact))
        if fact.truth != wait.reported:
            wait.reported = fact.truth
            wait.goal.publish_feedback(WaitForFact.Feedback(fact=to_fact(ROS, fact)))
        return None
