import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from ..apps.replay.explain import Explanation
from ..apps.replay.outputs import Facts, Frames, Output, Records, ResultBag, Video
from ..apps.replay.player import Player, Selection
from ..apps.replay.run import replay, replay_tables, write_replay_report
from ..config import read_config
from ..core.errors import InputError, SpatialRelationsError
from ..core.files import refuse_to_overwrite
from ..core.records import Record
from ..io.bags.reader import Bag, bag_files
from ..io.box_files import read_boxes
from ..io.videos import VIDEO_SUFFIXES, Footage, photos_in
from ..seeing.pipeline import ModelSettings
from .options import (
    add_classes,
    add_overrides,
    add_overwrite,
    add_settings,
    given_classes,
    given_settings,
    positive,
    write_json,
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="SOURCE", help="a ROS 1 or ROS 2 bag, a video, or a folder of images")
    add_classes(parser)
    parser.add_argument(
        "--objects", type=Path, metavar="RECORD", help="follow these labelled boxes, from its stamp_ns on"
    )
    parser.add_argument("--config", type=Path, help="the nodes' parameter file")
    add_overrides(parser, "pairing=latest or thresholds.on=0.6")
    add_settings(parser, ModelSettings)

    group = parser.add_argument_group("what to read")
    for topic in ("image", "detections", "relations"):
        group.add_argument(f"--{topic}-topic", metavar="TOPIC", help="needed only if the bag has several")
    group.add_argument("--start", type=float, default=0.0, help="seconds from the start of the bag")
    group.add_argument("--end", type=float, help="likewise")
    group.add_argument("--fps", type=float, default=10.0, help="for a folder of images (default: %(default)s)")
    group.add_argument("--stride", type=positive, default=1, help="take every Nth frame")
    group.add_argument("--detect", action="store_true", help="use the bundled detector even if the bag has detections")
    group.add_argument("--as-recorded", action="store_true", help="rebuild the facts from the bag's own relations")

    group = parser.add_argument_group("what to write")
    group.add_argument(
        "--facts", type=Path, help="the fact state after each frame, as JSON Lines; - for standard output"
    )
    group.add_argument("--output", type=Path, help="each frame's own relations, as JSON Lines; - for standard output")
    group.add_argument("--all", action="store_true", help="also list the relations that do not hold")
    group.add_argument("--output-bag", type=Path, help="a new MCAP bag with relations, facts and the overlay")
    group.add_argument("--video", type=Path, help="the overlay as .mp4 or .avi")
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
    _check(options)
    overrides = dict(options.set) | given_settings(options, ModelSettings) | given_classes(options)
    config = read_config(options.config, overrides)
    configs = {options.config.name if options.config else config.relations.model: config}
    if other := options.compare:
        is_config = Path(other).suffix in (".yaml", ".yml")
        configs[f"{other} (2)" if other in configs else other] = (
            read_config(Path(other), overrides)
            if is_config
            else read_config(options.config, overrides | {"model": other})
        )
    selection = Selection(**given_settings(options, Selection), shown=_shown(options.objects))
    selection = replace(selection, detect=selection.detect or "classes" in overrides)
    needs_pixels = any((options.output_bag, options.video, options.frames, options.report))
    results = {}
    with _opened(options) as bag:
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
    told = sys.stderr if "-" in (str(options.output), str(options.facts)) else sys.stdout
    print(*replay_tables(results), f"At the end: {next(iter(results.values())).last_words}", sep="\n", file=told)
    if options.report:
        write_replay_report(options.report, options.bag, results, bag.damage)
    if options.json:
        write_json(options.json, {name: result.figures for name, result in results.items()})
    score = next(iter(results.values())).figures["overall"].get("mean_f1") or 0.0
    if options.fail_under is not None and score < options.fail_under:
        raise SpatialRelationsError(f"the mean F1 is {score:.1f}, under the {options.fail_under:g} of --fail-under")
    return 0


def _opened(options: Namespace) -> AbstractContextManager[Bag | Footage]:
    path = options.bag
    is_footage = (not bag_files(path) and photos_in(path)) if path.is_dir() else path.suffix.lower() in VIDEO_SUFFIXES
    if not (is_footage and path.exists()):
        return Bag(path)
    if options.as_recorded:
        raise InputError("--as-recorded needs a bag with recorded relations")
    return nullcontext(Footage(path, options.fps))


def _shown(path: Path | None) -> list[Record]:
    records = sorted(read_boxes(path), key=lambda record: record.stamp_ns or 0) if path else []
    if path and not any(record.objects for record in records):
        raise InputError(f"{path} lists no object to follow")
    return records


def _check(options: Namespace) -> None:
    if not 0.001 <= options.fps <= 1000:
        raise InputError(f"--fps must be from 0.001 to 1000, not {options.fps:g}")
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
        options.output_bag,
        options.video,
        options.frames,
        options.report,
        options.json,
        options.explain and options.plot,
    ]
    read = [path.resolve() for path in (options.bag, options.labels, options.config, options.objects) if path]
    for path in filter(None, written):
        if any(source.is_relative_to(path.resolve()) for source in read):
            raise InputError(f"{path} is an input of this replay, or holds one; choose another name")
    named = [path.resolve() for path in filter(None, written)]
    if twice := next((path for path in named if named.count(path) > 1), None):
        raise InputError(f"two outputs have the name {twice.name}; give each its own")
    if not options.overwrite:
        refuse_to_overwrite(*written)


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
    if options.frames:
        yield Frames(options.frames, options.bag.resolve().stem)
