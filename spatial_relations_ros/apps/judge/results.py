"""The results as a table, as JSON and as CSV."""

import csv
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.files import replacing
from .judging import Result
from .outcomes import FAILURE, NOT_KNOWN, SUCCESS

VERSION = 1
Verdicts = Mapping[tuple[str, str], bool]  # the user's, by source and goal


def summary(results: Sequence[Result], verdicts: Verdicts) -> list[str]:
    counts = Counter(goal["outcome"] for result in results for goal in result["goals"])
    total, decided = counts.total(), counts[SUCCESS] + counts[FAILURE]
    lines = [f"{counts[SUCCESS]} succeeded, {counts[FAILURE]} failed and {counts[NOT_KNOWN]} unknown, of {total}."]
    if decided:
        low, high = wilson_interval(counts[SUCCESS], decided)
        rate = (
            f"Success rate of those decided: {counts[SUCCESS] / decided:.0%} (95% interval: {low:.0%} to {high:.0%})."
        )
        least, most = counts[SUCCESS] / total, 1 - counts[FAILURE] / total
        lines.append(rate + f" With the unknown ones it lies from {least:.0%} to {most:.0%}." * bool(counts[NOT_KNOWN]))
    if broken := sum(bool(result["error"]) for result in results):
        lines.append(f"{broken} of the episodes could not be read.")
    pairs = Counter(
        (goal["outcome"], users_verdict(verdicts, result, goal)) for result in results for goal in result["goals"]
    )
    if compared := sum(count for (_, theirs), count in pairs.items() if theirs is not None):
        lines.append(
            f"Of your {compared} verdicts, {pairs[SUCCESS, True] + pairs[FAILURE, False]} agree, "
            f"{pairs[NOT_KNOWN, True] + pairs[NOT_KNOWN, False]} are unknown here, "
            f"{pairs[SUCCESS, False]} are false successes and {pairs[FAILURE, True]} false failures."
        )
    return lines


def users_verdict(verdicts: Verdicts, result: Result, goal: Result) -> bool | None:
    return verdicts.get((result["source"], goal["goal"]), verdicts.get((result["source"], "")))


def wilson_interval(successes: int, total: int, z: float = 1.96) -> tuple[float, float]:
    middle = (successes + z * z / 2) / (total + z * z)
    half = z * math.sqrt(successes * (total - successes) / total + z * z / 4) / (total + z * z)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def rows_of(results: Sequence[Result]) -> list[list[str]]:
    rows = [["source", "goal", "outcome", "seconds", "reason"]]
    for result in results:
        for goal in result["goals"]:
            seconds = "" if goal["seconds"] is None else f"{goal['seconds']:.1f}"
            rows.append([result["source"], goal["goal"], goal["outcome"], seconds, result["error"] or goal["reason"]])
    return rows


def table_of(results: Sequence[Result]) -> str:
    rows = rows_of(results)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def write_json(path: Path, results: Sequence[Result]) -> None:
    episodes = [{key: result[key] for key in ("source", "error", "goals", "events")} for result in results]
    with replacing(path) as scratch:
        scratch.write_text(
            json.dumps({"version": VERSION, "episodes": episodes}, indent=1, ensure_ascii=False), "utf-8"
        )


def write_csv(path: Path, results: Sequence[Result]) -> None:
    """A spreadsheet would run a cell that begins like a formula, so such a cell gets an apostrophe."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        rows = (
            [f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row]
            for row in rows_of(results)
        )
        csv.writer(file).writerows(rows)
