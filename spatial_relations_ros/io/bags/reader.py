"""Reading any kind of bag."""

import shlex
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

import zstandard

from ...core.errors import BagError, one_line
from ...core.scene import SECOND
from ..photo_folders import natural_order
from .decoding import Decoder, full_name
from .storage import mcap_file, ros1_file, sqlite_file
from .storage.base import END_OF_TIME, Storage

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_KINDS: dict[bytes, Callable[[Path], Storage]] = {
    mcap_file.MAGIC: mcap_file.McapFile,
    sqlite_file.MAGIC: sqlite_file.SqliteFile,
    ros1_file.MAGIC: ros1_file.Ros1File,
}
_REPAIRS = {
    ".mcap": "mcap recover {0} -o repaired.mcap",
    ".db3": "sqlite3 {0} .recover | sqlite3 repaired.db3",
    ".bag": "rosbag reindex {0}",
    ".active": "rosbag reindex {0}",
}
BAG_SUFFIXES = (*_REPAIRS, ".zstd")


def bag_files(path: Path) -> list[Path]:
    """The files themselves say all that metadata.yaml does, which a crash never writes."""
    folder = path.parent if path.name == "metadata.yaml" else path
    if not folder.is_dir():
        return [path]
    files = [file for file in folder.iterdir() if file.suffix in BAG_SUFFIXES and not file.name.startswith(".")]
    # Playing a compressed bag leaves an unpacked copy beside it.
    return sorted((file for file in files if file.with_name(f"{file.name}.zstd") not in files), key=natural_order)


class Bag:
    """`damage` names what could not be read, with the command that repairs it."""

    def __init__(self, path: Path):
        self.path, self.damage = path, list[str]()
        self._stack, self._files = ExitStack(), list[tuple[Path, Storage]]()
        self._decoders: dict[tuple[Path, str], Decoder] = {}
        self._firsts: dict[str, Any] = {}
        if not path.exists():
            raise BagError(f"there is no bag at {path}, and no video or folder of images")
        for file in bag_files(path):
            self._open(file)
        if not self._files:
            raise BagError([*self.damage, f"{path} holds no .mcap, .db3 or .bag file, and no images"][0])
        self.topics = {name: full_name(topic.kind) for _, file in self._files for name, topic in file.topics.items()}
        self.start_ns = min(file.start_ns for _, file in self._files)
        self.end_ns = max(file.end_ns for _, file in self._files)

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) / SECOND

    def count(self, topics: Collection[str]) -> int:
        return sum(topic.count for _, file in self._files for name, topic in file.topics.items() if name in topics)

    def messages(
        self, topics: Collection[str], start_ns: int | None = None, stop_ns: int | None = None
    ) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of recording, and the message; or in its place the error that decoding it gave."""
        for path, file in self._files:
            own, was_whole = [name for name in topics if name in file.topics], file.is_whole
            for name in own:
                if (path, name) not in self._decoders:
                    self._decoders[path, name] = Decoder(name, file.topics[name])
            try:
                for name, time_ns, data in file.messages(own, start_ns or 0, stop_ns or END_OF_TIME) if own else ():
                    if data[:4] == _ZSTD_MAGIC:
                        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
                    yield name, time_ns, self._decoders[path, name].decode(data)
            except Exception as error:  # each storage library has its own errors
                self.damage.append(_damage(path, one_line(error)[:120]))
            if was_whole and not file.is_whole:
                self.damage.append(_damage(path, "every whole message before the break is used"))

    def first(self, topic: str) -> Any | None:
        """The first message that can be decoded."""
        if topic not in self._firsts:
            found = (message for _, _, message in islice(self.messages([topic]), 20))
            self._firsts[topic] = next((message for message in found if not isinstance(message, BagError)), None)
        return self._firsts[topic]

    def of_type(self, types: Sequence[str]) -> list[str]:
        return sorted(topic for topic, kind in self.topics.items() if kind in types)

    def choose(self, asked: str | None, candidates: Sequence[str], types: Sequence[str], what: str, flag: str) -> str:
        listing = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(self.topics.items())) or "no messages"
        if asked:
            for topic in self.of_type(types):
                if topic.lstrip("/") == asked.lstrip("/"):
                    return topic
            raise BagError(f"{flag} {asked} is no {what} topic of this bag, which has: {listing}")
        if not candidates:
            raise BagError(f"{self.path} has no {what} topic that {flag} could name; it has: {listing}")
        if len(candidates) > 1:
            raise BagError(f"{self.path} has several {what} topics; choose with {flag}: {', '.join(candidates)}")
        return candidates[0]

    def _open(self, path: Path) -> None:
        try:
            plain = self._unpacked(path) if path.suffix == ".zstd" else path
            with plain.open("rb") as file:
                start = file.read(16)
            kind = next((kind for magic, kind in _KINDS.items() if start.startswith(magic)), None)
            if kind is None:
                self.damage.append(f"cannot read {path} as a bag or a video, as it does not begin like one")
                return
            storage: Storage = self._stack.enter_context(closing(kind(plain)))
        except Exception as error:  # each storage library has its own errors
            self.damage.append(_damage(path, one_line(error)[:120]))
            return
        if not storage.is_whole:
            self.damage.append(
                _damage(path, "every whole message is used" if storage.topics else "no message is whole")
            )
        if storage.is_whole or storage.topics:
            self._files.append((path, storage))

    def _unpacked(self, path: Path) -> Path:
        plain = Path(self._stack.enter_context(tempfile.TemporaryDirectory())) / path.stem
        with zstandard.open(path) as packed, plain.open("wb") as file:
            shutil.copyfileobj(packed, file)
        return plain


def _damage(path: Path, detail: str) -> str:
    repair = (
        f"; repair it with: {_REPAIRS[path.suffix].format(shlex.quote(str(path)))}" if path.suffix in _REPAIRS else ""
    )
    return f"{path} is damaged or cut short ({detail}){repair}"
