"""Many episodes: in this process, in several, or on a Dask cluster. Each result is kept, so that a run can go on."""

import hashlib
import json
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tqdm import tqdm

from ...core.errors import InputError, one_line
from ...core.files import PACKAGE, read_json, replacing, results_folder, shipped
from .judging import Job, Result, failed, judge

_VERSION = 1  # of a kept result


class Batch:
    def __init__(self, jobs: Sequence[Job]):
        self._jobs, self._errors = jobs, dict[int, Result]()
        self._files = [results_folder() / "judged" / f"{_fingerprint(job)}.v{_VERSION}.json" for job in jobs]

    def result(self, number: int) -> Result:
        """From disk, so that the pictures of all episodes are never in memory together."""
        return self._errors.get(number) or read_json(self._files[number])

    def run(self, workers: int, cluster: str | None) -> None:
        due = [number for number, file in enumerate(self._files) if not file.exists()]
        done = len(self._jobs) - len(due)
        with tqdm(None, "judging", len(self._jobs), False, initial=done, unit="episode", disable=None) as progress:
            for number, result in self._results(due, min(workers, len(due)), cluster):
                progress.update()
                if result["error"]:  # it is tried again next time
                    self._errors[number] = result
                else:
                    with replacing(self._files[number]) as scratch:
                        scratch.write_text(json.dumps(result))

    def _results(self, due: list[int], workers: int, cluster: str | None) -> Iterator[tuple[int, Result]]:
        if not due or (workers <= 1 and not cluster):
            yield from ((number, judge(self._jobs[number])) for number in due)
            return
        crashed = []
        with _executor(workers, cluster) as executor:
            pending: dict[Future[Result], int] = {executor.submit(judge, self._jobs[n]): n for n in due}
            while pending:
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    number = pending.pop(future)
                    if future.exception():
                        crashed.append(number)
                    else:
                        yield number, future.result()
        # A worker that dies takes the whole pool along, so each of those episodes is tried alone.
        for number in sorted(crashed):
            with _executor(1, cluster) as executor:
                future, job = executor.submit(judge, self._jobs[number]), self._jobs[number]
                error = future.exception()
                yield number, failed(job, f"its worker failed: {one_line(error)}") if error else future.result()


@contextmanager
def _executor(workers: int, cluster: str | None) -> Iterator[Executor]:
    if cluster:
        from distributed import Client

        try:
            client = Client(cluster, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {cluster}: {one_line(error)}") from error
        with client:
            yield client.get_executor(pure=False)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _fingerprint(job: Job) -> str:
    """Changes with the recording, the goals, the settings, the files that they name, and our own code and weights."""
    config = job.config
    named = [config.relations.model, config.relations.class_names, config.facts.mapping, config.facts.user_predicates]
    named += [config.detector.model, config.detector.examples, config.verifier.template]
    files = [job.episode.path, *(Path(name).expanduser() for name in named if name)]
    settings = repr(job).replace(f"threads={config.detector.threads}", "")
    return hashlib.sha256(repr([settings, _own_state(), *map(_state_of, files)]).encode()).hexdigest()[:32]


def _state_of(path: Path) -> list[tuple[str, int, int]]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


@cache
def _own_state() -> str:
    return repr([*map(_state_of, sorted(PACKAGE.rglob("*.py"))), _state_of(shipped("resource/weights"))])
