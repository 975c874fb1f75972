"""Flags that several subcommands share."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import yaml

from ..core.errors import InputError
from ..core.files import parse_yaml, replacing, shipped
from ..core.settings import from_mapping
from ..seeing.pipeline import ModelSettings

T = TypeVar("T")


def add_settings(
    parser: ArgumentParser, kind: Any, without: Collection[str] = (), required: Collection[str] = ()
) -> None:
    """One flag for each field of a settings dataclass."""
    for item in fields(kind):
        if item.name not in without:
            default = f" Default: {item.default}." if item.default not in ("", ()) else ""
            parser.add_argument(
                f"--{item.name.replace('_', '-')}",
                action="extend" if isinstance(item.default, tuple) else "store",
                nargs="+" if isinstance(item.default, tuple) else None,
                choices=item.metadata["choices"] or None,
                required=item.name in required,
                help=item.metadata["description"] + default,
            )


def given_settings(options: Namespace, kind: Any) -> dict[str, Any]:
    return {item.name: value for item in fields(kind) if (value := getattr(options, item.name, None)) is not None}


def settings_from(options: Namespace, kind: type[T]) -> T:
    return from_mapping(kind, given_settings(options, kind), "--")


def add_overrides(parser: ArgumentParser, example: str) -> None:
    parser.add_argument(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"override a setting, as in {example}",
    )


def add_classes(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--classes", nargs="+", metavar="LABEL", help="find these things, as in: cup saucer 'milk carton'"
    )
    parser.add_argument(
        "--present", nargs="+", metavar="LABEL", help="these things are there, one for each label, as in: cup cup table"
    )
    parser.add_argument("--detector", help="another detector on the hub, or the folder of one")


def given_classes(options: Namespace) -> dict[str, object]:
    for flag in ("classes", "present"):
        if (labels := getattr(options, flag)) is not None and not any(name.strip() for name in labels):
            raise InputError(f"--{flag} holds no label; give some, as in: --{flag} cup saucer table")
    return {name: value for name in ("classes", "present", "detector") if (value := getattr(options, name))}


def add_chain(parser: ArgumentParser) -> None:
    """The flags of every command that runs the whole chain."""
    add_classes(parser)
    parser.add_argument("--examples", metavar="FOLDER", help="keeps what is shown and rejected, and gives it back")
    parser.add_argument("--domain", metavar="PDDL", help="your planning domain, in whose words the facts are given")
    parser.add_argument(
        "--problem", metavar="PDDL", help="your problem, whose objects are looked for under their names"
    )
    parser.add_argument("--mapping", metavar="YAML", help="for those of its words and objects that are not recognised")
    parser.add_argument("--config", type=Path, help="the nodes' parameter file")
    add_overrides(parser, "min_confidence=0.8 or thresholds.on=0.6")
    add_settings(parser, ModelSettings)
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint, which turns the verifier on")
    parser.add_argument("--vlm", help="the vision-language model to ask there")


def add_reading(parser: ArgumentParser) -> None:
    """The flags of every command that replays recordings."""
    parser.add_argument(
        "--objects", type=Path, metavar="RECORD", help="follow these labelled boxes, from its stamp_ns on"
    )
    parser.add_argument(
        "--store", type=Path, metavar="FOLDER", help="keeps what the models say, so that a second run needs none"
    )

    group = parser.add_argument_group("what to read")
    for topic in ("image", "detections", "relations"):
        group.add_argument(f"--{topic}-topic", metavar="TOPIC", help="needed only if the bag has several")
    group.add_argument("--start", type=seconds, default=0.0, help="seconds from the start of the bag")
    group.add_argument("--end", type=seconds, help="likewise")
    group.add_argument("--fps", type=frame_rate, default=10.0, help="for a folder of images (default: %(default)s)")
    group.add_argument("--stride", type=positive, default=1, help="take every Nth frame")
    group.add_argument("--detect", action="store_true", help="use the bundled detector even if the bag has detections")
    group.add_argument("--as-recorded", action="store_true", help="rebuild the facts from the bag's own relations")


def chain_overrides(options: Namespace) -> dict[str, object]:
    if bool(options.base_url) != bool(options.vlm) and not options.config:
        raise InputError("the verifier needs both --base-url and --vlm")
    named = {
        name: value
        for name in ("examples", "domain", "problem", "mapping", "base_url", "vlm")
        if (value := getattr(options, name))
    }
    return dict(options.set) | given_settings(options, ModelSettings) | given_classes(options) | named


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument("--images", type=Path, help="folder of the images, if they are not where the data set says")
    parser.add_argument(
        "--complete",
        nargs="+",
        default=[],
        metavar="PREDICATE",
        help="predicates that are false wherever they are not labelled",
    )


def add_published(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("for a RelatiViT .pth checkpoint, which does not store these")
    group.add_argument("--predicates", nargs="+", help="its predicates, in the order of its outputs")
    group.add_argument("--mean", nargs=3, type=float, help="mean of red, green and blue; default: ImageNet's")
    group.add_argument("--std", nargs=3, type=float, help="their deviation")


def published_from(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("predicates", "mean", "std")}


def source_path(text: str) -> Path:
    """The demo clip comes with the package, so the manual's commands run in any folder."""
    return shipped(text) if text.startswith("examples/demo/") and not Path(text).exists() else Path(text)


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def seconds(text: str) -> float:
    if not (math.isfinite(value := float(text)) and 0 <= value < 4e9):
        raise ArgumentTypeError(f"must be a number of seconds from 0, not {text!r}")
    return value


def frame_rate(text: str) -> float:
    if not 0.001 <= float(text) <= 1000:
        raise ArgumentTypeError(f"must be from 0.001 to 1000, not {text}")
    return float(text)


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1) + "\n")


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    try:
        if equals:
            return name.rstrip(":"), parse_yaml(value) if value else ""
    except yaml.YAMLError:
        pass
    raise ArgumentTypeError(f"expected NAME=VALUE, with the value in YAML, not {text!r}")
