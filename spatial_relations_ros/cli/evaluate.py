from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..apps.scoring.matching import score_model, score_records, scored_part
from ..core.outputs import guard_outputs
from ..core.settings import from_mapping
from ..lab.datasets.readers import read_dataset
from ..lab.evaluation.model_report import figures_of, result_tables, worst_mistakes, write_model_report
from ..seeing.pipeline import ModelSettings
from .options import add_data, add_overwrite, add_published, add_settings, given_settings, published_from, write_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="scene records, SGDET-Annotate, SpatialSense, SpatialSense+ or Rel3D")
    add_data(parser)
    parser.add_argument(
        "--split", choices=("train", "valid", "test", "all"), help="default: test, if the data set has splits"
    )
    parser.add_argument(
        "--model", dest="models", nargs="+", default=[], help="names or paths; default: the shipped model"
    )
    parser.add_argument(
        "--predictions", type=Path, nargs="+", default=[], help="another program's output, as scene records"
    )
    parser.add_argument(
        "--swap-images", action="store_true", help="also count the decisions that flip with another image"
    )
    parser.add_argument("--json", type=Path, help="write the figures here")
    parser.add_argument("--report", type=Path, help="write one HTML file here")
    add_overwrite(parser)
    add_settings(parser, ModelSettings, without=("model",))
    add_published(parser)


def run(options: Namespace) -> None:
    read = [options.data, *options.predictions, *(options.models or ())]
    guard_outputs([options.json, options.report], read, options.overwrite)
    dataset = scored_part(read_dataset(options.data, options.images, options.complete), options.split)
    scored = [score_records(path, dataset) for path in options.predictions]
    for name in options.models or ([] if scored else ["default"]):
        # The authors' checkpoints follow the order of the annotation file.
        published = (
            published_from(options) | {"predicates": options.predicates or dataset.predicates}
            if name.endswith(".pth")
            else {}
        )
        predictor = from_mapping(ModelSettings, given_settings(options, ModelSettings) | {"model": name}, "--").load(
            **published
        )
        scored.append(score_model(name, predictor, dataset, options.swap_images))
    results = {item.name: [figures_of(item)] for item in scored}
    print(*result_tables(results), sep="\n")
    if options.json:
        write_json(options.json, results)
    if options.report:
        write_model_report(
            options.report,
            f"Scores on {options.data.resolve().name}",
            results,
            {item.name: worst_mistakes(item) for item in scored},
        )
