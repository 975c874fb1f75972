"""The verifier within one process's chain. Its budget goes by the frames' stamps, as a robot's would."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .core.errors import FactError
from .core.files import results_folder
from .core.scene import SECOND, Scene, Triple
from .facts.model import Fact
from .knowledge import Knowledge
from .planning.user_predicates import read_user_predicates
from .verify.cases import Case
from .verify.schedule import Agenda, Budget, check_settings
from .verify.settings import VerifierSettings
from .verify.verifier import Outcome, Verifier


class SecondOpinion:
    def __init__(
        self, settings: VerifierSettings, knowledge: Knowledge, run: Callable[[Callable[[], Any]], "Future[Any]"]
    ):
        check_settings(settings)
        self.verifier = Verifier(settings, results_folder() / "replies" if settings.reply_cache else None)
        self.counts: Counter[str] = Counter()
        self._settings, self._knowledge, self._run = settings, knowledge, run
        own = read_user_predicates(settings.user_predicates)
        self._questions = own.questions if own else {}
        self._agenda, self._budget = Agenda(), Budget()
        self._asking: tuple[Case, Future[Outcome]] | None = None
        self._latest: tuple[Scene, np.ndarray] | None = None

    def consider(self, scene: Scene, rgb: np.ndarray) -> list[Fact]:
        """After each frame: ask about the most doubtful thing in it, if the budget allows."""
        self._latest, snapshot = (scene, rgb), self._knowledge.board.snapshot()
        thresholds = dict(zip(scene.prediction.meanings, scene.prediction.thresholds.tolist(), strict=True))
        is_free = not self._asking and not self.verifier.client.paused
        for triple in self._agenda.next(snapshot, thresholds, self._settings, self._questions) if is_free else ():
            case, seconds = self._case(triple), scene.stamp_ns / SECOND
            if case and self._budget.allows(case.requests, self._settings.requests_per_minute, seconds):
                self._budget.spend(case.requests, seconds)
                self._asking = case, self._run(partial(case.ask, self.verifier, rgb, scene.rotation))
                break
        if not (self._asking and self._asking[1].done()):
            return []
        (case, answer), self._asking = self._asking, None
        return self._enter(case, answer.result())

    def settle(self, triples: Sequence[Triple]) -> None:
        """Ask about these in the latest frame now, whatever the budget."""
        for case in filter(None, map(self._case, triples)):
            assert self._latest
            self._enter(case, case.ask(self.verifier, self._latest[1], self._latest[0].rotation))

    def count(self, outcome: Outcome, requests: int) -> None:
        tokens = outcome.prompt_tokens + outcome.completion_tokens
        self.counts.update({outcome.verdict: 1, "requests": requests, "tokens": tokens})
        if outcome.server_failed:
            self._knowledge.world.notice(f"the verifier gave no answer: {outcome.reason}")

    def _case(self, triple: Triple) -> Case | None:
        """None if the latest frame does not show its objects."""
        try:
            texts = {name: question.ask for name, question in self._questions.items()}
            case = Case.of(triple, self._knowledge.board.outline, self._settings.method, texts)
        except FactError:
            return None
        return case if self._latest and case.stamp_ns == self._latest[0].stamp_ns else None

    def _enter(self, case: Case, outcome: Outcome) -> list[Fact]:
        self.count(outcome, case.requests)
        if not outcome.server_failed:
            self._agenda.note_asked(case.epoch, case.triple, case.revision)
        with suppress(FactError):  # the fact has changed since the question
            return self._knowledge.attach(case.verdict(outcome))
        return []
