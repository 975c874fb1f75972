"""What the user showed and rejected, kept in a folder as photos with their scene records."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..core.records import Record, check_image_size, image_path, parse_record, read_records, write_records
from ..io.photos import read_photo, write_photo
from ..labels.examples import Cutout

REJECTED = "rejected"  # true in an object that does not have its label
REPLACED = "replaced"  # true in one that was later shown anew, or rejected
VIEW_OF = "view_of"  # in a further view of an object of the file's first record: that object's number


@dataclass(frozen=True, eq=False)
class Example:
    label: str
    box: np.ndarray
    is_rejected: bool = False
    stored_at: tuple[Path, int, int] | None = None  # its file, and the numbers of its record and of its object
    views: tuple[Cutout, ...] = ()  # of the same thing at other times, upright
    key: str = field(default_factory=lambda: uuid.uuid4().hex[:12])  # the same in each camera's copy of it


@dataclass(frozen=True, eq=False)
class Correction:
    """An example as it is listed for the user."""

    key: str
    label: str
    is_rejected: bool
    view: Cutout


def save_examples(folder: Path, rgb: np.ndarray, examples: Sequence[Example]) -> list[Example]:
    """The record is written last, so a folder never has one without its photo."""
    folder.mkdir(parents=True, exist_ok=True)
    number = max((int(path.stem) for path in folder.iterdir() if path.stem.isdecimal()), default=0)
    photo = _claim_photo(folder, number + 1)
    objects = [
        {"label": e.label, "box": e.box.tolist()} | ({REJECTED: True} if e.is_rejected else {}) for e in examples
    ]
    record = parse_record({"image": photo.name, "width": rgb.shape[1], "height": rgb.shape[0], "objects": objects})
    write_photo(photo, rgb)
    write_records(path := photo.with_suffix(".json"), [record])
    return [replace(e, stored_at=(path, 0, index)) for index, e in enumerate(examples)]


def save_views(example: Example, views: Sequence[Cutout]) -> None:
    """Further records in the example's own file, so that they end with it."""
    if not (views and example.stored_at and example.stored_at[0].exists()):
        return
    path, _, index = example.stored_at
    records = list(read_records(path))
    for view in views:
        write_photo(photo := path.with_name(f"{path.stem}-{len(records)}.png"), view.rgb)
        item = {"label": example.label, "box": view.box.tolist(), VIEW_OF: index}
        records.append(parse_record({"image": photo.name, "objects": [item]}))
    write_records(path, records)


def mark_replaced(example: Example) -> None:
    """It stays in its record, and is no longer followed."""
    if example.stored_at and example.stored_at[0].exists():
        path, number, index = example.stored_at
        records = list(read_records(path))
        records[number].objects[index].extra[REPLACED] = True
        write_records(path, records)


def load_examples(folder: Path) -> Iterator[tuple[np.ndarray, list[Example]]]:
    for path in sorted(folder.glob("[!.]*.json")):
        records, views = list(enumerate(read_records(path))), defaultdict[object, list[Cutout]](list)
        for _, record in (entry for entry in records if _is_view(entry[1])):
            item = record.objects[0]
            views[item.extra[VIEW_OF]].append(Cutout(_photo_of(path, record), np.array(item.box)))
        for number, record in (entry for entry in records if not _is_view(entry[1])):
            yield _photo_of(path, record), [
                Example(o.label, np.array(o.box), o.extra.get(REJECTED) is True, (path, number, n), tuple(views[n]))
                for n, o in enumerate(record.objects)
                if o.extra.get(REPLACED) is not True
            ]  # fmt: skip


def shown_labels(folder: str) -> list[str]:
    """Of the examples that hold. No photo is read."""
    files = sorted(Path(folder).expanduser().glob("[!.]*.json")) if folder else ()
    things = (
        item for file in files for record in read_records(file) if not _is_view(record) for item in record.objects
    )
    return [item.label for item in things if True not in (item.extra.get(REJECTED), item.extra.get(REPLACED))]


def _is_view(record: Record) -> bool:
    return len(record.objects) == 1 and isinstance(record.objects[0].extra.get(VIEW_OF), int)


def _photo_of(path: Path, record: Record) -> np.ndarray:
    rgb = read_photo(photo := image_path(path, record))
    check_image_size(record, photo, rgb.shape[1], rgb.shape[0])
    return rgb


def _claim_photo(folder: Path, number: int) -> Path:
    """Several cameras' nodes may share the folder."""
    while True:
        try:
            (path := folder / f"{number:04}.png").touch(exist_ok=False)
            return path
        except FileExistsError:
            number += 1
