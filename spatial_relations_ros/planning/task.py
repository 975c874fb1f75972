"""A mapping that follows from the user's own domain and problem, with their objects under their own names."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..core.errors import FactError, InputError
from ..core.expressions import Expression, read_expressions
from ..core.files import read_text, read_yaml
from ..core.names import plain_label
from ..core.predicates import UNKNOWN
from ..core.scene import Triple
from ..core.settings import from_mapping, suggestion
from ..facts.model import FALSE, HAND_EMPTY, HELD, LOOSE, TRUE, Snapshot
from ..facts.remembered import with_remembered
from ..facts.vocabulary import Predicate
from ..labels.kinds import is_surface
from .domain import ROOT_TYPE, Domain, read_domain, without_comments
from .mapping import Atom, Mapping, read_mapping
from .meanings import ON_TABLE, Meaning, fitted, is_hand, kind_of, label_for, usual_meaning

_MAX_ATOMS = 200_000
_NO_DOMAIN = Domain("", {}, {}, {}, {})


@dataclass(frozen=True)
class Task(Mapping):
    labels: dict[str, str] = field(
        default_factory=dict
    )  # By the name of each of the problem's objects that is looked for.
    pddl: Domain = field(default=_NO_DOMAIN, repr=False)
    meanings: dict[str, Meaning] = field(default_factory=dict, repr=False)  # By the domain's predicate.

    @property
    def has_problem(self) -> bool:
        return bool(self.pddl.problem_text)

    @property
    def owned(self) -> set[str]:
        return set(self.meanings)

    def summary(self) -> str:
        """What was matched, for the user to check."""
        matched = ", ".join(f"{name} as {meaning}" for name, meaning in self.meanings.items())
        others = ", ".join(name for name in self.pddl.predicates if name not in (*self.meanings, *self.trait_names))
        things = ", ".join(f"{name} as `{label}`" for name, label in self.labels.items())
        parts = {"Seen": matched, "Kept as the problem has them": others, "Looked for": things}
        return " ".join(f"{title}: {text}." for title, text in parts.items() if text)

    def type_of(self, label: str) -> str:
        """With no problem, a thing has the type that its label names, or else the one that can be picked up."""
        kinds = {plain_label(kind): kind for kind in (*self.pddl.parents, *self.pddl.parents.values(), *self._types)}
        words = plain_label(label)
        usual = "" if is_surface(label) and ON_TABLE in {m.ours for m in self.meanings.values()} else self._types[0]
        return super().type_of(label) or kinds.get(words) or kinds.get(words.rpartition(" ")[2]) or usual

    @cached_property
    def _types(self) -> list[str]:
        """Of the arguments that are things, with the subjects' first."""
        places = [
            (m.things.index(n), self.pddl.predicates[name][n][1]) for name, m in self.meanings.items() for n in m.things
        ]
        return [kind for _, kind in sorted(places, key=lambda place: place[0])] or [ROOT_TYPE]

    def instances(self, snapshot: Snapshot) -> dict[str, str]:
        if self.has_problem:
            return self.pddl.objects
        kinds = {self.pddl.predicates[name][m.hand][1] for name, m in self.meanings.items() if m.hand is not None}
        hands = {f"{kind}_1": kind for kind in sorted(kinds - set(self.pddl.objects.values()))}
        return self.pddl.objects | hands | super().instances(snapshot)

    def of_type(self, kind: str, instances: dict[str, str]) -> list[str]:
        return [name for name, own in instances.items() if self.pddl.is_a(own, kind)]

    def atoms(self, snapshot: Snapshot) -> dict[Atom, int]:
        reader = Reader(self, snapshot)
        return {atom: reader.read(atom)[0] for atom in reader.visible_atoms()}

    def checked(self, text: str, instances: dict[str, str]) -> Expression | None:
        """A goal in the domain's own words, or None if it is in ours. Raises FactError if it does not fit."""
        if not text.lstrip().startswith(("(", ";")):
            return None
        goal: Expression = ("and", *_expressions(text))
        atoms = list(_atoms_in(goal))
        if not all(
            atom and atom[0] in self.pddl.predicates and all(isinstance(w, str) for w in atom) for atom in atoms
        ):
            return None
        for name, *arguments in atoms:
            self._check(str(name), arguments, self.pddl.predicates[str(name)], instances)
        return goal

    def step(self, text: str, instances: dict[str, str]) -> tuple[Expression, Expression]:
        """The precondition and the visible effects of an action such as `(stack a b)`."""
        parts = _expressions(text.replace(",", " "))
        words = [word for part in parts for word in ((part,) if isinstance(part, str) else part)]
        if not words or words[0] not in self.pddl.actions or (len(parts) > 1 and not isinstance(parts[0], str)):
            raise FactError(
                f"{text[:80]!r} is not one action, such as (stack a b); known: {', '.join(self.pddl.actions)}"
            )
        action = self.pddl.actions[str(words[0])]
        self._check(str(words[0]), words[1:], action.parameters, instances)
        values = {variable: str(word) for (variable, _), word in zip(action.parameters, words[1:], strict=True)}
        effects = [substituted(e, values) for e in action.effects if next(_atoms_in(e))[0] in self.meanings]
        # What an action both deletes and adds holds after it.
        effects = [effect for effect in effects if effect[0] != "not" or effect[1] not in effects]
        return substituted(action.precondition, values), ("and", *effects) if effects else ("unseen",)

    def _check(
        self, name: str, words: Sequence[object], parameters: Sequence[tuple[str, str]], instances: dict[str, str]
    ) -> None:
        if len(words) != len(parameters):
            wanted = " ".join(f"{variable} - {kind}" for variable, kind in parameters)
            raise FactError(f"({name} {wanted}) takes {len(parameters)} objects, and was given {len(words)}")
        for word, (_, kind) in zip(map(str, words), parameters, strict=True):
            if word not in instances and (self.has_problem or not re.fullmatch(r"\w+_\d+", word)):
                raise FactError(f"there is no object {word[:80]!r}{suggestion(word, instances)}")
            if word in instances and not self.pddl.is_a(instances[word], kind):
                raise FactError(f"{name} takes a {kind} where it was given {word}, which is a {instances[word]}")


