"""Which fact to ask about next, and whether the budget allows it."""

from collections import deque
from collections.abc import Collection, Mapping

from ..core.predicates import CONVERSE, UNKNOWN
from ..core.scene import SECOND, Triple
from ..facts.model import Fact, Snapshot
from .settings import VerifierSettings


class Budget:
    def __init__(self) -> None:
        self._spent: deque[float] = deque()

    def allows(self, requests: int, per_minute: int, now: float) -> bool:
        while self._spent and self._spent[0] <= now - 60:
            self._spent.popleft()
        return len(self._spent) + requests <= per_minute

    def spend(self, requests: int, now: float) -> None:
        self._spent.extend([now] * requests)


class Agenda:
    def __init__(self) -> None:
        self._asked: dict[tuple[int, Triple], int] = {}

    def due(self, snapshot: Snapshot, thresholds: Mapping[str, float], settings: VerifierSettings) -> list[Fact]:
        """Facts in view that are uncertain or new, and not yet asked about at this revision. Most doubtful first."""
        names = {item.name for item in snapshot.objects}
        self._asked = {
            (epoch, triple): revision
            for (epoch, triple), revision in self._asked.items()
            if epoch == snapshot.epoch and {triple[0], triple[2]} <= {*names, ""}
        }

        def doubt(fact: Fact) -> float:
            return abs(fact.confidence - thresholds.get(fact.predicate, 0.5))

        due = [
            fact
            for fact in snapshot.facts
            if fact.predicate in settings.predicates
            and fact.seen
            and fact.truth != UNKNOWN
            and self._asked.get((snapshot.epoch, fact.triple)) != fact.revision
            and (doubt(fact) <= settings.uncertainty or snapshot.stamp_ns - fact.since_ns <= settings.recent * SECOND)
        ]
        return sorted(due, key=doubt)

    def unanswered(self, snapshot: Snapshot, questions: Collection[str]) -> list[Triple]:
        """The user's questions about objects in view. fact_node makes one unknown again when its object changes."""
        planes = [(name, snapshot.predicates.index(name)) for name in questions if name in snapshot.predicates]
        return [
            (item.name, name, "")
            for name, plane in planes
            for slot, item in enumerate(snapshot.objects)
            if item.seen
            and snapshot.truths[slot, slot, plane] == UNKNOWN
            and self._asked.get((snapshot.epoch, (item.name, name, ""))) != snapshot.revisions[slot, slot, plane]
        ]

    def note_asked(self, epoch: int, triple: Triple, revision: int) -> None:
        subject, predicate, other = triple
        self._asked[epoch, triple] = revision
        if predicate in CONVERSE:
            self._asked[epoch, (other, CONVERSE[predicate], subject)] = revision
