"""The user's CSV files: a goal for each episode, and their own verdicts."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ...core.errors import FactError, InputError
from ...core.files import read_text
from .episodes import Episode

MAX_SHEET_BYTES = 20_000_000
_YES = "success|succeeded|successful|pass|passed|ok|yes|y|true|1|1.0|1,0|✓|✔|✅|☑|👍"
_NO = "failure|fail|failed|no|n|false|0|0.0|0,0|✗|✘|✖|❌|👎"
_VERDICTS: dict[str, bool | None] = {word: word in _YES.split("|") for word in f"{_YES}|{_NO}".split("|")}
_VERDICTS |= dict.fromkeys(("unknown", "unclear", "nan", "n/a", "?", "-"))
_SYNONYMS = dict.fromkeys(("episode", "episode_index", "file", "video"), "source") | {
    "outcome": "verdict",
    "success": "verdict",
}


def read_goals(path: Path, episodes: Sequence[Episode]) -> dict[str, list[str]]:
    """By source."""
    goals: dict[str, list[str]] = {}
    for line, source, row in _rows(path, episodes, "goal"):
        if not row["goal"]:
            raise InputError(f"{path}, line {line}: the goal is empty")
        goals.setdefault(source, []).append(row["goal"])
    return goals


def read_verdicts(
    path: Path, episodes: Sequence[Episode], goals: Mapping[str, Sequence[str]], meaning: Callable[[str], object]
) -> dict[tuple[str, str], bool]:
    """By source, and by goal as `goals` has it. A row with no goal is about each, and one with no verdict is none."""
    verdicts: dict[tuple[str, str], bool] = {}
    for line, source, row in _rows(path, episodes, "verdict"):
        said = {_VERDICTS.get(word, word) for word in re.findall(r"[\w.,/]+|[^\w\s\ufe0f]", row["verdict"].lower())}
        if len(said) > 1 or said - {True, False, None}:
            raise InputError(f"{path}, line {line}: the verdict must be success or failure, not {row['verdict']!r}")
        if (verdict := next(iter(said), None)) is None:
            continue
        meant = [goal for goal in goals[source] if _means(row.get("goal", ""), goal, meaning)]
        if not meant and goals[source]:
            raise InputError(
                f"{path}, line {line}: this verdict is about {row['goal']!r}, which is no goal of {source}"
            )
        if any(verdicts.setdefault((source, goal), bool(verdict)) != verdict for goal in meant):
            raise InputError(f"{path}, line {line}: an earlier row gives {source} the opposite verdict")
    return verdicts


def _means(typed: str, goal: str, meaning: Callable[[str], object]) -> bool:
    try:
        return typed in ("", goal) or meaning(typed) == meaning(goal)
    except FactError:
        return False


def _rows(path: Path, episodes: Sequence[Episode], needed: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    if path.is_file() and path.stat().st_size > MAX_SHEET_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_SHEET_BYTES // 10**6} MB for a sheet")
    named: dict[str, list[str]] = {}
    for episode in episodes:
        for spelling in episode.spellings:
            named.setdefault(" ".join(spelling.split()), []).append(episode.source)
    rows = _cells(path)
    header = [cell.lower() for cell in next(rows, (0, []))[1]]
    header = [name if _SYNONYMS.get(name, name) in header else _SYNONYMS.get(name, name) for name in header]
    if header.count("source") != 1 or header.count(needed) != 1:
        raise InputError(f"the first row of {path} must name the columns `source` and `{needed}`, once each")
    for line, cells in rows:
        # pandas numbers its rows in a first column that has no name.
        if any(cell and not name for name, cell in zip([*header, *[""] * len(cells)][1:], cells[1:], strict=False)):
            raise InputError(f"{path}, line {line}: a cell has no column; put a text with commas in quotes")
        row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        typed = re.sub(r"^'(?=[=+@-])", "", row["source"])  # Our own sheets guard such a name from spreadsheets.
        sources = named.get(typed) or named.get(typed.replace("\\", "/").removeprefix("./"), [])
        if len(sources) != 1:
            raise InputError(f"{path}, line {line}: {row['source']!r} names {len(sources)} of the episodes")
        yield line, sources[0], row


def _cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    text = read_text(path)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True), 0
    try:
        for row in reader:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line + 1}: a quote is not closed, or stands within a cell ({error})"
        ) from error
