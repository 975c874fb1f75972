"""Our facts in the words of a PDDL domain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..facts.model import CLEAR, FACT_PREDICATES, FALSE, TRUE, Snapshot
from ..facts.names import safe_stem
from ..files import read_yaml, shipped
from ..predicates import UNKNOWN
from ..settings import from_mapping, suggestion

Atom = tuple[str, ...]  # a predicate and its arguments
LOOSE = "loose"  # neither on nor in anything that was detected
_PDDL_NAME = re.compile(r"[a-z][a-z0-9_-]*")


@dataclass(frozen=True)
class Mapping:
    domain: str
    predicates: dict[str, str]
    swapped: tuple[str, ...] = ()
    types: dict[str, str] = field(default_factory=dict)
    default_type: str = ""
    argument_types: dict[str, tuple[str, ...]] = field(default_factory=dict)
    traits: dict[str, tuple[str, ...]] = field(default_factory=dict)
    traits_unless: dict[str, tuple[str, ...]] = field(default_factory=dict)
    always: tuple[str, ...] = ()

    def type_of(self, label: str) -> str:
        """Empty for an object that the domain has no place for."""
        return next((kind for name, kind in self.types.items() if _same(name, label)), self.default_type)

    def instances(self, snapshot: Snapshot) -> dict[str, str]:
        return {item.name: kind for item in snapshot.objects if (kind := self.type_of(item.sighting.label))}

    def atom(self, predicate: str, *names: str) -> Atom:
        return (self.predicates[predicate], *(names[::-1] if predicate in self.swapped else names))

    def fits(self, atom: Atom, instances: dict[str, str]) -> bool:
        wanted = self.argument_types.get(atom[0], ("*",) * len(atom))
        return all(
            name in instances and (kinds == "*" or instances[name] in kinds.split())
            for name, kinds in zip(atom[1:], wanted, strict=False)
        )

    def atoms(self, snapshot: Snapshot) -> dict[Atom, int]:
        """The truth of every mapped fact. Where two facts share an atom, either makes it true."""
        instances, truths = self.instances(snapshot), dict[Atom, int]()
        for atom, truth in self._candidates(snapshot):
            if self.fits(atom, instances):
                truths[atom] = max(truth, truths.get(atom, FALSE), key=(FALSE, UNKNOWN, TRUE).index)
        return truths

    def _candidates(self, snapshot: Snapshot) -> Iterator[tuple[Atom, int]]:
        names = [item.name for item in snapshot.objects]
        supports = snapshot.truths[..., [FACT_PREDICATES.index("on"), FACT_PREDICATES.index("in")]]
        single = {
            CLEAR: snapshot.truths[..., -1].diagonal(),
            LOOSE: np.where(
                (supports == TRUE).any((1, 2)), FALSE, np.where((supports == UNKNOWN).any((1, 2)), UNKNOWN, TRUE)
            ),
        }
        for predicate in self.predicates:
            if predicate in single:
                yield from (
                    (self.atom(predicate, name), int(truth))
                    for name, truth in zip(names, single[predicate], strict=True)
                )
            else:
                plane = snapshot.truths[..., FACT_PREDICATES.index(predicate)]
                yield from (
                    (self.atom(predicate, names[s], names[o]), int(t)) for (s, o), t in np.ndenumerate(plane) if s != o
                )
        for traits, wanted in ((self.traits, True), (self.traits_unless, False)):
            for trait, labels in traits.items():
                for item in snapshot.objects:
                    if any(_same(label, item.sighting.label) for label in labels) == wanted:
                        yield (trait, item.name), TRUE


def read_mapping(path: str = "") -> Mapping:
    file = Path(path).expanduser() if path else shipped("config/mapping.yaml")
    content = read_yaml(file)
    try:
        mapping = from_mapping(Mapping, content)
        _check(mapping)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    return mapping


def _same(first: str, second: str) -> bool:
    return safe_stem(first) == safe_stem(second) and (safe_stem(first) != "object" or first == second)


def _check(mapping: Mapping) -> None:
    known = (*FACT_PREDICATES, LOOSE)
    for name in mapping.predicates.keys() - set(known):
        raise InputError(f"predicates.{name} is not one of our predicates; known: {', '.join(known)}")
    for name in set(mapping.swapped) - mapping.predicates.keys():
        raise InputError(f"swapped names {name!r}, which is not under predicates{suggestion(name, mapping.predicates)}")
    for name in mapping.argument_types.keys() - set(mapping.predicates.values()):
        raise InputError(
            f"argument_types.{name} is not a mapped predicate{suggestion(name, mapping.predicates.values())}"
        )
    if not mapping.predicates or not (mapping.types or mapping.default_type):
        raise InputError("nothing is mapped; give `predicates`, and `types` or `default_type`")
    names = {"domain": mapping.domain} | ({"default_type": mapping.default_type} if mapping.default_type else {})
    names |= {f"predicates.{key}": name for key, name in mapping.predicates.items()}
    names |= {f"types.{key}": name for key, name in mapping.types.items()}
    names |= {f"traits.{name}": name for name in (*mapping.traits, *mapping.traits_unless)}
    names |= {f"always[{index}]": name for index, name in enumerate(mapping.always)}
    for entry, name in names.items():
        if not _PDDL_NAME.fullmatch(name):
            raise InputError(f"{entry}: {name!r} is not a PDDL name; use lower-case letters, digits, _ and -")
