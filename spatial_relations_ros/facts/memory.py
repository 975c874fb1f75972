"""The memory of where things are, as a file that lets it outlive the process."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError, one_line
from ..core.files import read_json, replacing
from ..core.names import SAFE_NAME
from ..core.predicates import CAMERA_RELATIVE, PREDICATES, UNKNOWN
from ..core.scene import Place, SceneObject, Triple
from .consistency import ruled_out
from .model import CLEAR, LOOSE, TRUE, Fact, NamedObject, Snapshot
from .remembered import with_remembered

VERSION = 2
_LASTING = [name for name in PREDICATES if name not in CAMERA_RELATIVE]


@dataclass(frozen=True)
class Memory:
    fixed_frame: str
    epoch: int
    stamp_ns: int
    numbers: dict[str, int]  # the last that each stem of a name was given, so that no name is used twice
    objects: tuple[NamedObject, ...]
    facts: tuple[Fact, ...]
    stated: dict[Triple, bool]

    def at(self, stamp_ns: int) -> "Memory":
        """In another clock, in which it was saved just before this stamp."""

        def moved(at: int) -> int:
            return min(at - self.stamp_ns, 0) + stamp_ns - 1

        objects = tuple(replace(item, last_seen_ns=moved(item.last_seen_ns)) for item in self.objects)
        facts = tuple(replace(fact, last_seen_ns=moved(fact.last_seen_ns)) for fact in self.facts)
        return replace(self, stamp_ns=stamp_ns - 1, objects=objects, facts=facts)

    def check_frame(self, fixed_frame: str) -> None:
        if fixed_frame not in ("", self.fixed_frame):
            raise InputError(f"the memory file is for the frame {self.fixed_frame}, not {fixed_frame}; name another")


def memory_of(snapshot: Snapshot, numbers: Mapping[str, int], stated: Mapping[Triple, bool]) -> Memory:
    """Only what has a place can be found again. What follows from the places alone is left out."""
    whole = with_remembered(snapshot)
    objects, predicates, listed = whole.objects, whole.predicates, {fact.triple: fact for fact in whole.facts}
    is_placed, is_single = np.array([bool(item.place) for item in objects], bool), np.eye(len(objects), dtype=bool)
    is_kept = np.where(is_single[..., None], np.isin(predicates, (CLEAR, LOOSE)), np.isin(predicates, _LASTING))
    is_kept &= (whole.truths != UNKNOWN) & np.outer(is_placed, is_placed)[..., None]
    is_kept &= (whole.truths == TRUE) | ~ruled_out([item.place for item in objects], predicates)
    facts = []
    for s, o, plane in np.argwhere(is_kept).tolist():
        triple, truth = (objects[s].name, predicates[plane], objects[o].name * (s != o)), int(whole.truths[s, o, plane])
        seen_ns = min(objects[s].last_seen_ns, objects[o].last_seen_ns)
        facts.append(listed.get(triple) or Fact(*triple, truth, float(truth), last_seen_ns=seen_ns))
    placed = tuple(item for item in objects if item.place)
    names = {item.name for item in placed} | {""}
    stated = {triple: holds for triple, holds in stated.items() if set(triple[::2]) <= names}
    return Memory(whole.fixed_frame, whole.epoch, whole.stamp_ns, dict(numbers), placed, tuple(facts), stated)


def write_memory(path: Path, memory: Memory) -> None:
    objects = [
        {
            "name": item.name,
            "label": item.sighting.label,
            "confidence": round(item.confidence, 3),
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
        "facts": [[*fact.triple, round(fact.confidence, 3), fact.last_seen_ns, fact.truth] for fact in memory.facts],
        "stated": [[*triple, holds] for triple, holds in memory.stated.items()],
    }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content))


def read_memory(path: Path) -> Memory:
    content = read_json(path)
    try:
        if content["version"] > VERSION:
            raise ValueError(f"it has version {content['version']}, and this release reads up to {VERSION}")
        content = _from_version_1(content) if content["version"] == 1 else content
        return Memory(
            str(content["fixed_frame"]),
            int(content["epoch"]),
            int(content["stamp_ns"]),
            {stem: int(number) for stem, number in content["numbers"].items()},
            tuple(map(_object, content["objects"])),
            tuple(
                Fact(s, p, o, int(truth == TRUE), float(chance), last_seen_ns=int(seen))
                for s, p, o, chance, seen, truth in content["facts"]
            ),
            {(s, p, o): bool(holds) for s, p, o, holds in content["stated"]},
        )
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} is no memory file that can be read ({one_line(error)}); move it away to start afresh"
        ) from error


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It lists only true relations. An object with nothing listed on it was clear, and likewise loose."""
    facts = [[*fact, TRUE] for fact in content["facts"]]
    covered, resting = {o for _, p, o, *_ in facts if p == "on"}, {s for s, p, *_ in facts if p in ("on", "in")}
    for item in content["objects"]:
        for predicate, exceptions in ((CLEAR, covered), (LOOSE, resting)):
            facts.append([item["name"], predicate, "", 1.0, item["last_seen_ns"], int(item["name"] not in exceptions)])
    return content | {"facts": facts}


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
    score, appearance = float(entry.get("confidence", 1)), tuple(map(float, entry["appearance"]))
    sighting = SceneObject("", str(entry["label"]), (x0, y0, x1, y1), score, appearance=appearance)
    return NamedObject(entry["name"], sighting, int(entry["last_seen_ns"]), False, place, str(entry["camera"]))
