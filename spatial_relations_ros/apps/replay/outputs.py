"""What a replay writes. Each output is valid after any whole frame, once it is closed."""

import json
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ...core.files import writing
from ...core.outputs import own_folder
from ...core.records import CHECKED, Record, guesses_of, record_of
from ...core.scene import Scene, fast_replace
from ...drawing.overlay import draw_scene
from ...drawing.state import draw_state
from ...facts.record import record_of_state
from ...io.bags.writer import BagWriter
from ...io.messages.sensors import to_compressed_image
from ...io.photos import write_photo
from ...io.rotation import upright_objects
from ...io.video_writer import VideoWriter
from ...ros.messages.facts import to_event, to_fact_array, to_fact_changes
from ...ros.messages.relations import to_relation_array
from ...ros.messages.views import to_view
from .player import Step


class Output(Protocol):
    def add(self, step: Step) -> None: ...

    def close(self) -> None: ...


def picture_of(step: Step) -> np.ndarray:
    """Grey, where the bag has relations but not their image."""
    size = (max(step.scene.height, 2), max(step.scene.width, 2), 3)
    return np.full(size, 60, np.uint8) if step.rgb is None else step.rgb


def named_scene(step: Step) -> Scene:
    """With each object's name for its id, once it has one."""
    scene, name_of = step.scene, step.state.name_of
    return replace(
        scene, objects=tuple(fast_replace(o, id=name_of(o.id, scene.frame_id) or o.id) for o in scene.objects)
    )


def overlay_of(step: Step) -> np.ndarray:
    scene, state = step.scene, step.state
    names = {item.id: name for item in scene.objects if (name := state.name_of(item.id, scene.frame_id))}
    return draw_state(picture_of(step), scene, names, state.board.outline)


class Records:
    def __init__(self, path: Path, everything: bool = False):
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file, self._everything = sys.stdout if str(path) == "-" else path.open("w", encoding="utf-8"), everything

    def add(self, step: Step) -> None:
        self._write([self._record(step).to_json()])

    def close(self) -> None:
        if self._file is not sys.stdout:
            with writing(self._path):
                self._file.close()

    def _write(self, lines: list[str]) -> None:
        with writing(self._path):
            self._file.writelines(f"{line}\n" for line in lines)

    def _record(self, step: Step) -> Record:
        return record_of(step.scene, self._everything)


class Facts(Records):
    def _record(self, step: Step) -> Record:
        return record_of_state(step.state.board.snapshot(), step.state.predicates, step.scene.stamp_ns)


class Events(Records):
    def add(self, step: Step) -> None:
        self._write([json.dumps(event.fields()) for event in step.events])


class Frames:
    """Each frame upright, with its record and overlay. Once `review` has checked them, they can be trained on."""

    _FRAMES_IN_A_SEQUENCE = 20

    def __init__(self, folder: Path, bag_name: str):
        self._bag_name, self._count = bag_name, 0
        self._open = ExitStack()
        self._folder = self._open.enter_context(own_folder(folder))

    def add(self, step: Step) -> None:
        if step.rgb is None:
            return
        name, sequence = f"{self._count:06}", f"{self._bag_name}-{self._count // self._FRAMES_IN_A_SEQUENCE}"
        scene = named_scene(step)
        rgb, objects = upright_objects(step.rgb, scene.objects, scene.rotation)
        record = replace(
            record_of(scene),
            relations=guesses_of(scene),
            complete=(),
            extra={CHECKED: False},
            objects=tuple(objects),
            image=f"{name}.jpg",
            width=rgb.shape[1],
            height=rgb.shape[0],
            sequence=sequence,
        )
        with writing(self._folder):
            write_photo(self._folder / f"{name}.jpg", rgb)
            write_photo(self._folder / "overlays" / f"{name}.jpg", draw_scene(step.rgb, scene))
            (self._folder / f"{name}.json").write_text(record.to_json(indent=1) + "\n", "utf-8")
        self._count += 1

    def close(self) -> None:
        self._open.close()


class Video:
    """At a steady rate, repeating or skipping frames so that it plays in the bag's own time."""

    _RATE, _LONGEST_GAP = 15, 2.0

    def __init__(self, path: Path):
        self._writer = VideoWriter(path, self._RATE)
        self._last: tuple[np.ndarray, float] | None = None
        self._owed = 0.0

    def add(self, step: Step) -> None:
        if self._last is not None:
            self._owed += min(step.seconds - self._last[1], self._LONGEST_GAP) * self._RATE
            while self._owed > 0:
                self._writer.write(self._last[0])
                self._owed -= 1
        self._last = overlay_of(step), step.seconds

    def close(self) -> None:
        if self._last is not None:
            self._writer.write(self._last[0])
        self._writer.close()


class ResultBag:
    def __init__(self, path: Path):
        self._open = ExitStack()
        self._bag = self._open.enter_context(closing(BagWriter(self._open.enter_context(own_folder(path)))))

    def add(self, step: Step) -> None:
        bag, kit = self._bag, self._bag.kit
        relations, facts = to_relation_array(kit, step.scene), to_fact_array(kit, step.state.board.snapshot())
        bag.write("/camera_views", step.time_ns, to_view(kit, step.view))
        bag.write("/relations", step.time_ns, relations)
        bag.write("/facts", step.time_ns, facts, latched=True)
        if step.changes:
            bag.write("/fact_changes", step.time_ns, to_fact_changes(kit, step.changes, facts.header, facts.epoch))
        for event in step.events:
            bag.write("/events", step.time_ns, to_event(kit, event, step.scene.frame_id, facts.epoch))
        bag.write("/overlay/compressed", step.time_ns, to_compressed_image(kit, overlay_of(step), relations.header))

    def close(self) -> None:
        self._open.close()
