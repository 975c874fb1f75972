from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from ..apps.reports.html import Report, jpeg_of
from ..apps.scoring.matching import scored_part
from ..core.settings import from_mapping
from ..lab.datasets.readers import read_dataset
from ..lab.evaluation.vlm_benchmark import ReplyLog, ask_all, model_answers, trial_figures, vlm_tables
from ..lab.evaluation.vlm_questions import balanced_questions, read_questions
from ..models.predictor import Predictor
from ..verify.methods import parse_method
from ..verify.pictures import picture
from ..verify.settings import ClientSettings
from .options import add_data, add_settings, given_settings, positive, write_json


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--questions", type=Path, help="JSON Lines with image, text and label")
    source.add_argument("--data", type=Path, help="a labelled data set to draw balanced questions from")
    add_data(parser)
    parser.add_argument(
        "--output", type=Path, required=True, help="folder for replies, figures and the report; a rerun resumes"
    )
    parser.add_argument(
        "--count", type=positive, help="how many questions; default: the whole file, or 100 from a data set"
    )
    parser.add_argument(
        "--predicates", nargs="+", default=["on", "in", "above", "in_front_of"], help="to draw questions about"
    )
    parser.add_argument(
        "--methods", nargs="+", default=["vanilla", "structured", "bidirectional", "transitivity", "combined"]
    )
    parser.add_argument("--trials", type=positive, default=1)
    parser.add_argument("--concurrency", type=positive, default=4)
    parser.add_argument(
        "--paper-mode",
        action="store_true",
        help="unmarked images, the yes or no alone, no answer is wrong, and the paper's sampling",
    )
    parser.add_argument("--model", help="the model that verdicts would overrule; default: the shipped one")
    add_settings(parser, ClientSettings, required=("base_url", "vlm"))


def run(options: Namespace) -> None:
    sampling = {"temperature": 1e-15, "top_p": 1e-15} if options.paper_mode else {}
    settings, model = from_mapping(ClientSettings, sampling | given_settings(options, ClientSettings), "--"), None
    if options.questions:
        items = read_questions(options.questions, options.images)[: options.count]
    else:
        dataset = scored_part(read_dataset(options.data, options.images, options.complete))
        items = balanced_questions(dataset, options.predicates, options.count or 100)
        model = model_answers(Predictor.load(options.model), items)
    log, truth = ReplyLog(options.output / "replies.jsonl"), np.array([item.truth for item in items])
    outcomes = ask_all(items, options.methods, options.trials, settings, options.paper_mode, log, options.concurrency)
    figures = {
        name: [trial_figures(trial, truth, options.paper_mode, settings, model) for trial in trials]
        for name, trials in outcomes.items()
    }
    write_json(options.output / "results.json", figures)

    report = Report(f"{settings.vlm} on {len(items)} questions")
    for table in vlm_tables(figures, options.paper_mode):
        print(table)
        report.table(table)
    for name, trials in outcomes.items():
        wrong = [
            (item, outcome) for item, outcome in zip(items, trials[0], strict=True) if outcome.answer != item.truth
        ][:4]
        if wrong:
            report.section(f"Wrong or unanswered: {name}")
        for item, outcome in wrong:
            question = item.question(parse_method(name), not options.paper_mode)
            caption = (
                f"{question.text} Truly {'yes' if item.truth else 'no'}; {outcome.verdict}.\n{outcome.reply[:700]}"
            )
            report.pictures([(jpeg_of(picture(question, settings.image_size)[0]), caption)])
    report.write(options.output / "report.html")
