"""One fact as something to ask about: which objects, in which frame, and how. The node and the chain share this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import FactError
from ..core.predicates import PREDICATES
from ..core.scene import SceneObject, Triple
from ..facts.board import meant_by
from ..facts.model import CONFIRMED, HELD, IS, Snapshot, Verdict
from ..io.rotation import upright_objects
from .methods import Method, parse_method
from .object_questions import ask_held, ask_label
from .questions import marked_question, question_about
from .verifier import Outcome, Verifier, requests_needed


@dataclass(frozen=True)
class Case:
    triple: Triple
    epoch: int
    revision: int
    stamp_ns: int  # of the frame that shows its objects
    objects: list[SceneObject]  # the subject and the object first
    method: Method
    labels: tuple[str, ...]  # that an object might have instead
    own_question: str = ""

    @classmethod
    def of(cls, asked: Triple, snapshot: Snapshot, method: str, questions: Mapping[str, str]) -> "Case":
        """`questions` are the user's own, by predicate. Raises FactError if it cannot be asked."""
        predicate, names = asked[1], [item.name for item in snapshot.objects]
        known = [*PREDICATES, HELD, IS, *(name for name in questions if name in snapshot.predicates)]
        if predicate not in known:
            raise FactError(f"there is no predicate {predicate!r}; known: {', '.join(known)}")
        is_pair = predicate in PREDICATES
        s, o = (names.index(_one(text, snapshot)) for text in (asked[0], asked[2] if is_pair else asked[0]))
        first, second = snapshot.objects[s], snapshot.objects[o]
        if (s != o) != is_pair or first.last_seen_ns != second.last_seen_ns:
            raise FactError(f"no recent image shows {first.name} together with {second.name}")
        rest = [item for item in snapshot.objects if item.last_seen_ns == first.last_seen_ns]
        return cls(
            (first.name, predicate, second.name if is_pair else first.sighting.label if predicate == IS else ""),
            snapshot.epoch,
            0 if predicate == IS else int(snapshot.revisions[s, o, snapshot.predicates.index(predicate)]),
            first.last_seen_ns,
            [item.sighting for item in (first, second, *(item for item in rest if item not in (first, second)))],
            parse_method(method if is_pair else "vanilla"),
            tuple(dict.fromkeys([*snapshot.labels, *(item.sighting.label for item in snapshot.objects)])),
            questions.get(predicate, ""),
        )

    @property
    def requests(self) -> int:
        return 2 if self.triple[1] in (HELD, IS) else requests_needed(self.method, self.triple[1])

    def ask(self, verifier: Verifier, rgb: np.ndarray, rotation: int) -> Outcome:
        rgb, objects = upright_objects(rgb, self.objects, rotation)
        if self.own_question:
            return verifier.verify(question_about(rgb, objects[0], self.own_question), self.method)
        if self.triple[1] == IS:
            return ask_label(verifier, rgb, objects[0], self.labels)
        if self.triple[1] == HELD:
            return ask_held(verifier, rgb, objects[0])
        return verifier.verify(marked_question(rgb, objects, 0, self.triple[1], 1, self.method), self.method)

    def verdict(self, outcome: Outcome) -> Verdict:
        return Verdict(
            self.triple, outcome.verdict, outcome.reason, outcome.reply, self.epoch, self.revision, self.stamp_ns
        )

    def evidence(self, outcome: Outcome) -> Verdict:
        """What the facts are told. Where the model chose another label, that says more than its no."""
        if outcome.label:
            return replace(self.verdict(outcome), triple=(self.triple[0], IS, outcome.label), verdict=CONFIRMED)
        return self.verdict(outcome)


def _one(text: str, snapshot: Snapshot) -> str:
    if len(names := meant_by(text, snapshot.objects)) > 1:
        raise FactError(f"{text!r} fits {', '.join(names)}; name one of them")
    return names[0]
