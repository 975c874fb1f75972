"""Labelled photos with the boxes that our own finder gives, which are what the relation model gets on a robot."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...core.geometry.boxes import overlaps
from ...core.records import Record, read_records
from ...core.scene import boxes_of
from ...io.photos import read_photo
from ...models.finders.proposals import ARM_LABELS, Finder

_SAME_THING = 0.5  # the overlap from which a proposal stands for a labelled box


def with_found_boxes(labels: Path, images: Path, finder: Finder) -> Iterator[Record]:
    """A box that the finder has nothing for stays as it was labelled."""
    for record in read_records(labels):
        found = finder.propose(read_photo(images / str(record.image)), ARM_LABELS).boxes
        fits = overlaps(boxes_of(record.objects), found)
        record.objects = tuple(
            replace(item, box=tuple(found[row.argmax()].astype(float).round(1).tolist()))
            if row.max(initial=0) > _SAME_THING
            else item
            for item, row in zip(record.objects, fits, strict=True)
        )
        yield record
