"""Choosing the reader that fits a path."""

from collections.abc import Sequence
from pathlib import Path

from ...apps.scoring.examples import Dataset
from ...core.errors import InputError
from ...core.files import read_json, read_text
from ...core.records import REVIEWED_FILE, read_records
from ...io.label_layouts import label_files
from .scene_records import read_scene_records
from .sgdet import NAMES_FILE, read_sgdet
from .triplets import read_rel3d, read_spatialsense


def read_dataset(path: Path, images: Path | None = None, complete: Sequence[str] = ()) -> Dataset:
    """Everything is checked here, the images' presence included, so that no run fails hours in."""
    if path.is_dir():
        if folders := sorted(file.parent for pattern in ("", "*/") for file in path.glob(pattern + NAMES_FILE)):
            return read_sgdet(folders, complete)
        # Records at the top stand for the folder, as a simulated set has its shards below. Else it goes as `review`.
        files = sorted(set(path.glob("*.jsonl")) - {path / REVIEWED_FILE})
        files = files or [
            file for file in label_files(path.resolve()) if file.name != REVIEWED_FILE and _has_records(file)
        ]
        files = files or sorted(path.glob("*.json"))
        files += path.glob(REVIEWED_FILE)
        if not files:
            raise InputError(f"{path} holds no scene records (.jsonl or .json) and no SGDET-Annotate files")
        return (
            read_dataset(files[0], images, complete) if len(files) == 1 else read_scene_records(files, images, complete)
        )
    if path.suffix == ".json":
        content = read_json(path)
        first = content[0] if isinstance(content, list) and content else content
        if isinstance(first, dict) and ("sample_annots" in first or "annotations" in first) and "images" not in first:
            return read_spatialsense(path, content, images)
        if isinstance(first, dict) and "predicates" in first and first.keys() & {"train", "test"}:
            return read_rel3d(path, content, images)
    return read_scene_records([path], images, complete)


def _has_records(file: Path) -> bool:
    try:
        return bool(list(read_records(file)))
    except InputError:
        if file.suffix == ".jsonl" or (file.suffix == ".json" and '"objects"' in read_text(file)):
            raise  # It is one of ours with a fault, and no other program's file.
        return False
