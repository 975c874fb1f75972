"""Each episode's result on disk, so that a run can go on where it stopped."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...core.files import PACKAGE, replacing, results_folder, shipped
from .jobs import Job
from .judging import Result

_VERSION = 2
MAX_KEPT_BYTES = 500_000_000  # Of earlier runs' results. Those of the present run always stay.


class KeptResults:
    def __init__(self, jobs: Sequence[Job]):
        self._folder = results_folder() / "judged"
        self._files = [self._folder / f"{_fingerprint(job)}.v{_VERSION}.json" for job in jobs]

    def read(self, number: int) -> Result | None:
        """None if there is none, or it is damaged."""
        with suppress(FileNotFoundError, ValueError):
            result = json.loads(self._files[number].read_bytes())
            return result if isinstance(result, dict) and "goals" in result else None
        return None

    def write(self, number: int, result: Result) -> None:
        with replacing(self._files[number]) as scratch:
            scratch.write_text(json.dumps(result))

    def prune(self) -> None:
        """The oldest go first."""
        room = MAX_KEPT_BYTES
        with suppress(FileNotFoundError):  # Another run is pruning too.
            others = {*self._folder.glob("[!.]*.json")} - {*self._files}
            for file in sorted(others, key=lambda file: -file.stat().st_mtime):
                if (room := room - file.stat().st_size) < 0:
                    file.unlink()


def _fingerprint(job: Job) -> str:
    """Changes with the recording, the goals, the settings, the files that they name, and our own code and weights."""
    config, take = job.config, job.episode.take
    files = [
        job.episode.path,
        *config.files,
        *job.selection.shown.files,
        *([take.table] if take and take.table else []),
    ]
    threads = {part: replace(getattr(config, part), threads=0) for part in ("relations", "detector")}
    settings = repr(replace(job, config=replace(config, **threads)))
    return hashlib.sha256(ascii([settings, _own_state(), *map(_state_of, files)]).encode()).hexdigest()[:32]


def _state_of(path: Path) -> list[tuple[str, int, int]]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


@cache
def _own_state() -> str:
    return repr([*map(_state_of, sorted(PACKAGE.rglob("*.py"))), _state_of(shipped("resource/weights"))])