class Reader:
    """The domain's atoms in one snapshot."""

    def __init__(self, task: Task, snapshot: Snapshot):
        self.instances = task.instances(snapshot)
        self._task, self._snapshot = task, with_remembered(snapshot, list(task.labels))
        self._rows = {item.name: row for row, item in enumerate(self._snapshot.objects)}
        self._things = (
            list(task.labels) if task.has_problem else [name for name in self._rows if name in self.instances]
        )
        self._surfaces = [item.name for item in self._snapshot.objects if is_surface(item.sighting.label)]

    def visible_atoms(self) -> Iterator[Atom]:
        task = self._task
        for name, meaning in task.meanings.items():
            options = [
                self._hands(kind) if n == meaning.hand else self._fitting(kind)
                for n, (_, kind) in enumerate(task.pddl.predicates[name])
            ]
            atoms = ((name, *words) for words in itertools.product(*options) if len(set(words)) == len(words))
            yield from itertools.islice(atoms, _MAX_ATOMS)
        yield from ((trait, name) for trait in task.trait_names for name in self._things if name in self._rows)

    def read(self, atom: Atom) -> tuple[int, list[Triple]]:
        """Its truth, and those of our facts that decide it."""
        task, (name, *words) = self._task, atom
        if name in task.trait_names and words[0] in self._rows:
            return int(task.has_trait(self._snapshot.objects[self._rows[words[0]]], name)), []
        meaning = task.meanings.get(name)
        if not meaning or any(words[n] in task.pddl.objects.keys() - task.labels.keys() for n in meaning.things):
            return int(atom in task.pddl.init or name in task.always), []
        subject, other = (*(words[n] for n in meaning.things), "", "")[:2]
        triples: list[Triple] = [(subject, meaning.ours, other)]
        if meaning.ours == ON_TABLE:
            triples = [(subject, LOOSE, ""), *((subject, "on", table) for table in self._surfaces if table != subject)]
        truth = max(map(self._truth, triples), key=(FALSE, UNKNOWN, TRUE).index)
        triples = [triple for triple in triples if self._truth(triple) == truth][: 1 if truth == TRUE else None]
        if meaning.ours == HAND_EMPTY and truth == UNKNOWN and task.has_problem:
            # In the problem's world a hand can hold only one of its objects.
            triples = [(thing, HELD, "") for thing in self._things if thing not in self._surfaces]
            truth = TRUE if all(self._truth(triple) == FALSE for triple in triples) else UNKNOWN
        is_about_one_hand = truth == (TRUE if meaning.ours == HELD else FALSE) and meaning.hand is not None
        if is_about_one_hand and len(self._hands(task.pddl.predicates[name][meaning.hand or 0][1])) > 1:
            truth = UNKNOWN  # A camera does not tell which of several grippers it is.
        return 1 - truth if meaning.is_negated and truth != UNKNOWN else truth, triples

    def _truth(self, triple: Triple) -> int:
        (subject, predicate, other), snapshot = triple, self._snapshot
        if not subject:
            return snapshot.propositions.get(predicate, UNKNOWN)
        if subject == other:
            return FALSE
        if not {subject, other or subject} <= self._rows.keys() or predicate not in snapshot.predicates:
            return UNKNOWN
        return int(
            snapshot.truths[self._rows[subject], self._rows[other or subject], snapshot.predicates.index(predicate)]
        )

    def _fitting(self, kind: str) -> list[str]:
        return [name for name in self._task.of_type(kind, self.instances) if name in self._things]

    def _hands(self, kind: str) -> list[str]:
        task = self._task
        others = [name for name in task.of_type(kind, self.instances) if name not in self._things]
        return others if kind != ROOT_TYPE else [n for n in others if is_hand(kind_of(n, task.pddl, task.meanings))]


def substituted(expression: Expression, values: dict[str, str]) -> Expression:
    return tuple(values.get(part, part) if isinstance(part, str) else substituted(part, values) for part in expression)


