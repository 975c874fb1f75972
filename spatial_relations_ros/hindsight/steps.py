"""When each step of a plan happened in a recording, or where the run left the plan."""

from collections.abc import Sequence

from ..facts.model import FALSE, TRUE
from ..planning.inquiry import CAN, DID, Inquiry
from .verdicts import FAILURE, NOT_KNOWN, SUCCESS

_LOOK_AHEAD = 2  # Steps. A grasp may be hidden, and show only in the place that follows it.


class Steps:
    def __init__(self, plan: Sequence[str]):
        self._plan, self._done = plan, list[tuple[float, str]]()
        self._awaited: set[int] = set()  # The steps whose effects have lately been seen not to hold.

    def add(self, seconds: float, inquiry: Inquiry) -> None:
        """Call this whenever the facts have changed."""
        first = len(self._done)
        for number, action in enumerate(self._plan[first : first + _LOOK_AHEAD], first):
            truth = inquiry.whether((action, DID, "")).truth
            # The effects of putting a thing down also hold before it is picked up, so they must come about.
            if truth == TRUE and (number in self._awaited or number == first > 0):
                hidden = seconds, f"it was not seen, but {action} was"
                self._done += [*[hidden] * (number - first), (seconds, "its effects were seen")]
                self.add(seconds, inquiry)
                return
            self._awaited |= {number} if truth == FALSE else set()

    def outcomes(self, inquiry: Inquiry) -> list[dict[str, object]]:
        steps: list[tuple[str, float | None, str]] = [(SUCCESS, round(time, 2), reason) for time, reason in self._done]
        for action in self._plan[len(steps) : len(steps) + 1]:
            did, can = (inquiry.whether((action, part, "")) for part in (DID, CAN))
            reason = f"at the end {'; '.join(did.failing) or 'its effects hold, as they did from the start'}"
            reason += f". It cannot be done, as {'; '.join(can.failing)}" * (can.truth == FALSE)
            steps.append((FAILURE if did.truth == FALSE else NOT_KNOWN, None, reason))
        steps += [(NOT_KNOWN, None, "the run had left the plan before it")] * (len(self._plan) - len(steps))
        keys = ("action", "outcome", "seconds", "reason")
        return [dict(zip(keys, (action, *step), strict=True)) for action, step in zip(self._plan, steps, strict=True)]
