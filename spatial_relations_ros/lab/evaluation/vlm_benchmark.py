"""The benchmark of the constraint-aware prompting paper."""

import hashlib
import json
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import ttest_ind
from tqdm import tqdm

from ...apps.reports.tables import Table, spread, table_of
from ...apps.scoring.metrics import decision_scores
from ...core.errors import SpatialRelationsError
from ...core.files import read_text
from ...core.predicates import PREDICATES, columns
from ...facts.model import CONFIRMED, UNVERIFIED
from ...io.photos import read_photo
from ...models.predictor import Predictor
from ...verify.methods import parse_method
from ...verify.settings import ClientSettings
from ...verify.verifier import Outcome, Verifier
from .vlm_questions import Item

Outcomes = dict[str, list[list[Outcome]]]  # by method, trial and question


class ReplyLog:
    """Replies on disk as they come, so that a stopped run pays for none twice."""

    def __init__(self, path: Path):
        self._path, self._lock = path, threading.Lock()
        self.saved: dict[str, Outcome] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        for line in read_text(path).split("\n") if path.exists() else ():
            with suppress(json.JSONDecodeError):  # a line that a kill cut short is asked again
                entry = json.loads(line)
                self.saved[entry["key"]] = Outcome(**entry["outcome"])

    def add(self, key: str, outcome: Outcome, **about: Any) -> None:
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps({"key": key, **about, "outcome": asdict(outcome)}))


def ask_all(
    items: Sequence[Item],
    methods: Sequence[str],
    trials: int,
    settings: ClientSettings,
    paper_mode: bool,
    log: ReplyLog,
    concurrency: int,
) -> Outcomes:
    verifier, parsed = Verifier(settings), {name: parse_method(name) for name in methods}
    template = read_text(Path(settings.template).expanduser()) if settings.template else ""
    # Only what changes a reply belongs in its key.
    shaping = replace(
        settings,
        base_url="",
        api_key_variable="",
        timeout=1,
        retries=0,
        pause=0,
        input_price=0,
        output_price=0,
        template=template,
    )

    def ask(job: tuple[str, int, Item]) -> Outcome:
        name, trial, item = job
        question = item.question(parsed[name], marked=not paper_mode)
        about = repr((parsed[name], trial, question.text, question.marked, shaping))
        key = hashlib.sha256(item.image.read_bytes() + about.encode()).hexdigest()[:24]
        if key in log.saved:
            return log.saved[key]
        outcome = verifier.verify(question, parsed[name])
        if not outcome.server_failed:
            log.add(
                key, outcome, method=name, trial=trial, image=item.image.name, question=question.text, truth=item.truth
            )
        return outcome

    jobs = list(product(methods, range(trials), items))
    pool = ThreadPoolExecutor(concurrency)
    try:
        outcomes = list(tqdm(pool.map(ask, jobs), "asking", len(jobs), unit="question", disable=None))
    finally:
        pool.shutdown(cancel_futures=True)
    if failed := [outcome for outcome in outcomes if outcome.server_failed]:
        raise SpatialRelationsError(
            f"{len(failed)} of {len(jobs)} questions got no reply ({failed[0].reason}); run again to ask only those"
        )
    answers = iter(outcomes)
    return {name: [[next(answers) for _ in items] for _ in range(trials)] for name in methods}


def model_answers(predictor: Predictor, items: Sequence[Item]) -> np.ndarray:
    column, answers = columns(predictor.runtime.spec.meanings), []
    for item in items:
        assert item.example
        s, o, ours = item.cell
        holds = predictor.predict(read_photo(item.image), item.example.boxes, labels=item.example.names).holds
        answers.append(PREDICATES[ours] in column and holds[s, o, column[PREDICATES[ours]]])
    return np.array(answers, bool)


def trial_figures(
    outcomes: Sequence[Outcome], truth: np.ndarray, paper_mode: bool, settings: ClientSettings, model: np.ndarray | None
) -> dict[str, Any]:
    answers = [
        o.answer if paper_mode else None if o.verdict == UNVERIFIED else o.verdict == CONFIRMED for o in outcomes
    ]
    answered, said = np.array([a is not None for a in answers]), np.array([bool(a) for a in answers])
    scores = (
        decision_scores(np.where(answered, said, ~truth), truth)
        if paper_mode
        else decision_scores(said[answered], truth[answered])
    )
    tokens = sum(o.prompt_tokens for o in outcomes), sum(o.completion_tokens for o in outcomes)
    figures = scores | {
        "unanswered": 100 * float((~answered).mean()),
        "tokens": sum(tokens),
        "cost": settings.cost(*tokens),
    }
    if model is None:
        return figures
    overruled = answered & (said != model)
    return figures | {
        "model_accuracy": 100 * float((model == truth).mean()),
        "overruled_accuracy": 100 * float((np.where(answered, said, model) == truth).mean()),
        "helped": int((overruled & (said == truth)).sum()),
        "hurt": int((overruled & (said != truth)).sum()),
    }


def p_value(better: Sequence[float | None], worse: Sequence[float | None]) -> float | None:
    """One-sided t-test over trials. It says nothing when the trials are too few, or all alike."""
    if None in (*better, *worse) or min(len(better), len(worse)) < 2 or len(set(better)) == len(set(worse)) == 1:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about lost precision, when one method's trials are all alike
        return float(ttest_ind(better, worse, alternative="greater").pvalue)


def vlm_tables(figures: dict[str, list[dict[str, Any]]], paper_mode: bool) -> list[Table]:
    def rows(*keys: str) -> dict[str, dict[str, Any]]:
        return {
            name: {key: spread([trial[key] for trial in trials]) for key in keys} for name, trials in figures.items()
        }

    scores = rows("accuracy", "precision", "recall", "f1", "unanswered")
    for name, trials in figures.items():
        costs = [trial["cost"] for trial in trials]
        scores[name] |= {
            "tokens": sum(trial["tokens"] for trial in trials),
            "cost": None if None in costs else f"{sum(costs):.4f}",
        }
    note = (
        "No answer counts as wrong."
        if paper_mode
        else "Scores are over the answered questions; a self-contradiction is unanswered."
    )
    tables = [table_of("Methods (%)", "method", scores, note)]
    first = next(iter(figures.values()))
    if len(figures) > 1 and len(first) > 1:
        accuracy = {name: [trial["accuracy"] for trial in trials] for name, trials in figures.items()}
        chances = {
            a: {b: None if a == b or (p := p_value(accuracy[a], accuracy[b])) is None else f"{p:.3f}" for b in figures}
            for a in figures
        }
        tables.append(
            table_of("One-sided t-test", "method", chances, "p-value for the row being more accurate than the column.")
        )
    if "helped" in first[0]:
        overruling = rows("model_accuracy", "overruled_accuracy", "helped", "hurt")
        tables.append(
            table_of(
                "If verdicts overruled the model",
                "method",
                overruling,
                "Turn overrule on only if it helps more often than it hurts.",
            )
        )
    return tables
