"""The scene record, read and written."""

import difflib
import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import InputError
from .files import read_text, replacing
from .predicates import EXCLUSIVE
from .scene import MAX_OBJECTS, Relation, Scene, SceneObject, fast_replace

VERSION = 1
PAIR = "pair"  # shared by two records that differ only in whether their one relation holds
CHECKED = "checked"  # false in a record whose relations are a model's guesses, which are never taken for labels
CONFIRMED = "confirmed"  # true in a relation that a person gave, which is a label even in an unchecked record
REVIEWED_FILE = "reviewed.jsonl"  # where `review` saves what it was given in other programs' formats
MAX_FILE_BYTES = 1 << 30
STAMP_TOLERANCE_NS = 1000
_BLANK = re.compile(r"\s*")


@dataclass
class Record:
    objects: tuple[SceneObject, ...]
    relations: tuple[Relation, ...] = ()
    complete: tuple[str, ...] = ()
    image: str | None = None
    stamp_ns: int | None = None
    width: int | None = None
    height: int | None = None
    sequence: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    def to_json(self, indent: int | None = None) -> str:
        optional = {name: getattr(self, name) for name in ("image", "stamp_ns", "width", "height", "sequence")}
        content = {
            "version": VERSION,
            **{name: value for name, value in optional.items() if value is not None},
            "objects": [_object_fields(item) for item in self.objects],
            "relations": [_relation_fields(relation) for relation in self.relations],
            "complete": list(self.complete),
            **self.extra,
        }
        return json.dumps(content, indent=indent, ensure_ascii=False)


def record_of(scene: Scene, everything: bool = False) -> Record:
    return Record(
        objects=scene.objects,
        relations=tuple(scene.relations(everything)),
        complete=scene.prediction.predicates,
        stamp_ns=scene.stamp_ns,
        width=scene.width,
        height=scene.height,
    )


def guesses_of(scene: Scene) -> tuple[Relation, ...]:
    """What holds, and the on, in and above that a person should look at although the model leans against them."""
    relations = scene.relations(everything=True)
    return tuple(r for r in relations if r.holds or (r.predicate in EXCLUSIVE and (r.confidence or 0) >= 0.15))


