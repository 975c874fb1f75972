"""The results as one HTML page, with what needs a person's eye first."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path

from ...core.files import replacing
from ...facts.events import FOUND
from ..reports.html import page_head
from .judging import Result
from .outcomes import FAILURE, NOT_KNOWN, SUCCESS
from .results import Verdicts, summary, users_verdict

_ORDER = (FAILURE, NOT_KNOWN, SUCCESS)
_STYLE = """
th, td { text-align: left; vertical-align: top; } figure { width: 330px; max-width: 100%; margin-right: 10px; }
.outcome { padding: 1px 8px; border-radius: 4px; color: #fff; white-space: nowrap; }
.success { background: #17692e; } .failure { background: #b3261e; } .unknown { background: #666; }
section { border-top: 2px solid #d0d7de; margin-top: 2em; } h2 { font-size: 17px; margin-top: .8em; }
.lane { display: flex; font-size: 13px; height: 24px; } .lane > span { width: 150px; overflow: hidden; flex: none; }
.lane > div { position: relative; flex: 1; margin-right: 70px; border-bottom: 1px solid #d0d7de; }
.lane i { position: absolute; bottom: 0; font-style: normal;
  border-left: 3px solid #888; padding-left: 2px; background: #fff; }
.lane .picked { border-color: #d97706; } .lane .placed { border-color: #17692e; } .lane .lost { border-color: #b3261e; }
"""


def write_page(path: Path, results: Sequence[Result], pictures: Callable[[int], Result], verdicts: Verdicts) -> None:
    """`pictures` gives an episode's result again, with its pictures."""

    def urgency(number: int) -> tuple[bool, int]:
        goals = results[number]["goals"]
        agrees = all(_agrees(goal, users_verdict(verdicts, results[number], goal)) for goal in goals)
        return agrees, min(_ORDER.index(goal["outcome"]) for goal in goals)

    order = sorted(range(len(results)), key=urgency)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(f"{page_head('Judged episodes', _STYLE)}<h1>Judged episodes</h1>")
        file.writelines(f"<p>{escape(line)}</p>" for line in summary(results, verdicts))
        file.write("<table><tr><th>Episode</th><th>Goal</th><th>Outcome</th></tr>")
        for number in order:
            link = f'<a href="#episode-{number}">{escape(results[number]["source"])}</a>'
            for goal in results[number]["goals"]:
                outcome = _outcome(goal, users_verdict(verdicts, results[number], goal))
                file.write(f"<tr><td>{link}</td><td>{escape(goal['goal'])}</td><td>{outcome}</td></tr>")
        file.write("</table>\n")
        for number in order:
            file.writelines(_section(number, pictures(number), verdicts))


def _agrees(goal: Result, theirs: bool | None) -> bool:
    return theirs is None or goal["outcome"] == NOT_KNOWN or theirs == (goal["outcome"] == SUCCESS)


def _outcome(goal: Result, theirs: bool | None) -> str:
    dissent = "" if _agrees(goal, theirs) else f" <i>(but you say {SUCCESS if theirs else FAILURE})</i>"
    return f'<span class="outcome {goal["outcome"]}">{goal["outcome"]}</span>{dissent}'


def _section(number: int, result: Result, verdicts: Verdicts) -> Iterator[str]:
    yield f'<section id="episode-{number}"><h2>{escape(result["source"])}</h2>'
    for goal in result["goals"]:
        since = "" if goal["seconds"] is None else f", since {goal['seconds']:.1f} s"
        outcome, reason = _outcome(goal, users_verdict(verdicts, result, goal)), result["error"] or goal["reason"]
        yield f"<p>{outcome} <b>{escape(goal['goal'])}</b>: {escape(reason)}{since}</p>"
    yield from _timeline(result)
    for jpeg, caption in result["pictures"]:
        image = f'<img loading="lazy" alt="{escape(caption)}" src="data:image/jpeg;base64,{jpeg}">'
        yield f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
    yield from (f"<p>{escape(warning)}</p>" for warning in result["warnings"] if not warning.startswith("Never found"))
    yield "</section>\n"


def _timeline(result: Result) -> Iterator[str]:
    events, length = result["events"], max(result["seconds"], 0.1)
    for name in dict.fromkeys(event["subject"] for event in sorted(events, key=lambda event: event["kind"] == FOUND)):
        marks = "".join(
            f'<i class="{e["kind"]}" style="left: {100 * e["seconds"] / length:.1f}%" '
            f'title="{e["seconds"]:.1f} s: {escape(_words(e))}">{e["kind"]}</i>'
            for e in events
            if e["subject"] == name
        )
        yield f'<div class="lane"><span>{escape(name)}</span><div>{marks}</div></div>'
    if events:
        ends = f'<i style="left: 0">0 s</i><i style="left: 100%">{length:.0f}&nbsp;s</i>'
        yield f'<div class="lane"><span></span><div style="border: 0">{ends}</div></div><p></p>'


def _words(event: Result) -> str:
    return " ".join(event.get(key, "") for key in ("kind", "predicate", "object")).strip()
