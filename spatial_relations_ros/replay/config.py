"""The nodes' own parameter file, read without ROS."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from ..facts.model import FactSettings
from ..files import read_yaml
from ..objects.detector import DetectorSettings
from ..pipeline import RelationSettings
from ..settings import from_mapping, nested

T = TypeVar("T")
_SECTION = "ros__parameters"


@dataclass(frozen=True)
class Config:
    relations: RelationSettings
    facts: FactSettings
    detector: DetectorSettings


def read_config(path: Path | None, overrides: Mapping[str, Any] | None = None) -> Config:
    """`overrides` are flat, and go to whichever of relation_node and fact_node has such a parameter."""
    sections = list(_sections(read_yaml(path), "")) if path else []
    if path and not any(
        name.rpartition("/")[2] in ("**", "*", "relation_node", "fact_node", "detector_node") for name, _ in sections
    ):
        raise InputError(f"{path} has no `{_SECTION}` section under relation_node, fact_node, detector_node or /**")
    given = dict(overrides or {})
    for_facts = {
        name: given.pop(name) for name in list(given) if name in _names(FactSettings) - _names(RelationSettings)
    }

    def settings(kind: type[T], node: str, extra: Mapping[str, Any]) -> T:
        values: dict[str, Any] = {}
        for name, section in sections:
            if name.rpartition("/")[2] in ("**", "*"):
                values |= {key: value for key, value in section.items() if key.partition(".")[0] in _names(kind)}
        own = [(name, section) for name, section in sections if name.rpartition("/")[2] == node]
        if len(own) > 1:
            raise InputError(
                f"{path} sets up several nodes ({', '.join(name for name, _ in own)}); keep the one that fits this bag"
            )
        values |= {key: value for _, section in own for key, value in section.items() if key != "use_sim_time"}
        return from_mapping(kind, nested(values | dict(extra)), f"{node}.")

    return Config(
        settings(RelationSettings, "relation_node", given),
        settings(FactSettings, "fact_node", for_facts),
        settings(DetectorSettings, "detector_node", {}),
    )


def _names(kind: Any) -> set[str]:
    return {item.name for item in fields(kind)}


def _sections(content: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in content.items() if isinstance(content, dict) else ():
        if key == _SECTION:
            if not isinstance(value, dict | None):
                raise InputError(f"{name}: `{_SECTION}` must hold `name: value` entries, not {value!r}")
            yield name, dict(_flat(value or {}, ""))
        else:
            yield from _sections(value, f"{name}/{str(key).strip('/')}")


def _flat(values: dict[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
