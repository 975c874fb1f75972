"""A ROS 1 .bag file: through rosbags or, when a crash left no index, record by record."""

import bz2
import io
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from rosbags.rosbag1 import Reader, ReaderError

from ....core.scene import SECOND
from .base import END_OF_TIME, Raw, Topic

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\2", b"\5", b"\7"


class Ros1File:
    def __init__(self, path: Path):
        self._path, self._reader = path, Reader(path)
        self._connections: dict[bytes, tuple[str, str, str]] = {}  # topic, type and definition
        counts = Counter[str]()
        try:
            self._reader.open()
            self.is_whole, self.start_ns, self.end_ns = True, self._reader.start_time, self._reader.end_time
            described = [(c.topic, c.msgtype, getattr(c.msgdef, "data", c.msgdef)) for c in self._reader.connections]
            for connection in self._reader.connections:
                counts[connection.topic] += connection.msgcount
        except ReaderError:
            self.is_whole, self.start_ns, self.end_ns = False, END_OF_TIME, 0
            for topic, time_ns, _ in self._scan():
                counts[topic] += 1
                self.start_ns, self.end_ns = min(self.start_ns, time_ns), max(self.end_ns, time_ns)
            described = list(self._connections.values())
        self.topics = {
            name: Topic(kind, counts[name], str(text), True) for name, kind, text in described if counts[name]
        }

    def messages(self, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Raw]:
        if not self.is_whole:
            yield from (raw for raw in self._scan() if raw[0] in topics and start_ns <= raw[1] < stop_ns)
            return
        connections = [connection for connection in self._reader.connections if connection.topic in topics]
        for connection, time_ns, data in self._reader.messages(connections, start_ns, stop_ns):
            yield connection.topic, time_ns, data

    def close(self) -> None:
        if self.is_whole:
            self._reader.close()

    def _scan(self) -> Iterator[Raw]:
        with self._path.open("rb") as file:
            file.seek(len(MAGIC))
            yield from self._messages_in(file)

    def _messages_in(self, stream: BinaryIO) -> Iterator[Raw]:
        """The chunk that was open at the crash claims a length of 0, and its records then follow as if outside it."""
        while header := _fields(stream.read(_number(stream.read(4)))):
            length = _number(stream.read(4))
            body = stream.read(length)
            if header.get(b"op") == _CHUNK:
                unpackers = {b"bz2": bz2.BZ2Decompressor, b"lz4": lz4.frame.LZ4FrameDecompressor}
                unpacker = unpackers.get(header.get(b"compression", b""))
                body = body if length or not unpacker else stream.read()
                yield from self._messages_in(io.BytesIO(unpacker().decompress(body) if unpacker else body))
            elif not body or len(body) < length:
                continue
            elif header.get(b"op") == _CONNECTION:
                topic, about = header[b"topic"].decode(), _fields(body)
                self._connections[header[b"conn"]] = (
                    topic,
                    about[b"type"].decode(),
                    about[b"message_definition"].decode(),
                )
            elif header.get(b"op") == _MESSAGE and header[b"conn"] in self._connections:
                time_ns = _number(header[b"time"][:4]) * SECOND + _number(header[b"time"][4:])
                yield self._connections[header[b"conn"]][0], time_ns, body


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(data), {}
    while field := stream.read(_number(stream.read(4))):
        name, _, fields[name] = field.partition(b"=")
    return fields
