"""Asking about one moment: in our words or in those of the user's PDDL domain, a fact or a whole goal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..core.errors import FactError, UnknownObjectError
from ..core.expressions import Expression
from ..core.predicates import UNKNOWN
from ..core.scene import Triple
from ..facts.board import Board
from ..facts.ledger import WILDCARDS
from ..facts.model import FALSE, TRUE, Fact
from .conditions import evaluate
from .goals import Literal, read_goal
from .mapping import Mapping
from .task import Reader, Task

GOAL = "goal"  # as the predicate of a query or a wait, it says that the subject is a whole goal
CAN, DID = "can", "did"  # likewise, that it is an action whose preconditions, or whose effects, are meant
_OPPOSITE = {TRUE: FALSE, FALSE: TRUE, UNKNOWN: UNKNOWN}


def any_of(truths: Sequence[int]) -> int:
    return TRUE if TRUE in truths else UNKNOWN if UNKNOWN in truths or not truths else FALSE


def all_of(truths: Sequence[int]) -> int:
    return FALSE if FALSE in truths else UNKNOWN if UNKNOWN in truths or not truths else TRUE


@dataclass(frozen=True)
class Answer:
    truth: int
    facts: tuple[Fact, ...] = ()  # those that decide it
    missing: tuple[str, ...] = ()  # names and labels of it that no object has
    needs_each: bool = False  # whether it takes all of those facts, or any one
    doubts: tuple[str, ...] = ()  # why it is unknown, though the named objects alone would decide it
    failing: tuple[str, ...] = ()  # of a condition in the user's domain: its literals that are not true


class Inquiry:
    def __init__(self, board: Board, mapping: Mapping):
        self._board, self._mapping = board, mapping
        self._task, self._ours = mapping if isinstance(mapping, Task) else None, {p.name for p in board.predicates}

    def ask(self, pattern: Triple, everything: bool = False) -> list[Fact]:
        """As `Board.query`. The answer is in the words of the question."""
        subject, name, _ = pattern
        if self._is_goal(name):
            answer = self.whether(pattern)
            seen = min((fact.last_seen_ns for fact in answer.facts), default=0)
            why = "".join(f"No {word} has been seen. " for word in answer.missing)
            why = (why + "".join(f"{doubt[0].upper()}{doubt[1:]}. " for doubt in answer.doubts)).strip()
            why = why or "; ".join(answer.failing)
            return [Fact(subject, name, "", answer.truth, float(answer.truth == TRUE), 0, seen, verdict_reason=why)]
        if self._task and name in self._task.pddl.predicates and name not in self._ours:
            return self._in_their_words(self._task, pattern, everything)
        if self._is_ours(name):
            return self._board.query(pattern, everything)
        if name in self._mapping.always:
            return [Fact("", name, "", TRUE, 1.0)]
        if name in self._mapping.trait_names:
            meant = self._board.meant_by(subject)
            objects = [item for item in self._board.objects if meant is None or item.name in meant]
            truths = [int(self._mapping.has_trait(item, name)) for item in objects]
            facts = [
                Fact(o.name, name, "", t, t, 0, o.last_seen_ns, o.seen) for o, t in zip(objects, truths, strict=True)
            ]
            return [fact for fact in facts if fact.truth == TRUE or everything or meant == [subject]]
        answers: dict[Triple, Fact] = {}
        for ours in self._mapping.in_our_words(pattern):
            for fact in self._board.query(ours, everything):
                is_swapped = fact.predicate in self._mapping.swapped and fact.object
                ends = (fact.object, fact.subject) if is_swapped else fact.triple[::2]
                fact = replace(fact, subject=ends[0], predicate=name, object=ends[1])
                if fact.truth == any_of([fact.truth, answers.get(fact.triple, fact).truth]):
                    answers[fact.triple] = fact
        return list(answers.values())

    def whether(self, triple: Triple) -> Answer:
        """With a label, one object makes it true, and only all of them make it false."""
        if self._is_goal(triple[1]):
            return self.goal(triple[0]) if triple[1] == GOAL else self._step(triple[0], triple[1])
        if self._task and triple[1] in self._task.pddl.predicates and triple[1] not in self._ours:
            return self.goal(f"({triple[1]} {triple[0]} {triple[2]})")
        arity, given = self._mapping.arity(triple[1]), [text for text in triple[::2] if text not in WILDCARDS]
        if self._is_ours(triple[1]):
            self._board.predicate(triple[1])
        if len(given) != arity or (arity and triple[0] in WILDCARDS):
            raise FactError(f"`{triple[1]}` takes {arity} objects, each a name or a label, and was given {len(given)}")
        return self._literal(Literal(*triple))

    def goal(self, text: str) -> Answer:
        """With a problem of the user's, an empty text means its goal."""
        if task := self._task:
            own = task.checked(text, task.instances(self._board.outline))
            if own or (task.has_problem and not text.strip()):
                return self._condition(task, own or task.pddl.goal)
        return self.all_of(self.literals(text))

    def all_of(self, literals: Sequence[Literal]) -> Answer:
        answers = list(map(self._literal, literals))
        truth = all_of([answer.truth for answer in answers])
        deciding = [answer for answer in answers if answer.truth == truth]
        facts = [fact for a in deciding for fact in (a.facts if a.needs_each or truth != TRUE else _newest(a.facts))]
        missing = dict.fromkeys(word for answer in deciding for word in answer.missing)
        needs_each = truth == TRUE or any(answer.needs_each for answer in deciding)
        return Answer(
            truth, tuple(facts), tuple(missing), needs_each, tuple(dict.fromkeys(d for a in deciding for d in a.doubts))
        )

    def literals(self, text: str) -> list[Literal]:
        if not (literals := read_goal(text, self._mapping.arities)):
            raise FactError("the goal is empty; write it as in: cup on saucer")
        return literals

    def confirmation(self, answer: Answer, stamp_ns: int) -> Fact | None:
        """A deciding fact, if images taken after the stamp bore out the answer."""
        shown = [fact for fact in answer.facts if self._shown_after(fact, stamp_ns)]
        return shown[0] if shown and (not answer.needs_each or len(shown) == len(answer.facts)) else None

    def in_our_words(self, triple: Triple) -> Triple:
        meanings = [] if self._is_ours(triple[1]) else self._mapping.in_our_words(triple)
        return meanings[0] if len(meanings) == 1 else triple

    def _step(self, action: str, part: str) -> Answer:
        if not self._task:
            raise FactError(f"`{part}` asks about an action of your domain; name its file with the setting `domain`")
        before, after = self._task.step(action, self._task.instances(self._board.outline))
        return self._condition(self._task, before if part == CAN else after)

    def _condition(self, task: Task, condition: Expression) -> Answer:
        found, names = (
            evaluate(condition, task, Reader(task, self._board.outline)),
            {"", *(o.name for o in self._board.objects)},
        )
        triples = dict.fromkeys(found.triples)
        facts = [
            self._board.query(triple)[0]
            for triple in triples
            if names.issuperset(triple[::2]) and triple[0] != (triple[2] or None)
        ]
        missing = dict.fromkeys(name for triple in triples for name in triple[::2] if name not in names)
        return Answer(found.truth, tuple(facts), tuple(missing), found.truth == TRUE, failing=found.failing)

    def _in_their_words(self, task: Task, pattern: Triple, everything: bool) -> list[Fact]:
        atoms = dict.fromkeys(task.pddl.init, TRUE) | task.atoms(self._board.outline)
        facts = [
            Fact((*a, "")[1], a[0], (*a, "", "")[2], t, float(t == TRUE))
            for a, t in atoms.items()
            if a[0] == pattern[1]
        ]
        fitting = [
            f for f in facts if all(text in (*WILDCARDS, own) for text, own in zip(pattern, f.triple, strict=True))
        ]
        return [fact for fact in fitting if everything or fact.truth != FALSE or fact.triple == pattern]

    def _literal(self, literal: Literal) -> Answer:
        literal = literal.singular([word for item in self._board.objects for word in (item.sighting.label, item.name)])
        # `every cup on or in tray` lets each cup have either, so options about one subject are answered together.
        groups: dict[tuple[str, bool], list[Literal]] = {}
        for option in literal.options:
            groups.setdefault((str(option) if option.is_denied else option.subject, option.every), []).append(option)
        answers = list(map(self._options, groups.values()))
        truth = any_of([answer.truth for answer in answers])
        deciding = [answer for answer in answers if answer.truth == truth]
        return deciding[0] if truth != FALSE else replace(deciding[0], facts=sum((a.facts for a in deciding), ()))

    def _options(self, options: Sequence[Literal]) -> Answer:
        literal, facts, missing = options[0], list[Fact](), list[str]()
        for option in options:
            try:
                facts += self.ask(option.triple, everything=True)
            except UnknownObjectError as error:
                missing.append(error.name)
        truth = any_of([fact.truth for fact in facts])
        if literal.every:
            each = {f.subject: any_of([g.truth for g in facts if g.subject == f.subject]) for f in facts}
            truth = all_of(list(each.values()))
            facts = [fact for fact in facts if each[fact.subject] == truth]
        if missing and truth != TRUE:
            return Answer(UNKNOWN, missing=tuple(dict.fromkeys(missing)))
        deciding = tuple(fact for fact in facts if fact.truth == truth)
        found = [self._doubts(option, truth, facts) for option in options if not {*option.triple} & {*missing}]
        if all(found) if truth == TRUE else any(found):
            return Answer(UNKNOWN, deciding, doubts=tuple(dict.fromkeys(sum(found, ()))))
        lacking = () if facts else (f"second {literal.object}",)
        return Answer(
            _OPPOSITE[truth] if literal.is_denied else truth, deciding, lacking, literal.every and truth == TRUE
        )

    def _doubts(self, literal: Literal, truth: int, deciding: Sequence[Fact]) -> tuple[str, ...]:
        """`every` being true, and anything being false, also speak of the things that were lost or have no name."""
        if truth == UNKNOWN or (truth == TRUE and not literal.every):
            return ()
        meanings = [literal.triple] if self._is_ours(literal.predicate) else self._mapping.in_our_words(literal.triple)
        doubts = [doubt for triple in meanings for doubt in self._board.doubts(triple)]
        if not literal.every:
            return tuple(dict.fromkeys(why for _, own, why in doubts if own != FALSE))
        if truth == TRUE:
            return tuple(dict.fromkeys(why for name, own, why in doubts if not name and own != TRUE))
        possible = {name: why for name, own, why in doubts if name and own != FALSE}
        return tuple(dict.fromkeys(possible.values())) if {fact.subject for fact in deciding} <= possible.keys() else ()

    def _shown_after(self, fact: Fact, stamp_ns: int) -> bool:
        if self._is_ours(fact.predicate):
            return self._board.shown_after(fact.triple, fact.truth, stamp_ns)
        if fact.predicate in self._mapping.trait_names:
            return fact.last_seen_ns > stamp_ns
        ours = self._mapping.in_our_words(fact.triple)
        return not ours or any(self._board.shown_after(triple, fact.truth, stamp_ns) for triple in ours)

    def _is_goal(self, name: str) -> bool:
        return name in (GOAL, CAN, DID) and name not in self._mapping.arities

    def _is_ours(self, name: str) -> bool:
        """A name that nobody knows counts too, since the board's error then lists those that it has."""
        return name not in self._mapping.arities or name in self._ours


def _newest(facts: Sequence[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: fact.last_seen_ns)[-1:]
