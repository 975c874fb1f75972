"""Where labelling tools put their files and the images that those are about."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

from ..core.records import Record, image_path
from .box_files import NAMES_FILES
from .photo_folders import PHOTO_SUFFIXES

_SUFFIXES = (".jsonl", ".json", ".txt", ".xml")  # our own come first, so that they stand for their images
_NO_LABELS = (*NAMES_FILES, "train.txt", "val.txt", "test.txt", "notes.json")


def label_files(root: Path) -> list[Path]:
    """COCO and CVAT use annotations/, CVAT's YOLO obj_train_data/, and Roboflow train/labels/."""
    files = [
        file
        for file in root.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and file.name not in _NO_LABELS
        and not file.name.lower().startswith("readme")
        and not any(part.startswith(".") for part in file.relative_to(root).parts)
        and file.resolve().is_relative_to(root)
    ]
    return sorted(files, key=lambda file: (_SUFFIXES.index(file.suffix.lower()), len(file.parts), file))


class ImageFinder:
    """Such files name an image as if it lay beside them, wherever in the folder it is."""

    def __init__(self, root: Path):
        self._root = root

    def of(self, file: Path, record: Record) -> Path:
        if (beside := image_path(file, record)).is_file():
            return beside.resolve()
        named = [path for path in self._by_name[beside.name] if path.match(str(record.image))] or self._by_name[
            beside.name
        ]
        # instances_train.json is about images/train/.
        named = [path for path in named if path.parent.name in file.stem] or named
        return (named[0] if len(named) == 1 else beside).resolve()

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        paths = defaultdict[str, list[Path]](list)
        for path in self._root.rglob("*"):
            paths[path.name] += [path] * (path.suffix.lower() in PHOTO_SUFFIXES and path.parent.name != "overlays")
        return paths
