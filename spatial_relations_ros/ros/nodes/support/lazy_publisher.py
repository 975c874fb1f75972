"""A topic whose message can be costly to build, and must never hold up a query."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future

from rclpy.publisher import Publisher

from ....facts.model import Snapshot

_CHEAP_SECONDS = 0.015
_SHARE_IF_READ, _SHARE_IF_UNREAD = 0.15, 0.01  # of one core


class LazyPublisher:
    """A cheap message goes out at once. A costly one is built in the background, as often as its share allows."""

    def __init__(
        self,
        publisher: Publisher,
        snapshot: Callable[[], Snapshot],
        build: Callable[[Snapshot], object],
        background: Executor,
        interval: float = 0.0,
    ):
        self._publisher, self._snapshot, self._build = publisher, snapshot, build
        self._background, self._interval = background, interval
        self._is_outdated, self._readers = True, 0
        self.sent_at, self._cost = -float("inf"), 0.0
        self._sending: Future[None] | None = None

    def outdate(self) -> None:
        self._is_outdated = True

    def flush(self) -> None:
        if sending := self._sending:
            if not sending.done():
                return
            self._sending = None
            sending.result()
        readers = self._publisher.get_subscription_count()
        has_new_reader, self._readers = readers > self._readers, readers
        # Even with no reader it goes out now and then, as the topic is latched for those who come later.
        share, is_cheap = _SHARE_IF_READ if readers else _SHARE_IF_UNREAD, self._cost < _CHEAP_SECONDS
        pause = max(self._interval, 0 if is_cheap and (readers or not self._interval) else self._cost / share)
        if self._is_outdated and (has_new_reader or time.monotonic() - self.sent_at >= pause):
            started, snapshot = time.thread_time(), self._snapshot()
            self._is_outdated, self.sent_at, spent = False, time.monotonic(), time.thread_time() - started
            if is_cheap:
                self._send(snapshot, spent)
            else:
                self._sending = self._background.submit(self._send, snapshot, spent)

    def _send(self, snapshot: Snapshot, spent: float) -> None:
        started = time.thread_time()
        self._publisher.publish(self._build(snapshot))
        self._cost = spent + time.thread_time() - started
