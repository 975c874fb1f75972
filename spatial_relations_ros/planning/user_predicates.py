"""The user's own predicates, from a YAML file: regions, assertions, questions and rules."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.files import read_yaml
from ..core.geometry.boxes import centre, extent
from ..core.names import SAFE_NAME, plain_label
from ..core.predicates import UNKNOWN
from ..core.settings import from_mapping
from ..facts.model import FALSE, TRUE, NamedObject
from ..facts.record import OWN_KEYS
from ..facts.vocabulary import ASKED, ASSERTED, BUILT_IN, RULE, Predicate
from .rules import KEYWORDS, Evaluation, Rule, parse_rule

VERSION, MAX_PREDICATES, AT = 1, 64, "at"
_EDGE_METRES, _EDGE_SHARE = 0.02, 0.1  # near a region's edge the truth stays as it was, so that jitter cannot flip it


@dataclass(frozen=True)
class Region:
    """Two opposite corners: in pixels of the image, or in metres of the fixed frame."""

    box: tuple[float, float, float, float] | None = None
    camera: str = ""
    corner: tuple[float, ...] = ()
    opposite: tuple[float, ...] = ()

    def truth_for(self, item: NamedObject, before: int, stale_before_ns: int) -> int:
        if self.box:
            if item.last_seen_ns < stale_before_ns:
                return UNKNOWN
            if self.camera not in ("", item.camera):
                return before
            box = np.array(item.sighting.box)
            point, corners, edge = centre(box), np.reshape(self.box, (2, 2)), _EDGE_SHARE * float(extent(box))
        elif item.place:
            point, corners = np.array(item.place.position[: len(self.corner)]), np.array([self.corner, self.opposite])
            edge = _EDGE_METRES
        else:
            return UNKNOWN
        inside_by = np.minimum(point - corners.min(0), corners.max(0) - point).min()
        return (
            before
            if before != UNKNOWN and abs(inside_by) < min(edge, np.ptp(corners, axis=0).min() / 4)
            else int(inside_by >= 0)
        )


@dataclass(frozen=True)
class Question:
    ask: str
    labels: tuple[str, ...]

    def concerns(self, label: str) -> bool:
        return plain_label(label) in map(plain_label, self.labels)


@dataclass(frozen=True)
class _File:
    version: int = VERSION
    regions: dict[str, Region] = field(default_factory=dict)
    asserted: dict[str, int] = field(default_factory=dict)
    questions: dict[str, Question] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)


def _may_concern(question: Question, item: NamedObject) -> bool:
    return question.concerns(item.sighting.label) if item.name else any(map(item.doubt_about, question.labels))


class UserPredicates:
    def __init__(self, content: _File):
        self.regions, self.questions = content.regions, content.questions
        self.predicates: tuple[Predicate, ...] = ()
        self._rules: dict[str, Rule] = {}
        for name, region in content.regions.items():
            with _entry(f"regions.{name}"):
                in_space = len(region.corner) == len(region.opposite) in (2, 3)
                if bool(region.box) == in_space or (region.box and (region.corner or region.opposite)):
                    raise InputError(
                        "give `box: [x0, y0, x1, y1]` in pixels, or `corner` and `opposite` as [x, y] or [x, y, z]"
                    )
                self._add(Predicate(AT, 1, RULE, name))
        for name, arity in content.asserted.items():
            with _entry(f"asserted.{name}"):
                self._add(Predicate(name, arity, ASSERTED))
        for name, question in content.questions.items():
            with _entry(f"questions.{name}"):
                if not (question.labels and 0 < len(question.ask.strip()) <= 500):
                    raise InputError("it needs `labels`, and a question of up to 500 characters in `ask`")
                self._add(Predicate(name, 1, ASKED))
        for head, text in content.rules.items():
            with _entry(f"rules.{head}"):
                name, *variables = head.strip("() ").split() or [""]
                self._rules[name] = parse_rule(variables, text, (*BUILT_IN, *self.predicates))
                self._add(Predicate(name, len(variables), RULE))
        self._planes = {predicate.key: plane for plane, predicate in enumerate((*BUILT_IN, *self.predicates))}

    def fill(
        self, truths: np.ndarray, objects: Sequence[NamedObject], before: np.ndarray, stale_before_ns: int
    ) -> None:
        each = np.arange(len(objects))
        for name, region in self.regions.items():
            plane = self._planes[f"{AT} {name}"]
            earlier = zip(objects, before[each, each, plane].tolist(), strict=True)
            truths[each, each, plane] = [region.truth_for(item, truth, stale_before_ns) for item, truth in earlier]
        for name, question in self.questions.items():
            others = [slot for slot, item in enumerate(objects) if not _may_concern(question, item)]
            truths[others, others, self._planes[name]] = np.where(
                truths[others, others, self._planes[name]] == TRUE, TRUE, FALSE
            )
        evaluation = Evaluation(truths, self._planes, objects)
        for name, rule in self._rules.items():
            filled, values = truths[..., self._planes[name]], evaluation.truths_of(rule)
            filled[...] = values if not rule.variables else FALSE
            if len(rule.variables) == 2:
                filled[:-1, :-1] = values
            if rule.variables:
                filled[each, each] = values if len(rule.variables) == 1 else FALSE

    def _add(self, predicate: Predicate) -> None:
        known = (*BUILT_IN, *self.predicates)
        if not SAFE_NAME.fullmatch(predicate.region or predicate.name):
            raise InputError("a name starts with a lower-case letter, and goes on with those, digits and _")
        if predicate.name in (*KEYWORDS, *OWN_KEYS) or (
            not predicate.region and any(p.name == predicate.name for p in known)
        ):
            raise InputError(f"the name {predicate.name} is taken")
        if predicate.arity not in (0, 1, 2):
            raise InputError("a predicate takes 0, 1 or 2 objects")
        if len(self.predicates) >= MAX_PREDICATES:
            raise InputError(f"there are more entries than the limit of {MAX_PREDICATES}")
        self.predicates += (predicate,)


@contextmanager
def _entry(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name[:200]}: {error}") from error


def read_user_predicates(path: str) -> UserPredicates | None:
    if not path:
        return None
    file = Path(path).expanduser()
    content = {key: value for key, value in read_yaml(file).items() if value is not None}
    with _entry(str(file)):
        if isinstance(version := content.get("version"), int) and version > VERSION:
            raise InputError(f"it has version {version}, and this release reads up to {VERSION}; upgrade it")
        return UserPredicates(from_mapping(_File, content))
