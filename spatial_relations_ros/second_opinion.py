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
from .core.view import View
from .facts.model import Fact
from .knowledge import Knowledge
from .labels.opinions import Opinions
from .planning.user_predicates import read_user_predicates
from .verify.cases import Case
from .verify.naming import Namer, Naming
from .verify.schedule import Agenda, Budget, check_settings, share_for_facts
from .verify.settings import VerifierSettings
from .verify.verifier import Outcome, Verifier


class SecondOpinion:
    def __init__(
        self, settings: VerifierSettings, knowledge: Knowledge, run: Callable[[Callable[[], Any]], "Future[Any]"]
    ):
        check_settings(settings)
        self.verifier = Verifier(settings, results_folder() / "replies" if settings.reply_cache else None)
        self.counts: Counter[str] = Counter()
        self.has_failed = False  # Some question got no answer.
        self._settings, self._knowledge, self._run = settings, knowledge, run
        own = read_user_predicates(settings.user_predicates)
        self._questions = own.questions if own else {}
        self._agenda, self._budget, self._namer = Agenda(), Budget(), Namer()
        self._asking: tuple[Case | Naming, Future[Outcome]] | None = None
        self._latest: tuple[Scene, np.ndarray] | None = None

    def consider(self, view: View, rgb: np.ndarray) -> tuple[list[Fact], dict[str, Opinions]]:
        """After each frame: ask what is worth most, if the budget allows. Returns changes, and opinions by camera."""
        self._latest = view.scene, rgb
        if not self._asking and not self.verifier.client.paused:
            self._ask_next(view, rgb)
        if not (self._asking and self._asking[1].done()):
            return [], {}
        (case, answer), self._asking = self._asking, None
        if isinstance(case, Case):
            return self._enter(case, answer.result()), {}
        self.count(answer.result(), case.requests)
        return [], {case.camera: self._namer.opinions(case, answer.result())}

    def _ask_next(self, view: View, rgb: np.ndarray) -> None:
        settings, seconds = self._settings, view.stamp_ns / SECOND
        is_naming = bool(settings.objects and any(settings.predicates) and view.is_followed and view.labels)
        naming = self._namer.due(view) if is_naming else None
        if naming and self._budget.allows(naming.requests, settings.requests_per_minute, seconds):
            self._budget.spend(naming.requests, seconds)
            self._asking = naming, self._run(partial(naming.ask, self.verifier, rgb))
            return
        thresholds = dict(zip(view.prediction.meanings, view.prediction.thresholds.tolist(), strict=True))
        for triple in self._agenda.next(
            self._knowledge.board.snapshot(), thresholds, settings, self._questions, is_naming
        ):
            case = self._case(triple)
            if case and self._budget.allows(case.requests, share_for_facts(settings, is_naming), seconds):
                self._budget.spend(case.requests, seconds)
                self._asking = case, self._run(partial(case.ask, self.verifier, rgb, view.rotation))
                return

    def settle(self, triples: Sequence[Triple]) -> None:
        """Ask about these in the latest frame now, whatever the budget."""
        for case in filter(None, map(self._case, triples)):
            assert self._latest
            self._enter(case, case.ask(self.verifier, self._latest[1], self._latest[0].rotation))

    def count(self, outcome: Outcome, requests: int) -> None:
        tokens = outcome.prompt_tokens + outcome.completion_tokens
        self.counts.update({outcome.verdict: 1, "requests": requests, "tokens": tokens})
        if outcome.server_failed:
            self.has_failed = True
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
            return self._knowledge.attach(case.evidence(outcome))
        return []
