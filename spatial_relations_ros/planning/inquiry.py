"""Asking the state in our words or in those of the user's PDDL domain."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.errors import FactError
from ..core.predicates import UNKNOWN
from ..core.scene import Triple
from ..facts.ledger import WILDCARDS
from ..facts.model import FALSE, TRUE, Fact, FactSettings
from ..facts.state import FactState
from .mapping import Mapping, read_mapping
from .user_predicates import read_user_predicates


def open_state(settings: FactSettings, epoch: int = 1) -> tuple[FactState, Mapping]:
    """With the files that the settings name."""
    state = FactState(settings, epoch, read_user_predicates(settings.user_predicates))
    return state, read_mapping(settings.mapping, state.predicates)


def any_of(truths: Sequence[int]) -> int:
    return TRUE if TRUE in truths else UNKNOWN if UNKNOWN in truths or not truths else FALSE


class Inquiry:
    def __init__(self, state: FactState, mapping: Mapping):
        self._state, self._mapping = state, mapping

    def ask(self, pattern: Triple, everything: bool = False) -> list[Fact]:
        """As `FactState.query`. The answer is in the words of the question."""
        subject, name, _ = pattern
        if self._is_ours(name):
            return self._state.query(pattern, everything)
        if name in self._mapping.always:
            return [Fact("", name, "", TRUE, 1.0)]
        if name in (*self._mapping.traits, *self._mapping.traits_unless):
            meant = self._state.meant_by(subject)
            objects = [item for item in self._state.objects() if meant is None or item.name in meant]
            truths = [int(self._mapping.has_trait(item.sighting.label, name)) for item in objects]
            facts = [
                Fact(o.name, name, "", t, t, 0, o.last_seen_ns, o.seen) for o, t in zip(objects, truths, strict=True)
            ]
            return [fact for fact in facts if fact.truth == TRUE or everything or meant == [subject]]
        answers: dict[Triple, Fact] = {}
        for ours in self._mapping.in_our_words(pattern):
            for fact in self._state.query(ours, everything):
                ends = (
                    (fact.object, fact.subject)
                    if fact.predicate in self._mapping.swapped and fact.object
                    else fact.triple[::2]
                )
                fact = replace(fact, subject=ends[0], predicate=name, object=ends[1])
                if fact.truth == any_of([fact.truth, answers.get(fact.triple, fact).truth]):
                    answers[fact.triple] = fact
        return list(answers.values())

    def ask_whole(self, triple: Triple) -> list[Fact]:
        """The facts that one question is about: one, or with a label one for each such object."""
        arity, given = self._mapping.arity(triple[1]), [text for text in triple[::2] if text not in WILDCARDS]
        if self._is_ours(triple[1]):
            self._state.predicate(triple[1])
        if len(given) != arity or (arity and triple[0] in WILDCARDS):
            raise FactError(f"`{triple[1]}` takes {arity} objects, each a name or a label, and was given {len(given)}")
        return self.ask(triple, everything=True)

    def in_our_words(self, triple: Triple) -> Triple:
        meanings = [] if self._is_ours(triple[1]) else self._mapping.in_our_words(triple)
        return meanings[0] if len(meanings) == 1 else triple

    def shown_after(self, fact: Fact, stamp_ns: int) -> bool:
        """Whether an image taken after the stamp bore out this answer of `ask`."""
        if fact.predicate in (*self._mapping.traits, *self._mapping.traits_unless) and not self._is_ours(
            fact.predicate
        ):
            return fact.last_seen_ns > stamp_ns
        if not self._is_ours(fact.predicate) and fact.predicate in self._mapping.always:
            return True
        if not {fact.subject, fact.object if self._mapping.arity(fact.predicate) == 2 else ""} <= {
            "",
            *self._state.names,
        }:
            return False
        ours = [fact.triple] if self._is_ours(fact.predicate) else self._mapping.in_our_words(fact.triple)
        return any(self._state.shown_after(triple, fact.truth, stamp_ns) for triple in ours)

    def _is_ours(self, name: str) -> bool:
        """A name that nobody knows counts too, since the state's error then lists those that it has."""
        mapping = self._mapping
        theirs = (*mapping.predicates.values(), *mapping.traits, *mapping.traits_unless, *mapping.always)
        return name in WILDCARDS or name not in theirs or any(p.name == name for p in self._state.predicates)
