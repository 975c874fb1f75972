"""Scene records as a data set."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...apps.scoring.examples import Dataset, example_of, labels_of, naming_entry
from ...core.errors import InputError
from ...core.predicates import PREDICATES
from ...core.records import CHECKED, CONFIRMED, check_image_size, image_path
from ...io.box_files import read_boxes
from ...io.photos import photo_size


def read_scene_records(files: Sequence[Path], images: Path | None = None, complete: Sequence[str] = ()) -> Dataset:
    examples, unchecked, claimed = [], list[str](), set[str]()
    for file in files:
        for number, record in enumerate(read_boxes(file), 1):
            if record.extra.get(CHECKED) is False:
                given = tuple(relation for relation in record.relations if relation.extra.get(CONFIRMED))
                if not given:
                    unchecked.append(image_path(file, record).name)
                    continue
                record = replace(record, relations=given, complete=())
            claimed.update(() if record.extra.get(CHECKED) else record.complete)  # a person has seen those
            with naming_entry(f"{file}, record {number}"):
                image = image_path(images / file.name if images else file, record) if record.image else None
                if image:
                    size = photo_size(image)
                    check_image_size(record, image, *size)
                elif record.width and record.height:
                    size = record.width, record.height
                else:
                    raise InputError('it needs an "image", or else a "width" and a "height"')
                also = () if record.extra.get(CHECKED) is False else complete
                labels = labels_of(replace(record, complete=(*record.complete, *also)), PREDICATES, PREDICATES)
                examples.append(example_of(record, image, size, labels, record.sequence or f"{file.name}#{number}"))
    # A photo that has been reviewed is still listed, without relations, in the other program's file.
    reviewed = {example.image.name for example in examples if example.image}
    left_out = sum(name not in reviewed for name in unchecked)
    advice = 'check them with `spatial-relations review`, or correct them and set "checked": true'
    if left_out and not examples:
        raise InputError(f"all {left_out} records are unchecked, so they hold no labels for relations; {advice}")
    if left_out:
        logging.getLogger(__name__).warning("%d unchecked records are left out; %s.", left_out, advice)
    return Dataset(PREDICATES, PREDICATES, examples, frozenset(claimed))
