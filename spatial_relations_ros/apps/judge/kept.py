"""What `judge` keeps on disk: each episode's result, so that a run can go on, and the models' answers."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...config import Config
from ...core.files import PACKAGE, replacing, results_folder, shipped
from ...models.runtimes.hardware import gpu_present
from .jobs import Job
from .judging import Result

_VERSION = 2
MAX_KEPT_BYTES = 500_000_000  # Of earlier runs' results. Those of the present run always stay.
MAX_ANSWER_BYTES, _ANSWERS = 3_000_000_000, "answers"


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
        _prune({*self._folder.glob("[!.]*.json")} - {*self._files}, MAX_KEPT_BYTES)
        _prune((results_folder() / _ANSWERS).glob("*/**/[!.]*.safetensors"), MAX_ANSWER_BYTES)


def kept_answers(config: Config) -> Path:
    """The store in which a run with another goal, or a new example, finds most of what the models have to say."""
    relations, detector = config.relations, config.detector
    models = relations.backbone, detector.model, detector.checker
    about = [relations.device, relations.precision, detector.device, gpu_present(), _own_state(), models]
    about += [_state_of(Path(model).expanduser()) for model in models if model]
    return (results_folder() / _ANSWERS / hashlib.sha256(ascii(about).encode()).hexdigest()[:16]).absolute()


def _prune(files: Iterable[Path], room: int) -> None:
    """The oldest go first."""
    with suppress(FileNotFoundError):  # Another run is pruning too.
        for file, state in sorted(((file, file.stat()) for file in files), key=lambda each: -each[1].st_mtime):
            if (room := room - state.st_size) < 0:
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
