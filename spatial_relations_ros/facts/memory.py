"""The memory of where things are, as a file that lets it outlive the process."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError, one_line
from ..core.files import read_json, replacing
from ..core.names import SAFE_NAME
from ..core.scene import Place, SceneObject, Triple
from .model import TRUE, Fact, NamedObject

VERSION = 1


@dataclass(frozen=True)
class Memory:
    fixed_frame: str
    epoch: int
    stamp_ns: int
    numbers: dict[str, int]  # the last that each stem of a name was given, so that no name is used twice
    objects: tuple[NamedObject, ...]
    facts: tuple[Fact, ...]
    stated: dict[Triple, bool]


def write_memory(path: Path, memory: Memory) -> None:
    objects = [
        {
            "name": item.name,
            "label": item.sighting.label,
            "box": item.sighting.box,
            "appearance": [round(share, 3) for share in item.sighting.appearance],
            "camera": item.camera,
            "last_seen_ns": item.last_seen_ns,
            "position": item.place.position,
            "size": item.place.size,
        }
        for item in memory.objects
        if item.place
    ]
    content = {
        "version": VERSION,
        **{name: getattr(memory, name) for name in ("fixed_frame", "epoch", "stamp_ns", "numbers")},
        "objects": objects,
        "facts": [[*fact.triple, round(fact.confidence, 3), fact.last_seen_ns] for fact in memory.facts],
        "stated": [[*triple, holds] for triple, holds in memory.stated.items()],
    }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content))


def read_memory(path: Path) -> Memory:
    content = read_json(path)
    try:
        if content["version"] > VERSION:
            raise ValueError(f"it has version {content['version']}, and this release reads up to {VERSION}")
        return Memory(
            str(content["fixed_frame"]),
            int(content["epoch"]),
            int(content["stamp_ns"]),
            {stem: int(number) for stem, number in content["numbers"].items()},
            tuple(map(_object, content["objects"])),
            tuple(
                Fact(s, p, o, TRUE, float(chance), last_seen_ns=int(seen)) for s, p, o, chance, seen in content["facts"]
            ),
            {(s, p, o): bool(holds) for s, p, o, holds in content["stated"]},
        )
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} is no memory file that can be read ({one_line(error)}); move it away to start afresh"
        ) from error


def _object(entry: dict[str, Any]) -> NamedObject:
    x0, y0, x1, y1 = map(float, entry["box"])
    place = Place(tuple(map(float, entry["position"])), tuple(map(float, entry["size"])))
    if (
        not SAFE_NAME.fullmatch(entry["name"])
        or len(place.position) != 3
        or len(place.size) != 3
        or not math.isfinite(sum(place.position + place.size))
    ):
        raise ValueError(f"the object {entry['name']!r} has a wrong name, position or size")
    sighting = SceneObject("", str(entry["label"]), (x0, y0, x1, y1), appearance=tuple(map(float, entry["appearance"])))
    return NamedObject(entry["name"], sighting, int(entry["last_seen_ns"]), False, place, str(entry["camera"]))
