"""Boxes that people already have, as scene records: COCO JSON, YOLO text, Pascal VOC, labelme and Label Studio."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ..core.errors import InputError, one_line
from ..core.files import read_text
from ..core.records import CHECKED, MAX_FILE_BYTES, Record, image_path, parse_record, read_records
from .class_names import read_class_names
from .photo_folders import PHOTO_SUFFIXES
from .photos import photo_size

NAMES_FILES = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml", "labels.txt")


def read_boxes(path: Path, image: Path | None = None) -> list[Record]:
    """Scene records pass through. The other formats have no relations, so their records are unchecked."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        return list(read_records(path))
    text = read_text(path)
    if path.suffix.lower() == ".txt" and not text.lstrip().startswith(("{", "[")):
        return [_from_yolo(path, text, image)]
    if path.suffix.lower() == ".xml":
        return _read_as("Pascal VOC", _from_voc, text, path)
    if not any(f'"{key}"' in text for key in ("annotations", "shapes", "annotation_id", "original_width")):
        return list(read_records(path))
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        content = None
    first = content[0] if isinstance(content, list) and content else content
    if not isinstance(first, dict) or "objects" in first:
        return list(read_records(path))
    if "data" in first:
        return _read_as("Label Studio's JSON", _from_label_studio, content, path)
    if isinstance(content, list) and not first.keys() & {"shapes", "annotations"}:
        return _read_as("Label Studio's JSON-MIN", _from_label_studio_min, content, path)
    form, read = ("labelme", _from_labelme) if "shapes" in first else ("COCO", _from_coco)
    return _read_as(form, read, content, path)


def _read_as(form: str, read: Callable[[Any], list[Record]], content: object, path: Path) -> list[Record]:
    try:
        return read(content)
    except (LookupError, TypeError, ValueError, AttributeError, SyntaxError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else one_line(error)
        raise InputError(f"{path} cannot be read as {form}: {cause}; COCO, YOLO or labelme files also work") from error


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
        {"label": " ".join(label.split()) if isinstance(label, str) else label, "box": box}
        for label, box in objects
        if box[2] != box[0] and box[3] != box[1]  # a stray click leaves an empty one
    ]
    return parse_record({"image": image, "width": width, "height": height, "objects": listed, CHECKED: False})


def _around(xs: list[float], ys: list[float]) -> list[float]:
    return [min(xs), min(ys), max(xs), max(ys)]


def _turned(box: list[float], degrees: float, pivot: tuple[float, float]) -> list[float]:
    """The upright box round one that is turned clockwise."""
    if not degrees:
        return box
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    corners = [(x - pivot[0], y - pivot[1]) for x in box[::2] for y in box[1::2]]
    return _around(
        [pivot[0] + x * cos - y * sin for x, y in corners], [pivot[1] + x * sin + y * cos for x, y in corners]
    )


def _from_voc(text: str) -> list[Record]:
    root = ElementTree.fromstring(text.strip())
    if root.tag != "annotation":
        raise ValueError(f"it begins with <{root.tag}>, as some other XML does")
    corners = ("xmin", "ymin", "xmax", "ymax")
    objects = [
        (item.findtext("name"), [float(item.findtext(f"bndbox/{corner}", "")) for corner in corners])
        for item in root.findall("object")
    ]
    width, height = (float(root.findtext(f"size/{side}") or 0) or None for side in ("width", "height"))
    return [_record(root.findtext("filename"), width, height, objects)]


def _from_label_studio(content: Any) -> list[Record]:
    """Its numbers are per cent of the image, and it puts a random prefix before the name of an uploaded file."""
    records = []
    for task in content if isinstance(content, list) else [content]:
        done = [each for each in task["annotations"] if not each.get("was_cancelled")]
        objects, width, height = [], None, None
        for result in (result for each in done[-1:] for result in each["result"] if "original_width" in result):
            value, width, height = result["value"], result["original_width"], result["original_height"]
            label = next((value[key][0] for key in value if key.endswith("labels") and value[key]), "")
            if "points" in value:
                box = _around(
                    [x * width / 100 for x, _ in value["points"]], [y * height / 100 for _, y in value["points"]]
                )
            elif {"width", "height"} <= value.keys() and result.get("type") != "keypointlabels":
                x, y = value["x"] * width / 100, value["y"] * height / 100
                box = [x, y, x + value["width"] * width / 100, y + value["height"] * height / 100]
                box = _turned(box, value.get("rotation", 0), (x, y))
            else:
                continue
            objects.append((label, box))
        image = next(
            (each for each in (task["data"].get("image"), *task["data"].values()) if isinstance(each, str)), ""
        )
        image = image.rpartition("/")[2]
        records.append(_record(re.sub(r"^[0-9a-f]{8}-", "", image), width, height, objects))
    return records


def _from_label_studio_min(content: list[dict[str, Any]]) -> list[Record]:
    """Each row is one annotation, with the task's data and the results' values side by side."""
    tasks = {}
    for number, row in enumerate(content):
        values = [v for own in row.values() if isinstance(own, list) for v in own if isinstance(v, dict)]
        results = [value | {"value": value, "type": "keypointlabels" * ("height" not in value)} for value in values]
        tasks[row.get("id", number)] = {"data": row, "annotations": [{"result": results}]}
    return _from_label_studio(list(tasks.values()))


def _from_coco(content: dict[str, Any]) -> list[Record]:
    names, objects = {kind["id"]: kind["name"] for kind in content["categories"]}, defaultdict(list)
    for note in content["annotations"]:
        x, y, width, height = map(float, note["bbox"])
        # CVAT, whose notes have `attributes`, calls every mask a crowd.
        if not note.get("iscrowd") or "attributes" in note:
            degrees = float(note.get("attributes", {}).get("rotation", note.get("rotation", 0)))
            box = _turned([x, y, x + width, y + height], degrees, (x + width / 2, y + height / 2))
            objects[note["image_id"]].append((names[note["category_id"]], box))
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
    listing = _names_file(folder)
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


def _names_file(folder: Path) -> Path | None:
    """An Ultralytics YAML may have any name."""
    for home in (folder, *folder.parents[:2]):
        described = (path for path in sorted(home.glob("*.y*ml")) if re.search("^names:", read_text(path), re.M))
        if found := next(filter(Path.is_file, (home / name for name in NAMES_FILES)), None) or next(described, None):
            return found
    return None
