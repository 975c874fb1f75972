"""The state and a goal as a PDDL problem."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import FactError, UnknownObjectError
from ..core.files import read_text, shipped
from ..core.names import plain_words, safe_stem
from ..core.predicates import CAMERA_RELATIVE, PREDICATES, UNKNOWN, columns
from ..core.scene import Scene
from ..facts.board import meant_by
from ..facts.consistency import BASE_COLUMNS, impossible
from ..facts.derived import Singles, all_truths
from ..facts.model import CLEAR, FALSE, HAND_EMPTY, TRUE, NamedObject, Snapshot
from ..facts.remembered import with_remembered
from .goals import Literal, read_goal
from .mapping import Atom, Mapping
from .own_problem import text_of, with_state
from .task import Task

_HAND_ADVICE = "; No gripper is known to be empty. Give its signal in `grippers`, or assert hand_empty."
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


@dataclass(frozen=True)
class Problem:
    text: str
    unknown: tuple[str, ...]  # left out, which a planner will read as false
    unknown_in_goal: tuple[str, ...] = ()  # those of them that are about the goal's own objects


def write_problem(snapshot: Snapshot, mapping: Mapping, goal: str = "") -> Problem:
    wanted = _goal_parts(goal, snapshot, mapping)
    in_goal = set(re.findall(r"[^\s()]+", " ".join(wanted)))
    snapshot = with_remembered(snapshot, list(in_goal))
    instances, atoms = mapping.instances(snapshot), mapping.atoms(snapshot)
    if isinstance(mapping, Task) and mapping.has_problem:
        return _own_problem(mapping, atoms, wanted)
    constants = mapping.pddl.objects if isinstance(mapping, Task) else {}
    true = dict.fromkeys([*((name,) for name in mapping.always), *(atom for atom in atoms if atoms[atom] == TRUE)])
    unknown = tuple(text_of(atom) for atom, truth in atoms.items() if truth == UNKNOWN)
    pressing = mapping.owned - {mapping.predicates.get(name, name) for name in CAMERA_RELATIVE}
    unknown_in_goal = tuple(
        text_of(atom)
        for atom, truth in atoms.items()
        if wanted and truth == UNKNOWN and atom[0] in pressing and in_goal.issuperset(atom[1:])
    )
    lines = [
        *(f"; not known, and so left out: {atom}" for atom in unknown_in_goal),
        *[_HAND_ADVICE] * (atoms.get((mapping.predicates.get(HAND_EMPTY, ""),)) == UNKNOWN),
        *(
            f"; {item.name}: {plain_words(item.sighting.label)}"
            for item in snapshot.objects
            if not item.sighting.label.isascii()
        ),
        "(define (problem scene)",
        f"  (:domain {mapping.domain})",
        "  (:objects"
        + "".join(f"\n    {name} - {kind}" for name, kind in instances.items() if name not in constants)
        + ")",
        "  (:init" + "".join(f"\n    {text_of(atom)}" for atom in true) + ")",
        f"  (:goal (and{''.join(f' {part}' for part in wanted)})))",
    ]
    return Problem("\n".join(lines) + "\n", unknown, unknown_in_goal)


def _own_problem(task: Task, atoms: dict[Atom, int], wanted: Sequence[str]) -> Problem:
    """What is not known stays as the problem has it, unless that puts a thing on one that is seen to be clear."""
    unknown = [atom for atom, truth in atoms.items() if truth == UNKNOWN]
    seen = {atom: truth == TRUE for atom, truth in atoms.items() if truth != UNKNOWN}
    clear = {a[1] for a, holds in seen.items() if holds and a[0] in task.meanings and task.meanings[a[0]].ours == CLEAR}
    for atom in unknown:
        if (meaning := task.meanings[atom[0]]).ours == "on" and atom[1 + meaning.things[1]] in clear:
            seen[atom] = False
    text = with_state(task.pddl.problem_text, seen, unknown, f"(and {' '.join(wanted)})" if wanted else "")
    return Problem(text, tuple(map(text_of, unknown)), tuple(map(text_of, unknown)))


def _goal_parts(goal: str, snapshot: Snapshot, mapping: Mapping) -> list[str]:
    """They are rebuilt from checked names, so no text of the caller's reaches the problem."""
    objects = (*snapshot.objects, *snapshot.remembered)
    instances = mapping.instances(replace(snapshot, objects=objects))
    if isinstance(mapping, Task) and (own := mapping.checked(goal, instances)):
        for name in set(re.findall(r"[^\s()]+_\d+", text_of(own))) - instances.keys() - mapping.pddl.predicates.keys():
            raise FactError(f"the goal names the object {name!r}; known: {', '.join(instances) or 'none yet'}")
        return list(map(text_of, own[1:]))
    parts = []
    for literal in read_goal(goal, mapping.arities):
        options = [
            [_goal_atom(each, mapping, instances) for each in _named(o, objects, mapping)] for o in literal.options
        ]
        if len({len(atoms) for atoms in options}) > 1:
            raise FactError("the two sides of an `or` are about different numbers of objects; name each of them")
        parts += [atoms[0] if len(atoms) == 1 else f"(or {' '.join(atoms)})" for atoms in zip(*options, strict=True)]
    return parts