def write_records(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(record.to_json() + "\n" for record in records)


def read_records(path: Path) -> Iterator[Record]:
    """Read one record, a JSON list of them, or JSON Lines."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB for a record file; split it")
    text = read_text(path)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    position, line = _skip_blank(text, 0), 1
    if position == len(text):
        raise InputError(f"{path} is empty; expected a scene record")
    counted = 0
    while position < len(text):
        line += text.count("\n", counted, position)
        counted = position
        try:
            content, position = decoder.raw_decode(text, position)
            records = [parse_record(item) for item in (content if isinstance(content, list) else [content])]
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
        except (ValueError, RecursionError, OverflowError) as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        yield from records
        position = _skip_blank(text, position)


def find_object(record: Record, name: str) -> int:
    """By id, or by a label that only one object has."""
    for keys in ([item.id for item in record.objects], [item.label for item in record.objects]):
        if keys.count(name) == 1:
            return keys.index(name)
    raise InputError(f"{name!r} names no single object; known: {', '.join(item.id for item in record.objects)}")


def check_image_size(record: Record, image: Path, width: int, height: int) -> None:
    if (record.width or width, record.height or height) != (width, height):
        raise InputError(f"{image} is {width}x{height}, and its boxes are for {record.width}x{record.height}")


def objects_at_size(record: Record, width: int, height: int) -> tuple[SceneObject, ...]:
    """Its objects in the pixels of the same picture at another resolution."""
    across, down = width / (record.width or width), height / (record.height or height)
    if abs(across - down) > 0.02 * down:
        raise InputError(f"a record is for {record.width}x{record.height}, and its image is {width}x{height}")
    return tuple(
        fast_replace(item, box=tuple(v * (across, down)[n % 2] for n, v in enumerate(item.box)))
        for item in record.objects
    )


def image_path(record_file: Path, record: Record) -> Path:
    return record_file.parent / (record.image or "").replace("\\", "/")


def parse_record(content: Any) -> Record:
    if not isinstance(content, dict) or "objects" not in content:
        raise InputError('a scene record looks like {"objects": [{"box": [x0, y0, x1, y1]}]}; "objects" is missing')
    rest = dict(content)
    for key in () if "relations" in rest else rest:
        if difflib.get_close_matches(key.lower(), ["relations", "relationships"], 1, 0.85):
            raise InputError(f'the key "{key}" must be "relations"')
    version = _whole(rest, "version")
    if version is not None and version > VERSION:
        raise InputError(f"the record has version {version}, and this release reads up to {VERSION}; upgrade it")
    objects = _parse_objects(_list(rest, "objects"))
    ids = {item.id for item in objects}
    return Record(
        objects=objects,
        relations=tuple(_parse_relation(item, index, ids) for index, item in enumerate(_list(rest, "relations"))),
        complete=tuple(_predicate(name) for name in _list(rest, "complete")),
        image=_text(rest, "image"),
        stamp_ns=_whole(rest, "stamp_ns"),
        width=_whole(rest, "width"),
        height=_whole(rest, "height"),
        sequence=_text(rest, "sequence"),
        extra=rest,
    )


def _parse_objects(items: list[Any]) -> tuple[SceneObject, ...]:
    if len(items) > MAX_OBJECTS:
        raise InputError(f"{len(items)} objects are over the limit of {MAX_OBJECTS}")
    if not all(isinstance(item, dict) for item in items):
        raise InputError('each object must look like {"box": [x0, y0, x1, y1]}')
    rests = [dict(item) for item in items]
    ids = [_text(rest, "id") for rest in rests]
    objects = []
    for index, rest in enumerate(rests):
        label = _text(rest, "label") or ""
        name = ids[index]
        if not name:
            stem = "_".join(label.split()) or "object"
            name = ids[index] = next(f"{stem}_{n}" for n in range(1, MAX_OBJECTS + 2) if f"{stem}_{n}" not in ids)
        if ids.count(name) > 1:
            raise InputError(f"two objects have the id {name!r}")
        box = rest.pop("box", None)
        if not isinstance(box, list) or len(box) != 4:
            raise InputError(f'objects[{index}] needs "box": [x0, y0, x1, y1], and has {json.dumps(box)[:60]}')
        x0, y0, x1, y1 = (_number(value, f"objects[{index}].box") for value in box)
        if x1 <= x0 or y1 <= y0:
            raise InputError(f"objects[{index}].box {box} is empty; expected x0, y0, x1, y1, not a width and height")
        score = rest.pop("score", None)
        score = 1.0 if score is None else _number(score, f"objects[{index}].score")
        objects.append(SceneObject(name, label, (x0, y0, x1, y1), score, index, extra=rest))
    return tuple(objects)


def _parse_relation(item: Any, index: int, ids: set[str]) -> Relation:
    if not isinstance(item, dict) or not {"subject", "predicate", "object"} <= item.keys():
        raise InputError(f'relations[{index}] needs "subject", "predicate" and "object"')
    rest = dict(item)
    subject, other = _text(rest, "subject") or "", _text(rest, "object") or ""
    for name in (subject, other):
        if name not in ids:
            raise InputError(f"relations[{index}] names {name!r}, which is not among {', '.join(sorted(ids))}")
    if subject == other:
        raise InputError(f"relations[{index}] relates {subject!r} to itself")
    holds, confidence = rest.pop("holds", True), rest.pop("confidence", None)
    if not isinstance(holds, bool | None):
        raise InputError(f"relations[{index}].holds must be true, false or null, without quotes, not {holds!r}")
    if confidence is not None:
        confidence = _number(confidence, f"relations[{index}].confidence")
    return Relation(subject, _predicate(rest.pop("predicate")), other, confidence, holds, rest)


def _object_fields(item: SceneObject) -> dict[str, Any]:
    score = {} if item.score == 1 else {"score": round(item.score, 4)}
    return {"id": item.id, "label": item.label, "box": [round(float(v), 2) for v in item.box], **score, **item.extra}


def _relation_fields(relation: Relation) -> dict[str, Any]:
    fields: dict[str, Any] = {"subject": relation.subject, "predicate": relation.predicate, "object": relation.object}
    if relation.confidence is not None:
        fields["confidence"] = round(relation.confidence, 4)
    if relation.holds is not True:
        fields["holds"] = relation.holds
    return fields | relation.extra


def _skip_blank(text: str, position: int) -> int:
    blank = _BLANK.match(text, position)
    return blank.end() if blank else position


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        keys = [key for key, _ in pairs]
        raise InputError(f'"{next(key for key in keys if keys.count(key) > 1)}" is given twice')
    return fields


def _predicate(name: Any) -> str:
    if not isinstance(name, str):
        raise InputError(f"a predicate must be text, not {name!r}")
    return name.strip()


def _number(value: Any, where: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"{where} must hold finite numbers, without quotes, not {value!r}")
    return value


def _whole(fields: dict[str, Any], key: str) -> int | None:
    value = fields.pop(key, None)
    return None if value is None else round(_number(value, f'"{key}"'))


def _text(fields: dict[str, Any], key: str) -> str | None:
    value = fields.pop(key, None)
    if isinstance(value, bool | dict | list):
        raise InputError(f'"{key}" must be text, not {json.dumps(value)[:60]}')
    return None if value is None else str(value).strip()


def _list(fields: dict[str, Any], key: str) -> list[Any]:
    value = fields.pop(key, None)
    if not isinstance(value, list | None):
        raise InputError(f'"{key}" must be a list in [ ], not {json.dumps(value)[:60]}')
    return value or []
