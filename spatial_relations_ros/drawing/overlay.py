"""A picture of a scene that stays readable with many objects.

Each object's tag says what it is on, in or above, and a short arrow points there. The hundred or so directional
relations of ten objects are left to the topic: they are plain to see in the picture itself.
"""

import unicodedata
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from ..core.geometry.boxes import overlaps
from ..core.names import plain_label
from ..core.predicates import EXCLUSIVE, PREDICATES
from ..core.scene import Relation, Scene, SceneObject, boxes_of
from ..io.rotation import upright_objects

Colour = tuple[int, int, int]
PALETTE: tuple[Colour, ...] = (
    (255, 196, 0), (86, 190, 255), (0, 220, 150), (255, 130, 190), (255, 130, 60), (190, 160, 255),
    (200, 240, 90), (90, 235, 235), (255, 235, 170), (255, 120, 120), (170, 200, 220), (235, 235, 235),
)  # fmt: skip
FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_scene(rgb: np.ndarray, scene: Scene) -> np.ndarray:
    return draw_relations(*upright_objects(rgb, scene.objects, scene.rotation), scene.relations())


def draw_relations(
    rgb: np.ndarray,
    objects: Sequence[SceneObject],
    relations: Sequence[Relation],
    everything: bool = False,
    notes: Mapping[str, str] | None = None,
) -> np.ndarray:
    """With `everything`, each given relation is drawn, whatever its predicate. `notes` go on the tags, by id."""
    canvas, scale = rgb.copy(), max(0.6, max(rgb.shape[:2]) / 640)
    line = max(1, round(1.6 * scale))
    names, colours = _names(objects), _colours(objects)
    boxes = dict(zip(names, boxes_of(objects), strict=True))
    shown = {name: [r for r in relations if r.subject == name] for name in names}
    if not everything:
        shown = {name: _most_telling(own, boxes) for name, own in shown.items()}
    for name, box in boxes.items():
        cv2.rectangle(canvas, _point(box[:2]), _point(box[2:]), colours[name], line)
    for name, own in shown.items():
        for relation in own:
            start, end = _arrow(boxes[name], boxes[relation.object], scale)
            tip = min(0.5, 8 * scale / max(np.hypot(*np.subtract(end, start)), 1))
            for colour, width in (((0, 0, 0), line + 2), (colours[name], line)):
                cv2.arrowedLine(canvas, start, end, colour, width, cv2.LINE_AA, tipLength=tip)
    taken: list[np.ndarray] = []
    for name in sorted(boxes, key=lambda name: (boxes[name][2:] - boxes[name][:2]).prod()):
        said = [(notes or {}).get(name, ""), *(f"{r.predicate} {names[r.object]}" for r in shown[name])]
        text = f"{names[name]} {', '.join(filter(None, said))}"
        taken.append(_tag(canvas, _ascii(text.strip()), boxes[name], colours[name], scale, taken, list(boxes.values())))
    return canvas


def _names(objects: Sequence[SceneObject]) -> dict[str, str]:
    counts = Counter(item.label for item in objects)
    names = {}
    for item in objects:
        has_label = plain_label(item.id).startswith(plain_label(item.label))
        unique = item.id if has_label else f"{item.label} {item.id.removeprefix('track-').removeprefix('object-')}"
        names[item.id] = (item.label if item.label and counts[item.label] == 1 else unique)[:48]
    return names


def _colours(objects: Sequence[SceneObject]) -> dict[str, Colour]:
    """By id, so that an object keeps its colour from frame to frame unless another has it."""
    chosen: dict[str, int] = {}
    for name in sorted(item.id for item in objects):
        first = zlib.crc32(name.encode(errors="replace"))
        order = [(first + step) % len(PALETTE) for step in range(len(PALETTE))]
        chosen[name] = next((index for index in order if index not in chosen.values()), order[0])
    return {name: PALETTE[index] for name, index in chosen.items()}


