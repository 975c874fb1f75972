"""Joining the messages that belong to one frame, whichever of them arrives first."""

from collections import deque
from typing import Generic, TypeVar

from ..core.scene import SECOND
from .detections import stamp_of
from .messages.kit import Message

T = TypeVar("T")
_PATIENCE_NS, _KEPT = SECOND // 5, 32


class Join(Generic[T]):
    """Gives each item the message with its camera and stamp. It waits only while that camera's sender sends them."""

    def __init__(self) -> None:
        self._messages: deque[Message] = deque(maxlen=_KEPT)
        self._items: deque[tuple[T, str, int, int]] = deque(maxlen=_KEPT)

    @property
    def is_waiting(self) -> bool:
        return bool(self._items)

    def add_message(self, message: Message) -> None:
        self._messages.append(message)

    def add_item(self, item: T, camera: str, stamp_ns: int, now_ns: int) -> None:
        self._items.append((item, camera, stamp_ns, now_ns))

    def ready(self, now_ns: int | None) -> list[tuple[T, Message | None]]:
        """None waits no longer."""
        joined = []
        while self._items:
            _, camera, stamp_ns, since = self._items[0]
            own = [message for message in self._messages if message.header.frame_id == camera]
            match = next((message for message in reversed(own) if stamp_of(message.header) == stamp_ns), None)
            if own and match is None and now_ns is not None and 0 <= now_ns - since < _PATIENCE_NS:
                break
            if match is None:  # its sender has stopped, or lost this one. The next message shows which.
                later = (m for m in self._messages if m.header.frame_id != camera or stamp_of(m.header) > stamp_ns)
                self._messages = deque(later, _KEPT)
            joined.append((self._items.popleft()[0], match))
        return joined
