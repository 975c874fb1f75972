"""Reading the bracketed notation of PDDL, for rules and goals."""

import re

from .errors import InputError

Expression = tuple["str | Expression", ...]
_MAX_DEPTH = 20


def read_expressions(text: str) -> Expression:
    """Everything at the top level. Quotes keep several words together."""
    stack: list[list[str | Expression]] = [[]]
    for token in re.findall(r"""[()]|"[^"]*"|'[^']*'|[^\s()]+""", text):
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(token.strip("\"'"))
        elif len(stack) > 1:
            stack[-2].append(tuple(stack.pop()))
        else:
            raise InputError("it has a ) too many")
        if len(stack) > _MAX_DEPTH:
            raise InputError(f"it is nested deeper than the limit of {_MAX_DEPTH}")
    if len(stack) > 1:
        raise InputError("it has a ( too many; its brackets must be balanced")
    return tuple(stack[0])
