"""The settings of all nodes together, from their parameter file or by name, without ROS."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TypeVar

from .core.errors import InputError
from .core.files import read_yaml
from .core.names import plain_label
from .core.parameter_files import SECTION, Section, sections_of
from .core.settings import from_mapping, nested, suggestion
from .facts.model import FactSettings
from .facts.vocabulary import BUILT_IN
from .planning.task import Task, read_words
from .planning.user_predicates import read_user_predicates
from .seeing.examples import shown_labels
from .seeing.pipeline import RelationSettings
from .seeing.settings import DetectorSettings
from .verify.settings import VerifierSettings

T = TypeVar("T")
_KINDS = {
    "relation_node": RelationSettings,
    "fact_node": FactSettings,
    "detector_node": DetectorSettings,
    "verifier_node": VerifierSettings,
}
# What `ros2 param dump` prints beside our own.
_NOT_OURS = ("use_sim_time", "start_type_description_service", "qos_overrides", "config_file", "launch_argument_")
# Two nodes have these, with different meanings. Without a node's name before it, such a setting is the first one's.
_AMBIGUOUS = ("model", "max_objects", "min_score", "predicates", "image_size")
_PATHS = {
    "relations": ("model", "backbone", "class_names"),
    "facts": ("mapping", "domain", "problem", "user_predicates", "memory_file"),
    "detector": ("model", "checker", "examples"),
    "verifier": ("template", "user_predicates"),
}


@dataclass(frozen=True)
class Config:
    relations: RelationSettings
    facts: FactSettings
    detector: DetectorSettings
    verifier: VerifierSettings
    store: Path | None = None  # a folder for what the models say of each input

    @property
    def files(self) -> list[Path]:
        """The files and folders that the settings name."""
        named = (getattr(getattr(self, part), name) for part, names in _PATHS.items() for name in names)
        return [path for name in named if name and (path := Path(name).expanduser()).exists()]

    def absolute(self) -> "Config":
        """For a process with another working folder."""
        config = self
        for part, names in _PATHS.items():
            paths = {name: Path(text).expanduser() for name in names if (text := getattr(getattr(self, part), name))}
            found = {name: str(path.absolute()) for name, path in paths.items() if path.exists()}
            config = replace(config, **{part: replace(getattr(config, part), **found)})
        return config


def read_config(path: Path | None, overrides: Mapping[str, object] | None = None) -> Config:
    if path is None:
        return config_from([], overrides or {})
    content = read_yaml(path)
    try:
        sections = list(sections_of(content, ""))
        if not any(name.rpartition("/")[2] in ("**", "*", *_KINDS) for name, _ in sections):
            raise InputError(f"there is no `{SECTION}` section under relation_node, fact_node, detector_node or /**")
        config_from(sections, {})
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return config_from(sections, overrides or {})


def config_from(sections: list[Section], overrides: Mapping[str, object]) -> Config:
    """An override goes to each node with such a parameter, or to the one named, as in fact_node.max_objects."""
    given: dict[str, dict[str, object]] = {node: {} for node in _KINDS}
    for name, value in overrides.items():
        name = {"detector": "detector_node.model"}.get(name, name)
        first, _, rest = name.partition(".")
        nodes = [first] if first in _KINDS else [node for node, kind in _KINDS.items() if first in _names(kind)]
        if not nodes:
            known = [item.name for kind in _KINDS.values() for item in fields(kind)]
            raise InputError(f"{name} is not a setting{suggestion(name, dict.fromkeys(known))}")
        for node in nodes[:1] if name in _AMBIGUOUS else nodes:
            given[node][rest if first in _KINDS else name] = str(value) if isinstance(value, Path) else value

    def settings(kind: type[T], node: str) -> T:
        values: dict[str, object] = {}
        for name, section in sections:
            if name.rpartition("/")[2] in ("**", "*"):
                values |= {key: value for key, value in section.items() if key.partition(".")[0] in _names(kind)}
        own = [(name, section) for name, section in sections if name.rpartition("/")[2] == node]
        if len(own) > 1:
            raise InputError(
                f"it sets up several nodes ({', '.join(name for name, _ in own)}); keep the one that fits this bag"
            )
        values |= {key: value for _, section in own for key, value in section.items() if not key.startswith(_NOT_OURS)}
        return from_mapping(kind, nested(values | given[node]), f"{node}.")

    relations, detector = settings(RelationSettings, "relation_node"), settings(DetectorSettings, "detector_node")
    rotation = relations.rotation or detector.rotation  # one camera, turned one way
    facts = settings(FactSettings, "fact_node")
    task_files = {name: getattr(facts, name) for name in ("domain", "problem", "mapping", "user_predicates")}
    return Config(
        replace(relations, rotation=rotation),
        facts,
        with_problem_present(replace(detector, rotation=rotation, **task_files)),
        settings(VerifierSettings, "verifier_node"),
    )


def with_problem_present(settings: DetectorSettings) -> DetectorSettings:
    """The problem's objects are what is present, apart from those that were shown under their own names."""
    if not settings.problem or any(settings.present):
        return settings
    own = read_user_predicates(settings.user_predicates)
    task = read_words(
        settings.mapping, settings.domain, settings.problem, (*BUILT_IN, *(own.predicates if own else ()))
    )
    shown = set(map(plain_label, shown_labels(settings.examples)))
    labels = task.labels if isinstance(task, Task) else {}
    return replace(settings, present=tuple(label for name, label in labels.items() if plain_label(name) not in shown))


def _names(kind: type) -> set[str]:
    return {item.name for item in fields(kind)}
