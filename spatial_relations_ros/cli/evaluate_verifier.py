from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ..apps.replay.mistakes import mistakes_of
from ..apps.replay.player import Player
from ..apps.replay.sources import open_source
from ..chain import Chain, Models
from ..config import Config
from ..core.errors import InputError
from ..core.outputs import guard_outputs
from ..core.records import read_records
from .chain_options import chain_from
from .options import add_chain, add_overwrite, add_reading, write_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a video, a bag or a folder of images")
    parser.add_argument("--labels", type=Path, required=True, help="scene records with stamp_ns, and every object")
    add_chain(parser)
    add_reading(parser)
    parser.add_argument("--json", type=Path, help="write the figures here")
    add_overwrite(parser)


def run(options: Namespace) -> None:
    guard_outputs([options.json], [options.source, options.labels, options.config, options.objects], options.overwrite)
    (config, selection), labels = chain_from(options, keeps_shown=False), list(read_records(options.labels))
    if not config.verifier.base_url:
        raise InputError("name the verifier with --base-url and --vlm")
    config, models = replace(config, facts=replace(config.facts, memory_file="")), Models(config)

    def replayed(config: Config) -> tuple[Counter[str], Chain]:
        with open_source(options.source, options.fps) as source:
            player = Player(source, config, selection, chain=Chain(config, models))
            return mistakes_of(player.steps(), labels), player.chain

    (after, chain), (before, _) = replayed(config), replayed(replace(config, verifier=type(config.verifier)()))
    assert chain.verifier
    mended, made, counts = before - after, after - before, chain.verifier.counts
    figures = {"errors_without": before.total(), "errors_with": after.total(), "mended": mended.total()}
    figures |= {"made": made.total()} | {key: counts[key] for key in ("requests", "tokens", "unverified")}
    lines = [f"{kind} at {text}" for kind, own in (("Mended", mended), ("Made", made)) for text in sorted(own)]
    print(*chain.problems, *lines, *(f"{key.replace('_', ' ')}: {n}" for key, n in figures.items()), sep="\n")
    if options.json:
        write_json(options.json, {"version": 1} | figures)
