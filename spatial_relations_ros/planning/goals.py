"""Goals, in plain words or in PDDL's brackets. Queries, waits, problems and `judge` all read them here."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ..core.errors import FactError, InputError
from ..core.expressions import Expression, read_expressions
from ..core.scene import Triple
from .nouns import singular
from .orders import MAYBE_VERBS, OTHER_VERBS, as_state, plain_prepositions

MAX_GOAL_LENGTH = 20_000
_EXAMPLE = "write it as `cup on saucer`, `every block in bowl and not lid on pot` or `(on cup_1 book_1)`"
_ARTICLES, _EVERY = ("the", "a", "an"), ("every", "all", "each", "both")
_QUOTED = re.compile(r""""[^"]*"|(?<!\w)'[^']*'(?!\w)""")
_LONGEST_PREDICATE = 3  # words, as in: in front of
# What a goal is about must be a thing. These are parts of one, amounts, or stand for one.
_NO_LABEL = re.compile(
    r"(top|bottom|middle|cent(er|re)|edge|side|corner|front|back|rest|end|one|some|any|most|half|none) of .*"
    r"|(\d\d?|two|three|four|five|six|several|some) .*[^s]s|it|them|this|that|everything|something|anything|nothing"
    rf"|({OTHER_VERBS}) .*|({MAYBE_VERBS}) (the|a|an|all) .*"
    r"|.* (the|then|but|while|before|after|until|should|must|from) .*"
)


@dataclass(frozen=True)
class Literal:
    """The subject and the object are names or labels. A label means any object that has it, or with `every` each."""

    subject: str
    predicate: str
    object: str
    is_denied: bool = False
    every: bool = False
    alternatives: tuple["Literal", ...] = ()  # Any of these will do instead.
    may_be_plural: bool = False  # It was written in words, and not in quotes.

    @property
    def triple(self) -> Triple:
        return self.subject, self.predicate, self.object

    @property
    def options(self) -> tuple["Literal", ...]:
        return replace(self, alternatives=()), *self.alternatives

    def singular(self, labels: Collection[str]) -> "Literal":
        """`the blocks` is about each thing with the label `block`, and `not` then means none of them."""
        if not self.may_be_plural:
            return self
        subject, other = (singular(words, labels) for words in self.triple[::2])
        every = self.every or (subject != self.subject and not self.is_denied)
        alternatives = tuple(each.singular(labels) for each in self.alternatives)
        return Literal(subject, self.predicate, other, self.is_denied, every, alternatives)

    def __str__(self) -> str:
        own = " ".join(filter(None, ("not" * self.is_denied, "every" * self.every, *self.triple)))
        return " or ".join([own, *map(str, self.alternatives)])


def read_goal(text: str, arities: Mapping[str, int]) -> list[Literal]:
    """All of them must hold. `arities` has each predicate that may be used."""
    if len(text) > MAX_GOAL_LENGTH:
        raise FactError(f"the goal is over the limit of {MAX_GOAL_LENGTH} characters")
    plain = re.sub("[“”]", '"', text.lower())
    try:
        if "(" in _QUOTED.sub("", plain):
            literals = _from_brackets(read_expressions(re.sub(r";.*", "", plain).replace(",", " ")), text)
        else:
            literals = _from_sentence(plain, arities)
    except InputError as error:
        raise FactError(f"cannot read the goal {text[:80]!r}, as {error}") from error
    for literal in (option for each in literals for option in each.options):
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
        elif part[0] == "or" and not is_denied and len(options := _from_brackets(part[1:], text)) == len(part) - 1 > 0:
            literals.append(_any_of(options))
        elif len(part) <= 3 and all(isinstance(word, str) for word in part):
            predicate, subject, other = map(str, (*part, "", "")[:3])
            literals.append(Literal(subject, predicate, other, is_denied))
        else:
            raise FactError(f"cannot read the goal {text[:80]!r}; {_EXAMPLE}")
    return literals


def _any_of(literals: Sequence[Literal]) -> Literal:
    first, *rest = (option for literal in literals for option in literal.options)
    return replace(first, alternatives=tuple(rest))


