"""A plan as planners write it to a file."""

import re
from pathlib import Path

from ..core.errors import FactError, InputError
from ..core.files import read_text
from .domain import without_comments
from .task import Task

MAX_STEPS = 1000
# As in `(stack a b)`, `0.000: (stack a b) [1.0]`, `step 3: STACK A B` and `stack(a, b)`.
_STEP = re.compile(r"(?:step\b)?\s*(?:[\d.]+\s*[:.]\s*)?([^\[\]]*?)\s*(?:\[[^\]]*\])?\s*")


def read_plan(path: Path, task: Task) -> tuple[str, ...]:
    steps = []
    for number, line in enumerate(without_comments(read_text(path)).lower().splitlines(), 1):
        try:
            if step := (_STEP.fullmatch(line.strip()[:1000]) or (line, line))[1]:
                task.step(step, task.pddl.objects)
                steps.append("(" + " ".join(re.findall(r"[^\s(),]+", step)) + ")")
        except FactError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        if len(steps) > MAX_STEPS:
            raise InputError(f"{path} is over the limit of {MAX_STEPS} steps")
    if not steps:
        raise InputError(f"{path} has no step; write one action a line, as in (stack a b)")
    return tuple(steps)