def _most_telling(relations: list[Relation], boxes: dict[str, np.ndarray]) -> list[Relation]:
    def area(relation: Relation) -> float:
        return float((boxes[relation.object][2:] - boxes[relation.object][:2]).prod())

    resting = sorted((r for r in relations if r.predicate in ("on", "in")), key=area)
    over = sorted((r for r in relations if r.predicate in EXCLUSIVE), key=area)
    foreign = sorted((r for r in relations if r.predicate not in PREDICATES), key=lambda r: -(r.confidence or 0))
    return resting[:2] or over[:1] or foreign[:1]


def _arrow(subject: np.ndarray, other: np.ndarray, scale: float) -> tuple[tuple[int, int], tuple[int, int]]:
    start = np.array([(subject[0] + subject[2]) / 2, max(subject[3] - 14 * scale, (subject[1] + subject[3]) / 2)])
    inset = np.minimum((other[2:] - other[:2]) / 2, 12 * scale)
    end = np.clip(np.array([start[0], subject[3] + 12 * scale]), other[:2] + inset, other[2:] - inset)
    return _point(start), _point(end)


def _tag(
    canvas: np.ndarray,
    text: str,
    box: np.ndarray,
    colour: Colour,
    scale: float,
    taken: list[np.ndarray],
    boxes: list[np.ndarray],
) -> np.ndarray:
    """Draw text near its box, where it covers the fewest tags and objects."""
    weight = max(1, round(0.9 * scale))
    (width, height), descent = cv2.getTextSize(text, FONT, 0.42 * scale, weight)
    size = np.array([width + 6, height + descent + 3])
    home = np.array([box[0], box[1] - size[1]])
    xs = (box[0], box[2] - size[0], box[0] - size[0] - 6, box[2] + 6)
    corners = np.array(
        [(x, y + step * (size[1] + 2)) for x in xs for y in (home[1], box[3] + 1) for step in range(-6, 7)]
    )
    corners = np.clip(corners, 0, np.maximum(np.array(canvas.shape[1::-1]) - size, 0))
    places = np.hstack([corners, corners + size])
    gaps = np.linalg.norm(np.maximum(np.maximum(box[:2] - places[:, 2:], places[:, :2] - box[2:]), 0), axis=1)
    cost = (gaps + 0.1 * np.linalg.norm(corners - home, axis=1)) / scale + 400 * overlaps(places, np.array(boxes)).sum(
        1
    )
    if taken:
        cost += 1e4 * (overlaps(places, np.array(taken)) > 0).sum(1)
    place = places[cost.argmin()]
    anchor = np.clip((place[:2] + place[2:]) / 2, box[:2], box[2:])
    cv2.line(canvas, _point(np.clip(anchor, place[:2], place[2:])), _point(anchor), colour, weight, cv2.LINE_AA)
    cv2.rectangle(canvas, _point(place[:2]), _point(place[2:]), colour, -1)
    cv2.putText(
        canvas, text, _point(place[:2] + np.array([3, height + 2])), FONT, 0.42 * scale, (0, 0, 0), weight, cv2.LINE_AA
    )
    return place


def undrawable(labels: Sequence[str]) -> list[str]:
    return [label for label in dict.fromkeys(labels) if _ascii(label).count("?") > label.count("?")]


def _ascii(text: str) -> str:
    """OpenCV's font has no other letters."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join(letter if letter.isascii() and letter.isprintable() else "?" for letter in letters)


def _point(values: np.ndarray) -> tuple[int, int]:
    return round(float(values[0])), round(float(values[1]))


def contact_sheet(pictures: Sequence[np.ndarray], columns: int = 4, size: tuple[int, int] = (480, 360)) -> np.ndarray:
    sheet = np.zeros((-(-len(pictures) // columns) * size[1], min(columns, len(pictures)) * size[0], 3), np.uint8)
    for index, picture in enumerate(pictures):
        factor = min(size[0] / picture.shape[1], size[1] / picture.shape[0])
        small = cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)[: size[1], : size[0]]
        top, left = index // columns * size[1], index % columns * size[0]
        sheet[top : top + small.shape[0], left : left + small.shape[1]] = small
    return sheet
