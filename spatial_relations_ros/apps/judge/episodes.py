"""From what the user names to single episodes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...io.bags.reader import BAG_SUFFIXES, bag_files
from ...io.lerobot import INFO, Span, lerobot_episodes
from ...io.photo_folders import natural_order, photos_in
from ...io.videos import VIDEO_SUFFIXES


@dataclass(frozen=True)
class Episode:
    source: str  # as the results call it
    path: Path
    span: Span = None

    @property
    def spellings(self) -> set[str]:
        """The ways in which a row of the user's may name it."""
        path, _, number = self.source.partition("#")
        if number.isdecimal():
            return {self.source, number, f"episode_{int(number):06}"}
        tails = ["/".join(Path(path).parts[start:]) for start in range(len(Path(path).parts))]
        return {path, *tails, *(tail.removesuffix(self.path.suffix) for tail in tails), self.path.parent.name}


def episodes_in(source: Path, camera: str | None) -> list[Episode]:
    if not source.is_dir():
        return [Episode(str(source), source)]
    if not (found := list(_in_folder(source, camera))):
        raise InputError(f"{source} holds no video, bag, images or LeRobot data set")
    return found


def _in_folder(folder: Path, camera: str | None) -> Iterator[Episode]:
    if (folder / INFO).is_file():
        yield from (Episode(f"{folder}#{n}", path, span) for n, path, span in lerobot_episodes(folder, camera))
        return
    if _is_one_bag(folder):
        yield Episode(str(folder), folder)
        return
    found: list[Episode] = []
    for path in sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural_order):
        if path.is_dir() and not path.is_symlink():
            found += _in_folder(path, camera)
        elif path.is_dir() or path.suffix.lower() in (*VIDEO_SUFFIXES, *BAG_SUFFIXES):
            found.append(Episode(str(path), path))
    # Images beside recordings are thumbnails, and so are a few in a folder of their own.
    has_recordings = any(episode.path.is_file() or bag_files(episode.path) for episode in found)
    yield from [Episode(str(folder), folder)] if not has_recordings and len(photos_in(folder)) > 1 else found


def _is_one_bag(folder: Path) -> bool:
    """ROS 2 splits a recording into FOLDER_0, FOLDER_1 and so on, and after a crash there is no metadata."""
    parts = [bool(re.match(rf"{re.escape(folder.name)}_\d+\.(mcap|db3)", file.name)) for file in bag_files(folder)]
    return bool(parts) and ((folder / "metadata.yaml").is_file() or all(parts))
