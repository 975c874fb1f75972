"""A topic whose message can be costly to build, and must never hold up a query."""

import time
from collections.abc import Callable

from rclpy.publisher import Publisher

_CHEAP_SECONDS = 0.015
_SHARE_IF_READ, _SHARE_IF_UNREAD = 0.15, 0.01  # of the node's time


class LazyPublisher:
    """A cheap message goes out at once. A costly one goes out as often as its share of the time allows."""

    def __init__(self, publisher: Publisher, build: Callable[[], object], interval: float = 0.0):
        self._publisher, self._build, self._interval = publisher, build, interval
        self._is_outdated, self._readers = True, 0
        self.sent_at, self._cost = -float("inf"), 0.0

    def outdate(self) -> None:
        self._is_outdated = True

    def flush(self) -> None:
        readers = self._publisher.get_subscription_count()
        has_new_reader, self._readers = readers > self._readers, readers
        # Even with no reader it goes out now and then, as the topic is latched for those who come later.
        share = _SHARE_IF_READ if readers else _SHARE_IF_UNREAD
        is_at_once = self._cost < _CHEAP_SECONDS and (readers or not self._interval)
        pause = max(self._interval, 0 if is_at_once else self._cost / share)
        if self._is_outdated and (has_new_reader or time.monotonic() - self.sent_at >= pause):
            started = time.thread_time()
            self._publisher.publish(self._build())
            self._is_outdated, self.sent_at, self._cost = False, time.monotonic(), time.thread_time() - started
