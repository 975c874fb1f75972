"""Where the episodes of a LeRobot data set lie: in a video each (format 2), or many to a video (format 3)."""

import json
from pathlib import Path
from typing import Any

from ..core.errors import InputError, one_line
from ..core.files import read_json, read_text

INFO = "meta/info.json"
Span = tuple[float, float] | None  # seconds within the video


def lerobot_episodes(root: Path, camera: str | None) -> list[tuple[int, Path, Span]]:
    """Each episode's number, video and span, in order."""
    info = read_json(root / INFO)
    try:
        key, version = _video_key(root, info["features"], camera), str(info["codebase_version"])
        if not version.startswith(("v2.", "v3.")):
            raise InputError(f"{root} is a LeRobot data set of format {version}; formats 2 and 3 are read")
        episodes = _of_format_2(root, info, key) if version.startswith("v2.") else _of_format_3(root, info, key)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{root} cannot be read as a LeRobot data set: {one_line(error)}") from error
    return sorted(episodes, key=lambda episode: episode[0])


def _video_key(root: Path, features: dict[str, Any], camera: str | None) -> str:
    def is_colour(feature: dict[str, Any]) -> bool:
        about = feature.get("info") or {}
        return feature["dtype"] == "video" and not (about.get("video.is_depth_map") or about.get("is_depth_map"))

    if not (keys := [key for key, feature in features.items() if is_colour(feature)]):
        raise InputError(f"{root} has no videos; a data set that stores single images must be converted first")
    chosen = [key for key in keys if camera in (None, key, key.rpartition(".")[2])]
    if len(chosen) != 1:
        raise InputError(f"choose one of the cameras of {root} with --camera: {', '.join(keys)}")
    return chosen[0]


def _of_format_2(root: Path, info: dict[str, Any], key: str) -> list[tuple[int, Path, Span]]:
    lines = filter(str.strip, read_text(root / "meta/episodes.jsonl").splitlines())
    numbers, path = [int(json.loads(line)["episode_index"]) for line in lines], info["video_path"].format
    return [
        (n, root / path(video_key=key, episode_index=n, episode_chunk=n // info["chunks_size"]), None) for n in numbers
    ]


def _of_format_3(root: Path, info: dict[str, Any], key: str) -> list[tuple[int, Path, Span]]:
    from pyarrow import parquet

    parts = ("chunk_index", "file_index", "from_timestamp", "to_timestamp")
    columns, episodes = ["episode_index", *(f"videos/{key}/{part}" for part in parts)], list[tuple[int, Path, Span]]()
    for file in sorted(root.glob("meta/episodes/*/*.parquet")):
        for row in parquet.read_table(file, columns=columns).to_pylist():
            number, chunk, index, start, end = (row[column] for column in columns)
            path = info["video_path"].format(video_key=key, chunk_index=chunk, file_index=index)
            episodes.append((number, root / path, (start, end)))
    return episodes
