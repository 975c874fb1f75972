import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..apps.replay.explain import Explanation
from ..apps.replay.outputs import Events, Facts, Frames, Output, Records, ResultBag, Video
from ..apps.replay.player import Player
from ..apps.replay.run import replay, replay_tables, score_alike, write_replay_report
from ..apps.replay.sources import is_footage, open_source
from ..config import Config, read_config
from ..core.errors import InputError, SpatialRelationsError
from ..core.outputs import guard_outputs
from .chain_options import chain_from
from .options import (
    add_chain,
    add_overwrite,
    add_reading,
    chain_overrides,
    source_path,
    write_json,
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "bag", type=source_path, metavar="SOURCE", help="a ROS 1 or ROS 2 bag, a video, or a folder of images"
    )
    add_chain(parser)
    add_reading(parser)

    group = parser.add_argument_group("what to write")
    group.add_argument(
        "--facts", type=Path, help="the fact state after each frame, as JSON Lines; - for standard output"
    )
    group.add_argument("--output", type=Path, help="each frame's own relations, as JSON Lines; - for standard output")
    group.add_argument("--events", type=Path, help="what was found, picked, placed and lost, as JSON Lines")
    group.add_argument("--all", action="store_true", help="also list the relations that do not hold")
    group.add_argument("--output-bag", type=Path, help="a new MCAP bag with relations, facts and the overlay")
    group.add_argument("--video", type=Path, help="the overlay as .mp4 (H.264) or .avi")
    group.add_argument("--frames", type=Path, help="a folder of frames and their records, to correct and train on")
    group.add_argument("--report", type=Path, help="one HTML file")
    group.add_argument("--json", type=Path, help="the figures")
    group.add_argument(
        "--explain", nargs=3, metavar=("SUBJECT", "PREDICATE", "OBJECT"), help="plot one relation over time"
    )
    group.add_argument(
        "--plot", type=Path, default=Path("explain.png"), help="where that plot goes (default: %(default)s)"
    )
    add_overwrite(parser)

    group = parser.add_argument_group("scoring")
    group.add_argument("--labels", type=Path, help="scene records with stamp_ns")
    group.add_argument("--compare", metavar="MODEL_OR_CONFIG", help="replay again with this model or .yaml file")
    group.add_argument(
        "--fail-under", type=float, metavar="F1", help="exit with 1 if the mean F1, in per cent, is lower"
    )


def run(options: Namespace) -> int:
    overrides, (config, selection) = chain_overrides(options), chain_from(options)
    _check(options, config)
    configs = {options.config.name if options.config else config.relations.model: config}
    if other := options.compare:
        is_config = Path(other).suffix in (".yaml", ".yml")
        configs[f"{other} (2)" if other in configs else other] = (
            read_config(Path(other), overrides)
            if is_config
            else read_config(options.config, overrides | {"model": other})
        )
    configs = {name: replace(each, store=options.store) for name, each in configs.items()}
    needs_pixels = any((options.output_bag, options.video, options.frames, options.report))
    results = {}
    with open_source(options.bag, options.fps) as bag:
        for number, (name, config) in enumerate(configs.items()):
            outputs = () if number else _outputs(options)
            results[name] = result = replay(
                Player(bag, config, selection, needs_pixels), outputs, options.labels, bool(options.report)
            )
            frames = result.figures["overall"]["frames"]
            timing = f"{frames} frames in {result.seconds:.1f} s, {result.model_seconds:.1f} s of it in the model."
            print(*dict.fromkeys(bag.damage), *result.warnings, timing, sep="\n", file=sys.stderr)
            if result.interrupted:
                raise KeyboardInterrupt
    score_alike(results.values())
    told = sys.stderr if "-" in (str(options.output), str(options.facts), str(options.events)) else sys.stdout
    tables, first = replay_tables(results) if options.labels or options.compare else [], next(iter(results.values()))
    print(*tables, first.story, f"At the end: {first.last_words}", sep="\n", file=told)
    if options.report:
        write_replay_report(options.report, options.bag, results, bag.damage)
    if options.json:
        write_json(options.json, {name: result.figures for name, result in results.items()})
    score = next(iter(results.values())).figures["overall"].get("mean_f1") or 0.0
    if options.fail_under is not None and score < options.fail_under:
        raise SpatialRelationsError(f"the mean F1 is {score:.1f}, under the {options.fail_under:g} of --fail-under")
    return 0


def _check(options: Namespace, config: Config) -> None:
    if options.as_recorded and is_footage(options.bag):
        raise InputError("--as-recorded needs a bag with recorded relations")
    if options.fail_under is not None and not options.labels:
        raise InputError("--fail-under needs --labels")
    if options.explain and options.plot.suffix not in (".png", ".svg", ".pdf"):
        raise InputError(f"cannot write {options.plot}: end the name with .png, .svg or .pdf")
    if options.report or options.explain:
        import matplotlib  # noqa: F401  (a missing extra should fail now, not after the replay)
    if options.labels:
        import sklearn  # noqa: F401
    written = [
        options.output,
        options.facts,
        options.events,
        options.output_bag,
        options.video,
        options.frames,
        options.report,
        options.json,
        options.explain and options.plot,
    ]
    read = [options.bag, options.labels, options.config, options.objects, options.compare, options.model]
    guard_outputs(written, [*read, *config.files], options.overwrite)


def _outputs(options: Namespace) -> Iterator[Output]:
    if options.explain:
        yield Explanation(tuple(options.explain), options.plot)
    if options.video:
        yield Video(options.video)
    if options.output_bag:
        yield ResultBag(options.output_bag)
    if options.output:
        yield Records(options.output, options.all)
    if options.facts:
        yield Facts(options.facts)
    if options.events:
        yield Events(options.events)
    if options.frames:
        yield Frames(options.frames, options.bag.resolve().stem)