def snapshot_of(scene: Scene, mapping: Mapping) -> Snapshot:
    """One frame's decisions as a state. An id that PDDL accepts stays as it is."""
    reserved = {
        *_KEYWORDS,
        *re.findall(r"(?<![?:\w])[a-z]\w*", re.sub(r";.*", "", read_text(shipped("config/domain.pddl")))),
    }
    reserved |= {*mapping.predicates.values(), *mapping.types.values(), mapping.default_type, mapping.domain}
    reserved |= {*mapping.trait_names, *mapping.always}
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


def _named(literal: Literal, objects: Sequence[NamedObject], mapping: Mapping) -> list[Literal]:
    """With names in place of labels. A conjunction cannot say "any cup", so that must fit just one."""
    literal = literal.singular([word for item in objects for word in (item.sighting.label, item.name)])
    regions = {known.region for known in mapping.vocabulary}
    try:
        subjects, others = ([text] if text in regions else meant_by(text, objects) for text in literal.triple[::2])
    except UnknownObjectError as error:
        known = ", ".join(item.name for item in objects) or "none yet"
        raise FactError(f"the goal names the object {error.name!r}; known: {known}") from error
    is_about_each = literal.is_denied != literal.every
    for text, names, may_be_several in (
        (literal.subject, subjects, is_about_each),
        (literal.object, others, literal.is_denied and is_about_each),
    ):
        if len(names) > 1 and not may_be_several:
            raise FactError(f"in the goal, {text!r} fits {', '.join(names)}; name one of them, or write `every`")
    pairs = [(s, o) for s in subjects for o in others]
    return [replace(literal, subject=s, object=o) for s, o in pairs if s != o or len(pairs) == 1]


def _goal_atom(literal: Literal, mapping: Mapping, instances: dict[str, str]) -> str:
    predicate, names = literal.predicate, list(filter(None, literal.triple[::2]))
    in_domain_words = predicate in mapping.predicates.values() or predicate in mapping.always
    if not in_domain_words and predicate not in mapping.predicates:
        raise FactError(f"the goal names the predicate {predicate!r}; mapped: {', '.join(mapping.predicates)}")
    for name in set(names) - set(instances):
        raise FactError(f"the goal names the object {name!r}, which has no type in the mapping")
    atom = (predicate, *names) if in_domain_words else mapping.atom(predicate, *names)
    if not mapping.fits(atom, instances):
        raise FactError(f"{text_of(atom)} does not fit argument_types.{atom[0]} of the mapping")
    return f"(not {text_of(atom)})" if literal.is_denied else text_of(atom)
