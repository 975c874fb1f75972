"""Many episodes: in this process, in several, or on a Dask cluster."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager

from tqdm import tqdm

from ...config import Config
from ...core.errors import InputError, one_line
from ...models.runtimes.hardware import gpu_present, usable_cores
from .jobs import Job
from .judging import Result, failed, judge
from .kept import KeptResults

_PRUNE_EVERY = 50  # Episodes.
_MAX_DEFAULT_WORKERS = 4
_WORKER_BYTES = 3_000_000_000  # Of the computer's memory. A worker needs half of that while it embeds a new label.


def default_workers(config: Config, episodes: int) -> int:
    """Processes use cores better than threads do, but each loads the models. A GPU or a verifier is for one."""
    has_gpu = gpu_present() and {config.relations.device, config.detector.device} != {"cpu"}
    if has_gpu or config.verifier.base_url or config.relations.threads:
        return 1
    room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _WORKER_BYTES
    return max(1, min(usable_cores(), episodes // 2, room, _MAX_DEFAULT_WORKERS))


class Batch:
    def __init__(self, jobs: Sequence[Job]):
        self._jobs, self._kept, self._unkept = jobs, KeptResults(jobs), dict[int, Result]()

    def result(self, number: int) -> Result:
        """From disk, so that the pictures of all episodes are never in memory together."""
        return self._unkept.get(number) or self._kept.read(number) or failed(self._jobs[number], "its result is gone")

    def run(self, workers: int, cluster: str | None) -> None:
        due = [number for number in range(len(self._jobs)) if not self._kept.read(number)]
        done = len(self._jobs) - len(due)
        with tqdm(None, "judging", len(self._jobs), False, initial=done, unit="episode", disable=None) as progress:
            for number, result in self._results(due, min(workers, len(due)), cluster):
                progress.update()
                if result["error"] or result["is_incomplete"]:  # It is tried again next time.
                    self._unkept[number] = result
                else:
                    self._kept.write(number, result)
                if number % _PRUNE_EVERY == _PRUNE_EVERY - 1:
                    self._kept.prune()
        self._kept.prune()

    def _results(self, due: list[int], workers: int, cluster: str | None) -> Iterator[tuple[int, Result]]:
        if not due or (workers <= 1 and not cluster):
            yield from ((number, judge(self._jobs[number])) for number in due)
            return
        # A worker that dies takes its pool along. Only what was under way then is suspect, and is tried alone.
        waiting, suspects = due[::-1], list[int]()
        while waiting:
            with _executor(workers, cluster) as executor:
                yield from self._until_a_crash(executor, waiting, len(due) if cluster else workers, suspects)
        for number in sorted(suspects):
            with _executor(1, cluster) as executor:
                future, job = executor.submit(judge, self._jobs[number]), self._jobs[number]
                error = future.exception()
                yield number, failed(job, f"its worker failed: {one_line(error)}") if error else future.result()

    def _until_a_crash(
        self, executor: Executor, waiting: list[int], at_once: int, suspects: list[int]
    ) -> Iterator[tuple[int, Result]]:
        pending, known = dict[Future[Result], int](), len(suspects)
        while pending or (waiting and len(suspects) == known):
            while waiting and len(pending) < at_once and len(suspects) == known:
                number = waiting.pop()
                pending[executor.submit(judge, self._jobs[number])] = number
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                if future.exception():
                    suspects.append(pending.pop(future))
                else:
                    yield pending.pop(future), future.result()


@contextmanager
def _executor(workers: int, cluster: str | None) -> Iterator[Executor]:
    if cluster:
        with _cluster(cluster) as executor:
            yield executor
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_the_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from distributed import Client

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {one_line(error)}") from error
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning("Waiting for a worker, as the scheduler at %s has none.", address)
        try:
            yield client.get_executor(pure=False)
        except CancelledError as error:
            raise InputError(f"the Dask scheduler at {address} has gone; run this again to go on") from error


def _end_with_the_parent() -> None:
    """A parent that is killed cannot tell its workers."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
