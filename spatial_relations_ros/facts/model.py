"""The types of the fact state."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.predicates import PREDICATES, UNKNOWN
from ..core.scene import Place, SceneObject, Triple
from ..core.settings import setting
from ..world.containers import can_contain
from ..world.grippers import GripperSignal, gripper_signals
from ..world.objects import Sight, WorldObject
from ..world.settings import WorldSettings

CLEAR = "clear"  # nothing is on it
LOOSE = "loose"  # it rests on something that was not detected
HELD, HAND_EMPTY = "held", "hand_empty"
FACT_PREDICATES = (*PREDICATES, CLEAR, LOOSE, HELD, HAND_EMPTY)
TRUE, FALSE = 1, 0
TRUTH_NAMES = {TRUE: "true", FALSE: "false", UNKNOWN: "unknown"}
IS = "is"  # the predicate of a verdict on a label, as in: cup_1 is cup
CONFIRMED, REJECTED, UNVERIFIED = "confirmed", "rejected", "unverified"


@dataclass(frozen=True)
class FactSettings(WorldSettings):
    settle_time: float = setting(0.55, "Seconds of clear evidence that change a fact.", (0.01, 60), live=True)
    max_objects: int = setting(
        64, "The most objects in `facts`; those unseen for longest make room.", (2, 256), live=True
    )
    overrule: bool = setting(False, "Let a verdict overturn a clear fact, and not only a doubtful one.", live=True)
    overrule_time: float = setting(30.0, "Seconds for which a verdict changes its fact.", (0.1, 86400), live=True)
    heartbeat: float = setting(1.0, "Seconds between `facts` messages when nothing changes.", (0.05, 60), live=True)
    mapping: str = setting("", "YAML file that maps facts onto a PDDL domain; empty for the shipped domain.")
    user_predicates: str = setting("", "YAML file with your own rules, regions, assertions and questions.")
    memory_file: str = setting(
        "auto",
        "Where that memory is kept. `auto` is a file that only serves a restart within ten minutes; empty keeps none.",
    )

    @property
    def own_memory_file(self) -> Path | None:
        return None if self.memory_file in ("", "auto") else Path(self.memory_file).expanduser()

    @property
    def gripper_signals(self) -> list[GripperSignal]:
        return gripper_signals(self.grippers)


@dataclass(frozen=True)
class Fact:
    subject: str  # empty for a predicate without objects
    predicate: str
    object: str  # empty for a one-place predicate
    truth: int
    confidence: float = 0.0  # that the relation holds
    since_ns: int = 0
    last_seen_ns: int = 0
    seen: bool = False
    revision: int = 0
    verdict: str = ""
    verdict_reason: str = ""
    overruled: bool = False

    @property
    def triple(self) -> Triple:
        return self.subject, self.predicate, self.object


@dataclass(frozen=True)
class NamedObject:
    name: str
    sighting: SceneObject
    last_seen_ns: int = 0
    seen: bool = True
    place: Place | None = field(default=None, compare=False)
    camera: str = field(default="", compare=False)
    sight: Sight = field(default=Sight.OUT_OF_VIEW, compare=False)
    hidden_by: str = field(default="", compare=False)  # a name; empty for the arm
    is_container: bool | None = field(default=None, compare=False)  # None: as its label says

    @classmethod
    def of(cls, thing: WorldObject, sight: Sight, containers: Collection[str]) -> "NamedObject":
        is_container = bool(thing.has_contained or can_contain(thing.label, containers))
        return cls(
            thing.name,
            thing.sighting,
            thing.last_seen_ns,
            sight is Sight.VISIBLE,
            thing.place,
            thing.camera,
            sight,
            thing.hidden_by.name if thing.hidden_by else "",
            is_container,
        )

    @property
    def confidence(self) -> float:
        """The probability that it exists and has its label. A user's own detector's score is taken for that."""
        return min(max(float(self.sighting.score), 0.0), 1.0)


@dataclass(frozen=True)
class Snapshot:
    objects: tuple[NamedObject, ...]
    truths: np.ndarray  # (N, N, predicates); a one-place fact is on the diagonal
    revisions: np.ndarray
    facts: tuple[Fact, ...] = ()
    stamp_ns: int = 0
    frame_id: str = ""
    epoch: int = 0
    predicates: tuple[str, ...] = FACT_PREDICATES
    propositions: dict[str, int] = field(default_factory=lambda: {HAND_EMPTY: TRUE})  # the facts without objects
    remembered: tuple[NamedObject, ...] = ()  # those beyond `max_objects`
    remembered_facts: tuple[Fact, ...] = ()
    fixed_frame: str = ""
    blindness: tuple[str, ...] = ()  # why each camera that shows nothing of the present does not
    labels: tuple[str, ...] = ()  # that the bundled detector looks for

    def one_place(self, predicate: str) -> np.ndarray:
        if predicate not in self.predicates:
            return np.full(len(self.objects), UNKNOWN)
        return self.truths[..., self.predicates.index(predicate)].diagonal()


@dataclass(frozen=True)
class Verdict:
    triple: Triple
    verdict: str
    reason: str
    reasoning: str = ""
    epoch: int = 0
    revision: int = 0
    stamp_ns: int = 0

    @property
    def answer(self) -> bool | None:
        return {CONFIRMED: True, REJECTED: False}.get(self.verdict)

    @property
    def is_about_label(self) -> bool:
        return self.triple[1] == IS
