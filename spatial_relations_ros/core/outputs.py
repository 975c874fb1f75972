"""The one rule for outputs: no input and no person's work is ever replaced, and anything else only on request."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError
from .files import writing

RECEIPT, _VERSION = ".written", 1  # lists what we wrote into a folder, so that later changes to it show
_RECORDINGS = (".mcap", ".db3", ".bag")


def guard_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None], overwrite: bool) -> None:
    """Call this before the work starts. None stands for a path that was not given."""
    sources = [Path(path).expanduser() for path in inputs if path]
    targets = [path for path in outputs if path and str(path) != "-"]
    for number, path in enumerate(targets):
        if any(path.resolve() == earlier.resolve() for earlier in targets[:number]):
            raise InputError(f"two outputs have the name {path.name}; give each its own")
        if not path.exists() or not (path.is_file() or (path.is_dir() and any(path.iterdir()))):
            continue
        if any(_overlap(path, source) for source in sources if source.exists()):
            raise InputError(f"{path} is an input, holds one or is part of one; choose another name")
        if not overwrite:
            raise InputError(f"{path} exists; choose another name, or pass --overwrite")
        if path.suffix in _RECORDINGS and path.is_file():
            raise InputError(f"{path} is a recording, which is never replaced; choose another name")
        if path.is_dir():
            _check_untouched(path)


@contextmanager
def own_folder(folder: Path) -> Iterator[Path]:
    """Yields the path at which the caller makes the folder anew. It takes the place of an earlier run's at the end.

    So two runs are never mixed, and one that is killed leaves the earlier one whole.
    """
    if (folder := folder.resolve()).is_dir():
        _check_untouched(folder)
    scratch = folder.with_name(f".{folder.name}.partial") / folder.name  # A bag's files are named after its folder.
    shutil.rmtree(scratch.parent, ignore_errors=True)
    scratch.parent.mkdir(parents=True)
    try:
        with writing(folder):
            yield scratch
    finally:
        if scratch.is_dir():
            with writing(folder):
                (scratch / RECEIPT).write_text(json.dumps({"version": _VERSION, "files": _listing(scratch)}))
            if folder.is_dir():
                _check_untouched(folder)
                shutil.rmtree(folder)
            scratch.rename(folder)
        scratch.parent.rmdir()


def _overlap(output: Path, source: Path) -> bool:
    first, second = output.resolve(), source.resolve()
    return output.samefile(source) or first.is_relative_to(second) or second.is_relative_to(first)


def _check_untouched(folder: Path) -> None:
    try:
        written = json.loads((folder / RECEIPT).read_text())["files"]
    except (OSError, ValueError, LookupError, TypeError):
        written = {}
    for name, state in _listing(folder).items():
        if written.get(name) != state:
            raise InputError(
                f"{folder} is not replaced, as {name} in it was written or changed by someone else; "
                "choose another name, or remove the folder yourself"
            )


def _listing(folder: Path) -> dict[str, list[int]]:
    files = (path for path in sorted(folder.rglob("*")) if path.name != RECEIPT and not path.is_dir())
    return {str(path.relative_to(folder)): [path.lstat().st_size, path.lstat().st_mtime_ns] for path in files}
