"""The two passes over a recording. The chain makes the first, and the second decides each goal from all of it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..chain import Chain
from ..config import Config
from ..core.names import plain_label
from ..core.predicates import CAMERA_RELATIVE, UNKNOWN
from ..core.view import View
from ..facts.events import Event
from ..facts.model import TRUE
from ..io.lerobot.rows import Grasp
from ..labels.kinds import is_shallow
from ..planning.goals import Literal
from ..planning.inquiry import Answer, Inquiry
from ..planning.task import Task
from ..seeing.settings import FollowSettings
from .by_facts import verdict_of
from .events import with_hindsight
from .last_look import LastPicture
from .placings import Placing, Question, judge_placing
from .recording import Recording
from .steps import Steps
from .verdicts import SUCCESS, Verdict, all_of

_MOST_EVENTS = 2000
_KEYFRAMES, _PERIODS = 16, (0.3, 1.0)  # How many keyframes a recording gets, within these seconds between two.
_RESTING = ("on", "in")


class Hindsight:
    def __init__(self, chain: Chain, goals: Sequence[str], plan: Sequence[str], grasps: Sequence[Grasp] | None):
        self.chain, self.recording, self.placings = chain, Recording(), list[Placing]()
        self.first_view: View | None = None  # Once the first picture has been held.
        self._grasps, self._steps, self._events = grasps, Steps(plan), deque[Event](maxlen=_MOST_EVENTS)
        self.literals = {goal: self._read(goal) for goal in goals}
        self._true_since: dict[str, float | None] = dict.fromkeys(goals)
        self._at_start: Inquiry | None = None
        self._held: set[str] = set()  # The names of what was held in the last real frame.
        self._seconds = 0.0

    @staticmethod
    def config_for(config: Config, seconds: float) -> Config:
        """A short recording is a quick one, or was sped up, and so needs its keyframes closer together."""
        if config.detector.look_period != FollowSettings.look_period:
            return config
        period = float(np.clip(round(seconds / _KEYFRAMES, 1), *_PERIODS))
        return replace(config, detector=replace(config.detector, look_period=period))

    def add(
        self,
        seconds: float,
        view: View | None,
        rgb: np.ndarray | None,
        events: Sequence[Event],
        has_changed: bool,
        is_held: bool,
    ) -> None:
        """After each frame. `view` is None for one that the detector did not report."""
        knowledge, self._seconds = self.chain.knowledge, seconds
        self._events += [replace(event, seconds=seconds) for event in events]
        is_main = view is None or view.frame_id == knowledge.frame_id
        if rgb is not None and is_main and not is_held:
            self.recording.add_frame(seconds, rgb)
        if view and view.is_followed and is_main:
            owners = {t.id: thing for t in view.objects if (thing := knowledge.world.owner_of(t.id, view.frame_id))}
            self.recording.add_view(seconds, view, owners, self.chain.label_logits())
            if is_held and len(self.recording.frames) == 1:
                self.first_view, self._at_start = view, knowledge.state().inquiry
        if not is_held:
            self._held = {thing.name for thing in knowledge.world.objects.values() if thing.is_held}
        if has_changed or events:
            self._steps.add(seconds, knowledge.inquiry)
            for goal, since in self._true_since.items():
                holds = self.answer(goal).truth == TRUE
                self._true_since[goal] = None if not holds else round(seconds, 2) if since is None else since

    def answer(self, goal: str) -> Answer:
        """What the facts now say."""
        inquiry = self.chain.knowledge.inquiry
        return inquiry.all_of(self.literals[goal]) if self.literals[goal] else inquiry.goal(goal)

    def verdict(self, goal: str) -> Verdict:
        if self.literals[goal]:
            verdict = all_of(list(map(self._of_literal, self.literals[goal])))
        else:
            verdict = self._by_facts(self.answer(goal))
        return self.timed(goal, verdict)

    def timed(self, goal: str, verdict: Verdict) -> Verdict:
        """A success that has no time of its own dates from when the facts turned true."""
        since = self._true_since[goal]
        if verdict.outcome == SUCCESS and verdict.seconds is None:
            return replace(verdict, seconds=round(self._seconds, 2) if since is None else since)
        return verdict

    def is_about_sides(self, goal: str) -> bool:
        return any(option.predicate in CAMERA_RELATIVE for each in self.literals[goal] for option in each.options)

    def events(self) -> list[Event]:
        """Call this after `verdict`."""
        return with_hindsight(self._events, self.placings, self._grasps)

    def steps(self) -> list[dict[str, object]]:
        return self._steps.outcomes(self.chain.knowledge.inquiry)

    def _read(self, goal: str) -> list[Literal]:
        """Empty for a goal in the words of the user's problem. People say both `on` and `in` of a tray."""
        knowledge = self.chain.knowledge
        if isinstance(task := knowledge.mapping, Task) and task.checked(goal, task.pddl.objects):
            return []
        literals = [literal.singular(self.chain.config.detector.labels) for literal in knowledge.inquiry.literals(goal)]
        return [each for literal in literals for each in _on_and_in(literal)]

    def _of_literal(self, literal: Literal) -> Verdict:
        """The cues are for one thing that is put on or in another, before one camera that follows them."""
        knowledge, labels = self.chain.knowledge, set(map(plain_label, self.chain.config.detector.labels))
        is_placing = all(
            each.predicate in _RESTING and not each.every and labels.issuperset(map(plain_label, each.triple[::2]))
            for each in literal.options
        )
        if not (is_placing and self._at_start) or knowledge.world.fixed_frame or knowledge.board.outline.blindness:
            return self._by_facts(knowledge.inquiry.all_of([literal]))
        pairs: dict[tuple[str, str], list[Literal]] = {}
        for option in literal.options:
            pairs.setdefault((option.subject, option.object), []).append(replace(option, is_denied=False))
        placing = max(map(self._placing, pairs.values()), key=lambda each: each.verdict.probability)
        self.placings.append(placing)
        return placing.verdict.denied() if literal.is_denied else placing.verdict

    def _placing(self, options: Sequence[Literal]) -> Placing:
        assert self._at_start
        knowledge, (subject, _, target) = self.chain.knowledge, options[0].triple
        predicates = tuple(option.predicate for option in options)
        # Which of the two it is seldom shows in a picture, and hardly matters to whether the thing got there.
        either = Literal(subject, "on", target, alternatives=(Literal(subject, "in", target),))
        truths = (inquiry.all_of([either]).truth for inquiry in (self._at_start, knowledge.inquiry))
        at_start, at_end = (None if truth == UNKNOWN else truth == TRUE for truth in truths)
        signals, grasps = knowledge.world.attachment.signals, self._grasps
        if signals.are_complete:
            grasps = [(self._seconds, None)] if signals.closed else []
        return judge_placing(
            Question(subject, predicates, target, (at_start, at_end), self._last_picture),
            self.recording,
            knowledge.board,
            grasps,
        )

    @cached_property
    def _last_picture(self) -> LastPicture:
        chain, models = self.chain, self.chain.models
        found = next(iter(chain.detectors.values())).detect_once(self.recording.last_frames[-1].rgb)
        return LastPicture(
            self.recording, found, chain.config.relations.rotation, models.detector.checker, models.predictor
        )

    def _by_facts(self, answer: Answer) -> Verdict:
        return verdict_of(answer, self.chain.knowledge.board, self._held)


def _on_and_in(literal: Literal) -> list[Literal]:
    options = [
        replace(option, predicate=predicate)
        for option in literal.options
        for predicate in (option.predicate, *_RESTING * (option.predicate in _RESTING and is_shallow(option.object)))
    ]
    first, *rest = dict.fromkeys(options)
    return (
        [first, *rest] if literal.is_denied and not literal.alternatives else [replace(first, alternatives=tuple(rest))]
    )
