"""Tables for the terminal and for reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    def __str__(self) -> str:
        lines = [list(map(cell_text, row)) for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = ["  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines]
        return "\n".join(filter(None, [self.title, *padded, self.note])) + "\n"


def table_of(title: str, first: str, rows: Mapping[str, Mapping[str, Any]], note: str = "") -> Table:
    """One row for each entry, and one column for each of their keys."""
    keys = list(dict.fromkeys(key for row in rows.values() for key in row))
    body = [[name, *(row.get(key) for key in keys)] for name, row in rows.items()]
    return Table(title, [first, *(key.replace("_", " ") for key in keys)], body, note)


def cell_text(value: Any) -> str:
    return "-" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)


def spread(values: Sequence[float | None]) -> str | None:
    """The mean, with the deviation when there are several."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    return f"{np.mean(known):.1f}" + (f" ± {np.std(known, ddof=1):.1f}" if len(known) > 1 else "")
