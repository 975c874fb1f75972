"""One relation over time: its probability, its threshold, the rule that overrode it, and the fact."""

from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.files import replacing
from ...core.predicates import CONVERSE, EXCLUSIVE, PREDICATES, UNKNOWN, columns
from ...core.scene import Prediction, Triple
from ...facts.model import FALSE, TRUE, TRUTH_NAMES
from ..reports.html import new_figure
from .player import Step


def overriding_rule(prediction: Prediction, s: int, o: int, predicate: str) -> str:
    """Why the decision is not simply the probability against its threshold; empty if it is."""
    column, holds = columns(prediction.meanings), prediction.holds
    own = column[predicate]
    if holds[s, o, own] == (prediction.probabilities[s, o, own] >= prediction.thresholds[own]):
        return ""
    if predicate == "under":
        return "follows on and above"
    if predicate in CONVERSE:
        return f"must agree with {CONVERSE[predicate]} the other way"
    rivals = [
        (name, way) for name in EXCLUSIVE if name in column for way in ((s, o), (o, s)) if holds[(*way, column[name])]
    ]
    return next(
        (f"{name}{'' if way == (s, o) else ' the other way'} had the larger margin" for name, way in rivals),
        "a rival had the larger margin",
    )


class Explanation:
    """Objects are given by name (cup_1), by the detector's id, or by a label that only one of them has."""

    def __init__(self, triple: Triple, path: Path):
        if triple[1] not in PREDICATES:
            raise InputError(f"there is no predicate {triple[1]!r}; known: {', '.join(PREDICATES)}")
        self._triple, self._path = triple, path
        self._rows: list[tuple[float, float, float, str, int]] = []
        self._names: dict[str, str] = {}
        self._known: set[str] = set()

    def add(self, step: Step) -> None:
        scene, state, (subject, predicate, other) = step.scene, step.state, self._triple
        self._known.update(state.names)
        s, o = self._find(subject, step), self._find(other, step)
        chance, threshold, rule = np.nan, np.nan, ""
        if (column := columns(scene.prediction.meanings).get(predicate)) is not None:
            threshold = scene.prediction.thresholds[column]
            if s is not None and o is not None and s != o:
                chance, rule = (
                    scene.prediction.probabilities[s, o, column],
                    overriding_rule(scene.prediction, s, o, predicate),
                )
        ends = self._names.get(subject, subject), self._names.get(other, other)
        named = set(ends) <= set(state.names) and ends[0] != ends[1]
        self._rows.append(
            (
                step.seconds,
                chance,
                threshold,
                rule,
                state.board.query((ends[0], predicate, ends[1]))[0].truth if named else UNKNOWN,
            )
        )

    def close(self) -> None:
        if not self._rows:
            return
        seconds, chances, thresholds, rules, truths = map(np.array, zip(*self._rows, strict=True))
        if np.isnan(chances).all():
            raise InputError(
                f"no frame judges `{' '.join(self._triple)}`; known objects: {', '.join(sorted(self._known)) or 'none'}"
            )
        figure = new_figure(10, 5)
        top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 1))
        top.plot(seconds, chances, ".-", label="probability (a gap: not detected)")
        top.plot(seconds, thresholds, "k--", label="threshold")
        for rule in sorted(set(rules) - {""}):
            top.plot(seconds[rules == rule], chances[rules == rule], "x", markersize=9, label=f"overridden: {rule}")
        top.set(title=" ".join(self._triple), ylim=(-0.03, 1.03), ylabel="probability")
        figure.legend(loc="outside lower center", ncols=3)
        order = [FALSE, UNKNOWN, TRUE]
        bottom.step(seconds, [order.index(truth) for truth in truths], where="post", color="tab:green")
        bottom.set_yticks(range(3), [TRUTH_NAMES[truth] for truth in order])
        bottom.set(xlabel="seconds into the bag", ylabel="fact", ylim=(-0.3, 2.3))
        with replacing(self._path) as scratch:
            figure.savefig(scratch, dpi=110)

    def _find(self, wanted: str, step: Step) -> int | None:
        objects = step.scene.objects
        names = [step.state.name_of(item.id, step.scene.frame_id) for item in objects]
        for keys in (names, [item.id for item in objects], [item.label for item in objects]):
            if keys.count(wanted) == 1:
                position = keys.index(wanted)
                if name := names[position]:
                    self._names[wanted] = name
                return position
        return None
