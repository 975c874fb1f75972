"""A copy of a LeRobot data set, with each episode's success and subtasks in LeRobot's own columns."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.files import read_json, replacing
from ...core.outputs import own_folder
from ...facts.events import PICKED, PLACED
from ...io.lerobot.episodes import INFO, read_table
from .episodes import Episode
from .judging import Result

_SUBTASKS = "language_persistent"
_SCALARS = {"next.success": "bool", "next.reward": "float32", "next.done": "bool"}


def data_set_of(episodes: Sequence[Episode]) -> Path:
    """Call this before the work starts."""
    import pyarrow  # noqa: F401

    roots = {episode.take and episode.take.root for episode in episodes}
    if len(roots) != 1 or not (root := roots.pop()):
        raise InputError("--annotate takes one LeRobot data set, and no other source")
    return root


def annotate(target: Path, episodes: Sequence[Episode], results: Sequence[Result], outcomes: Sequence[str]) -> None:
    """Only an episode whose outcome is `success` is marked so, on its last frame."""
    root, labels = data_set_of(episodes), dict[int | None, tuple[bool, Result]]()
    for episode, result, outcome in zip(episodes, results, outcomes, strict=True):
        labels[episode.take.number if episode.take else None] = outcome == "success", result
    with own_folder(target) as copy:
        # The files are copied and not linked, so that no tool which edits the copy can change the source.
        skipped = shutil.ignore_patterns(".git", ".cache", ".written")
        shutil.copytree(root, copy, ignore=skipped, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for folder in (copy, *(path for path in copy.rglob("*") if path.is_dir())):
            folder.chmod(folder.stat().st_mode | 0o700)
        for file in sorted(copy.glob("data/**/*.parquet")):
            _annotate_table(file, labels)
        info = read_json(root / INFO)
        for name, kind in (_SCALARS | {_SUBTASKS: "language"}).items():
            info["features"][name] = {"dtype": kind, "shape": [1], "names": None}
        (copy / INFO).write_text(json.dumps(info, indent=4, ensure_ascii=False), "utf-8")


def _annotate_table(file: Path, labels: dict[int | None, tuple[bool, Result]]) -> None:
    import pyarrow
    from pyarrow import parquet

    table = read_table(file)
    numbers, stamps = table["episode_index"].to_numpy(), table["timestamp"].to_numpy()
    is_last, is_success = np.zeros((2, len(table)), bool)
    theirs = table[_SUBTASKS].to_pylist() if _SUBTASKS in table.column_names else [None] * len(table)
    subtasks: list[list[dict[str, Any]]] = [[] for _ in numbers]
    for number in np.unique(numbers).tolist():
        rows, (has_succeeded, result) = np.flatnonzero(numbers == number), labels.get(number, (False, {"events": []}))
        is_last[rows[-1]], is_success[rows[-1]] = True, has_succeeded
        own = _subtasks(result["events"], stamps[rows])
        for row in rows.tolist():
            subtasks[row] = [each for each in theirs[row] or () if each["style"] != "subtask"] + own
    text = pyarrow.string()
    row_type = pyarrow.struct(
        [
            pyarrow.field("role", text, nullable=False),
            ("content", text),
            ("style", text),
            pyarrow.field("timestamp", pyarrow.float32(), nullable=False),
            ("camera", text),
            ("tool_calls", pyarrow.list_(text)),
        ]
    )
    columns = dict(zip(_SCALARS, map(pyarrow.array, (is_success, is_success.astype("f4"), is_last)), strict=True))
    columns[_SUBTASKS] = pyarrow.array(subtasks, pyarrow.list_(row_type))
    # The schema's metadata lists the old columns for the `datasets` library, which would go by that list.
    table = table.select([name for name in table.column_names if name not in columns]).replace_schema_metadata()
    for name, column in columns.items():
        table = table.append_column(name, column)
    with replacing(file) as scratch:
        parquet.write_table(table, scratch)


def _subtasks(events: Sequence[dict[str, Any]], stamps: np.ndarray) -> list[dict[str, Any]]:
    """Each begins on a frame, where the one before it ended, and lasts until its event."""
    subtasks, start = [], 0
    for event in (event for event in events if event["kind"] in (PICKED, PLACED) and start < len(stamps)):
        thing, place = (re.sub(r"_\d+$", "", event.get(key, "")).replace("_", " ") for key in ("subject", "object"))
        words = (
            f"pick up the {thing}" if event["kind"] == PICKED else f"put the {thing} {event['predicate']} the {place}"
        )
        subtask = {"role": "assistant", "content": words, "style": "subtask", "timestamp": float(stamps[start])}
        subtasks.append(subtask | {"camera": None, "tool_calls": None})
        start = max(int(np.searchsorted(stamps - stamps[0], event["seconds"] - 1e-3)), start + 1)
    return subtasks
