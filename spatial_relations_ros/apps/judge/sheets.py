"""The user's CSV files: a goal for each episode, and their own verdicts."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.errors import InputError
from ...core.files import read_text
from .episodes import Episode

_VERDICTS = dict.fromkeys(("success", "yes", "true", "1"), True) | dict.fromkeys(("failure", "no", "false", "0"), False)
_SYNONYMS = {"episode": "source", "outcome": "verdict"}


def read_goals(path: Path, episodes: Sequence[Episode]) -> dict[str, list[str]]:
    """By source."""
    goals: dict[str, list[str]] = {}
    for line, source, row in _rows(path, episodes, "goal"):
        if not row["goal"]:
            raise InputError(f"{path}, line {line}: the goal is empty")
        goals.setdefault(source, []).append(row["goal"])
    return goals


def read_verdicts(path: Path, episodes: Sequence[Episode]) -> dict[tuple[str, str], bool]:
    """By source and goal. A row with no goal is about each goal of its episode, and one with no verdict is skipped."""
    verdicts: dict[tuple[str, str], bool] = {}
    for line, source, row in _rows(path, episodes, "verdict"):
        if (word := row["verdict"].lower()) not in (*_VERDICTS, "", "unknown"):
            raise InputError(f"{path}, line {line}: the verdict must be success or failure, not {row['verdict']!r}")
        if word in _VERDICTS and verdicts.setdefault((source, row.get("goal", "")), _VERDICTS[word]) != _VERDICTS[word]:
            raise InputError(f"{path}, line {line}: an earlier row gives {source} the opposite verdict")
    return verdicts


def _rows(path: Path, episodes: Sequence[Episode], needed: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    text, named = read_text(path), dict[str, list[str]]()
    for episode in episodes:
        for spelling in episode.spellings:
            named.setdefault(spelling, []).append(episode.source)
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.lstrip().partition("\n")[0].count))
    rows = (cells for row in reader if any(cells := [" ".join(cell.split()) for cell in row]))
    header = [_SYNONYMS.get(cell.lower(), cell.lower()) for cell in next(rows, [])]
    if header.count("source") != 1 or header.count(needed) != 1:
        raise InputError(f"the first row of {path} must name the columns `source` and `{needed}`, once each")
    for cells in rows:
        if any(cells[len(header) :]) or any(cell and not name for name, cell in zip(header, cells, strict=False)):
            raise InputError(f"{path}, line {reader.line_num}: a cell has no column; put a text with commas in quotes")
        row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        sources = named.get(row["source"].replace("\\", "/").removeprefix("./"), [])
        if len(sources) != 1:
            raise InputError(f"{path}, line {reader.line_num}: {row['source']!r} names {len(sources)} of the episodes")
        yield reader.line_num, sources[0], row
