"""Results of models on a data set, as tables, JSON and HTML."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...apps.reports.html import Report, jpeg_of, new_figure
from ...apps.reports.tables import Table, spread, table_of
from ...apps.scoring.matching import Scored
from ...apps.scoring.metrics import calibration_error, mean_of, scores_by_predicate, summary
from ...core.predicates import UNKNOWN
from ...core.scene import Relation, SceneObject
from ...drawing.overlay import draw_relations
from ...io.photos import read_photo

Results = Mapping[str, Sequence[Mapping[str, Any]]]  # for each model, `figures_of` each of its seeds


def figures_of(scored: Scored) -> dict[str, Any]:
    judged = scored.judged
    known = judged.labels != UNKNOWN
    error = calibration_error(judged.probabilities[known], judged.labels[known])
    overall = summary(judged) | {"calibration_error": None if error is None else 100 * error}
    if pairs := [scored.examples[index].pair for index in scored.rows[:, 0]] if scored.examples[0].pair else []:
        wrong = {pair for pair, row in zip(pairs, known & (judged.said != judged.labels), strict=True) if row.any()}
        overall["both_halves_right"] = 100 * (1 - len(wrong) / len(set(pairs)))
    return {
        "overall": overall | ({} if scored.flipped is None else {"flipped": scored.flipped}),
        "predicates": scores_by_predicate(judged),
    }


def result_tables(results: Results) -> list[Table]:
    overall = {
        name: {key: spread([run["overall"][key] for run in runs]) for key in runs[0]["overall"]}
        for name, runs in results.items()
    }
    tables = [
        table_of("Overall (%)", "model", overall, "Accuracy and AP are means over predicates; F1 is over all labels.")
    ]
    if len(results) == 1 and len(runs := next(iter(results.values()))) == 1:
        return [*tables, table_of("By predicate (%)", "predicate", runs[0]["predicates"])]
    for measure, title in (("accuracy", "Accuracy"), ("ap", "AP")):
        rows = {
            name: {p: spread([run["predicates"][p][measure] for run in runs]) for p in runs[0]["predicates"]}
            for name, runs in results.items()
        }
        tables.append(table_of(f"{title} by predicate (%)", "model", rows))
    return tables


def write_model_report(
    path: Path,
    title: str,
    results: Results,
    mistakes: Mapping[str, Sequence[tuple[bytes, str]]],
    sweep: Mapping[str, Mapping[float, float]] | None = None,
) -> None:
    report = Report(title)
    for table in result_tables(results):
        report.table(table)
    report.section("F1 by predicate")
    report.plot(_bars(results), "F1 of each model for each predicate")
    if sweep:
        figure = new_figure(7, 4)
        axes = figure.subplots()
        for name, points in sweep.items():
            axes.plot(
                [100 * share for share in sorted(points)], [points[share] for share in sorted(points)], "o-", label=name
            )
        axes.set(xlabel="share of the training set (%)", ylabel="F1 (%)")
        axes.legend()
        report.section("Size of the training set")
        report.plot(figure, "F1 against the share of the training set")
    for name, pictures in mistakes.items():
        if pictures:
            report.section(f"Worst mistakes of {name}", "The most confident wrong answer in each of these images.")
            report.pictures(pictures)
    report.write(path)


def worst_mistakes(scored: Scored, count: int = 8) -> list[tuple[bytes, str]]:
    judged, pictures, shown = scored.judged, list[tuple[bytes, str]](), set[int]()
    error = np.where(
        (judged.labels != UNKNOWN) & (judged.said != judged.labels), np.abs(judged.probabilities - judged.labels), 0
    )
    for row in np.argsort(-error.max(1), kind="stable"):
        (index, s, o), column = scored.rows[row], error[row].argmax()
        if len(pictures) == count or not error[row, column]:
            break
        example = scored.examples[index]
        if index in shown or example.image is None:
            continue
        shown.add(index)
        ends = [
            SceneObject(f"{example.names[i]}_{i}", example.names[i], tuple(example.boxes[i].tolist())) for i in (s, o)
        ]
        relation = Relation(ends[0].id, judged.predicates[column], ends[1].id)
        caption = f"{example.image.name}: {example.names[s]} {relation.predicate} {example.names[o]}\n"
        truth = "true" if judged.labels[row, column] else "false"
        caption += f"labelled {truth}, probability {judged.probabilities[row, column]:.2f}"
        pictures.append(
            (jpeg_of(draw_relations(read_photo(example.image), ends, [relation], everything=True)), caption)
        )
    return pictures


def _bars(results: Results) -> Any:
    predicates = list(dict.fromkeys(name for runs in results.values() for name in runs[0]["predicates"]))
    figure, width = new_figure(10, 4), 0.8 / len(results)
    axes = figure.subplots()
    for number, (name, runs) in enumerate(results.items()):
        heights = [mean_of(run["predicates"].get(p, {}).get("f1") for run in runs) or 0 for p in predicates]
        axes.bar(np.arange(len(predicates)) - 0.4 + (number + 0.5) * width, heights, width, label=name)
    axes.set_xticks(range(len(predicates)), predicates, rotation=30, ha="right")
    axes.set(ylabel="F1 (%)", ylim=(0, 100))
    figure.legend(loc="outside right upper")
    return figure
