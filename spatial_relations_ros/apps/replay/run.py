"""One replay from start to finish, and its report."""

import signal
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import BagError
from ...planning.words import describe
from ..reports.html import Report
from ..reports.tables import Table, table_of
from ..scoring.metrics import mean_of
from .labels import LabelScore
from .outputs import Events, Facts, Output, Video
from .player import Player
from .summary import Summary


@dataclass(frozen=True)
class Result:
    figures: dict[str, Any]
    warnings: list[str]
    summary: Summary
    score: LabelScore | None
    interrupted: bool
    seconds: float
    model_seconds: float
    last_words: str  # the state at the end
    story: str  # what happened until then


def replay(player: Player, unopened: Iterable[Output], labels: Path | None, keep_pictures: bool) -> Result:
    """`unopened` is drawn on at the first frame, so that a replay which yields nothing replaces nothing."""
    summary, score = Summary(keep_pictures), LabelScore(labels, keep_pictures) if labels else None
    outputs: list[Output] = []
    started = time.perf_counter()
    with _stop_request() as stop, ExitStack() as stack:
        for step in player.steps():
            outputs = outputs or [
                summary,
                *filter(None, [score]),
                *(stack.enter_context(closing(output)) for output in unopened),
            ]
            for output in outputs:
                if step.is_related or isinstance(output, Facts | Events | Video | Summary):
                    output.add(step)
            if stop.is_set():
                break
    warnings = player.warnings()
    if not outputs:
        raise BagError(f"no frame could be replayed. {' '.join(warnings[:2]) or 'The chosen time holds no message.'}")
    figures: dict[str, Any] = {"overall": dict(sorted(player.counts.items())) | summary.figures()}
    if verifier := player.chain.verifier:
        figures["overall"] |= {f"verifier_{key}": count for key, count in sorted(verifier.counts.items())}
    if score and not stop.is_set():
        scored = score.figures()
        figures = scored | {"overall": figures["overall"] | scored["overall"]}
    seconds, words = (
        time.perf_counter() - started,
        describe(player.state.board.outline, player.state.predicates),
    )
    return Result(
        figures, warnings, summary, score, stop.is_set(), seconds, player.chain.model_seconds, words, summary.story()
    )


def score_alike(results: Collection[Result]) -> None:
    """Models may have different predicates. Their means are then taken over those that all of them have."""
    rows = [result.figures.get("predicates", {}) for result in results]
    shared = [name for name in rows[0] if all(own.get(name, {}).get("f1") is not None for own in rows)]
    for result in results if len(results) > 1 and shared else ():
        for key in (key for key in result.figures["overall"] if key.startswith("mean_")):
            own = (result.figures["predicates"][name][key.removeprefix("mean_")] for name in shared)
            result.figures["overall"][key] = mean_of(own)


def replay_tables(results: Mapping[str, Result]) -> list[Table]:
    keys = dict.fromkeys(key for result in results.values() for key in result.figures["overall"])
    rows = [
        [key.replace("_", " "), *(result.figures["overall"].get(key) for result in results.values())] for key in keys
    ]
    tables = [Table("Summary", ["", *results], rows)]
    for name, result in results.items():
        if "predicates" in result.figures:
            note = "Scores are over detected objects. Undetected: true relations of objects that the detector missed."
            tables.append(table_of(f"Relations (%): {name}", "predicate", result.figures["predicates"], note))
    return tables


def write_replay_report(path: Path, bag: Path, results: Mapping[str, Result], damage: Sequence[str]) -> None:
    report = Report(f"Replay of {bag.resolve().name}")
    for table in replay_tables(results):
        report.table(table)
    if warnings := [
        [text] for text in dict.fromkeys([*damage, *(text for result in results.values() for text in result.warnings)])
    ]:
        report.table(Table("Warnings", [""], warnings))
    for name, result in results.items():
        report.section(f"What happened: {name}", result.story.replace("\n", " "))
        report.section(f"At the end: {name}", result.last_words)
        timeline = result.summary.timeline()
        report.section(
            f"Facts over time: {name}",
            "Green is true, and grey unknown." if timeline else "No on, in or above became a fact.",
        )
        if timeline:
            report.plot(timeline, "When each on, in and above fact was true")
        if result.score:
            report.section(f"Worst frames: {name}", "The picture shows what was said, with the names of the timeline.")
            report.pictures(result.score.worst_frames())
        else:
            report.section(f"Frames with the most flicker: {name}")
            report.pictures(result.summary.restless_frames())
    report.write(path)


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM ends the replay between frames, so that no file is cut short. A second ends it at once."""
    stop = threading.Event()

    def ask_to_stop(*_: object) -> None:
        stop.set()
        for number in previous:
            signal.signal(number, signal.default_int_handler)

    previous = {number: signal.signal(number, ask_to_stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
