"""Scenes in which a stack and two things that only line up have the same boxes; and towers, floors and seats."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ...core.geometry.boxes import iou, looks_stacked
from ...core.records import Record
from ...core.scene import Relation
from .arrange import ITEMS, Arranger
from .handling import PARKED
from .labels import physical_labels
from .layout import GROUND, rested
from .observe import labelled_record, visible_boxes
from .render import Stage
from .shapes import box_shape
from .world import Camera, Shape, Thing, turn

KINDS = ("pairs", "towers", "pairs", "pairs", "floors", "seats")  # The scenes take turns.
TEST_KINDS = ("pairs", "towers", "pairs", "pairs", "towers", "")
_BASES = {"box": 5, "book": 2, "block": 3, "can": 2, "upturned_cup": 0.7, "plate": 0.5}
_SEATS = re.compile(r"chair$|sofa|couch|bench$|bed$|stool$")
_MIN_IOU, _PIXELS = 0.6, (12, 150)
Shots = Iterator[tuple[np.ndarray, Record]]


class Lineups(Arranger):
    def shots(self, kind: str) -> Shots:
        return {"pairs": self._pairs, "towers": self._towers, "floors": self._floors, "seats": self._seats}[kind]()

    def _pairs(self) -> Shots:
        """Two pictures. Each couple is stacked in one, and lined up in the other."""
        rng, size = self._rng, self._rng.uniform(0.04, 0.14)
        pitch = rng.uniform(5, 22) if rng.random() < 0.65 else rng.uniform(22, 55)
        camera = self._camera(size, np.exp(rng.uniform(*np.log(_PIXELS))), np.radians(pitch))
        spread = min(0.45 * camera.distance * np.tan(camera.fov / 2) * 2, 9 * size)
        couples = list(islice(filter(None, (self._couple(size, spread, camera) for _ in range(20))), 4))
        for _ in range(rng.integers(0, 4)):
            self._layout.put(self._make(ITEMS), GROUND, spread)
        moving = {thing for _, *both in couples for thing in both}
        still = [thing for thing in self._layout.things if thing not in moving]
        scenery, sides = self._scenery("floor"), rng.integers(2, size=len(couples))
        everything = [*(thing for _, *both in couples for thing in both), *still, *scenery]
        stage, halves = Stage(everything, rng, np.zeros(3), spread + 3 * size), []
        for half in (0, 1):
            subjects = [couple[1 + (side + half) % 2] for couple, side in zip(couples, sides, strict=True)]
            posed = [replace(t, position=PARKED) if t in moving and t not in subjects else t for t in everything]
            rgb, owners = stage.picture(posed, camera)
            seen = {posed[index]: box for index, box in visible_boxes(posed, camera, owners).items()}
            things = [*subjects, *still]
            halves.append((rgb, things, {index: seen[t] for index, t in enumerate(things) if t in seen}))
        stage.close()
        # Even a small difference between the boxes would give the answer away, so both pictures get their mean.
        first, second = halves[0][2], halves[1][2]
        same = {n: (first[n] + second[n]) / 2 for n in first if n in second and iou(first[n], second[n]) > _MIN_IOU}
        for rgb, things, _ in halves if couples else ():
            yield rgb, labelled_record(things, camera, physical_labels(things), same)

    def _couple(self, size: float, spread: float, camera: Camera) -> tuple[Thing, Thing, Thing] | None:
        """A base, a thing on it, and a twin that covers the same pixels from the ground behind it."""
        rng, layout, shape = self._rng, self._layout, self._make(_BASES)
        shape = shape.scaled(size * rng.uniform(1, 2.8) / shape.size.max())
        place = camera.axes[0] * rng.uniform(-spread, spread) + camera.heading * rng.uniform(-spread, spread)
        base = Thing(shape, place * [1, 1, 0], turn(2, rng.uniform(0, 6.3)))
        if not shape.platforms or not layout.is_free(base, set()) or camera.position[2] < 1.2 * base.high[2]:
            return None
        top, item = shape.platforms[0], self._make(ITEMS)
        item = item.scaled(size * rng.uniform(0.7, 1.3) / item.size.max()).stretched([1, 1, rng.uniform(0.6, 1.2)])
        # From a high camera, only a thing near the far edge can pass for one behind.
        xy = base.position[:2] + camera.heading[:2] * min(top.half) * rng.uniform(-0.3 + camera.pitch, 0.85)
        stacked = rested(item, turn(2, rng.uniform(0, 6.3)), xy, base, top)
        eye, ray = camera.position, stacked.position - camera.position
        to_ground = eye[2] / -ray[2]
        to_back = 1 + (shape.size[:2].max() + item.size[:2].max()) / 2 / np.linalg.norm(ray[:2])
        factor = max(to_back, to_ground) if rng.random() < 0.4 else to_back
        height = eye[2] + factor * (stacked.high[2] - eye[2])
        if factor > 2.5 or not 0.5 < height / item.size[2] / factor < 2.8:
            return None
        grown = item.stretched([factor, factor, height / item.size[2]])
        twin = Thing(grown, np.append(eye[:2] + factor * ray[:2], 0), stacked.rotation)
        if twin.shared_footprint(base) or not (layout.is_free(twin, set()) and layout.is_free(stacked, set())):
            return None
        return layout.add(base, set()), layout.add(stacked, {base}), layout.add(twin, set())

    def _towers(self) -> Shots:
        """Blocks of one size, in towers that stand before each other."""
        rng, side = self._rng, self._rng.uniform(0.03, 0.07)
        paint, spot = self._painter.any(0.8, 0.1), np.zeros(2)
        for _ in range(rng.integers(2, 5)):
            below = GROUND
            for _ in range(rng.choice([1, 2, 3, 4, 5], p=[0.3, 0.3, 0.22, 0.12, 0.06])):
                paint = paint if rng.random() < 0.15 else self._painter.any(0.8, 0.1)
                block, xy = box_shape("block", (side,) * 3, paint), spot + rng.normal(0, 0.07 * side, 2)
                turned = turn(2, rng.normal(0, 0.25))
                if not (placed := self._layout.put_at(block, turned, xy, below, below.shape.platforms[0])):
                    break
                below = placed
            angle = rng.normal(np.pi / 2, 0.5) if rng.random() < 0.7 else rng.uniform(0, 6.3)
            spot = spot + side * rng.uniform(1.4, 3.5) * np.array([np.cos(angle), np.sin(angle)])
        middle = np.mean([thing.centre for thing in self._layout.things], 0)
        cameras = [
            self._camera(side, np.exp(rng.uniform(np.log(25), np.log(110))), np.radians(rng.uniform(5, 55)), middle)
            for _ in range(3)
        ]
        yield from self._pictures(cameras, middle, 8 * side)

    def _floors(self) -> Shots:
        """Small things just behind low ones, or on them, with the boxes as they fall."""
        rng, layout, size = self._rng, self._layout, self._rng.uniform(0.04, 0.1)
        for _ in range(rng.integers(3, 6)):
            sides = size * rng.uniform([1.5, 0.7, 0.1], [4, 2.5, 0.6])
            slab = box_shape("book", (sides[0], sides[1], sides[2]), self._painter.any(0.4, 0.6))
            shape = slab if rng.random() < 0.5 else self._make(_BASES | {"utensil": 2, "mesh": 3})
            if not (front := layout.put(shape.scaled(sides[0] / shape.size.max()), GROUND, 5 * size)):
                continue
            if front.shape.platforms and rng.random() < 0.3:  # A book on a box may overhang it on all sides.
                book = self._make({"book": 1})
                book = book.scaled(front.shape.size[:2].max() * rng.uniform(0.8, 1.4) / book.size.max())
                front = layout.put(book, front) or front
            item = self._make(ITEMS | {"block": 7})
            item = item.scaled(size * rng.uniform(0.6, 1.6) / item.size.max())
            if front.shape.platforms and rng.random() < 0.35:
                layout.put(item, front)
                continue
            x, rotation = front.centre[0] + rng.normal(0, 0.2) * front.shape.size[0], turn(2, rng.uniform(0, 6.3))
            far = front.high[1] + item.size[:2].max() * rng.uniform(0.4, 1.2) + front.high[2] * rng.uniform(0, 2.5)
            layout.put_at(item, rotation, np.array([x, far]), GROUND, GROUND.shape.platforms[0])
        pixels, pitches = np.exp(rng.uniform(np.log(14), np.log(70), 3)), np.radians(rng.uniform(7, 35, 3))
        cameras = [self._camera(size, *each, np.zeros(3), 0.25) for each in zip(pixels, pitches, strict=True)]
        yield from self._pictures(cameras, np.zeros(3), 9 * size)

    def _seats(self) -> Shots:
        """What lies on a sofa or a shelf is inside its box, and is on it all the same."""
        rng, shape = self._rng, self._workshop.shelf(self._rng.uniform(1.6, 2.6))
        for _ in range(40 if self._furniture and rng.random() < 0.8 else 0):
            shape = self._furniture.draw("carrier", rng)  # type: ignore[union-attr]
            if _SEATS.search(shape.label):
                break
        seat = self._layout.add(Thing(shape, np.zeros(3), turn(2, rng.normal(0, 0.3))), set())
        for carrier in [seat] * rng.integers(1, 4) + [GROUND] * rng.integers(0, 3):
            item: Shape = self._make({"mesh": 4, "toy": 3, "box": 2, "book": 1, "bottle": 1})
            self._layout.put(item.scaled(rng.uniform(0.15, 0.45) / item.size.max()), carrier, 1.2)
        size = float(shape.size.max())
        cameras = [
            self._camera(size, rng.uniform(200, 600), np.radians(rng.uniform(5, 40)), seat.centre) for _ in range(2)
        ]
        yield from self._pictures(cameras, seat.centre, size)

    def _pictures(self, cameras: list[Camera], focus: np.ndarray, radius: float) -> Shots:
        things = self._layout.things
        everything, labels = [*things, *self._scenery("floor")], physical_labels(things)
        stage = Stage(everything, self._rng, focus, radius)
        for camera in cameras:
            stage.relight(self._rng)
            rgb, owners = stage.picture(everything, camera)
            yield rgb, labelled_record(things, camera, labels, visible_boxes(everything, camera, owners))
        stage.close()

    def _camera(
        self, size: float, pixels: float, pitch: float, target: np.ndarray | None = None, swing: float = 0.7
    ) -> Camera:
        """One in which `size` spans so many pixels."""
        rng, fov = self._rng, np.radians(self._rng.uniform(38, 70))
        distance = min(max(size * 240 / np.tan(fov / 2) / pixels, 0.2), 5.5)
        aim = np.array([0, 0, size]) if target is None else target + rng.normal(0, 0.06 * distance, 3)
        return Camera(aim, distance, np.pi / 2 + rng.uniform(-swing, swing), pitch, rng.normal(0, 0.04), fov)


def only_doubtful(record: Record) -> Record:
    """For a test. It keeps `on`, true or false, for the pairs whose boxes stand as those of a stack would."""
    said = {(r.subject, r.object): r.holds for r in record.relations if r.predicate == "on"}
    relations = []
    for subject in record.objects:
        for other in record.objects:
            holds = said.get((subject.id, other.id), False)
            if looks_stacked(np.array(subject.box), np.array(other.box)) and holds is not None:
                relations.append(Relation(subject.id, "on", other.id, holds=holds))
    return replace(record, relations=tuple(relations), complete=())
