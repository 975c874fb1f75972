"""An MCAP file: through its index or, when a crash left none, record by record."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Message, Schema

from .base import END_OF_TIME, Raw, Topic

MAGIC = b"\x89MCAP0\r\n"
_RECORD, _CHUNK = struct.Struct("<BQ"), struct.Struct("<QQQII")
_LARGEST_RECORD = 1 << 31


class McapFile:
    def __init__(self, path: Path):
        self._path, self._file = path, path.open("rb")
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, Channel] = {}
        self._file.seek(-len(MAGIC), io.SEEK_END)
        self.end_ns = 0
        self.is_whole, self.start_ns, summary = self._file.read() == MAGIC, END_OF_TIME, None
        self._file.seek(0)
        self._reader = SeekingReader(self._file)
        with suppress(McapError, struct.error):
            summary = self._reader.get_summary() if self.is_whole else None
        if summary and summary.statistics and summary.statistics.channel_message_counts and summary.channels:
            self._schemas, self._channels = summary.schemas, summary.channels
            counts, self.start_ns = summary.statistics.channel_message_counts, summary.statistics.message_start_time
            self.end_ns = summary.statistics.message_end_time
            chunks = summary.chunk_indexes
            self._is_indexed = bool(chunks) and all(chunk.message_index_offsets for chunk in chunks)
        else:
            counts, self._is_indexed = Counter[int](), False
            for message in self._scan():
                counts[message.channel_id] += 1
                self.start_ns, self.end_ns = min(self.start_ns, message.log_time), max(self.end_ns, message.log_time)
        self.topics: dict[str, Topic] = {}
        for number, channel in self._channels.items():
            schema, earlier = self._schemas.get(channel.schema_id), self.topics.get(channel.topic)
            if schema and counts.get(number) and channel.message_encoding in ("cdr", "ros1"):
                count, definition = (
                    counts[number] + (earlier.count if earlier else 0),
                    schema.data.decode(errors="replace"),
                )
                self.topics[channel.topic] = Topic(schema.name, count, definition, channel.message_encoding == "ros1")

    def messages(self, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Raw]:
        if self._is_indexed:
            for _, channel, message in self._reader.iter_messages(topics, start_ns, stop_ns):
                yield channel.topic, message.log_time, message.data
            return
        for message in self._scan():
            topic = self._channels[message.channel_id].topic
            if topic in topics and start_ns <= message.log_time < stop_ns:
                yield topic, message.log_time, message.data

    def close(self) -> None:
        self._file.close()

    def _scan(self) -> Iterator[Message]:
        """The library drops a chunk that is cut off, and with it the last seconds before a crash."""
        with self._path.open("rb") as file:
            file.seek(len(MAGIC))
            yield from self._messages_in(file)

    def _messages_in(self, stream: BinaryIO) -> Iterator[Message]:
        while len(head := stream.read(_RECORD.size)) == _RECORD.size:
            code, length = _RECORD.unpack(head)
            if code in (0, Opcode.DATA_END) or length > _LARGEST_RECORD:
                return
            body = stream.read(length)
            if code == Opcode.CHUNK:
                yield from self._messages_in(io.BytesIO(_unpacked(body)))
            elif len(body) < length:
                return
            elif code == Opcode.MESSAGE:
                yield Message.read(ReadDataStream(io.BytesIO(body)), length)
            elif code == Opcode.SCHEMA:
                schema = Schema.read(ReadDataStream(io.BytesIO(body)))
                self._schemas[schema.id] = schema
            elif code == Opcode.CHANNEL:
                channel = Channel.read(ReadDataStream(io.BytesIO(body)))
                self._channels[channel.id] = channel


def _unpacked(chunk: bytes) -> bytes:
    """As much of a chunk's records as is there."""
    if len(chunk) < _CHUNK.size:
        return b""
    name_end = _CHUNK.size + _CHUNK.unpack_from(chunk)[-1]
    compression, records = chunk[_CHUNK.size : name_end], chunk[name_end + 8 :]
    if compression == b"zstd":
        return zstandard.ZstdDecompressor().decompressobj().decompress(records)
    return lz4.frame.LZ4FrameDecompressor().decompress(records) if compression == b"lz4" else records
