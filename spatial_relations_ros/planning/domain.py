"""A user's PDDL domain and problem as plain data. unified-planning reads them."""

import re
import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..core.errors import InputError, one_line
from ..core.expressions import Expression
from ..core.files import read_text

MAX_PDDL_BYTES = 1_000_000
ROOT_TYPE = "object"
NUMERIC = ("numeric",)  # Stands for a condition on numbers, which no camera can check.
Parameters = tuple[tuple[str, str], ...]  # Each variable, and its type.


@dataclass(frozen=True)
class Action:
    parameters: Parameters
    precondition: Expression
    effects: tuple[Expression, ...]  # Each a literal, perhaps under `forall`. Conditional ones are left out.


@dataclass(frozen=True)
class Domain:
    name: str
    parents: dict[str, str]  # Of each type.
    predicates: dict[str, Parameters]
    actions: dict[str, Action]
    objects: dict[str, str]  # With their types, and with the domain's constants.
    init: frozenset[tuple[str, ...]] = frozenset()
    goal: Expression = ("and",)
    problem_text: str = field(default="", repr=False)  # Empty if there is no problem.

    def is_a(self, kind: str, wanted: str) -> bool:
        return wanted in (kind, ROOT_TYPE) or (kind in self.parents and self.is_a(self.parents[kind], wanted))


def read_domain(domain: str, problem: str = "") -> Domain:
    paths = [Path(name).expanduser() for name in (domain, problem) if name]
    for path in (path for path in paths if path.is_file() and path.stat().st_size > MAX_PDDL_BYTES):
        raise InputError(f"{path} is over the limit of {MAX_PDDL_BYTES // 1000} kB for a PDDL file")
    # PDDL that was copied from a web page has no-break spaces.
    return _parsed(*((path, read_text(path).replace("\u00a0", " ")) for path in paths))


@lru_cache(2)
def _parsed(*files: tuple[Path, str]) -> Domain:
    texts = [text for _, text in files]
    try:
        read = _parse(files)
    except InputError:
        _parse(files[:1])  # An error does not say which file it is in, so the domain is tried by itself.
        raise
    meant = re.search(r"\(\s*:domain\s+([^\s()]+)", without_comments(texts[-1]).lower())
    name = re.findall(r"\(\s*domain\s+([^\s()]+)", without_comments(texts[0]).lower())[0]
    if meant and meant[1] != name:
        line = line_of(texts[-1], ":domain")
        raise InputError(f"{files[-1][0]}, line {line}: it is for the domain {meant[1]}, and {files[0][0]} is {name}")
    facts = [atom for atom, value in read.explicit_initial_values.items() if value.is_true()]
    return Domain(
        name,
        {kind.name: kind.father.name for kind in read.user_types if kind.father},
        {fluent.name: _parameters(fluent.signature) for fluent in read.fluents if fluent.type.is_bool_type()},
        {action.name: _action(action) for action in read.actions},
        {thing.name: thing.type.name for thing in read.all_objects},
        frozenset(tuple(map(str, _plain(atom))) for atom in facts),
        ("and", *map(_plain, read.goals)),
        "".join(texts[1:]),
    )


def _parse(files: tuple[tuple[Path, str], ...]) -> Any:
    from unified_planning.environment import Environment
    from unified_planning.io import PDDLReader

    environment = Environment()
    environment.error_used_name = False  # People write `robot - robot`.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return PDDLReader(environment).parse_problem_string(*(text for _, text in files))
    except Exception as error:  # The reader raises whatever its parser or its model does.
        raise InputError(_explained(error, *files[-1])) from error


def _explained(error: Exception, path: Path, text: str) -> str:
    cause = f"the type {error.args[0]} is not declared" if isinstance(error, KeyError) else one_line(error)
    named = re.search(r"(?:type|Name) (\S+) (?:is not|already)", cause)
    place = re.search(r"line: ?(\d+)", cause)
    line = place[1] if place else line_of(text, named[1], last="already" in cause) if named else text.count("\n")
    cause = re.sub(
        r"\.? *(\(at char|(Error )?[Ff]rom line|found at line|Different elements).*|^\w+Error\(.|.\)(?= Error)",
        "",
        cause,
    )
    cause = cause.replace("Not able to handle:", "no such predicate or operator:")
    cause = cause.replace("is not well-formed", "has an argument of the wrong type")
    return f"{path}, line {line}: not valid PDDL: {cause[:200]}"


def without_comments(text: str) -> str:
    """Of the same length, so that a position in it is one in the text."""
    return re.sub(r";[^\n]*", lambda found: " " * len(found[0]), text)


def line_of(text: str, word: str, last: bool = False) -> int:
    found = list(re.finditer(rf"(?<![\w-]){re.escape(word)}(?![\w-])", without_comments(text), re.I))
    places = [each.start() for each in found[:2]] or [0]
    return text.count("\n", 0, places[-1 if last else 0]) + 1


def _parameters(declared: Any) -> Parameters:
    return tuple((f"?{each.name}", each.type.name) for each in declared)


def _action(action: Any) -> Action:
    """Of a durative action: what must hold as it starts, and what holds once it has ended."""
    if hasattr(action, "preconditions"):
        conditions, effects = action.preconditions, action.effects
    else:
        conditions = [c for when, own in action.conditions.items() if when.lower.is_from_start() for c in own]
        effects = [
            effect for when in sorted(action.effects, key=lambda t: t.is_from_end()) for effect in action.effects[when]
        ]
    literals: dict[Expression, Expression] = {}
    for effect in (effect for effect in effects if effect.value.is_bool_constant() and not effect.is_conditional()):
        atom = _plain(effect.fluent)
        literal = atom if effect.value.is_true() else ("not", atom)
        literals[atom] = ("forall", _parameters(effect.forall), literal) if effect.is_forall() else literal
    return Action(_parameters(action.parameters), ("and", *map(_plain, conditions)), tuple(literals.values()))


def _plain(node: Any) -> Any:
    kind = node.node_type.name.lower()
    if kind in ("param_exp", "variable_exp"):
        return f"?{(node.parameter() if kind == 'param_exp' else node.variable()).name}"
    if kind == "object_exp":
        return node.object().name
    if kind == "bool_constant":
        return ("and",) if node.is_true() else ("or",)
    if kind in ("exists", "forall"):
        return kind, _parameters(node.variables()), _plain(node.arg(0))
    if kind == "fluent_exp":
        return node.fluent().name, *map(_plain, node.args)
    if kind in ("and", "or", "not", "implies") or (kind == "equals" and node.arg(0).type.is_user_type()):
        return {"implies": "imply", "equals": "="}.get(kind, kind), *map(_plain, node.args)
    return NUMERIC
