"""The user's own problem file, with what is seen in its `:init`. The rest of its text stays as they wrote it."""

import re
from collections.abc import Collection, Iterator, Mapping

from ..core.expressions import Expression
from .domain import without_comments
from .mapping import Atom


def with_state(problem: str, seen: Mapping[Atom, bool], doubtful: Collection[Atom], goal: str = "") -> str:
    """The problem's own facts stay, unless they are among those `seen`."""
    plain = without_comments(problem)
    sections = {
        plain[start + 1 : end].split()[0].lower().rstrip(")").partition("(")[0]: (start, end)
        for start, end in _parts(plain, plain.index("("))
    }
    start, end = sections[":init"]
    own = [" ".join(plain[first:last].split()) for first, last in _parts(plain, start)]
    lines = [fact for fact in own if _atom_of(fact) not in seen] + [
        text_of(atom) for atom, holds in seen.items() if holds
    ]
    lines = [f"; doubtful: {' '.join(map(text_of, doubtful))}"] * bool(doubtful) + lines
    indent = re.findall(r"[ \t]*$", problem[:start])[0]
    edits = {(start, end): "(:init" + "".join(f"\n{indent}  {line}" for line in lines) + f"\n{indent})"}
    edits |= {sections[":goal"]: f"(:goal {goal})"} if goal else {}
    for (start, end), text in sorted(edits.items(), reverse=True):
        problem = problem[:start] + text + problem[end:]
    return problem.rstrip() + "\n"


def text_of(expression: Expression | str) -> str:
    return expression if isinstance(expression, str) else f"({' '.join(map(text_of, expression))})"


def _atom_of(fact: str) -> Atom:
    words = re.findall(r"[^\s()]+", fact.lower())
    return tuple(words[words[:1] == ["not"] :])


def _parts(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """Where each bracketed part begins and ends, within the bracket that opens here."""
    depth, start = 0, 0
    for found in re.compile(r"[()]").finditer(text, opening + 1):
        start = found.start() if not depth else start
        depth += 1 if found[0] == "(" else -1
        if depth < 0:
            return
        if not depth:
            yield start, found.end()
