"""The settings of the bundled detector."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from ..core.errors import InputError
from ..core.settings import setting

MAX_NAMES, MAX_NAME_LENGTH, MAX_FOLLOWED = 64, 60, 64
FIXED_CLASS_MODEL, OPEN_VOCABULARY_MODEL = "facebook/detr-resnet-50", "google/owlvit-base-patch32"


@dataclass(frozen=True)
class FollowSettings:
    classes: tuple[str, ...] = setting(
        (), "Things to find, in plain English: a list, or one text with commas.", live=True, text=True
    )
    min_name_score: float = setting(
        0.05,
        "Score from which a named thing counts as found. One box that stands out may score less.",
        (0, 1),
        live=True,
    )
    look_period: float = setting(
        0.5,
        "Seconds between two runs of the detector while objects move, and the delay of its answer.",
        (0, 60),
        live=True,
    )

    def __post_init__(self) -> None:
        if any(self.classes) and not self.names:
            raise InputError("classes holds no name; give some, as in: cup, saucer, table")
        if len(self.names) > MAX_NAMES:
            raise InputError(f"classes has {len(self.names)} names, over the limit of {MAX_NAMES}")
        for name in self.names:
            check_name(name)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """`classes` one by one, however they were separated, and each only once."""
        parts = re.split(r"[,;\n、]", unicodedata.normalize("NFKC", ",".join(self.classes)))
        names = [" ".join(part.split()).strip(" \"'[]“”‘’") for part in parts]  # noqa: RUF001
        first_spellings = {name.casefold(): name for name in reversed(names)}
        return tuple(dict.fromkeys(first_spellings[name.casefold()] for name in names if name))


def check_name(name: str) -> None:
    if not name.strip() or len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"a name must have 1 to {MAX_NAME_LENGTH} characters, and {name[:70]!r} has {len(name.strip())}"
        )


@dataclass(frozen=True)
class DetectorSettings(FollowSettings):
    model: str = setting(
        FIXED_CLASS_MODEL,
        "A detector on the hub, or its folder. "
        f"For `classes` or examples, one with fixed classes gives way to `{OPEN_VOCABULARY_MODEL}`.",
    )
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
