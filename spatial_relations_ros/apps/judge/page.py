"""The results as one HTML page, with what needs a person's eye first. They can settle it there, and save a sheet."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from html import escape
from pathlib import Path

from ... import __version__
from ...core.files import read_text, replacing, shipped
from ...facts.events import FOUND
from ...hindsight.verdicts import FAILURE, NOT_KNOWN, SUCCESS
from ..reports.html import page_head
from .judging import Result
from .results import ERROR, Verdicts, outcome_of, summary, to_delete

_ORDER = (NOT_KNOWN, FAILURE, SUCCESS, ERROR)
_OPENED, _LISTED_EVENTS = 6, 40  # Episodes whose pictures show without a click, and events of each.


def write_page(
    path: Path, results: Sequence[Result], pictures: Callable[[int], Result], verdicts: Verdicts, command: Sequence[str]
) -> None:
    """`pictures` gives an episode's result again, with its pictures. `command` is the one that was run."""

    def urgency(number: int) -> tuple[bool, int]:
        result = results[number]
        agrees = all(_agrees(goal, verdicts.get((result["source"], goal["goal"]))) for goal in result["goals"])
        return agrees, _ORDER.index(outcome_of(result, verdicts))

    style, script = (read_text(shipped(f"resource/pages/judged.{kind}")) for kind in ("css", "js"))
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{page_head('Judged episodes', style)}<h1>Judged episodes</h1>")
        file.writelines(f'<p class="lead">{escape(line)}</p>' for line in summary(results, verdicts))
        file.writelines(f"<p><code>{escape(line)}</code></p>" for line in to_delete(results, verdicts))
        made = f"Judged on {date.today()} by spatial-relations {__version__}, with"
        file.write(f"<p>{made} <code>{escape(shlex.join(command))}</code></p>")
        file.write(
            '<div id="bar"><span id="marked">Mark what you see, save the sheet, and give it as --verdicts.</span>'
        )
        file.write('<button id="save">Save verdicts.csv</button></div>\n')
        for place, number in enumerate(sorted(range(len(results)), key=urgency)):
            file.writelines(_section(pictures(number), verdicts, place < _OPENED))
        file.write(f'<dialog id="large"><img alt=""></dialog><script>{script}</script>\n')


def _agrees(goal: Result, theirs: bool | None) -> bool:
    return theirs is None or goal["outcome"] == NOT_KNOWN or theirs == (goal["outcome"] == SUCCESS)


def _section(result: Result, verdicts: Verdicts, is_open: bool) -> Iterator[str]:
    yield f"<section><h2>{escape(result['source'])}</h2>"
    if result["error"]:
        yield f'<p><span class="outcome {ERROR}">{ERROR}</span> {escape(result["error"])}</p>'
    for goal in result["goals"]:
        yield _goal(result, goal, verdicts.get((result["source"], goal["goal"])))
    for step in result.get("steps", ()):
        words = f"<b>{escape(step['action'])}</b>{_when(step)}: {escape(step['reason'])}"
        yield f'<p><span class="outcome {step["outcome"]}">{step["outcome"]}</span> {words}</p>'
    if result["pictures"]:
        first, *between, last = result["pictures"]
        yield f"<details{' open' * is_open}><summary>Pictures and events</summary>"
        yield f'<div class="ends">{_figure(*first)}{_figure(*last)}</div>'
        yield f'<div class="small">{"".join(_figure(*each) for each in (*result["taken"], *between))}</div>'
        for jpeg, label, command in result["offers"]:
            question = f"If this is the {escape(label)}, run this, and judge again with those --examples:"
            yield f'<div class="offer">{_figure(jpeg, "")}<p>{question}<br><code>{escape(command)}</code></p></div>'
        events = [event for event in result["events"] if event["kind"] != FOUND or event["seconds"]]
        yield f"<ul>{''.join(f'<li>{escape(_words(event))}</li>' for event in events[:_LISTED_EVENTS])}</ul>"
        yield from (f"<p>{escape(text)}</p>" for text in result["warnings"] if not text.startswith("Never found"))
        yield "</details>"
    yield "</section>\n"


def _goal(result: Result, goal: Result, theirs: bool | None) -> str:
    about = f'data-source="{escape(result["source"])}" data-goal="{escape(goal["goal"])}"'
    buttons = "".join(
        f'<button value="{word}" aria-pressed="{str(theirs is value).lower()}">{word}</button>'
        for word, value in ((SUCCESS, True), (FAILURE, False))
    )
    chance = "" if goal["probability"] is None else f" (success is {goal['probability']:.0%} likely)"
    outcome = f'<span class="outcome {goal["outcome"]}">{goal["outcome"]}</span>'
    words = f"{outcome} <b>{escape(goal['goal'])}</b>{chance}{_when(goal)}: {escape(goal['reason'])}"
    return f'<div class="goal" {about}><p>{words}</p><span class="yours">You say: {buttons}</span></div>'


def _when(entry: Result) -> str:
    return "" if entry["seconds"] is None else f", at {entry['seconds']:.1f} s"


def _figure(jpeg: str, caption: str) -> str:
    image = f'<img loading="lazy" alt="{escape(caption)}" src="data:image/jpeg;base64,{jpeg}">'
    return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"


def _words(event: Result) -> str:
    words = " ".join(event.get(key, "") for key in ("kind", "predicate", "object")).strip()
    return f"{event['seconds']:.1f} s: {event['subject']} was {words}"
