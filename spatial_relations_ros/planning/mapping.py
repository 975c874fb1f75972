"""Our facts in the words of a PDDL domain."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.files import read_yaml, shipped
from ..core.names import plain_label, safe_stem
from ..core.predicates import UNKNOWN
from ..core.scene import Triple
from ..core.settings import from_mapping, suggestion
from ..facts.model import FALSE, TRUE, NamedObject, Snapshot
from ..facts.vocabulary import BUILT_IN, Predicate
from ..labels.kinds import can_contain

Atom = tuple[str, ...]  # a predicate and its arguments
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
    container_trait: str = ""
    region_type: str = ""
    vocabulary: tuple[Predicate, ...] = field(default=BUILT_IN, repr=False)  # not from the file

    def type_of(self, label: str) -> str:
        """Empty for an object that the domain has no place for."""
        return next((kind for name, kind in self.types.items() if _same(name, label)), self.default_type)

    @property
    def owned(self) -> set[str]:
        """The domain's predicates whose truth is ours to say."""
        return set(self.predicates.values())

    @property
    def trait_names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (*self.traits, *self.traits_unless, self.container_trait))))

    def has_trait(self, item: NamedObject, trait: str) -> bool:
        label = item.sighting.label
        is_container = can_contain(label) if item.is_container is None else item.is_container
        if (trait == self.container_trait and is_container) or any(_same(n, label) for n in self.traits.get(trait, ())):
            return True
        return trait in self.traits_unless and not any(_same(name, label) for name in self.traits_unless[trait])

    @cached_property
    def arities(self) -> dict[str, int]:
        """Of our predicates, and of the domain's. A region counts as an argument."""
        ours = {known.name: known.arity + bool(known.region) for known in self.vocabulary}
        theirs = {theirs: ours[name] for name, theirs in self.predicates.items()}
        return ours | (dict.fromkeys(self.trait_names, 1) | dict.fromkeys(self.always, 0) | theirs) | ours

    def arity(self, name: str) -> int:
        return self.arities.get(name, 1)

    def in_our_words(self, triple: Triple) -> list[Triple]:
        subject, name, other = triple
        meanings = [ours for ours, theirs in self.predicates.items() if theirs == name]
        return [
            (other, ours, subject) if ours in self.swapped and other else (subject, ours, other) for ours in meanings
        ]

    def instances(self, snapshot: Snapshot) -> dict[str, str]:
        things = {item.name: kind for item in snapshot.objects if (kind := self.type_of(item.sighting.label))}
        regions = [known.region for known in self.vocabulary if known.region and known.name in self.predicates]
        return things | dict.fromkeys(regions, self.region_type or self.default_type)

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
        mapped = [known for name in self.predicates for known in self.vocabulary if known.name == name]
        for known in mapped:
            if known.arity == 0:
                yield self.atom(known.name), snapshot.propositions.get(known.name, UNKNOWN)
            elif known.arity == 1:
                truths = snapshot.one_place(known.key)
                region = [known.region] if known.region else []
                yield from (
                    (self.atom(known.name, name, *region), int(t)) for name, t in zip(names, truths, strict=True)
                )
            elif known.key in snapshot.predicates:
                plane = snapshot.truths[..., snapshot.predicates.index(known.key)]
                yield from (
                    (self.atom(known.name, names[s], names[o]), int(t)) for (s, o), t in np.ndenumerate(plane) if s != o
                )
        is_filled = (snapshot.truths[..., snapshot.predicates.index("in")] == TRUE).any(0).tolist()
        for item, has_contents in zip(snapshot.objects, is_filled, strict=True):
            item = replace(item, is_container=True) if has_contents else item
            yield from (((trait, item.name), TRUE) for trait in self.trait_names if self.has_trait(item, trait))


def read_mapping(path: str = "", vocabulary: tuple[Predicate, ...] = BUILT_IN) -> Mapping:
    file = Path(path).expanduser() if path else shipped("config/mapping.yaml")
    content = read_yaml(file)
    try:
        if "vocabulary" in content:
            raise InputError("vocabulary is not a setting")
        mapping = replace(from_mapping(Mapping, content), vocabulary=vocabulary)
        _check(mapping)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    return mapping


def _same(first: str, second: str) -> bool:
    """Whole labels, in any script. Latin ones also match without their accents and punctuation, as their names do."""
    letters = unicodedata.normalize("NFKD", first + second)
    is_latin = all(letter.isascii() or unicodedata.combining(letter) for letter in letters)
    return plain_label(first) == plain_label(second) or (is_latin and safe_stem(first) == safe_stem(second) != "object")


def _check(mapping: Mapping) -> None:
    known = dict.fromkeys(predicate.name for predicate in mapping.vocabulary)
    for name in mapping.predicates.keys() - set(known):
        raise InputError(
            f"predicates.{name} is not one of our predicates, nor in user_predicates; known: {', '.join(known)}"
        )
    for name in set(mapping.swapped) - mapping.predicates.keys():
        raise InputError(f"swapped names {name!r}, which is not under predicates{suggestion(name, mapping.predicates)}")
    for name in mapping.argument_types.keys() - set(mapping.predicates.values()):
        raise InputError(
            f"argument_types.{name} is not a mapped predicate{suggestion(name, mapping.predicates.values())}"
        )
    if not mapping.predicates or not (mapping.types or mapping.default_type):
        raise InputError("nothing is mapped; give `predicates`, and `types` or `default_type`")
    has_regions = any(known.region and known.name in mapping.predicates for known in mapping.vocabulary)
    if has_regions and not (mapping.region_type or mapping.default_type):
        raise InputError("regions are mapped, and have no type; give `region_type`")
    names = {"domain": mapping.domain}
    names |= {key: name for key in ("default_type", "region_type") if (name := getattr(mapping, key))}
    names |= {f"predicates.{key}": name for key, name in mapping.predicates.items()}
    names |= {f"types.{key}": name for key, name in mapping.types.items()}
    names |= {f"traits.{name}": name for name in mapping.trait_names}
    names |= {f"always[{index}]": name for index, name in enumerate(mapping.always)}
    for entry, name in names.items():
        if not _PDDL_NAME.fullmatch(name):
            raise InputError(f"{entry}: {name!r} is not a PDDL name; use lower-case letters, digits, _ and -")
    kinds = {"*", *mapping.types.values(), mapping.default_type, mapping.region_type}
    for name, wanted in mapping.argument_types.items():
        advice = "give the setting `domain`, from which parent types and a robot's argument are read"
        if len(wanted) != mapping.arities[name]:
            raise InputError(
                f"argument_types.{name} must list {mapping.arities[name]} types, one for each object; or {advice}"
            )
        for listed in (listed for listed in wanted if kinds.isdisjoint(listed.split())):
            raise InputError(
                f"argument_types.{name}: no label has the type {listed}; list the labels' own types, or {advice}"
            )
