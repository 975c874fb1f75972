"""Whether a condition in the words of the user's domain holds, and which of its literals fail."""

import itertools
from dataclasses import dataclass
from typing import Any, cast

from ..core.expressions import Expression
from ..core.predicates import UNKNOWN
from ..core.scene import Triple
from ..facts.model import FALSE, TRUE, TRUTH_NAMES
from .domain import NUMERIC
from .task import Reader, Task, substituted

_UNSEEN: dict[Expression, str] = {
    NUMERIC: "a condition on numbers cannot be checked",
    ("unseen",): "none of its effects can be seen",
}


@dataclass(frozen=True)
class Finding:
    truth: int
    triples: tuple[Triple, ...] = ()  # Those of our facts that decide it.
    failing: tuple[str, ...] = ()  # Why it is not true, literal by literal.


def evaluate(condition: Expression, task: Task, reader: Reader, is_denied: bool = False) -> Finding:
    head, parts = condition[0], cast(tuple[Any, ...], condition[1:])
    if condition in _UNSEEN:
        return Finding(UNKNOWN, failing=(_UNSEEN[condition],))
    if head == "not":
        return evaluate(parts[0], task, reader, not is_denied)
    if head == "imply":
        return evaluate(("or", ("not", parts[0]), parts[1]), task, reader, is_denied)
    if head in ("forall", "exists"):
        variables = [str(variable) for variable, _ in parts[0]]
        choices = itertools.product(*(task.of_type(str(kind), reader.instances) for _, kind in parts[0]))
        cases = (substituted(parts[1], dict(zip(variables, words, strict=True))) for words in choices)
        return evaluate(("and" if head == "forall" else "or", *cases), task, reader, is_denied)
    if head in ("and", "or"):
        findings, order = [evaluate(part, task, reader, is_denied) for part in parts], (FALSE, UNKNOWN, TRUE)
        needs_all, truths = (head == "and") != is_denied, [finding.truth for finding in findings]
        truth = min(truths, key=order.index, default=TRUE) if needs_all else max(truths, key=order.index, default=FALSE)
        triples = tuple(triple for finding in findings if finding.truth == truth for triple in finding.triples)
        return Finding(truth, triples, () if truth == TRUE else sum((finding.failing for finding in findings), ()))
    words = tuple(map(str, condition))
    own, facts = (int(words[1] == words[2]), []) if head == "=" else reader.read(words)
    truth = 1 - own if is_denied and own != UNKNOWN else own
    return Finding(truth, tuple(facts), () if truth == TRUE else (f"({' '.join(words)}) is {TRUTH_NAMES[own]}",))
