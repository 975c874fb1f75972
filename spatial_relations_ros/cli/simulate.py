import itertools
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ..core.errors import InputError
from ..core.outputs import guard_outputs
from ..core.records import image_path, read_records
from ..drawing.overlay import contact_sheet, draw_relations
from ..io.bags.writer import write_labelled_bag
from ..io.photos import read_photo, write_photo
from ..lab.simulation.generate import Plan, generate
from ..lab.simulation.workcell import clip
from ..models.runtimes.hardware import default_threads
from .options import add_overwrite, positive


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("output", type=Path, help="a folder; running again completes or extends it")
    parser.add_argument("--scenes", type=positive, default=100)
    parser.add_argument("--views", type=positive, default=Plan.views, help="cameras for each scene")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=positive, default=default_threads())
    parser.add_argument(
        "--furniture", default=Plan.furniture, help="folder of Sweet Home 3D libraries (default: %(default)s)"
    )
    parser.add_argument(
        "--no-furniture", action="store_const", const=None, dest="furniture", help="procedural shapes only"
    )
    parser.add_argument(
        "--held-out-meshes", action="store_true", help="use only the meshes that are otherwise never used"
    )
    parser.add_argument(
        "--hard", action="store_true", help="add what is easily misjudged: lids, drawers, rooms, things barely lifted"
    )
    parser.add_argument(
        "--handling", action="store_true", help="show each scene with a thing held just over its place, and let go"
    )
    parser.add_argument(
        "--contrastive",
        action="store_true",
        help="write --scenes pairs into train/, and a quarter as many of other meshes into test/",
    )
    parser.add_argument(
        "--lineups",
        action="store_true",
        help="stacks and things that only line up, towers before towers, and seats; a test with --held-out-meshes",
    )
    parser.add_argument("--no-images", action="store_true", help="boxes and labels only, which is far quicker")
    parser.add_argument(
        "--bag", type=positive, metavar="FRAMES", help="write a labelled bag of a gripper moving blocks, at 10 Hz"
    )
    add_overwrite(parser)


def run(options: Namespace) -> None:
    if options.bag:
        guard_outputs([options.output], [], options.overwrite)
        shots = tqdm(clip(abs(options.seed), options.bag), "simulating", options.bag, unit="frame", disable=None)
        write_labelled_bag(options.output, ((shot.rgb, shot.detections, shot.truth) for shot in shots))
        print(options.output)
        return
    kinds = [name for name in ("handling", "lineups", "contrastive", "no_images") if getattr(options, name)]
    if len(kinds) > 1:
        raise InputError(f"--{kinds[0]} does not go with --{kinds[1].replace('_', '-')}")
    plan = Plan(
        abs(options.seed),
        options.views,
        options.furniture,
        options.held_out_meshes,
        not options.no_images,
        options.hard,
        options.handling,
        lineups=options.lineups,
    )
    if options.contrastive:
        plan = replace(plan, views=1, images=True, contrastive=True)
        _write(options.output / "train", options.scenes, replace(plan, held_out_meshes=False), options.workers)
        _write(options.output / "test", -(-options.scenes // 4), replace(plan, held_out_meshes=True), options.workers)
    else:
        _write(options.output, options.scenes, plan, options.workers)


def _write(folder: Path, scenes: int, plan: Plan, workers: int) -> None:
    records = generate(folder, scenes, plan, workers)
    if plan.images:
        pictures = [
            draw_relations(
                read_photo(image_path(records, record)), record.objects, [r for r in record.relations if r.holds]
            )
            for record in itertools.islice(read_records(records), 0, 16 * plan.views, plan.views)
        ]
        write_photo(folder / "contact_sheet.jpg", contact_sheet(pictures))
    print(records)
