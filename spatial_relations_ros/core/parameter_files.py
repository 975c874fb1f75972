"""ROS parameter files, read without ROS."""

from collections.abc import Iterator
from pathlib import Path

from .errors import InputError
from .files import read_yaml

Section = tuple[str, dict[str, object]]  # a node's name or pattern, and its flat parameters
SECTION = "ros__parameters"
RETIRED = ("min_name_score",)  # Stored files may have these, and they mean nothing any more.


def rotation_in(path: Path) -> object:
    """The detector and the relations must turn the image alike, so a rotation set for one is the other's too."""
    sections = sections_of(read_yaml(path), "")
    turns = [values["rotation"] for name, values in sections if name.count("/") <= 2 and values.get("rotation")]
    return turns[0] if turns else 0


def sections_of(content: object, name: str) -> Iterator[Section]:
    for key, value in content.items() if isinstance(content, dict) else ():
        if key == SECTION:
            if not isinstance(value, dict | None):
                raise InputError(f"{name}: `{SECTION}` must hold `name: value` entries, not {value!r:.60}")
            yield name, {key: entry for key, entry in _flat(value or {}, "") if key not in RETIRED}
        else:
            yield from sections_of(value, f"{name}/{str(key).strip('/')}")


def _flat(values: dict[object, object], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
