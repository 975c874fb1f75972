"""Scene records as a data set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..inputs.photos import photo_size
from ..predicates import PREDICATES
from ..records import check_image_size, image_path, read_records
from .examples import Dataset, example_of, labels_of, naming_entry


def read_scene_records(files: Sequence[Path], images: Path | None = None, complete: Sequence[str] = ()) -> Dataset:
    examples = []
    for file in files:
        for number, record in enumerate(read_records(file), 1):
            with naming_entry(f"{file}, record {number}"):
                image = image_path(images / file.name if images else file, record) if record.image else None
                if image:
                    size = photo_size(image)
                    check_image_size(record, image, *size)
                elif record.width and record.height:
                    size = record.width, record.height
                else:
                    raise InputError('it needs an "image", or else a "width" and a "height"')
                labels = labels_of(replace(record, complete=(*record.complete, *complete)), PREDICATES, PREDICATES)
                examples.append(example_of(record, image, size, labels, record.sequence or f"{file.name}#{number}"))
    return Dataset(PREDICATES, PREDICATES, examples)
