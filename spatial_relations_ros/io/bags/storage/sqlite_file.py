"""A .db3 file of rosbag2."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from .base import END_OF_TIME, Raw, Topic

MAGIC = b"SQLite format 3\0"


class SqliteFile:
    def __init__(self, path: Path):
        # A crash leaves the newest messages in a log beside the file. Without one, nothing may be written there.
        has_log = path.with_name(f"{path.name}-wal").exists()
        self._base = sqlite3.connect(f"{path.resolve().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}", uri=True)
        self._base.execute("PRAGMA writable_schema = ON")  # else a file shorter than its header says is refused whole
        self.is_whole, self.start_ns, self.end_ns, counts = True, END_OF_TIME, 0, Counter[int]()
        for number, time_ns in self._rows("SELECT topic_id, timestamp FROM messages"):
            counts[number] += 1
            self.start_ns, self.end_ns = min(self.start_ns, time_ns), max(self.end_ns, time_ns)
        definitions: dict[str, str] = {}
        with suppress(sqlite3.DatabaseError):  # they are stored from Iron on
            definitions = dict(
                self._base.execute("SELECT topic_type, encoded_message_definition FROM message_definitions")
            )
        listed = self._base.execute("SELECT id, name, type FROM topics").fetchall()
        self._names = {number: name for number, name, _ in listed}
        self.topics = {
            name: Topic(kind, counts[n], definitions.get(kind) or "") for n, name, kind in listed if counts[n]
        }

    def messages(self, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Raw]:
        numbers = ", ".join(str(int(number)) for number, name in self._names.items() if name in topics)
        # A cut file's index is cut too, and the order of writing is nearly that of time.
        table, order = ("messages", "timestamp, id") if self.is_whole else ("messages NOT INDEXED", "id")
        query = f"SELECT topic_id, timestamp, data FROM {table} "
        query += f"WHERE topic_id IN ({numbers}) AND timestamp >= ? AND timestamp < ?"
        for number, time_ns, data in self._rows(f"{query} ORDER BY {order}", start_ns, stop_ns):
            yield self._names[number], time_ns, data

    def close(self) -> None:
        self._base.close()

    def _rows(self, query: str, *values: int) -> Iterator[sqlite3.Row]:
        try:
            yield from self._base.execute(query, values)
        except sqlite3.DatabaseError:
            self.is_whole = False
