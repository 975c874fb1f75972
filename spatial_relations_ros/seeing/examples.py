"""Objects that the user showed, kept in a folder as photos with their scene records."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..core.records import check_image_size, image_path, parse_record, read_records, write_records
from ..io.photos import read_photo, write_photo

Example = tuple[str, np.ndarray]  # a label and a box


def save_examples(folder: Path, rgb: np.ndarray, examples: Sequence[Example]) -> None:
    """The record is written last, so a folder never has one without its photo."""
    number = 1 + max((int(path.stem) for path in folder.glob("*.json") if path.stem.isdecimal()), default=0)
    objects = [{"label": label, "box": box.tolist()} for label, box in examples]
    record = parse_record(
        {"image": f"{number:04}.png", "width": rgb.shape[1], "height": rgb.shape[0], "objects": objects}
    )
    write_photo(folder / f"{number:04}.png", rgb)
    write_records(folder / f"{number:04}.json", [record])


def load_examples(folder: Path) -> Iterator[tuple[np.ndarray, list[Example]]]:
    for path in sorted(folder.glob("[!.]*.json")):
        for record in read_records(path):
            photo = image_path(path, record)
            rgb = read_photo(photo)
            check_image_size(record, photo, rgb.shape[1], rgb.shape[0])
            yield rgb, [(item.label, np.array(item.box)) for item in record.objects]
