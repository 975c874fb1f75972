"""Reading users' text files, writing without leaving half a file, and finding what ships with the package."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from platformdirs import user_cache_path

from .errors import InputError, one_line

PACKAGE = Path(__file__).resolve().parents[1]
_MAX_YAML_DEPTH, _MAX_YAML_VALUES = 32, 20_000


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply") from error


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML silently keeps the last of two equal keys, which hides a setting from its author."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# In YAML 1.1 a bare `on` is a boolean. Here it is a predicate.
_UniqueKeyLoader.yaml_implicit_resolvers = {
    first: resolvers for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items() if first not in tuple("oO")
}


def parse_yaml(text: str) -> Any:
    """Raises YAMLError for whatever is wrong with it."""
    try:
        content = yaml.load(text, _UniqueKeyLoader)
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:  # PyYAML's constructors raise these
        raise yaml.YAMLError(f"a value cannot be read ({one_line(error)[:80]})") from error
    # An alias may refer to itself, or multiply a few bytes into gigabytes.
    level, values = [content], 0
    for _ in range(_MAX_YAML_DEPTH):
        nested = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list | tuple)
        ]
        values += sum(map(len, nested))
        if values > _MAX_YAML_VALUES + len(text):
            break
        if not (level := [inner for item in nested for inner in item]):
            return content
    raise yaml.YAMLError(
        f"it is nested deeper than {_MAX_YAML_DEPTH}, or its aliases expand to over {_MAX_YAML_VALUES} values"
    )


def read_yaml_value(path: Path) -> object:
    try:
        return parse_yaml(read_text(path))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {one_line(error)}") from error


def read_yaml(path: Path) -> dict[Any, Any]:
    if not isinstance(content := read_yaml_value(path), dict):
        raise InputError(f"{path} must hold `name: value` entries")
    return content


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """The system names no file when a write fails, as on a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or (str(path) if error.strerror else None)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole. A link stays a link."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        with writing(path):
            yield scratch
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def results_folder() -> Path:
    """Where `judge` and the verifier keep what a second run need not work out again."""
    return Path(os.environ.get("SPATIAL_RELATIONS_RESULTS") or cache_folder()).expanduser()


def cache_folder() -> Path:
    return user_cache_path("spatial_relations_ros")


def shipped(relative: str) -> Path:
    """A path under config/, msg/, resource/ or examples/demo/: in the package once installed, else beside it."""
    installed = PACKAGE / "share" / relative
    return installed if installed.exists() else PACKAGE.parent / relative
