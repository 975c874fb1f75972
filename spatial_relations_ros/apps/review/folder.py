"""The frames of a folder. Every change is on disk before it is acknowledged."""

import logging
import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ...core.errors import InputError
from ...core.files import replacing
from ...core.records import REVIEWED_FILE, Record, check_image_size, guesses_of, image_path, read_records
from ...core.scene import Scene, boxes_of
from ...io.box_files import NAMES_FILES, read_boxes
from ...io.photos import photo_size, read_photo
from ...models.predictor import Predictor
from .edits import doubt, edited, is_checked

_UNDO_STEPS = 1000


@dataclass
class Frame:
    file: Path  # where its record is saved
    image: Path
    record: Record
    is_stored: bool = True  # False for boxes of another format, until their first change


class Folder:
    def __init__(self, path: Path, load_predictor: Callable[[], Predictor]):
        if not path.is_dir():
            raise InputError(f"there is no folder {path}")
        self._root = path.resolve()
        self._all: list[Frame] = []  # in their files' order, those that cannot be shown too, as a file is written whole
        self._undo: deque[tuple[int, Record]] = deque(maxlen=_UNDO_STEPS)
        self._modified: dict[Path, int] = {}
        patterns = ("*.jsonl", "*.json", "*.txt", "labels/**/*.txt")
        for file in (file for pattern in patterns for file in sorted(self._root.glob(pattern))):
            if (
                file.name not in NAMES_FILES
                and not file.name.startswith(".")
                and file.resolve().is_relative_to(self._root)
            ):
                self._read(file)
        self.frames = [frame for frame in self._all if self._can_show(frame)]
        if not self.frames:
            raise InputError(
                f"{path} holds no scene records, COCO, YOLO or labelme files whose images are in that folder"
            )
        predictor = cache(load_predictor)
        unguessed = [f for f in self.frames if not (is_checked(f.record) or f.record.relations or f.is_stored)]
        for frame in tqdm(unguessed, "guessing relations", leave=False, disable=None):
            rgb, objects = read_photo(frame.image), frame.record.objects
            prediction = predictor().predict(rgb, boxes_of(objects), labels=[item.label for item in objects])
            frame.record = replace(frame.record, relations=guesses_of(Scene(objects, prediction, *rgb.shape[1::-1])))
        self.frames.sort(key=lambda frame: (is_checked(frame.record), -doubt(frame.record)))

    def edit(self, number: int, edit: dict[str, Any]) -> None:
        before = self.frames[number].record
        self._store(self.frames[number], edited(before, edit))
        self._undo.append((number, before))

    def undo(self) -> int:
        """Returns the frame that changed back."""
        if not self._undo:
            raise InputError("there is nothing to undo")
        number, before = self._undo[-1]
        self._store(self.frames[number], before)
        self._undo.pop()
        return number

    def _read(self, file: Path) -> None:
        try:
            records, is_ours = list(read_records(file)), True
        except InputError:
            try:
                records, is_ours = read_boxes(file), False
            except InputError as error:
                if file.name == REVIEWED_FILE:  # it would be written over
                    raise
                logging.getLogger(__name__).warning("Left out: %s", error)
                return
        self._modified[file] = file.stat().st_mtime_ns
        known = {frame.image for frame in self._all}
        for record in records:
            image = image_path(file, record).resolve()
            if is_ours:
                self._all.append(Frame(file, image, record))
            elif image not in known:  # other programs' files are never changed
                record = replace(record, image=Path(os.path.relpath(image, self._root)).as_posix())
                self._all.append(Frame(self._root / REVIEWED_FILE, image, record, is_stored=False))

    def _can_show(self, frame: Frame) -> bool:
        try:
            if not (frame.record.image and frame.image.is_relative_to(self._root)):
                raise InputError(f"a record of {frame.file.name} has no image inside the folder")
            width, height = photo_size(frame.image)
            check_image_size(frame.record, frame.image, width, height)
        except InputError as error:
            logging.getLogger(__name__).warning("Left out: %s", error)
            return False
        frame.record = replace(frame.record, width=width, height=height)
        return True

    def _store(self, frame: Frame, record: Record) -> None:
        file = frame.file
        if file.exists() and file.stat().st_mtime_ns != self._modified.get(file):
            raise InputError(
                f"another program has changed {file.name}; start review again, so that its changes are not lost"
            )
        records = [
            record if f is frame else f.record for f in self._all if f.file == file and (f.is_stored or f is frame)
        ]
        lines = [each.to_json(indent=1 if file.suffix == ".json" and len(records) == 1 else None) for each in records]
        is_list = file.suffix == ".json" and len(records) > 1
        with replacing(file) as scratch:
            scratch.write_text("[\n" + ",\n".join(lines) + "\n]\n" if is_list else "\n".join(lines) + "\n", "utf-8")
        frame.record, frame.is_stored, self._modified[file] = record, True, file.stat().st_mtime_ns
