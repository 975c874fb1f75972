import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..apps.ground import ground_photos, ground_recording
from ..core.errors import InputError
from ..core.files import replacing
from ..core.outputs import guard_outputs
from ..io.photo_folders import PHOTO_SUFFIXES
from ..knowledge import Knowledge
from ..planning.own_problem import text_of, with_state
from ..planning.task import Task
from .chain_options import chain_from
from .options import add_chain, add_overwrite, add_reading

UNSURE, MAX_PHOTOS = 3, 64
_LISTED = 40


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="photos of one still scene, or a recording"
    )
    parser.add_argument("--output", type=Path, help="a file for the problem, in place of standard output")
    add_overwrite(parser)
    add_chain(parser)
    add_reading(parser)


def run(options: Namespace) -> int:
    sources = options.sources
    are_photos = all(path.suffix.lower() in PHOTO_SUFFIXES for path in sources)
    if len(sources) > (MAX_PHOTOS if are_photos else 1):
        raise InputError(f"give up to {MAX_PHOTOS} photos of one scene, or else one recording")
    if are_photos and options.objects:
        raise InputError("--objects goes with a recording; for photos, show things with --examples")
    config, selection = chain_from(options, keeps_shown=False)
    config = replace(config, facts=replace(config.facts, memory_file=""))
    if not isinstance(task := Knowledge(config.facts).mapping, Task) or not task.has_problem:
        raise InputError("name your PDDL files with --domain and --problem")
    if not task.labels:
        raise InputError(f"{config.facts.problem} has no object that a recognised predicate is about")
    guard_outputs([options.output], [*sources, options.config, *config.files], options.overwrite)
    print(task.summary(), file=sys.stderr)
    if are_photos:
        found = ground_photos(sources, task, config)
    else:
        found = ground_recording(sources[0], options.fps, task, config, selection)
    text = with_state(task.pddl.problem_text, found.truths, found.doubtful)
    if options.output and str(options.output) != "-":
        with replacing(options.output) as scratch:
            scratch.write_text(text, "utf-8")
    else:
        print(text, end="")
    if found.unseen:
        print(
            f"Not found: {', '.join(found.unseen)}. Add a photo that shows it, an example or a label.", file=sys.stderr
        )
    if found.doubtful:
        more = f" and {len(found.doubtful) - _LISTED} more" * (len(found.doubtful) > _LISTED)
        print(f"Doubtful: {' '.join(map(text_of, found.doubtful[:_LISTED]))}{more}", file=sys.stderr)
    return UNSURE if found.doubtful else 0
