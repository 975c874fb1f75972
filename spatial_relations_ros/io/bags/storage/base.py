"""What every kind of bag file offers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

Raw = tuple[str, int, bytes]  # a topic, the time of recording, and a serialised message
END_OF_TIME = (1 << 63) - 1


@dataclass(frozen=True)
class Topic:
    kind: str
    count: int
    definition: str = ""  # empty if the recorder stored none
    is_ros1: bool = False


class Storage(Protocol):
    topics: dict[str, Topic]
    start_ns: int
    end_ns: int
    is_whole: bool  # False once the file is found to be cut short

    def messages(self, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Raw]: ...

    def close(self) -> None: ...
