"""Boxes that people already have, as scene records: COCO JSON, YOLO text and labelme."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError, one_line
from ..core.files import read_text
from ..core.records import CHECKED, MAX_FILE_BYTES, Record, image_path, parse_record, read_records
from .class_names import read_class_names
from .photos import photo_size
from .videos import PHOTO_SUFFIXES

NAMES_FILES = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml", "labels.txt")


def read_boxes(path: Path, image: Path | None = None) -> list[Record]:
    """Scene records pass through. The other formats have no relations, so their records are unchecked."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        return list(read_records(path))
    text = read_text(path)
    if path.suffix.lower() == ".txt" and not text.lstrip().startswith(("{", "[")):
        return [_from_yolo(path, text, image)]
    if not any(f'"{key}"' in text for key in ("annotations", "shapes")):
        return list(read_records(path))
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or "objects" in content:
        return list(read_records(path))
    form, read = ("labelme", _from_labelme) if "shapes" in content else ("COCO", _from_coco)
    try:
        return read(content)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else one_line(error)
        raise InputError(f"{path} cannot be read as {form}: {cause}") from error


def boxes_for_image(path: Path, image: Path) -> Record:
    """The file's only record or, among several, the one that names this image."""
    records = read_boxes(path, image)
    if len(records) == 1:
        return records[0]
    named = [record for record in records if record.image and image_path(path, record).resolve() == image.resolve()]
    named = named or [record for record in records if record.image and image_path(path, record).name == image.name]
    if len(named) != 1:
        raise InputError(f"{path} holds {len(records)} records, and {len(named)} of them name {image}; expected one")
    return named[0]


def _record(image: str | None, width: object, height: object, objects: Sequence[tuple[object, list[float]]]) -> Record:
    listed = [
        {"label": " ".join(label.split()) if isinstance(label, str) else label, "box": box} for label, box in objects
    ]
    return parse_record({"image": image, "width": width, "height": height, "objects": listed, CHECKED: False})


def _around(xs: list[float], ys: list[float]) -> list[float]:
    return [min(xs), min(ys), max(xs), max(ys)]


def _from_coco(content: dict[str, Any]) -> list[Record]:
    names, objects = {kind["id"]: kind["name"] for kind in content["categories"]}, defaultdict(list)
    for note in content["annotations"]:
        x, y, width, height = map(float, note["bbox"])
        if not note.get("iscrowd"):
            objects[note["image_id"]].append((names[note["category_id"]], [x, y, x + width, y + height]))
    return [
        _record(each["file_name"], each.get("width"), each.get("height"), objects[each["id"]])
        for each in content["images"]
    ]


def _from_labelme(content: dict[str, Any]) -> list[Record]:
    corners: dict[object, list[list[float]]] = defaultdict(list)
    for number, shape in enumerate(content["shapes"]):
        kind, points = shape.get("shape_type") or "polygon", shape["points"]
        if kind == "circle":
            (x, y), (rim_x, rim_y) = points
            radius = ((rim_x - x) ** 2 + (rim_y - y) ** 2) ** 0.5
            points = [[x - radius, y - radius], [x + radius, y + radius]]
        if kind not in ("point", "points", "line", "linestrip"):
            group = shape.get("group_id")  # the parts of a half-hidden object share one
            corners[shape["label"], number if group is None else f"group {group}"] += points
    objects = [(key[0], _around(*map(list, zip(*points, strict=True)))) for key, points in corners.items()]  # type: ignore[index]
    return [_record(content.get("imagePath"), content.get("imageWidth"), content.get("imageHeight"), objects)]


def _from_yolo(path: Path, text: str, image: Path | None) -> Record:
    """Its numbers are shares of the image, which is beside it or in `images` where it is in `labels`."""
    folder = path.resolve().parent
    mirrored = Path(*("images" if part == "labels" else part for part in folder.parts))
    candidates = (
        home / f"{path.stem}{case(suffix)}"
        for home in (folder, mirrored)
        for suffix in PHOTO_SUFFIXES
        for case in (str.lower, str.upper)
    )
    if (image := image or next(filter(Path.is_file, candidates), None)) is None:
        raise InputError(f"{path} has YOLO's boxes, which need their image; there is none of that name beside it")
    listing = next(
        filter(Path.is_file, (home / name for home in (folder, *folder.parents[:2]) for name in NAMES_FILES)), None
    )
    names, (width, height), objects = read_class_names(listing) if listing else {}, photo_size(image), []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            kind, *values = map(float, line.split() or "0")
        except ValueError:
            kind, values = -1, [2.0]
        if len(values) in (4, 5):  # a fifth is a score
            x, y, across, down = values[:4]
            values = [x - across / 2, y - down / 2, x + across / 2, y + down / 2]
        if values and (len(values) % 2 or len(values) < 4 or not all(-0.5 <= v <= 1.5 for v in values) or kind < 0):
            raise InputError(f"{path}, line {number}: expected a class, and then x, y, width and height from 0 to 1")
        if values:
            box = _around([v * width for v in values[::2]], [v * height for v in values[1::2]])
            objects.append((names.get(f"{kind:.0f}", f"{kind:.0f}"), box))
    return _record(str(image.resolve()), width, height, objects)
