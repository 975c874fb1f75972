"""The objects of `--objects`, each shown when its frame comes or, if its record names an image, in that."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...chain import Chain
from ...core.errors import InputError, SpatialRelationsError
from ...core.records import Record, image_path
from ...core.scene import SECOND
from ...io.box_files import read_boxes
from ...io.photos import read_photo
from ...seeing.examples import Example

_NEAR_NS = SECOND // 200  # a stamp that was typed or rounded still means its own frame


class ShowError(SpatialRelationsError):
    """The objects do not fit their picture. Unlike a bad frame, that ends the replay."""


class Shown:
    def __init__(self, records: Sequence[Record] = (), path: Path = Path(), keep: bool = True):
        """With `keep`, they also go into the `examples` folder."""
        self._keep = keep
        self._records, self._path = sorted(records, key=lambda record: record.stamp_ns or 0), path

    @classmethod
    def read(cls, path: Path | None, keep: bool = True) -> "Shown":
        records = read_boxes(path) if path else []
        if path and not any(record.objects for record in records):
            raise InputError(f"{path} lists no object to follow")
        return cls(records, (path or Path()).absolute(), keep)

    def __bool__(self) -> bool:
        return bool(self._records)

    def __repr__(self) -> str:
        return f"Shown({self._records}, {self._path})"

    @property
    def labels(self) -> list[str]:
        return [item.label or item.id for record in self._records for item in record.objects]

    @property
    def files(self) -> list[Path]:
        """Those that it reads."""
        return [self._path, *(image_path(self._path, r) for r in self._records if r.image)] if self._records else []

    def copy(self) -> "Shown":
        return Shown(self._records, self._path, self._keep)

    def show_own_pictures(self, chain: Chain) -> None:
        for record in [each for each in self._records if each.image and image_path(self._path, each).is_file()]:
            self._show(chain, read_photo(image_path(self._path, record)), record)

    def show_due(self, chain: Chain, rgb: np.ndarray, stamp_ns: int) -> None:
        while self._records and (self._records[0].stamp_ns or 0) <= stamp_ns + _NEAR_NS:
            if (image := self._records[0].image) and self._records[0].stamp_ns is None:
                chain.note(f"{image} of --objects is not there, so its boxes are taken for the first frame's")
            self._show(chain, rgb, self._records[0])

    def left_over(self) -> str:
        late = self._records[0].stamp_ns if self._records else None
        return f"The objects of --objects were never shown: no frame is as late as {late} ns." if self._records else ""

    def _show(self, chain: Chain, rgb: np.ndarray, record: Record) -> None:
        self._records.remove(record)
        width, height = rgb.shape[1::-1]
        try:
            if (record.width or width, record.height or height) != (width, height):
                raise InputError(f"they are for {record.width}x{record.height}, and the frame is {width}x{height}")
            chain.show(rgb, [Example(item.label or item.id, np.array(item.box)) for item in record.objects], self._keep)
        except InputError as error:
            raise ShowError(f"cannot follow the objects of --objects: {error}") from error
