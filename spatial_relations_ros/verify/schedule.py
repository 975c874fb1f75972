"""Which fact to ask about next, and whether the budget allows it."""

from collections import deque
from collections.abc import Collection, Mapping

from ..core.errors import InputError
from ..core.predicates import CONVERSE, PREDICATES, UNKNOWN
from ..core.scene import SECOND, Triple
from ..facts.model import HELD, IS, Fact, Snapshot
from ..facts.verdicts import DOUBTFUL_HELD
from ..labels.belief import DOUBTFUL_LABEL
from ..planning.user_predicates import Question
from .methods import parse_method
from .settings import VerifierSettings
from .verifier import requests_needed


def check_settings(settings: VerifierSettings) -> None:
    method = parse_method(settings.method)
    for name in filter(None, settings.predicates):
        if name not in PREDICATES:
            raise InputError(f"predicates names {name!r}; known: {', '.join(PREDICATES)}")
        if requests_needed(method, name) > settings.requests_per_minute:
            raise InputError(
                f"{method.name} takes {requests_needed(method, name)} requests a question; raise requests_per_minute"
            )


def share_for_facts(settings: VerifierSettings, is_naming: bool) -> int:
    """Requests a minute up to which facts are verified unasked. The rest is kept for naming, which is worth more."""
    return settings.requests_per_minute - is_naming * (settings.requests_per_minute // 2)


class Budget:
    def __init__(self) -> None:
        self._spent: deque[float] = deque()

    def allows(self, requests: int, per_minute: int, now: float) -> bool:
        while self._spent and not now - 60 < self._spent[0] <= now:
            self._spent.popleft()
        return len(self._spent) + requests <= per_minute

    def spend(self, requests: int, now: float) -> None:
        self._spent.extend([now] * requests)


class Agenda:
    def __init__(self) -> None:
        self._asked: dict[tuple[int, Triple], int] = {}

    def next(
        self,
        snapshot: Snapshot,
        thresholds: Mapping[str, float],
        settings: VerifierSettings,
        questions: Mapping[str, Question],
        is_naming: bool = False,
    ) -> list[Triple]:
        """Most pressing first. A wrong object spoils all of its facts, so objects come before relations."""
        facts = [fact.triple for fact in self.due(snapshot, thresholds, settings)]
        objects = self.doubtful_objects(snapshot, is_naming) if settings.objects and any(settings.predicates) else []
        return [*self.unanswered(snapshot, questions), *objects, *facts]

    def doubtful_objects(self, snapshot: Snapshot, is_naming: bool) -> list[Triple]:
        doubtful = sorted((o for o in snapshot.objects if o.seen), key=lambda item: item.confidence)
        # The bundled detector's things are all named in one request, so this asks only about a user's own detections.
        due = {(o.name, IS, o.sighting.label): 0 for o in doubtful if o.confidence < DOUBTFUL_LABEL and not is_naming}
        held = (fact for fact in snapshot.facts if fact.predicate == HELD and fact.seen)
        due |= {fact.triple: fact.revision for fact in held if abs(fact.confidence - 0.5) <= DOUBTFUL_HELD}
        return [triple for triple, revision in due.items() if self._asked.get((snapshot.epoch, triple)) != revision]

    def due(self, snapshot: Snapshot, thresholds: Mapping[str, float], settings: VerifierSettings) -> list[Fact]:
        """Facts in view that are uncertain or new, and not yet asked about at this revision. Most doubtful first."""
        names = {item.name for item in snapshot.objects}
        self._asked = {
            (epoch, triple): revision
            for (epoch, triple), revision in self._asked.items()
            if epoch == snapshot.epoch and triple[0] in names and (triple[1] == IS or triple[2] in {*names, ""})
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