def _from_sentence(text: str, arities: Mapping[str, int]) -> list[Literal]:
    # A quoted label is set aside, so that no word of it is read as grammar.
    quoted = [found[0][1:-1] for found in _QUOTED.finditer(text)]
    numbers = iter(range(len(quoted)))
    text = " ".join(_QUOTED.sub(lambda _: f"\0{next(numbers)}", text.replace("\0", "")).split())
    if ")" in text:
        raise InputError("it has a ) too many")
    text = re.sub(r"n['’]t\b", " not", text.rstrip(".! "))  # noqa: RUF001
    text = as_state(plain_prepositions(text, arities))
    literals = list[Literal]()
    for clause in re.split(r"[,;]|\. ", text):
        phrases, waiting = _split(clause.split(), "and"), list[list[str]]()
        if "or" in clause.split() and sum(bool(_readings(words, arities)) for words in phrases) > 1:
            raise FactError(f"the goal {clause[:80]!r} mixes `and` with `or`; put a comma in place of the `and`")
        for words in phrases:
            # `the lemon and the orange in the box` is about both. With no article, the `and` may be part of a label.
            if not _readings(words, arities) and words is not phrases[-1]:
                waiting.append(words)
                continue
            if waiting and (words[0] not in (*_ARTICLES, *_EVERY) or not _readings(words, arities)):
                raise FactError(
                    f"cannot read the goal {clause[:80]!r}; {_EXAMPLE}, with a label that has `and` in quotes"
                )
            literal = _from_options(_split(words, "or"), arities)
            subjects = [
                _from_words([*each, *literal.predicate.split("_"), *filter(None, [literal.object])], arities)
                for each in waiting
            ]
            literals += [*(_about(literal, each) for each in subjects), literal]
            waiting = []
    return [_unquoted(literal, quoted) for literal in literals]


def _split(words: list[str], separator: str) -> list[list[str]]:
    return [list(group) for is_separator, group in groupby(words, separator.__eq__) if not is_separator]


def _about(literal: Literal, other: Literal) -> Literal:
    alternatives = tuple(_about(each, other) for each in literal.alternatives)
    return replace(literal, subject=other.subject, every=other.every, alternatives=alternatives)


def _from_options(options: list[list[str]], arities: Mapping[str, int]) -> Literal:
    """Each may leave out what it shares with the others: `cup on or in tray`, `cup on tray or plate`."""
    if len(options) < 2:
        return _from_words(options[0] if options else ["or"], arities)
    read = [(_readings(words, arities) or [("", "", " ".join(words))])[0] for words in options]
    first = next((number for number, reading in enumerate(read) if reading[1]), 0)
    read[:first] = [(subject, read[first][1], "") for _, _, subject in read[:first]]
    whole, subject, predicate = [], "", ""
    for number, (own_subject, own_predicate, other) in enumerate(read):
        subject, predicate = own_subject or subject, own_predicate or predicate
        other = other or next((later[2] for later in read[number:] if later[2] and arities.get(predicate) == 2), "")
        whole.append(_from_words([*subject.split(), *predicate.split("_"), *other.split()], arities))
    if any(each.is_denied for each in whole):
        raise FactError("a goal with `or` cannot have `not`; write it as in: not cup on tray and not cup on plate")
    return _any_of(whole)


def _readings(words: list[str], arities: Mapping[str, int]) -> list[Triple]:
    readings = []
    for start in range(len(words)):
        ends = range(min(start + _LONGEST_PREDICATE, len(words)), start, -1)
        if end := next((end for end in ends if "_".join(words[start:end]) in arities), None):
            readings.append((" ".join(words[:start]), "_".join(words[start:end]), " ".join(words[end:])))
    return readings


def _from_words(words: list[str], arities: Mapping[str, int]) -> Literal:
    phrase, every = " ".join(words), any(word in _EVERY for word in words[:2])
    # `every cup not on tray` is about each cup, which is the same as that none is on it.
    denies_each = every and "not" in words[2:]
    is_denied = "not" in words or words[0] == "no"
    words = [w for n, w in enumerate(words) if w not in ("not", "is", "are") and not (n < 2 and w in (*_EVERY, "no"))]
    words = words[1:] if every and words[:1] == ["of"] else words
    readings = [(_bare(s), p, _bare(o)) for s, p, o in _readings(words, arities)]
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
    subject, predicate, other = (fitting or readings)[0]
    for label in filter(_NO_LABEL.fullmatch, (subject, other)):
        raise FactError(f"in the goal, {label[:80]!r} names no thing; {_EXAMPLE}. If it is a label, put it in quotes")
    return Literal(subject, predicate, other, is_denied, every and not denies_each, may_be_plural=True)


def _bare(words: str) -> str:
    """Without its article. The last word of `block a` is none, and nor is a lone `a`."""
    first, _, rest = words.partition(" ")
    return rest if first in _ARTICLES and (rest or first == "the") else words


def _unquoted(literal: Literal, quoted: Sequence[str]) -> Literal:
    subject, other = (re.sub(r"\0(\d+)", lambda found: quoted[int(found[1])], words) for words in literal.triple[::2])
    alternatives = tuple(_unquoted(each, quoted) for each in literal.alternatives)
    is_word = "\0" not in literal.subject + literal.object
    return replace(literal, subject=subject, object=other, alternatives=alternatives, may_be_plural=is_word)
