"""Reading any kind of bag, and finding its topics."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader

from ..errors import BagError, one_line
from ..inputs.detections import DETECTION_TYPES
from ..inputs.images import IMAGE_TYPES, is_depth
from ..messages.typestore import BagKit

_REPAIRS = {
    ".mcap": "mcap recover {0} -o repaired.mcap",
    ".db3": "sqlite3 {0} .recover | sqlite3 repaired.db3",
    ".bag": "rosbag reindex {0}",
}


class Bag:
    """`damage` names what could not be read, with the command that repairs it."""

    def __init__(self, path: Path):
        self.path, self.damage = path, list[str]()
        self._stack, self._readers, self._store = ExitStack(), list[tuple[Path, Any]](), BagKit().store
        if not path.exists():
            raise BagError(f"there is no bag at {path}")
        folder = path if path.is_dir() else path.parent
        files = sorted((f for f in folder.iterdir() if f.suffix in (*_REPAIRS, ".zstd")), key=_natural)
        # The metadata says how a bag is compressed, so a bag's only file is read through its folder.
        if (folder / "metadata.yaml").exists() and (path.is_dir() or path.name == "metadata.yaml" or files == [path]):
            self._open(folder)
        if not self._readers:  # a power loss leaves no metadata, and often one broken file after whole ones
            whole_bag_error, self.damage = self.damage, []
            for file in files if path.is_dir() or path.name == "metadata.yaml" else [path]:
                self._open(file)
            if not self._readers:
                raise BagError([*self.damage, *whole_bag_error, f"{path} holds no .mcap, .db3 or .bag file"][0])
        self.topics = {c.topic: c.msgtype for _, reader in self._readers for c in reader.connections if c.msgcount}
        self.start_ns = min(reader.start_time for _, reader in self._readers)

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def count(self, topics: Collection[str]) -> int:
        return sum(c.msgcount for _, reader in self._readers for c in reader.connections if c.topic in topics)

    def messages(
        self, topics: Collection[str], start_ns: int | None = None, stop_ns: int | None = None
    ) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of recording, and the message; or in its place the error that decoding it gave."""
        for path, reader in self._readers:
            connections = [c for c in reader.connections if c.topic in topics]
            try:
                for connection, time_ns, data in reader.messages(connections, start_ns, stop_ns) if connections else ():
                    try:
                        message = reader.deserialize(data, connection.msgtype)
                    except Exception as error:  # rosbags passes on whatever its generated code raises
                        message = BagError(f"a message on {connection.topic} cannot be decoded as {connection.msgtype}")
                        message.__cause__ = error
                    yield connection.topic, time_ns, message
            except Exception as error:  # and whatever the storage library raises
                self.damage.append(_damage(path, error))

    def image_topic(self, asked: str | None) -> str:
        cameras = [topic for topic in self.of_type(IMAGE_TYPES) if "overlay" not in topic.split("/")]
        # If all begin with depth, they stay candidates, and each such frame is skipped with its cause.
        candidates = [topic for topic in cameras if not self._is_depth(topic)] or cameras
        candidates = [
            topic
            for topic in candidates
            if topic.removesuffix("/compressed") == topic or topic.removesuffix("/compressed") not in candidates
        ]
        return self.choose(asked, candidates, IMAGE_TYPES, "colour image", "--image-topic")

    def detection_topic(self, asked: str | None) -> str | None:
        candidates = self.of_type(DETECTION_TYPES)
        return (
            self.choose(asked, candidates, DETECTION_TYPES, "detection", "--detections-topic")
            if asked or candidates
            else None
        )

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

    def _is_depth(self, topic: str) -> bool:
        first = next(self.messages([topic]), (None, None, Exception()))[2]
        return not isinstance(first, Exception) and is_depth(first)

    def _open(self, path: Path) -> None:
        try:
            self._readers.append((path, self._stack.enter_context(AnyReader([path], default_typestore=self._store))))
        except Exception as error:  # each storage library has its own errors
            self.damage.append(_damage(path, error))


def _natural(path: Path) -> list[Any]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def _damage(path: Path, error: Exception) -> str:
    file = (
        path if path.is_file() else max((f for f in path.iterdir() if f.suffix in _REPAIRS), key=_natural, default=path)
    )
    if file.suffix not in _REPAIRS:
        return f"cannot read {path} as a bag ({one_line(error)[:120]})"
    repair = _REPAIRS[file.suffix].format(shlex.quote(str(file)))
    return f"{path} is damaged or cut short ({one_line(error)[:120]}); repair it with: {repair}"
