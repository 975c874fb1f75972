"""The results as a table, as JSON and as CSV."""

import csv
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.files import replacing
from ...hindsight.verdicts import FAILURE, NOT_KNOWN, SUCCESS
from .judging import Result

VERSION = 1
ERROR = "error"  # The outcome of an episode that could not be read.
Verdicts = Mapping[tuple[str, str], bool]  # The user's, by source and goal.


def outcome_of(result: Result, verdicts: Verdicts) -> str:
    """Of a whole episode, which succeeds if each of its goals does. The user's word wins."""
    theirs = [verdicts.get((result["source"], goal["goal"])) for goal in result["goals"]]
    outcomes = [
        goal["outcome"] if own is None else SUCCESS if own else FAILURE
        for goal, own in zip(result["goals"], theirs, strict=True)
    ]
    if result["error"] and (None in theirs or not theirs):
        return ERROR
    return FAILURE if FAILURE in outcomes else NOT_KNOWN if NOT_KNOWN in outcomes else SUCCESS


def summary(results: Sequence[Result], verdicts: Verdicts) -> list[str]:
    counts = Counter(outcome_of(result, verdicts) for result in results)
    total, several = counts.total() - counts[ERROR], any(len(result["goals"]) > 1 for result in results)
    line = f"{counts[SUCCESS]} succeeded, {counts[FAILURE]} failed and {counts[NOT_KNOWN]} unknown, of {total} episode"
    lines = [line + "s" * (total != 1) + ", with your verdicts in place of ours" * bool(verdicts) + "."]
    lines[0] += " An episode succeeds if all of its goals do." * several
    if total:
        low, high = wilson_interval(counts[SUCCESS], total)
        rate = f"Success rate: {_per_cent(counts[SUCCESS] / total)} of {total}"
        most = f" If all the unknown ones succeeded, it is {_per_cent(1 - counts[FAILURE] / total)}."
        lines.append(f"{rate} (95% interval: {_per_cent(low)} to {_per_cent(high)})." + most * bool(counts[NOT_KNOWN]))
    if counts[ERROR]:
        lines.append(f"{counts[ERROR]} more could not be judged, and count for nothing.")
    pairs = Counter(
        (goal["outcome"], verdicts.get((result["source"], goal["goal"])))
        for result in results
        for goal in result["goals"]
    )
    if compared := sum(count for (_, theirs), count in pairs.items() if theirs is not None):
        lines.append(
            f"Of your {compared} verdicts, {pairs[SUCCESS, True] + pairs[FAILURE, False]} agree, "
            f"{pairs[NOT_KNOWN, True] + pairs[NOT_KNOWN, False]} are unknown here, "
            f"{pairs[SUCCESS, False]} are false successes and {pairs[FAILURE, True]} false failures."
        )
    return lines


def to_delete(results: Sequence[Result], verdicts: Verdicts) -> list[str]:
    """For each LeRobot data set with failed episodes, a line that says how to delete them."""
    failed: dict[str, list[int]] = {}
    for result in (each for each in results if each["number"] is not None):
        if outcome_of(result, verdicts) == FAILURE:
            failed.setdefault(result["source"].rpartition("#")[0], []).append(result["number"])
    command = (
        "lerobot-edit-dataset --repo_id YOUR/DATA_SET --operation.type delete_episodes --operation.episode_indices"
    )
    return [f'To delete the failed episodes of {name}: {command} "{numbers}"' for name, numbers in failed.items()]


def wilson_interval(successes: int, total: int, z: float = 1.96) -> tuple[float, float]:
    middle = (successes + z * z / 2) / (total + z * z)
    half = z * math.sqrt(successes * (total - successes) / total + z * z / 4) / (total + z * z)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def _per_cent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    is_close = 1e-9 < min(share, 1 - share) < 0.01
    return f"{min(max(share, 0.001), 0.999):.1%}" if is_close else f"{share:.0%}"


def rows_of(results: Sequence[Result]) -> list[list[str]]:
    rows = [["source", "goal", "outcome", "seconds", "reason", "probability"]]
    for result in results:
        for goal in result["goals"] or [{"goal": "", "outcome": NOT_KNOWN, "seconds": None, "probability": None}]:
            seconds = "" if goal["seconds"] is None else f"{goal['seconds']:.1f}"
            chance = "" if goal["probability"] is None else f"{goal['probability']:.2f}"
            reason = result["error"] or goal["reason"]
            rows.append([result["source"], goal["goal"], goal["outcome"], seconds, reason, chance])
    return rows


def table_of(results: Sequence[Result]) -> str:
    rows = [[*row[:3], row[5], *row[3:5]] for row in rows_of(results)]
    for result, step in ((each, step) for each in results for step in each.get("steps", ())):
        seconds = "" if step["seconds"] is None else f"{step['seconds']:.1f}"
        rows.append([result["source"], step["action"], step["outcome"], "", seconds, step["reason"]])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def write_json(path: Path, results: Sequence[Result]) -> None:
    keys = ("source", "error", "goals", "events", "steps")
    episodes = [{key: result[key] for key in keys if key in result} for result in results]
    with replacing(path) as scratch:
        text = json.dumps({"version": VERSION, "episodes": episodes}, indent=1, ensure_ascii=False)
        scratch.write_text(text, "utf-8", "backslashreplace")


def write_csv(path: Path, results: Sequence[Result]) -> None:
    """A spreadsheet would run a cell that begins like a formula, so such a cell gets an apostrophe."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        rows = (
            [f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row]
            for row in rows_of(results)
        )
        csv.writer(file).writerows(rows)
