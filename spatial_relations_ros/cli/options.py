"""Flags that several subcommands share."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import yaml

from ..core.errors import InputError
from ..core.files import parse_yaml, replacing
from ..core.settings import from_mapping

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
        "--classes", nargs="+", metavar="NAME", help="find these things, as in: cup saucer 'milk carton'"
    )
    parser.add_argument("--detector", help="another detector on the hub, or the folder of one")


def given_classes(options: Namespace) -> dict[str, object]:
    if options.classes is not None and not any(name.strip() for name in options.classes):
        raise InputError("--classes holds no name; give some, as in: --classes cup saucer table")
    return {name: value for name in ("classes", "detector") if (value := getattr(options, name))}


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


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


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
