from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..apps.scoring.matching import scored_part
from ..core.errors import InputError
from ..lab.datasets.readers import read_dataset
from ..lab.evaluation.model_report import result_tables, write_model_report
from ..lab.training.comparison import compare
from ..lab.training.recipe import expanded, read_recipe
from .options import positive, write_json
from .train import add_training_arguments, recipe_overrides


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("designs", nargs="+", help="YAML files, or shipped ones such as designs/relativit")
    parser.add_argument("--recipe", required=True, help="what they share, such as paper/rel3d")
    parser.add_argument(
        "--test", type=Path, help="the data set to score on; default: the test split of the first --data"
    )
    parser.add_argument("--seeds", type=positive, default=5)
    parser.add_argument(
        "--fractions", nargs="+", type=float, default=[1.0], help="shares of the training set to sweep over"
    )
    parser.add_argument(
        "--swap-images", action="store_true", help="also count the decisions that flip with another image"
    )
    add_training_arguments(parser)


def run(options: Namespace) -> None:
    names = [Path(design).stem for design in options.designs]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two designs are called {repeated}, and would share a row and a folder; rename one file")
    recipes = {
        name: read_recipe([options.recipe, design], recipe_overrides(options))
        for name, design in zip(names, options.designs, strict=True)
    }
    sources = next(iter(recipes.values())).data
    if not sources or not all(0 < fraction <= 1 for fraction in options.fractions):
        raise InputError("name the training data with --data, and keep --fractions over 0 and at most 1")
    path = options.test or expanded(sources[0].path)
    test = scored_part(read_dataset(path, options.images, options.complete), None if options.test else "test")
    found = compare(
        recipes,
        test,
        options.output,
        options.seeds,
        options.fractions,
        options.swap_images,
        options.device,
        options.workers,
    )
    print(*result_tables(found.results), sep="\n")
    write_json(options.output / "results.json", found.results)
    write_model_report(
        options.output / "report.html", f"Designs compared on {path.name}", found.results, found.mistakes, found.sweep
    )
