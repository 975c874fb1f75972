from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..apps.reports.tables import table_of
from ..core.errors import InputError
from ..lab.training.adaptation import verdict
from ..lab.training.recipe import read_recipe
from ..lab.training.trainer import MODEL_FILE, train
from .options import add_data, add_overrides, positive


def add_training_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--data", nargs="+", default=[], help="data sets, in place of the recipe's")
    add_data(parser)
    parser.add_argument("--views", type=positive, default=2, help="augmented views of each image for a frozen backbone")
    parser.add_argument("--output", type=Path, required=True, help="the run's folder; running again resumes")
    add_overrides(parser, "epochs=3 or 'backbone={name: vit_base_patch16_224, source: dino.pth}'")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--workers", type=int, default=0, help="processes that load images")


def recipe_overrides(options: Namespace) -> dict[str, Any]:
    common = {"images": str(options.images or ""), "complete": options.complete, "views": options.views}
    return ({"data": [{"path": path, **common} for path in options.data]} if options.data else {}) | dict(options.set)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("recipes", nargs="*", help="YAML files, or shipped ones such as paper/rel3d designs/relativit")
    parser.add_argument(
        "--from",
        dest="start",
        nargs="?",
        const="default",
        metavar="MODEL",
        help="adapt this model; default: the shipped one",
    )
    parser.add_argument("--cache", type=Path, help="folder for a frozen backbone's features, to share between runs")
    add_training_arguments(parser)


def run(options: Namespace) -> None:
    if not options.recipes and not options.start:
        raise InputError("name a recipe, or a model to adapt with --from")
    start = {"start_from": options.start} if options.start else {}
    recipe = read_recipe(options.recipes or ["adapt"], start | recipe_overrides(options))
    report = train(recipe, options.output, options.device, options.cache, options.workers)
    for source, after in report.get("after", {}).items():
        if report["before"]:
            before = report["before"][source]
            after = {
                name: {
                    f"{key}_{when}": row[key]
                    for key in ("f1", "ap")
                    for when, row in (("before", before[name]), ("after", scores))
                }
                | {"true": scores["true"]}
                for name, scores in after.items()
            }
        print(
            table_of(f"Held-out sequences of {source} (%)", "predicate", after)
            if after
            else f"Nothing of {source} was held out, so it has no scores."
        )
        if report["before"] and report["after"][source]:
            print(
                verdict(
                    f"held-out frames of {source}", recipe.start_from, report["before"][source], report["after"][source]
                )
            )
    if general := report.get("general"):
        print(verdict("general scenes", recipe.start_from, general["before"], general["after"]))
        if general["share"] < 1:
            print(
                f"It keeps {general['share']:.0%} of what training changed, as more would mend none of your labels "
                "or cost too much elsewhere. "
                "For a model that serves only this rig, add --set most_forgotten=100."
            )
    if report:
        print(options.output / MODEL_FILE)
