"""Where the episodes of a LeRobot data set lie: in files of their own (format 2), or many to a file (format 3)."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.errors import InputError, one_line
from ...core.files import read_json, read_text
from ..videos import check_downloaded

INFO = "meta/info.json"


@dataclass(frozen=True)
class Take:
    """One episode. If `error` says why it cannot be read, only its `number` may be known."""

    number: int | None
    root: Path
    camera: str = ""
    fps: float = 0.0
    tasks: tuple[str, ...] = ()
    video: Path | None = None  # None if the images are in the table.
    span: tuple[float, float] | None = None  # Seconds within the video.
    table: Path | None = None
    grippers: tuple[tuple[int | None, int | None], ...] = field(default=())  # Each one's place in action and in state.
    error: str = ""


def lerobot_takes(root: Path, camera: str | None) -> list[Take]:
    info = read_json(root / INFO)
    try:
        version, features = str(info["codebase_version"]), info["features"]
        if not version.startswith(("v2.", "v3.")):
            raise InputError(f"{root} is a LeRobot data set of format {version}; formats 2 and 3 are read")
        common = Take(None, root, _camera_key(root, features, camera), float(info["fps"]), grippers=_grippers(features))
        takes = list((_of_format_2 if version.startswith("v2.") else _of_format_3)(common, info))
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{root} cannot be read as a LeRobot data set: {one_line(error)}") from error
    if not takes:
        raise InputError(f"{root} lists no episodes under meta/episodes; its recording may never have been finalised")
    return sorted(takes, key=lambda take: (take.number is None, take.number))


def read_table(path: Path, **options: Any) -> Any:
    from pyarrow import ArrowException, parquet

    check_downloaded(path)
    try:
        return parquet.read_table(path, **options)
    except ArrowException as error:
        raise InputError(
            f"{path} cannot be read, and may never have been finished: {one_line(error)[-120:]}"
        ) from error


def _camera_key(root: Path, features: dict[str, Any], camera: str | None) -> str:
    def is_colour(feature: dict[str, Any]) -> bool:
        about = (feature.get("info") or {}) | (feature.get("video_info") or {})
        return feature["dtype"] in ("video", "image") and not (
            about.get("video.is_depth_map") or about.get("is_depth_map")
        )

    if not (keys := [key for key, feature in features.items() if is_colour(feature)]):
        raise InputError(f"{root} has no colour camera")
    chosen = [key for key in keys if camera in (None, key, key.rpartition(".")[2])]
    # People download only the cameras that they need.
    there = [key for key in chosen if features[key]["dtype"] == "image" or any(root.glob(f"videos/**/{key}"))]
    if len(there or chosen) != 1:
        raise InputError(f"choose one of the cameras of {root} with --camera: {', '.join(keys)}")
    return (there or chosen)[0]


def _grippers(features: dict[str, Any]) -> tuple[tuple[int | None, int | None], ...]:
    def places(key: str) -> list[int]:
        names = features.get(key, {}).get("names") or []
        names = next(iter(names.values())) if isinstance(names, dict) else names  # As in {"motors": [...]}.
        names = names[0] if names and isinstance(names[0], list) else names
        return [place for place, name in enumerate(names) if "gripper" in str(name).lower()]

    commands, states = places("action"), places("observation.state")
    return tuple(zip(commands, states if len(states) == len(commands) else [None] * len(commands), strict=True))


def _of_format_2(common: Take, info: dict[str, Any]) -> Iterator[Take]:
    root, is_video = common.root, info["features"][common.camera]["dtype"] == "video"
    for line in filter(str.strip, read_text(root / "meta/episodes.jsonl").splitlines()):
        number = int((row := json.loads(line))["episode_index"])
        where = {"video_key": common.camera, "episode_index": number, "episode_chunk": number // info["chunks_size"]}
        yield replace(
            common,
            number=number,
            tasks=tuple(row.get("tasks") or ()),
            video=root / info["video_path"].format(**where) if is_video else None,
            span=(0.0, row["length"] / common.fps) if row.get("length") else None,
            table=root / info["data_path"].format(**where) if info.get("data_path") else None,
        )


def _of_format_3(common: Take, info: dict[str, Any]) -> Iterator[Take]:
    for file in sorted(common.root.glob("meta/episodes/*/*.parquet")):
        try:
            table = read_table(file)
        except InputError as error:
            yield replace(common, error=str(error))
            continue
        for row in table.select([name for name in table.column_names if not name.startswith("stats/")]).to_pylist():
            yield _of_row(replace(common, number=row["episode_index"], tasks=tuple(row.get("tasks") or ())), info, row)


def _of_row(take: Take, info: dict[str, Any], row: dict[str, Any]) -> Take:
    if info.get("data_path") and row.get("data/file_index") is not None:
        where = {"chunk_index": row["data/chunk_index"], "file_index": row["data/file_index"]}
        take = replace(take, table=take.root / info["data_path"].format(**where))
    if info["features"][take.camera]["dtype"] != "video":
        return take
    parts = ("chunk_index", "file_index", "from_timestamp", "to_timestamp")
    chunk, index, start, end = found = [row[f"videos/{take.camera}/{part}"] for part in parts]
    if None in found:
        return replace(take, error="its video was never encoded")
    # The frames of a discarded take may follow an episode within its span. Its length is the truth.
    end = start + row["length"] / take.fps if row.get("length") else end
    video = take.root / info["video_path"].format(video_key=take.camera, chunk_index=chunk, file_index=index)
    return replace(take, video=video, span=(start, end))
