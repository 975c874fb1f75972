"""The settings of the bundled detector."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core.errors import InputError
from ..core.settings import setting
from ..models.siglip.checkpoint import CHECKER_MODEL

MAX_LABELS, MAX_LABEL_LENGTH, MAX_FOLLOWED = 64, 60, 64
FIXED_CLASS_MODEL, OPEN_VOCABULARY_MODEL = "facebook/detr-resnet-50", "google/owlvit-base-patch32"


@dataclass(frozen=True)
class FollowSettings:
    classes: tuple[str, ...] = setting(
        (), "Things to find, in plain English: a list, or one text with commas.", live=True, text=True
    )
    present: tuple[str, ...] = setting(
        (), "Things that are there, with a label repeated for each. No more than so many get it.", live=True, text=True
    )
    expected: tuple[str, ...] = setting(
        (), "Things of which at least one is very likely there. `judge` puts its goals' here.", live=True, text=True
    )
    min_confidence: float = setting(
        0.7, "How probable it must be that a box has one of the `classes`, before it counts.", (0.01, 1), live=True
    )
    look_period: float = setting(
        0.5,
        "Seconds between two keyframes while objects move, and the delay of their answers.",
        (0, 60),
        live=True,
    )

    def __post_init__(self) -> None:
        for name, texts in (("classes", self.classes), ("present", self.present), ("expected", self.expected)):
            if any(texts) and not _split(texts):
                raise InputError(f"{name} holds no label; give some, as in: cup, saucer, table")
        if (count := sum(self.counts.values())) > MAX_FOLLOWED:
            raise InputError(f"present lists {count} things, over the limit of {MAX_FOLLOWED}")
        if len(self.labels) > MAX_LABELS:
            raise InputError(f"classes has {len(self.labels)} labels, over the limit of {MAX_LABELS}")
        for label in self.labels:
            check_label(label)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Those of `present`, `classes` and `expected`, each once, as it was first spelt."""
        names = _split((*self.present, *self.classes, *self.expected))
        first_spellings = {name.casefold(): name for name in reversed(names)}
        return tuple(dict.fromkeys(first_spellings[name.casefold()] for name in names))

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many things are known to have each of those."""
        counts = Counter(name.casefold() for name in _split(self.present))
        return {label: counts[label.casefold()] for label in self.labels if label.casefold() in counts}

    @cached_property
    def least_counts(self) -> dict[str, int]:
        """The same, with one for each label that is only expected."""
        expected = {name.casefold() for name in _split(self.expected)}
        return {label: 1 for label in self.labels if label.casefold() in expected} | self.counts


def _split(texts: Sequence[str]) -> list[str]:
    """Labels one by one, however they were separated."""
    parts = re.split(r"[,;|\n、。]|\s\.|(?<=\w{3})\.(?=\s|$)", unicodedata.normalize("NFKC", ",".join(texts)))
    return [name for part in parts if (name := " ".join(part.split()).strip(" \"'[]“”‘’"))]  # noqa: RUF001


def check_label(label: str) -> None:
    if not label.strip() or len(label) > MAX_LABEL_LENGTH:
        raise InputError(
            f"a label must have 1 to {MAX_LABEL_LENGTH} characters, and {label[:70]!r} has {len(label.strip())}"
        )


@dataclass(frozen=True)
class DetectorSettings(FollowSettings):
    model: str = setting(
        "",
        f"A detector on the hub, or its folder. Empty takes `{OPEN_VOCABULARY_MODEL}` for `classes` and shown "
        f"objects, and `{FIXED_CLASS_MODEL}` without them.",
    )
    checker: str = setting("", f"A folder with `{CHECKER_MODEL}`. Empty takes the one in an export, or the hub's.")
    device: str = setting("auto", "`auto`, `cpu`, `cuda` or `cuda:N`.")
    threads: int = setting(0, "CPU threads; 0 takes up to four, or what torch chooses.", (0, 256))
    min_score: float = setting(0.7, "Lowest score to report, for a detector with fixed classes.", (0, 1), live=True)
    image_size: int = setting(
        480, "Shorter side at which a detector with fixed classes searches, if it allows any.", (64, 2048), live=True
    )
    rotation: int = setting(0, "Degrees clockwise that turn the image upright.", choices=(0, 90, 180, 270), live=True)
    examples: str = setting("", "A folder that keeps the objects you show, and gives them back at the next start.")
    report_rate: float = setting(
        5.0, "Most frames a second for which followed objects are reported and related.", (0.1, 240), live=True
    )
    domain: str = setting("", "As for fact_node.")
    problem: str = setting("", "As for fact_node. Its objects are `present`, unless that is given.")
    mapping: str = setting("", "As for fact_node, if it gives those objects' labels.")
    user_predicates: str = setting("", "As for fact_node, if the mapping names any of them.")
    shares_outputs: bool = setting(False, "Take corrections from one namespace up, as for `relation_node`.")
