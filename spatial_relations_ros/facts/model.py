"""The types of the fact state."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.predicates import PREDICATES, UNKNOWN
from ..core.scene import Place, SceneObject, Triple
from ..core.settings import setting

CLEAR = "clear"  # nothing is on it
LOOSE = "loose"  # it rests on something that was not detected
HELD, HAND_EMPTY = "held", "hand_empty"
FACT_PREDICATES = (*PREDICATES, CLEAR, LOOSE, HELD, HAND_EMPTY)
CONTAINERS = ("basket", "bin", "bowl", "box", "bucket", "crate", "cup", "drawer", "mug", "pan", "pot", "sink", "tote")
TRUE, FALSE = 1, 0
TRUTH_NAMES = {TRUE: "true", FALSE: "false", UNKNOWN: "unknown"}
CONFIRMED, REJECTED, UNVERIFIED = "confirmed", "rejected", "unverified"


@dataclass(frozen=True)
class FactSettings:
    settle_time: float = setting(0.55, "Seconds of clear evidence that change a fact.", (0.01, 60), live=True)
    memory: float = setting(
        10.0, "Seconds for which facts out of sight are kept before they turn unknown.", (0.1, 86400), live=True
    )
    view_memory: float = setting(
        1.0, "The same, for left, right, front and behind; at least two frames' time.", (0.1, 86400), live=True
    )
    forget_after: float = setting(
        20.0, "Seconds after `memory` at which a missing object leaves the state.", (0, 86400), live=True
    )
    naming_time: float = setting(
        0.25, "Seconds for which a new object must be seen before it is named.", (0, 60), live=True
    )
    name_prefix: str = setting("", "Put before every name, to keep several cameras apart.")
    max_objects: int = setting(
        64, "The most objects in `facts`; those unseen for longest make room.", (2, 256), live=True
    )
    overrule: bool = setting(False, "Let a verdict change its fact.", live=True)
    overrule_time: float = setting(30.0, "Seconds for which it does.", (0.1, 86400), live=True)
    heartbeat: float = setting(1.0, "Seconds between `facts` messages when nothing changes.", (0.05, 60), live=True)
    mapping: str = setting("", "YAML file that maps facts onto a PDDL domain; empty for the shipped domain.")
    user_predicates: str = setting("", "YAML file with your own rules, regions, assertions and questions.")
    fixed_frame: str = setting("", "The tf frame in which objects are remembered, and several cameras are joined.")
    memory_file: str = setting(
        "auto",
        "Where that memory is kept. `auto` is a file that only serves a restart within ten minutes; empty keeps none.",
    )
    grippers: tuple[str, ...] = setting(
        (), "Topics of `std_msgs/Bool`, each true while its gripper holds something.", text=True
    )
    containers: tuple[str, ...] = setting(
        CONTAINERS, "Labels of things that a carried object can vanish into. `basket` covers `red basket`.", live=True
    )

    @property
    def own_memory_file(self) -> Path | None:
        return None if self.memory_file in ("", "auto") else Path(self.memory_file).expanduser()

    @property
    def gripper_topics(self) -> list[str]:
        return ",".join(self.grippers).replace(",", " ").strip("[] ").split()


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
