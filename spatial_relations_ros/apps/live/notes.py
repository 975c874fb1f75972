"""The labels and the goal that were typed into the watch page, kept for its next start."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.files import read_json, replacing, results_folder
from ...core.settings import from_mapping

VERSION = 1


@dataclass(frozen=True)
class Notes:
    labels: tuple[str, ...] = ()
    goal: str = ""
    version: int = VERSION


def notes_file(examples: str | None, source: str) -> Path:
    """Beside the examples if there are any, and otherwise one for each source."""
    if examples:
        return Path(examples).expanduser() / ".watch.json"
    name = str(Path(source).resolve()) if Path(source).exists() else source
    return results_folder() / "watch" / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}.json"


def read_notes(path: Path | None) -> Notes:
    if not (path and path.exists()):
        return Notes()
    if isinstance(content := read_json(path), dict) and content.get("version") != VERSION:
        raise InputError(f"{path} was written by a newer release; upgrade this one")
    return from_mapping(Notes, content, f"{path}: ")


def write_notes(path: Path, notes: Notes) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(asdict(notes)))
