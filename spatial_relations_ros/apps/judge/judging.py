"""Judging one episode. A job has all that a worker needs, so that it can run in another process or computer."""

import base64
import re
from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...chain import Chain, Models
from ...config import Config
from ...core.errors import BagError, SpatialRelationsError, explain
from ...core.names import plain_label
from ...facts.events import FOUND, PICKED, PLACED
from ...facts.model import TRUE
from ...knowledge import Knowledge
from ...planning.inquiry import Inquiry
from ...seeing.examples import load_examples
from ..replay.outputs import overlay_of
from ..replay.player import Player, Selection, Step
from ..replay.sources import open_source
from ..reports.html import jpeg_of
from .episodes import Episode
from .outcomes import NOT_KNOWN, SUCCESS, outcome_of

_PICTURES, _PICTURE_SIDE, _MOST_EVENTS = 11, 560, 2000  # of an episode, besides its last frame
Result = dict[str, Any]  # an entry of the JSON's `episodes`, with `seconds`, `warnings` and `pictures` besides


@dataclass(frozen=True)
class Job:
    episode: Episode
    goals: tuple[str, ...]
    config: Config
    selection: Selection
    fps: float


def with_goal_labels(config: Config, goals: tuple[str, ...], selection: Selection) -> Config:
    """Also looks for whatever the goals name and the user has not shown. Raises FactError for a goal that is none."""
    knowledge = Knowledge(replace(config.facts, memory_file=""))
    regions = {predicate.region for predicate in knowledge.predicates}
    words = [
        re.sub(r"_\d+$", "", word).replace("_", " ")
        for goal in goals
        for literal in knowledge.inquiry.literals(goal)
        for word in literal.singular(()).triple[::2]
        if word not in regions
    ]
    shown = {plain_label(label) for label in (*selection.shown.labels, *_labels_shown_in(config.detector.examples))}
    labels = [*config.detector.labels, *(word for word in words if plain_label(word) not in shown)]
    detector = replace(config.detector, classes=tuple(labels))
    return replace(config, detector=detector, facts=replace(config.facts, memory_file=""))


@lru_cache(1)
def _labels_shown_in(folder: str) -> list[str]:
    examples = load_examples(Path(folder).expanduser()) if folder else ()
    return [each.label for _, own in examples for each in own if not each.is_rejected]


_MODELS: dict[str, Models] = {}  # a worker keeps those of its last job


def judge(job: Job) -> Result:
    """An episode that cannot be read gives its error, and costs no other."""
    try:
        return _judge(job)
    except (SpatialRelationsError, OSError, ModuleNotFoundError) as error:
        return failed(job, explain(error))


def failed(job: Job, error: str) -> Result:
    goals = [{"goal": goal, "outcome": NOT_KNOWN, "seconds": None, "reason": "it was not read"} for goal in job.goals]
    rest = {"events": [], "seconds": 0.0, "warnings": [], "pictures": []}
    return {"source": job.episode.source, "error": error, "goals": goals, **rest}


def _judge(job: Job) -> Result:
    if (key := repr((job.config.relations, replace(job.config.detector, classes=()), job.config.store))) not in _MODELS:
        _MODELS.clear()
        _MODELS[key] = Models(job.config)
    chain, story = Chain(job.config, _MODELS[key]), _Story(job.goals)
    with open_source(job.episode.path, job.fps, job.episode.span) as source:
        player = Player(source, job.config, job.selection, chain=chain, shows_progress=False)
        for step in player.steps():
            story.add(step, chain.knowledge.inquiry)
    if story.last is None:
        raise BagError(f"no frame could be replayed. {' '.join(player.warnings()[:2])}".strip())
    goals = [story.verdict(goal, chain, story.last) for goal in job.goals]
    return {
        "source": job.episode.source,
        # What is lost of a damaged file may be its end, which is what goals are judged on.
        "error": "; ".join(dict.fromkeys(source.damage)) or None,
        "goals": failed(job, "")["goals"] if source.damage else goals,
        "events": list(story.events),
        "seconds": round(story.last.seconds, 2),
        "warnings": player.warnings(),
        "pictures": [*story.pictures, _picture(story.last, "the end")],
    }


class _Story:
    def __init__(self, goals: tuple[str, ...]):
        self.events: deque[dict[str, object]] = deque(maxlen=_MOST_EVENTS)
        self.pictures: deque[tuple[str, str]] = deque(maxlen=_PICTURES)
        self.last: Step | None = None  # that had a picture
        self._true_since: dict[str, float | None] = dict.fromkeys(goals)
        self._found: set[str] = set()

    def add(self, step: Step, inquiry: Inquiry) -> None:
        self.last = step if step.rgb is not None or self.last is None else self.last
        self.events += [event.fields() | {"seconds": round(step.seconds, 2)} for event in step.events]
        if moves := [str(event) for event in step.events if event.kind in (PICKED, PLACED)]:
            self.pictures.append(_picture(step, "; ".join(moves)))
        if any(event.kind == FOUND for event in step.events):
            self._found |= {plain_label(item.sighting.label) for item in step.state.board.objects}
        for goal, since in self._true_since.items() if step.changes or step.events else ():
            holds = inquiry.goal(goal).truth == TRUE
            self._true_since[goal] = None if not holds else round(step.seconds, 2) if since is None else since

    def verdict(self, goal: str, chain: Chain, last: Step) -> dict[str, object]:
        def decide() -> tuple[str, str]:
            return outcome_of(chain.knowledge.inquiry.goal(goal), chain.knowledge.board, self._found)

        if chain.verifier and last.rgb is not None:
            from .goal_opinion import with_opinion  # This needs the `vlm` extra.

            outcome, reason = with_opinion(goal, decide, chain, last)
        else:
            outcome, reason = decide()
        since = self._true_since[goal]
        seconds = None if outcome != SUCCESS else round(last.seconds, 2) if since is None else since
        return {"goal": goal, "outcome": outcome, "seconds": seconds, "reason": reason}


def _picture(step: Step, caption: str) -> tuple[str, str]:
    return base64.b64encode(jpeg_of(overlay_of(step), _PICTURE_SIDE)).decode(), f"{step.seconds:.1f} s: {caption}"
