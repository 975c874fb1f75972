"""What can be replayed: a bag, a video or a folder of images."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ...io.bags.reader import Bag, bag_files
from ...io.photo_folders import photos_in
from ...io.videos import VIDEO_SUFFIXES, Footage


def is_footage(path: Path) -> bool:
    if path.is_dir():
        return not bag_files(path) and bool(photos_in(path))
    return path.exists() and path.suffix.lower() in VIDEO_SUFFIXES


def open_source(
    path: Path, fps: float = 10.0, span: tuple[float, float] | None = None
) -> AbstractContextManager[Bag | Footage]:
    return nullcontext(Footage(path, fps, span)) if is_footage(path) else Bag(path)
