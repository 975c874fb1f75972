"""Goals, in plain words or in PDDL's brackets. Queries, waits, problems and `judge` all read them here."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from ..core.errors import FactError, InputError
from ..core.expressions import Expression, read_expressions
from ..core.names import plain_label
from ..core.scene import Triple

MAX_GOAL_LENGTH = 20_000
_EXAMPLE = "write it as `cup on saucer`, `every block in bowl and not lid on pot` or `(on cup_1 book_1)`"
_FILLERS, _EVERY = ("the", "a", "an", "is", "are"), ("every", "all", "each")
_LONGEST_PREDICATE = 3  # words, as in: in front of


@dataclass(frozen=True)
class Literal:
    """The subject and the object are names or labels. A label means any object that has it, or with `every` each."""

    subject: str
    predicate: str
    object: str
    is_denied: bool = False
    every: bool = False
    is_plural: bool = False

    @property
    def triple(self) -> Triple:
        return self.subject, self.predicate, self.object

    def singular(self, labels: Collection[str]) -> "Literal":
        """`all blocks` is about the label `block`."""
        known, words = set(map(plain_label, labels)), plain_label(self.subject)
        plain = (
            re.sub(r"((?<=ch)|(?<=sh)|(?<=x)|(?<=ss)|(?<=to))es$|(?<![su])s$", "", words) if self.is_plural else words
        )
        return replace(self, subject=plain) if self.is_plural and words not in known else self


def read_goal(text: str, arities: Mapping[str, int]) -> list[Literal]:
    """All of them must hold. `arities` has each predicate that may be used."""
    if len(text) > MAX_GOAL_LENGTH:
        raise FactError(f"the goal is over the limit of {MAX_GOAL_LENGTH} characters")
    try:
        parts = read_expressions(re.sub(r"[,;]|\.\s*$", " and ", text.lower()))
    except InputError as error:
        raise FactError(f"cannot read the goal {text[:80]!r}, as {error}") from error
    if any(not isinstance(part, str) for part in parts):
        literals = _from_brackets(parts, text)
    else:
        phrases: list[list[str]] = [[]]
        for word in map(str, parts):
            phrases.append([]) if word == "and" else phrases[-1].append(word)
        literals = [_from_words(words, arities) for words in phrases if words]
    for literal in literals:
        if literal.predicate not in arities:
            raise FactError(f"the goal names the predicate {literal.predicate!r}; known: {', '.join(arities)}")
        if (given := bool(literal.subject) + bool(literal.object)) != arities[literal.predicate]:
            raise FactError(
                f"`{literal.predicate}` takes {arities[literal.predicate]} objects, and the goal gives {given}; "
                + _EXAMPLE
            )
    return literals


def _from_brackets(parts: Expression, text: str, is_denied: bool = False) -> list[Literal]:
    literals = []
    for part in (part for part in parts if part != "and"):
        if isinstance(part, str) or not part:
            raise FactError(f"cannot read the goal {text[:80]!r}; {_EXAMPLE}")
        if part[0] == "and" and not is_denied:
            literals += _from_brackets(part[1:], text)
        elif part[0] == "not" and len(part) == 2 and not is_denied:
            literals += _from_brackets(part[1:], text, is_denied=True)
        elif len(part) <= 3 and all(isinstance(word, str) for word in part):
            predicate, subject, other = map(str, (*part, "", "")[:3])
            literals.append(Literal(subject, predicate, other, is_denied))
        else:
            raise FactError(f"cannot read the goal {text[:80]!r}; {_EXAMPLE}")
    return literals


def _from_words(words: list[str], arities: Mapping[str, int]) -> Literal:
    phrase, every = " ".join(words), any(word in _EVERY for word in words[:2])
    # `every cup not on tray` is about each cup, which is the same as that none is on it.
    denies_each = every and "not" in words[2:]
    is_denied = "not" in words or words[0] == "no"
    words = [w for n, w in enumerate(words) if w not in ("not", *_FILLERS) and not (n < 2 and w in (*_EVERY, "no"))]
    readings = []
    for start in range(len(words)):
        ends = range(min(start + _LONGEST_PREDICATE, len(words)), start, -1)
        if end := next((end for end in ends if "_".join(words[start:end]) in arities), None):
            readings.append((" ".join(words[:start]), "_".join(words[start:end]), " ".join(words[end:])))
    # A one-place predicate may stand before its object, as in PDDL.
    readings = [(o, p, "") if arities[p] == 1 and not s else (s, p, o) for s, p, o in readings]
    fitting = [(s, p, o) for s, p, o in readings if bool(s) + bool(o) == arities[p] and (s or not o)]
    fitting = [reading for reading in fitting if arities[reading[1]] == max(arities[p] for _, p, _ in fitting)]
    if len(fitting) > 1:
        raise FactError(f"the goal {phrase[:80]!r} can be read in several ways; put its labels in quotes")
    if not readings:
        raise FactError(
            f"the goal {phrase[:80]!r} names no predicate; known: {', '.join(arities)}. To fix it, {_EXAMPLE}"
        )
    return Literal(*(fitting or readings)[0], is_denied, every and not denies_each, "all" in phrase.split()[:2])
