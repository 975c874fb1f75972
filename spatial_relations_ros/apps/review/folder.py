"""The frames of a folder. Every change is on disk before it is acknowledged."""

import hashlib
import logging
import os
import shlex
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ...core.errors import InputError
from ...core.files import replacing
from ...core.records import CHECKED, REVIEWED_FILE, Record, check_image_size, guesses_of, image_path, read_records
from ...core.scene import Relation, Scene, boxes_of
from ...io.box_files import read_boxes
from ...io.label_layouts import ImageFinder, label_files
from ...io.photos import photo_size, read_photo
from ...models.predictor import Predictor
from .edits import doubt, edited, is_checked, reopened, with_imported

_UNDO_STEPS, _ENOUGH = 1000, 8


@dataclass(eq=False)
class Frame:
    file: Path  # where its record is saved
    image: Path
    record: Record
    is_stored: bool = True  # False for boxes of another format, until their first change
    key: str = ""  # the same after a restart


class Folder:
    def __init__(self, path: Path, load_predictor: Callable[[], Predictor]):
        if not path.is_dir():
            raise InputError(f"there is no folder {path}")
        self._root, self._predictor = path.resolve(), cache(load_predictor)
        self._all: list[Frame] = []  # in their files' order, those that cannot be shown too, as a file is written whole
        self._undo: deque[tuple[object, Frame, Record, Record]] = deque(maxlen=_UNDO_STEPS)  # an id, before and after
        self._modified: dict[Path, int] = {}
        self._images = ImageFinder(self._root)
        for file in label_files(self._root):
            self._read(file)
        self.frames = [frame for frame in self._all if self._can_show(frame)]
        if not self.frames:
            raise InputError(f"{path} holds no scene records, COCO, YOLO, VOC or labelme files whose images are in it")
        uses = Counter[tuple[Path, Path]]()
        for frame in self.frames:
            uses[place := (frame.file.relative_to(self._root), frame.image.relative_to(self._root))] += 1
            frame.key = hashlib.sha256(repr((*place, uses[place])).encode()).hexdigest()[:12]
        unguessed = [
            f
            for f in self.frames
            if not (is_checked(f.record) or f.record.relations or (f.is_stored and CHECKED in f.record.extra))
        ]
        for frame in tqdm(unguessed, "guessing relations", leave=False, disable=None):
            frame.record = reopened(frame.record, self._guesses(frame, frame.record))
        self.frames.sort(key=lambda frame: (is_checked(frame.record), -doubt(frame.record)))

    def frame(self, key: str) -> Frame:
        if (found := next((frame for frame in self.frames if frame.key == key), None)) is None:
            raise InputError("this frame is not in the folder that is being reviewed now; load the page again")
        return found

    def edit(self, frame: Frame, edit: dict[str, Any]) -> None:
        before = frame.record
        self._store(frame, edited(before, edit))
        try:  # The box is saved first, so that it is not lost if the model fails.
            if (guessed := self._with_guesses(frame, before, frame.record)) is not frame.record:
                self._store(frame, guessed)
        finally:
            self._undo.append((edit.get("edit"), frame, before, frame.record))

    def undo(self, edit: object) -> Frame:
        """Takes back the edit with this id, and returns its frame."""
        if (step := next((step for step in reversed(self._undo) if step[0] == edit), None)) is None:
            raise InputError("that change was not made, or was made before the program started again")
        _, frame, before, after = step
        if frame.record.to_json() != after.to_json():
            raise InputError("that frame has been changed since, perhaps in another tab")
        self._store(frame, before)
        self._undo.remove(step)
        return frame

    def advice(self) -> str:
        """Whether there is enough to train on, and how."""
        checked = [frame.record for frame in self.frames if is_checked(frame.record) and len(frame.record.objects) > 1]
        count = f"{len(checked)} of {len(self.frames)} frames are checked, and have two objects or more."
        if len(checked) < _ENOUGH:
            return f"{count} That is too few to train on: it takes {_ENOUGH} to learn from some and test on others."
        command = f"spatial-relations train --from default --data {shlex.quote(str(self._root))} --output my_model"
        return f"{count} That is enough to train on:\n{command}"

    def _guesses(self, frame: Frame, record: Record) -> tuple[Relation, ...]:
        rgb, objects = read_photo(frame.image), record.objects
        prediction = self._predictor().predict(rgb, boxes_of(objects), labels=[item.label for item in objects])
        return guesses_of(Scene(objects, prediction, *rgb.shape[1::-1]))

    def _with_guesses(self, frame: Frame, before: Record, after: Record) -> Record:
        """Nobody has looked at what a new box rests on, so its frame is open again."""
        if not (new := {item.id for item in after.objects} - {item.id for item in before.objects}):
            return after
        return reopened(after, [each for each in self._guesses(frame, after) if new & {each.subject, each.object}])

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
        known = {frame.image: frame for frame in self._all}
        for record in records:
            image = image_path(file, record).resolve() if is_ours else self._images.of(file, record)
            if is_ours:
                self._all.append(Frame(file, image, record))
            elif image not in known:  # other programs' files are never changed
                record = replace(record, image=Path(os.path.relpath(image, self._root)).as_posix())
                self._all.append(
                    Frame(self._root / REVIEWED_FILE, image, with_imported(record, record), is_stored=False)
                )
            elif (frame := known[image]).file.name == REVIEWED_FILE and image.is_file():
                frame.record = self._with_guesses(frame, frame.record, with_imported(frame.record, record))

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
