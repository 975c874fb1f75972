"""From what the user names to single episodes."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import InputError
from ...io.bags.reader import BAG_SUFFIXES, Bag, bag_files
from ...io.lerobot.episodes import INFO, Take, lerobot_takes
from ...io.lerobot.rows import TableFootage
from ...io.photo_folders import natural_order, photos_in
from ...io.videos import VIDEO_SUFFIXES, Footage
from ..replay.sources import open_source

_CAMERA_WORDS = re.compile(r"wrist|cam(era)?(?![a-z])|exterior|agentview|eye_in_hand")


@dataclass(frozen=True)
class Episode:
    source: str  # As the results call it.
    path: Path  # Absolute, as a worker may have another working folder.
    take: Take | None = None  # If it is of a LeRobot data set.

    @classmethod
    def at(cls, path: Path) -> "Episode":
        # A file's name may be in any encoding, and the results are UTF-8.
        return cls(str(path).encode(errors="surrogateescape").decode(errors="backslashreplace"), path.absolute())

    @property
    def spellings(self) -> set[str]:
        """The ways in which a row of the user's may name it."""
        if self.take and (number := self.take.number) is not None:
            own = f"episode_{number:06}"
            return {self.source, str(number), f"{number}.0", f"{number:06}", own, f"{own}.mp4", f"{own}.parquet"}
        tails = ["/".join(Path(self.source).parts[start:]) for start in range(len(Path(self.source).parts))]
        stems = (tail.removesuffix(self.path.suffix) for tail in tails)
        return {self.source, str(self.path), *tails, *stems, self.path.parent.name}

    def open(self, fps: float) -> AbstractContextManager[Bag | Footage]:
        if not self.take:
            return open_source(self.path, fps)
        if self.take.error:
            raise InputError(self.take.error)
        return nullcontext(Footage(self.path, fps, self.take.span) if self.take.video else TableFootage(self.take))


def episodes_in(source: Path, camera: str | None) -> list[Episode]:
    if not source.is_dir():
        return [Episode.at(source)]
    if not (found := list(_in_folder(source, camera))):
        raise InputError(f"{source} holds no video, bag, images or LeRobot data set")
    return _of_one_camera(found, source, camera)


def _of_one_camera(episodes: list[Episode], folder: Path, camera: str | None) -> list[Episode]:
    """Scripts often write a video for each camera, which would count each episode several times."""
    names = {
        episode: str(episode.path.relative_to(folder.absolute()).with_suffix("")).lower()
        for episode in episodes
        if not episode.take and episode.path.suffix.lower() in VIDEO_SUFFIXES
    }
    if camera is None:
        # Two videos whose names have the same numbers, and of which one names a camera, show one episode.
        views: dict[tuple[str, ...], list[str]] = {}
        for name in names.values():
            views.setdefault(tuple(re.findall(r"\d+", re.sub(r"cam(era)?_?\d", "", name))), []).append(name)
        for own in (own for own in views.values() if len(own) > 1 and any(map(_CAMERA_WORDS.search, own))):
            if len({tuple(_CAMERA_WORDS.findall(name)) for name in own}) > 1 or len({Path(n).parent for n in own}) == 1:
                raise InputError(f"{own[0]} and {own[1]} seem to be two cameras of one episode; choose with --camera")
        return episodes
    wanted = re.compile(rf"(?<![a-z0-9]){re.escape(camera.lower())}(?![a-z0-9])")
    if names and not any(map(wanted.search, names.values())):
        raise InputError(f"no video in {folder} has the camera {camera!r} in its name; leave --camera out")
    return [episode for episode in episodes if episode not in names or wanted.search(names[episode])]


def _in_folder(folder: Path, camera: str | None) -> Iterator[Episode]:
    if (folder / INFO).is_file():
        for take in lerobot_takes(folder.absolute(), camera):
            source = Episode.at(folder).source + ("" if take.number is None else f"#{take.number}")
            yield replace(Episode.at(take.video or take.table or folder), source=source, take=take)
        return
    if _is_one_bag(folder):
        yield Episode.at(folder)
        return
    found: list[Episode] = []
    for path in sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural_order):
        if path.is_dir() and not path.is_symlink():
            found += _in_folder(path, camera)
        elif path.is_dir() or path.suffix.lower() in (*VIDEO_SUFFIXES, *BAG_SUFFIXES):
            found.append(Episode.at(path))
    # Images beside recordings are thumbnails, and so are a few in a folder of their own.
    has_recordings = any(episode.take or episode.path.is_file() or bag_files(episode.path) for episode in found)
    yield from [Episode.at(folder)] if not has_recordings and len(photos_in(folder)) > 1 else found


def _is_one_bag(folder: Path) -> bool:
    """ROS 2 splits a recording into FOLDER_0, FOLDER_1 and so on, and after a crash there is no metadata."""
    parts = [bool(re.match(rf"{re.escape(folder.name)}_\d+\.(mcap|db3)", file.name)) for file in bag_files(folder)]
    return bool(parts) and ((folder / "metadata.yaml").is_file() or all(parts))
