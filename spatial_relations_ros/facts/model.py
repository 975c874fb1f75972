"""The types of the fact state."""

from dataclasses import dataclass

import numpy as np

from ..predicates import PREDICATES, UNKNOWN
from ..scene import SceneObject, Triple
from ..settings import setting

CLEAR = "clear"
# `clear` has no object, and stands on the diagonal of the last plane.
FACT_PREDICATES = (*PREDICATES, CLEAR)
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
    max_objects: int = setting(64, "The most objects in the state; the longest missing make room.", (2, 256), live=True)
    overrule: bool = setting(False, "Let a verdict change its fact.", live=True)
    overrule_time: float = setting(30.0, "Seconds for which it does.", (0.1, 86400), live=True)
    heartbeat: float = setting(1.0, "Seconds between `facts` messages when nothing changes.", (0.05, 60), live=True)
    mapping: str = setting("", "YAML file that maps facts onto a PDDL domain; empty for the shipped domain.")


@dataclass(frozen=True)
class Fact:
    subject: str
    predicate: str
    object: str  # empty for `clear`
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


@dataclass(frozen=True)
class Snapshot:
    objects: tuple[NamedObject, ...]
    truths: np.ndarray  # (N, N, FACT_PREDICATES)
    revisions: np.ndarray
    facts: tuple[Fact, ...] = ()
    stamp_ns: int = 0
    frame_id: str = ""
    epoch: int = 0


@dataclass(frozen=True)
class Verdict:
    triple: Triple
    verdict: str
    reason: str
    reasoning: str = ""
    epoch: int = 0
    revision: int = 0
    stamp_ns: int = 0
