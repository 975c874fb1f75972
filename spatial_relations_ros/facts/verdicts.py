"""The verifier's opinions on facts, and which of them overrule the evidence."""

from collections.abc import Callable

from ..core.scene import Triple
from .model import CONFIRMED, Verdict


class Verdicts:
    def __init__(self) -> None:
        self._verdicts: dict[Triple, Verdict] = {}
        self._overruling_until: dict[Triple, int] = {}

    def attach(self, verdict: Verdict, overrule_until: int | None) -> None:
        self._verdicts[verdict.triple] = verdict
        self._overruling_until.pop(verdict.triple, None)
        if overrule_until is not None:
            self._overruling_until[verdict.triple] = overrule_until

    def keep_current(self, is_current: Callable[[Verdict], bool], now: int) -> None:
        self._verdicts = {triple: verdict for triple, verdict in self._verdicts.items() if is_current(verdict)}
        self._overruling_until = {
            triple: end for triple, end in self._overruling_until.items() if triple in self._verdicts and end > now
        }

    def end_overruling(self, triple: Triple) -> None:
        del self._overruling_until[triple]

    def overrulings(self) -> dict[Triple, bool]:
        """Whether each overruled relation is to hold."""
        return {triple: self._verdicts[triple].verdict == CONFIRMED for triple in self._overruling_until}

    def about(self, triple: Triple) -> tuple[str, str, bool]:
        """The verdict, its reason, and whether it overrules."""
        verdict = self._verdicts.get(triple)
        return (verdict.verdict, verdict.reason, triple in self._overruling_until) if verdict else ("", "", False)

    def outline(self) -> tuple[object, ...]:
        return *self._verdicts.values(), *self._overruling_until
