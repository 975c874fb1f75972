"""What the user showed and rejected, kept in a folder as photos with their scene records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.records import check_image_size, image_path, parse_record, read_records, write_records
from ..io.photos import read_photo, write_photo

REJECTED = "rejected"  # true in an object that does not have its label
REPLACED = "replaced"  # true in one that was later shown anew, or rejected


@dataclass(frozen=True, eq=False)
class Example:
    label: str
    box: np.ndarray
    is_rejected: bool = False
    stored_at: tuple[Path, int, int] | None = None  # its file, and the numbers of its record and of its object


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
    return [Example(e.label, e.box, e.is_rejected, (path, 0, index)) for index, e in enumerate(examples)]


def mark_replaced(example: Example) -> None:
    """It stays in its record, and is no longer followed."""
    if example.stored_at and example.stored_at[0].exists():
        path, number, index = example.stored_at
        records = list(read_records(path))
        records[number].objects[index].extra[REPLACED] = True
        write_records(path, records)


def load_examples(folder: Path) -> Iterator[tuple[np.ndarray, list[Example]]]:
    for path in sorted(folder.glob("[!.]*.json")):
        for number, record in enumerate(read_records(path)):
            photo = image_path(path, record)
            rgb = read_photo(photo)
            check_image_size(record, photo, rgb.shape[1], rgb.shape[0])
            yield rgb, [
                Example(item.label, np.array(item.box), item.extra.get(REJECTED) is True, (path, number, index))
                for index, item in enumerate(record.objects)
                if item.extra.get(REPLACED) is not True
            ]  # fmt: skip


def _claim_photo(folder: Path, number: int) -> Path:
    """Several cameras' nodes may share the folder."""
    while True:
        try:
            (path := folder / f"{number:04}.png").touch(exist_ok=False)
            return path
        except FileExistsError:
            number += 1
