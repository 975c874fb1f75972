"""Rules over facts and labels, in the notation of PDDL. They are parsed into data, and never run as code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.errors import InputError
from ..core.expressions import Expression, read_expressions
from ..core.names import SAFE_NAME, plain_label
from ..core.predicates import UNKNOWN
from ..core.settings import suggestion
from ..facts.model import FALSE, TRUE, NamedObject
from ..facts.vocabulary import Predicate

MAX_VARIABLES, MAX_LENGTH = 3, 2000
KEYWORDS = ("and", "or", "not", "imply", "exists", "forall", "is")
# Truths as ranks, so that `and` is the least, `or` the greatest, and unknown lies between.
_RANKS, _TRUTHS = np.zeros(3, np.int8), np.array([FALSE, UNKNOWN, TRUE], np.int8)
_RANKS[_TRUTHS] = range(3)


@dataclass(frozen=True)
class Rule:
    variables: tuple[str, ...]
    formula: Expression


def parse_rule(variables: Sequence[str], text: str, known: Sequence[Predicate]) -> Rule:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is over the limit of {MAX_LENGTH} characters")
    found = read_expressions(text)
    if len(found) != 1 or isinstance(found[0], str):
        raise InputError("it must be one formula with balanced brackets, such as (and (on ?a ?b) (is ?b tray))")
    _check(found[0], _bound((), variables), known)
    return Rule(tuple(variables), found[0])


def _bound(variables: tuple[str, ...], new: Sequence[str | Expression]) -> tuple[str, ...]:
    for name in new:
        if not isinstance(name, str) or not name.startswith("?") or name in variables:
            raise InputError(f"{name!r} must be a new variable, such as ?a")
        variables += (name,)
    if len(variables) > MAX_VARIABLES:
        raise InputError(f"it has more than {MAX_VARIABLES} variables at once; split it into two rules")
    return variables


def _check(formula: str | Expression, variables: tuple[str, ...], known: Sequence[Predicate]) -> None:
    if isinstance(formula, str) or not formula or not isinstance(formula[0], str):
        raise InputError(f"expected a formula in brackets, and found {formula!r}")
    head, *parts = formula
    if head in ("and", "or", "not", "imply"):
        if len(parts) != {"not": 1, "imply": 2}.get(str(head), max(len(parts), 1)):
            raise InputError(f"`{head}` cannot take {len(parts)} formulas")
        for part in parts:
            _check(part, variables, known)
    elif head in ("exists", "forall"):
        if len(parts) != 2 or isinstance(parts[0], str):
            raise InputError(f"write ({head} (?x) FORMULA)")
        _check(parts[1], _bound(variables, parts[0]), known)
    else:
        _check_atom(str(head), parts, variables, known)


def _check_atom(
    head: str, parts: list[str | Expression], variables: tuple[str, ...], known: Sequence[Predicate]
) -> None:
    arities = {p.name: p.arity + bool(p.region) for p in known} | {"=": 2, "is": max(len(parts), 2)}
    if head not in arities:
        raise InputError(f"there is no predicate {head!r} above this rule{suggestion(head, arities)}")
    if len(parts) != arities[head] or not all(isinstance(part, str) for part in parts):
        raise InputError(f"`{head}` takes {arities[head]} arguments, each a variable or a name")
    regions = [p.region for p in known if p.name == head and p.region]
    if regions and parts[1] not in regions:
        raise InputError(f"there is no region {parts[1]!r}{suggestion(str(parts[1]), regions)}")
    for part in map(str, parts[:1] if regions or head == "is" else parts):
        if part not in variables and not (SAFE_NAME.fullmatch(part) and part[-1].isdigit()):
            raise InputError(
                f"{part} is no variable of this rule, and no name such as cup_1; for a label, use (is ?x {part})"
            )


class Evaluation:
    """Each variable is an axis over the objects."""

    def __init__(self, truths: np.ndarray, planes: Mapping[str, int], objects: Sequence[NamedObject]):
        self._truths, self._planes = truths, planes
        self._objects, self._slots = objects, {item.name: slot for slot, item in enumerate(objects) if item.name}

    def truths_of(self, rule: Rule) -> np.ndarray:
        """With an axis for each of the rule's own variables."""
        arity, count = len(rule.variables), len(self._objects)
        shape = (count,) * arity + (1,) * (MAX_VARIABLES - arity)
        return _TRUTHS[np.broadcast_to(self._ranks(rule.formula, rule.variables), shape).reshape(shape[:arity])]

    def _ranks(self, formula: str | Expression, variables: tuple[str, ...]) -> np.ndarray:
        assert not isinstance(formula, str)  # checked when it was parsed
        head, *parts = formula
        if head in ("and", "or", "not", "imply"):
            ranks = np.array(np.broadcast_arrays(*(self._ranks(part, variables) for part in parts)))
            if head in ("not", "imply"):
                ranks[0] = 2 - ranks[0]
            return ranks.min(0) if head == "and" else ranks.max(0)
        if head in ("exists", "forall"):
            inner = (*variables, *map(str, parts[0]))
            shape = (len(self._objects),) * len(inner) + (1,) * (MAX_VARIABLES - len(inner))
            ranks = np.broadcast_to(self._ranks(parts[1], inner), shape)
            witnesses = ranks if head == "exists" else 2 - ranks
            for axis in range(len(variables), len(inner)):
                witnesses = self._best_witness(witnesses, axis)
            return witnesses if head == "exists" else 2 - witnesses
        return self._atom(str(head), list(map(str, parts)), variables)

    def _best_witness(self, ranks: np.ndarray, axis: int) -> np.ndarray:
        """A thing with no name can only leave the answer unknown: if it is a witness, or may be one with a label."""
        along = [-1 if each == axis else 1 for each in range(MAX_VARIABLES)]
        is_named = np.array([bool(item.name) for item in self._objects], bool).reshape(along)
        may_have_label = np.array([bool(item.doubts) for item in self._objects], bool).reshape(along)
        is_there = np.array([item.is_sure for item in self._objects], bool).reshape(along)
        is_doubt = (may_have_label & (ranks > 0)) | (is_there & (ranks == 2))
        return np.where(is_named, ranks, is_doubt).max(axis, keepdims=True, initial=0)

    def _atom(self, head: str, parts: list[str], variables: tuple[str, ...]) -> np.ndarray:
        key = head if head in (*self._planes, "=", "is") else f"{head} {parts.pop()}"
        terms = parts[:1] if head == "is" else parts
        if any(term not in variables and term not in self._slots for term in terms):
            return np.ones((1,) * MAX_VARIABLES, np.int8)  # of an object that has not been seen, nothing is known
        each = np.arange(len(self._objects))
        indices = [
            each.reshape([-1 if name == term else 1 for name in (*variables, "", "", "")[:MAX_VARIABLES]])
            if term in variables
            else np.full((1,) * MAX_VARIABLES, self._slots[term])
            for term in terms
        ]
        if head == "is":
            return np.array([_label_rank(item, parts[1:]) for item in self._objects], np.int8)[indices[0]]
        if head == "=":
            return 2 * (indices[0] == indices[1])
        subject, other = (indices * 2)[:2] or [np.full((1,) * MAX_VARIABLES, -1)] * 2
        return _RANKS[self._truths[subject, other, self._planes[key]]]


def _label_rank(item: NamedObject, labels: Sequence[str]) -> int:
    if item.name:
        return 2 * (plain_label(item.sighting.label) in map(plain_label, labels))
    return int(any(map(item.doubt_about, labels)))
