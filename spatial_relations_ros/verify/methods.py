"""The prompting methods and their variants."""

from dataclasses import dataclass, replace

from ..core.errors import InputError
from ..core.settings import suggestion

ORDERS = ("AB", "BA", "AB+BA", "BA+AB")
REFERENCES = {
    "between": "a large one that lies between A and B",
    "random": "any one, chosen at random",
    "largest": "the largest one",
    "smallest": "the smallest one",
    "topmost": "the one nearest the top",
    "central": "the one nearest the middle",
    "obvious": "the one that stands out most",
}


@dataclass(frozen=True)
class Method:
    name: str
    direct: tuple[str, ...] = ()  # which of AB and BA are stated, in order
    transitive: bool = False  # whether AC and BC are stated first
    reasoning: bool = True
    structure: bool = True
    reference: str = ""  # empty: `between` when there are boxes, and otherwise the paper's `random`


METHODS = {
    method.name: method
    for method in (
        Method("vanilla", reasoning=False, structure=False),
        Method("structured", ("AB",)),
        Method("bidirectional", ("BA", "AB")),
        Method("transitivity", transitive=True),
        Method("combined", ("BA", "AB"), transitive=True),
        Method("definitions", reasoning=False, structure=False),
        Method("stepwise", ("BA", "AB")),
    )
}


def parse_method(text: str) -> Method:
    """A name, then any variants after colons: `combined:order=AB+BA:reference=largest:no-reasoning:no-format`."""
    name, *variants = text.strip().split(":")
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; known: {', '.join(METHODS)}")
    method = METHODS[name]
    for variant in variants:
        key, _, value = variant.partition("=")
        if key == "order" and value in ORDERS:
            method = replace(method, direct=tuple(value.split("+")))
        elif key == "reference" and value in REFERENCES:
            method = replace(method, reference=value)
        elif variant == "no-reasoning":
            method = replace(method, reasoning=False)
        elif variant == "no-format":
            method = replace(method, structure=False)
        else:
            known = [
                *(f"order={o}" for o in ORDERS),
                *(f"reference={r}" for r in REFERENCES),
                "no-reasoning",
                "no-format",
            ]
            raise InputError(f"the method has no variant {variant!r}{suggestion(variant, known)}")
    return method