def _expressions(text: str) -> Expression:
    try:
        return read_expressions(without_comments(text[:20_000]).lower())
    except InputError as error:
        raise FactError(f"cannot read {text[:80]!r}, as {error}") from error


def _atoms_in(expression: Expression | str) -> Iterator[Expression]:
    if isinstance(expression, str) or not expression:
        yield ()
    elif expression[0] in ("and", "or") or len(expression) == {"not": 2, "imply": 3}.get(str(expression[0])):
        yield from (atom for part in expression[1:] for atom in _atoms_in(part))
    elif expression[0] == "forall" and len(expression) == 3 and all(isinstance(each, tuple) for each in expression[1]):
        yield from _atoms_in(expression[2])
    else:
        yield expression


def read_words(mapping: str, domain: str, problem: str, vocabulary: tuple[Predicate, ...]) -> Mapping:
    """What the three settings of these names say together."""
    return _read_task(domain, problem, mapping, vocabulary) if domain or problem else read_mapping(mapping, vocabulary)


def _read_task(domain: str, problem: str, mapping: str, vocabulary: tuple[Predicate, ...]) -> Task:
    if not domain:
        raise InputError("a problem needs its domain too")
    pddl, file = read_domain(domain, problem), Path(mapping).expanduser()
    arities = {known.name: known.arity for known in vocabulary if not known.region}
    content = {"domain": pddl.name, "predicates": {}} | (read_yaml(file) if mapping else {})
    try:
        for name in content.keys() & {"vocabulary", "pddl", "meanings"}:
            raise InputError(f"{name} is not a setting")
        task = replace(from_mapping(Task, content), vocabulary=vocabulary, pddl=pddl)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    for word, cause in _misfits(task, arities):
        lines = (re.sub(r"#.*", "", line) for line in read_text(file).splitlines())
        line = next(
            (n for n, line in enumerate(lines, 1) if re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", line)), 1
        )
        raise InputError(f"{file}, line {line}: {cause}")
    meanings = {name: usual_meaning(name, parameters, arities) for name, parameters in pddl.predicates.items()}
    meanings = {name: meaning for name, meaning in meanings.items() if name not in task.trait_names}
    for ours, theirs in task.predicates.items():
        meanings[theirs] = fitted(ours, pddl.predicates[theirs], arities.get(ours, 1), ours in task.swapped)
    task = replace(task, meanings={name: meaning for name, meaning in meanings.items() if meaning})
    if not task.meanings:
        raise InputError(f"{domain} has no predicate that a camera is known to see; name some in a mapping")
    # Goals in our own words are written through `predicates`.
    plain = {
        m.ours: name for name, m in task.meanings.items() if m.hand is None and m.ours in arities and not m.is_negated
    }
    swapped = tuple(ours for ours, name in plain.items() if task.meanings[name].things == (1, 0))
    return replace(task, labels=_labels(task), predicates=plain, swapped=swapped)


def _misfits(task: Task, arities: dict[str, int]) -> Iterator[tuple[str, str]]:
    """Each word of the mapping that does not fit the domain, and why."""
    pddl, ours = task.pddl, [*arities, ON_TABLE]
    kinds = {ROOT_TYPE, *pddl.parents, *pddl.parents.values(), *pddl.objects.values()}
    kinds |= {kind for parameters in pddl.predicates.values() for _, kind in parameters}
    checks = [
        ([task.domain], [pddl.name], "the domain's name"),
        ([*task.predicates, *task.swapped], ours, "one of our predicates"),
        ([*task.predicates.values(), *task.trait_names, *task.always], pddl.predicates, "a predicate of the domain"),
        ([*task.types.values(), *filter(None, [task.default_type])], kinds, "a type of the domain"),
        (task.labels, pddl.objects, "an object of the problem"),
    ]
    for words, known, what in checks:
        yield from ((word, f"{word} is not {what}{suggestion(word, known)}") for word in words if word not in known)
    for name, theirs in task.predicates.items():
        if not fitted(name, pddl.predicates[theirs], arities.get(name, 1), False):
            count = len(pddl.predicates[theirs])
            yield theirs, f"{name} is about {arities.get(name, 1)} objects, and the domain's {theirs} takes {count}"


def _labels(task: Task) -> dict[str, str]:
    """Only what a recognised predicate can be about is looked for, and so no robot and no room."""
    pddl, labels = task.pddl, {}
    wanted = {pddl.predicates[name][n][1] for name, meaning in task.meanings.items() for n in meaning.things}
    for name, own in pddl.objects.items():
        kind = kind_of(name, pddl, task.meanings)
        is_thing = any(pddl.is_a(own, each) for each in wanted) and not (
            is_hand(kind) or is_hand(name.rstrip("_-0123456789"))
        )
        if name in task.labels or (is_thing and plain_label(kind) not in ("room", "waypoint")):
            labels[name] = " ".join(task.labels.get(name, label_for(name, kind)).split())
    return {name: label for name, label in labels.items() if label}
