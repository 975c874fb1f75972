"""The state and a goal as a PDDL problem."""

import re
from dataclasses import dataclass

import numpy as np

from ..core.errors import FactError
from ..core.files import read_text, shipped
from ..core.names import safe_stem
from ..core.predicates import PREDICATES, UNKNOWN, columns
from ..core.scene import Scene
from ..facts.archive import with_remembered
from ..facts.consistency import BASE_COLUMNS, impossible
from ..facts.derived import Singles, all_truths
from ..facts.model import FALSE, TRUE, NamedObject, Snapshot
from .mapping import Atom, Mapping

MAX_GOAL_LENGTH = 20_000
_KEYWORDS = {
    "and",
    "or",
    "not",
    "imply",
    "either",
    "exists",
    "forall",
    "when",
    "object",
    "number",
    "define",
    "at",
    "over",
}
_EXAMPLE = "write it as `(on cup_1 book_1)` or `cup_1 on book_1`, joining several with `and`"


@dataclass(frozen=True)
class Problem:
    text: str
    unknown: tuple[str, ...]  # left out, which a planner will read as false


def write_problem(snapshot: Snapshot, mapping: Mapping, goal: str = "") -> Problem:
    snapshot = with_remembered(snapshot, re.findall(r"\w+", goal[:MAX_GOAL_LENGTH].lower()))
    instances, atoms = mapping.instances(snapshot), mapping.atoms(snapshot)
    wanted = _goal(goal, mapping, instances)
    true = dict.fromkeys([*((name,) for name in mapping.always), *(atom for atom in atoms if atoms[atom] == TRUE)])
    unknown = tuple(_text(atom) for atom, truth in atoms.items() if truth == UNKNOWN)
    lines = [
        *(
            f"; {item.name}: {_printable(item.sighting.label)}"
            for item in snapshot.objects
            if not item.sighting.label.isascii()
        ),
        "(define (problem scene)",
        f"  (:domain {mapping.domain})",
        "  (:objects" + "".join(f"\n    {name} - {kind}" for name, kind in instances.items()) + ")",
        "  (:init" + "".join(f"\n    {_text(atom)}" for atom in true) + ")",
        f"  (:goal (and{''.join(f' {part}' for part in wanted)})))",
    ]
    return Problem("\n".join(lines) + "\n", unknown)


def snapshot_of(scene: Scene, mapping: Mapping) -> Snapshot:
    """One frame's decisions as a state. An id that PDDL accepts stays as it is."""
    reserved = {
        *_KEYWORDS,
        *re.findall(r"(?<![?:\w])[a-z]\w*", re.sub(r";.*", "", read_text(shipped("config/domain.pddl")))),
    }
    reserved |= {*mapping.predicates.values(), *mapping.types.values(), mapping.default_type, mapping.domain}
    reserved |= {*mapping.traits, *mapping.traits_unless, *mapping.always}
    kept = {item.id for item in scene.objects if safe_stem(item.id) == item.id} - reserved
    taken, objects = reserved | kept, []
    for item in scene.objects:
        stem = safe_stem(item.id)
        candidates = (stem, *(f"{stem}_{number}" for number in range(1, len(taken) + 2)))
        name = item.id if item.id in kept else next(name for name in candidates if name not in taken)
        taken.add(name)
        objects.append(NamedObject(name, item))

    prediction, count = scene.prediction, len(objects)
    holds, chances = np.full((count, count, len(PREDICATES)), UNKNOWN), np.zeros((count, count, len(PREDICATES)))
    for name, column in columns(prediction.meanings).items():
        holds[..., PREDICATES.index(name)] = prediction.holds[..., column]
        chances[..., PREDICATES.index(name)] = prediction.probabilities[..., column]
    beliefs = holds[..., BASE_COLUMNS]
    free = np.full(count, TRUE if "on" in prediction.meanings else UNKNOWN)
    beliefs = np.where(impossible(beliefs, chances[..., BASE_COLUMNS]), FALSE, beliefs)
    truths = all_truths(beliefs, Singles(free, free, np.full(count, FALSE), TRUE))[:-1, :-1]
    return Snapshot(tuple(objects), truths, np.zeros_like(truths))


def _printable(label: str) -> str:
    """For a comment that tells which object is which, as a name cannot hold the letters of every script."""
    return "".join(letter if letter.isalnum() else " " for letter in label[:60])


def _text(atom: Atom) -> str:
    return f"({' '.join(atom)})"


def _goal(goal: str, mapping: Mapping, instances: dict[str, str]) -> list[str]:
    """A conjunction of literals. It is rebuilt from checked names, so no text of the caller's reaches the problem."""
    if len(goal) > MAX_GOAL_LENGTH:
        raise FactError(f"the goal is over the limit of {MAX_GOAL_LENGTH} characters")
    text = goal.lower()
    if "(" in text:
        literal = re.compile(r"\(\s*not\s*\(([^()]*)\)\s*\)|\((?!\s*and\s*\))([^()]*)\)")
        rest = literal.sub(" ", text)
        if re.sub(r"\band\b|[(),\s]", "", rest) or rest.count("(") != rest.count(")"):
            raise FactError(f"cannot read the goal {goal[:80]!r}; {_EXAMPLE}")
        literals = [(bool(denied), (denied or stated).split()) for denied, stated in literal.findall(text)]
    else:
        phrases = [part.split() for part in re.split(r",|\band\b", text) if part.strip()]
        literals = [
            (
                False,
                words
                if len(words) == 1 or (words[0] not in instances and len(words) < 3)
                else [*words[1:2], words[0], *words[2:]],
            )
            for words in phrases
        ]
    return [
        f"(not {_goal_atom(words, mapping, instances)})" if denied else _goal_atom(words, mapping, instances)
        for denied, words in literals
    ]


def _goal_atom(words: list[str], mapping: Mapping, instances: dict[str, str]) -> str:
    predicate, *names = words or [""]
    arity = {ours: mapping.arity(ours) for ours in mapping.predicates}
    arity |= {theirs: mapping.arity(ours) for ours, theirs in mapping.predicates.items()}
    arity |= dict.fromkeys(mapping.always, 0)
    if predicate not in arity:
        raise FactError(f"the goal names the predicate {predicate!r}; known: {', '.join(arity)}")
    if len(names) != arity[predicate]:
        raise FactError(f"`{predicate}` takes {arity[predicate]} objects, and the goal gives {len(names)}; {_EXAMPLE}")
    for name in names:
        if name not in instances:
            raise FactError(f"the goal names the object {name!r}; known: {', '.join(instances) or 'none yet'}")
    in_domain_words = predicate in mapping.predicates.values() or predicate in mapping.always
    atom = (predicate, *names) if in_domain_words else mapping.atom(predicate, *names)
    if not mapping.fits(atom, instances):
        raise FactError(f"{_text(atom)} does not fit argument_types.{atom[0]} of the mapping")
    return _text(atom)
