"""Settings are dataclasses. A field is declared once, and that feeds the nodes, the YAML files and the docs."""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, field, fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from .errors import InputError

T = TypeVar("T")
_QUOTE_ON = '''; ROS reads a bare on as true, so quote it, as in "['on', 'in']"'''
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: Any,
    description: str,
    bounds: tuple[float, float] | None = None,
    choices: Iterable[Any] = (),
    live: bool = False,
    text: bool = False,
) -> Any:
    """`live` settings may change while a node runs. A list with `text` may also be given as one text."""
    metadata = {"description": description, "bounds": bounds, "choices": tuple(choices), "live": live, "text": text}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def from_mapping(kind: type[T], values: Any, prefix: str = "") -> T:
    """Build a dataclass from parsed YAML or JSON, naming the entry that is wrong."""
    if not isinstance(values, Mapping):
        raise InputError(f"{prefix.rstrip('.') or 'the file'} must hold `name: value` entries, not {values!r:.80}")
    known = {item.name: item for item in fields(kind)}  # type: ignore[arg-type]
    hints = get_type_hints(kind)
    for name in values:
        if name not in known:
            raise InputError(f"{prefix}{name} is not a setting{suggestion(str(name), known)}")
    for name, item in known.items():
        if name not in values and item.default is MISSING and item.default_factory is MISSING:
            raise InputError(f"{prefix}{name} is missing")
    listed = {
        name: [value] if value else []
        for name, value in values.items()
        if known[name].metadata.get("text") and isinstance(value, str)
    }
    converted = {name: _convert(hints[name], value, prefix + name) for name, value in {**values, **listed}.items()}
    for name, value in converted.items():
        _check(known[name], value, prefix + name)
    return kind(**converted)


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """ROS writes `thresholds: {on: 0.5}` as `thresholds.on`."""
    result: dict[str, Any] = {}
    for name, value in flat.items():
        outer, _, inner = name.partition(".")
        if outer in result and not (inner and isinstance(result[outer], dict)):
            raise InputError(f"{outer} is given both as one value and as entries, such as {outer}.on")
        result[outer] = {**result.get(outer, {}), inner: value} if inner else value
    return result


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), 1)
    return f"; did you mean {close[0]}?" if close else f"; known: {', '.join(known) or 'none'}"


def _convert(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if origin is UnionType:
        return None if value is None else _convert(arguments[0], value, where)
    if is_dataclass(hint):
        return from_mapping(hint, value, where + ".")  # type: ignore[arg-type]
    if origin is dict:
        if not isinstance(value, Mapping):
            raise InputError(f"{where} must hold `name: value` entries, not {value!r:.80}")
        return {str(key): _convert(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    if origin is tuple:
        if not isinstance(value, list | tuple) or (arguments[-1] is not ... and len(value) != len(arguments)):
            count = "" if arguments[-1] is ... else f" of {len(arguments)}"
            advice = _QUOTE_ON if isinstance(value, str) and value.startswith("[") else ""
            raise InputError(f"{where} must be a list{count} in [ ], not {value!r:.80}{advice}")
        return tuple(_convert(arguments[0], item, f"{where}[{index}]") for index, item in enumerate(value))
    try:
        if isinstance(value, str | int | float) and isinstance(value, bool) == (hint is bool):
            # Through float, because YAML reads 1e-5 as text and people write 30.0 for 30.
            if hint is not str and not (math.isfinite(float(value)) and (hint is float or float(value).is_integer())):
                raise ValueError
            return hint(value if hint is str else float(value))
    except ValueError:
        pass
    raise InputError(f"{where} must be {_KINDS[hint]}, not {value!r:.80}")


def _check(item: Field[Any], value: Any, where: str) -> None:
    bounds, choices = item.metadata.get("bounds"), item.metadata.get("choices")
    if isinstance(value, dict):
        for key, entry in value.items():
            _check(item, entry, f"{where}.{key}")
    elif bounds and not bounds[0] <= value <= bounds[1]:
        raise InputError(f"{where} must be from {bounds[0]} to {bounds[1]}, not {value}")
    elif choices and value not in choices:
        raise InputError(f"{where} must be one of {', '.join(map(str, choices))}, not {value!r:.80}")
