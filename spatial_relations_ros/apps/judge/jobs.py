"""From the episodes and the user's goals to what each worker is asked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from ...config import Config
from ...core.errors import FactError, InputError
from ...core.names import plain_label
from ...facts.model import FactSettings
from ...knowledge import Knowledge
from ...planning.goals import Literal
from ...planning.own_problem import text_of
from ...planning.task import Task
from ..replay.player import Selection
from .episodes import Episode


@dataclass(frozen=True)
class Job:
    episode: Episode
    goals: tuple[str, ...]
    config: Config
    selection: Selection
    fps: float
    plan: tuple[str, ...] = ()
    refusal: str = ""  # Why it has no goal.


class Goals:
    """Reads goals with the predicates and the problem of these settings. Raises FactError for one that is none."""

    def __init__(self, settings: FactSettings):
        knowledge = Knowledge(settings)
        self._inquiry, self._regions = knowledge.inquiry, {predicate.region for predicate in knowledge.predicates}
        self.task = knowledge.mapping if isinstance(knowledge.mapping, Task) and knowledge.mapping.has_problem else None

    def literals(self, goal: str, labels: Sequence[str] = ()) -> list[Literal]:
        """Empty for a goal in the words of the problem, whose objects are looked for anyway."""
        if self.task and self.task.checked(goal, self.task.pddl.objects):
            return []
        return [literal.singular(labels) for literal in self._inquiry.literals(goal)]

    def understood(self, goal: str) -> str:
        return ", ".join(map(str, self.literals(goal))) or " ".join(goal.lower().split())

    def labels(self, goals: Sequence[str], known: Sequence[str]) -> tuple[list[str], list[str]]:
        """Those that the goals need to be there, and those that they only deny something of."""
        words: tuple[list[str], list[str]] = [], []
        own_names = self.task.labels if self.task else {}
        for literal in (option for goal in goals for each in self.literals(goal, known) for option in each.options):
            things = (word for word in literal.triple[::2] if word and word not in (*self._regions, *own_names))
            words[literal.is_denied].extend(re.sub(r"_\d+$", "", word).replace("_", " ") for word in things)
        return words


def jobs_for(
    episodes: Sequence[Episode], common: Sequence[str], own: Mapping[str, Sequence[str]], template: Job
) -> tuple[list[Job], list[str]]:
    """`common` goals are for every episode. Also returns, for the user, how each task sentence was understood."""
    reader, understood = Goals(template.config.facts), dict[str, str]()

    @cache
    def config_for(goals: tuple[str, ...]) -> Config:
        settings = template.config.detector
        known = [*settings.labels, *template.selection.shown.labels]
        needed, denied = reader.labels(goals, known)
        spelt = {plain_label(label): label for label in known}
        needed, denied = ([spelt.get(plain_label(word), word) for word in words] for words in (needed, denied))
        settings = replace(settings, classes=(*settings.classes, *denied), expected=(*settings.expected, *needed))
        return replace(template.config, detector=settings)

    jobs = []
    for episode in episodes:
        goals, refusal = (*common, *own.get(episode.source, ())), ""
        if not goals and reader.task:
            goals = (text_of(reader.task.pddl.goal[1] if len(reader.task.pddl.goal) == 2 else reader.task.pddl.goal),)
        if not (goals or episode.take):
            raise InputError(f"{episode.source} has no goal; give --goal, or a row for it in --goals")
        if not goals and episode.take and not (refusal := episode.take.error):
            sentence = " and ".join(task.strip().rstrip(".") for task in episode.take.tasks)
            try:
                understood[sentence] = reader.understood(sentence)
                goals = (sentence,)
            except FactError as error:
                refusal = f"its task sentence {sentence[:80]!r} cannot be judged, as {error}. Give --goal or --goals"
        jobs.append(replace(template, episode=episode, goals=goals, config=config_for(goals), refusal=refusal))
    if all(job.refusal for job in jobs):
        raise InputError(f"{jobs[0].episode.source}: {jobs[0].refusal}")
    return jobs, [f"The task {sentence!r} is read as: {goal}" for sentence, goal in understood.items()]
