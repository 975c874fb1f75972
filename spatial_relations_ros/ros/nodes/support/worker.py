"""One thread for slow work, with a mailbox of one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


class Worker(Generic[T]):
    """A new job replaces one that is still waiting, so that latency never builds up."""

    def __init__(self, work: Callable[[T], None], on_error: Callable[[Exception], None]):
        self._work, self._on_error = work, on_error
        self._changed = threading.Condition()
        self._waiting: list[T] = []
        self._working = self._stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        with self._changed:
            return not self._working and not self._waiting

    def submit(self, job: T) -> bool:
        """Returns whether a waiting job was dropped."""
        with self._changed:
            dropped, self._waiting = bool(self._waiting), [job]
            self._changed.notify()
        return dropped

    def stop(self, timeout: float | None = None) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self._thread.join(timeout)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._working = False
                self._changed.wait_for(lambda: self._waiting or self._stopped)
                if self._stopped:
                    return
                job, self._working = self._waiting.pop(), True
            try:
                self._work(job)
            except Exception as error:  # one bad frame must not end the thread
                self._on_error(error)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run once, on a thread that does not hold up Ctrl-C."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
