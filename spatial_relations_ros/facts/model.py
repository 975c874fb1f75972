"""The types of the fact state."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.names import plain_label
from ..core.predicates import PREDICATES, UNKNOWN
from ..core.scene import NEVER, Place, SceneObject, Triple, fast_replace
from ..core.settings import setting
from ..labels.kinds import can_contain
from ..world.grippers import GripperSignal, gripper_signals
from ..world.objects import Sight, WorldObject
from ..world.settings import WorldSettings

CLEAR = "clear"  # nothing is on it, and it is not held
LOOSE = "loose"  # it rests on nothing that has a name
HELD, HAND_EMPTY = "held", "hand_empty"
FACT_PREDICATES = (*PREDICATES, CLEAR, LOOSE, HELD, HAND_EMPTY)
ANY_LABEL = "*"
Cell = tuple[int, int, int]  # subject, object, predicate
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
    domain: str = setting("", "Your PDDL domain. Its usual predicates need no mapping.")
    problem: str = setting("", "Your PDDL problem. Its objects are looked for, and keep their names.")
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
    """An object as a state has it. A thing with an empty name is only ever in a snapshot's `unnamed`."""

    name: str
    sighting: SceneObject
    last_seen_ns: int = 0
    seen: bool = True
    place: Place | None = field(default=None, compare=False)
    camera: str = field(default="", compare=False)
    sight: Sight = field(default=Sight.OUT_OF_VIEW, compare=False)
    hidden_by: str = field(default="", compare=False)  # a name, or `something`; empty for the arm
    is_container: bool | None = field(default=None, compare=False)  # None: as its label says
    doubts: Mapping[str, str] = field(default_factory=dict, compare=False)  # why an unnamed thing may have each label
    is_sure: bool = field(default=True, compare=False)  # it is a thing, and not a scrap

    @classmethod
    def of(cls, thing: WorldObject, sight: Sight, containers: Collection[str]) -> "NamedObject":
        is_container = bool(thing.has_contained or can_contain(thing.label, containers))
        return cls(
            thing.name,
            fast_replace(thing.track.as_object(), label=thing.label, score=thing.belief.probability),
            thing.last_seen_ns,
            sight is Sight.VISIBLE,
            thing.place,
            thing.camera,
            sight,
            (thing.hidden_by.name or "something") if thing.hidden_by else "",
            is_container,
            {} if thing.name else {label: f"something may be another {label}" for label in thing.possible_labels},
            thing.is_sure,
        )

    @classmethod
    def unaccounted(cls, doubts: Mapping[str, str]) -> "NamedObject":
        return cls("", SceneObject("", "", (0, 0, 0, 0)), NEVER, False, doubts=doubts, is_sure=False)

    def doubt_about(self, label: str) -> str:
        """Why this unnamed thing may have the label; empty if it cannot."""
        return next(
            (why for own, why in self.doubts.items() if own == ANY_LABEL or plain_label(own) == plain_label(label)), ""
        )

    @property
    def confidence(self) -> float:
        """The probability that it exists and has its label. A user's own detector's score is taken for that."""
        return min(max(float(self.sighting.score), 0.0), 1.0)


@dataclass(frozen=True)
class LastingBeliefs:
    """A frozen copy of the evidence, through which a snapshot reaches the objects beyond `max_objects`."""

    rows: dict[str, int]  # by name
    beliefs: np.ndarray
    sides: np.ndarray
    facts: tuple[Fact, ...]  # the true ones about those objects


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
    lasting: LastingBeliefs | None = None
    fixed_frame: str = ""
    blindness: tuple[str, ...] = ()  # why each camera that shows nothing of the present does not
    labels: tuple[str, ...] = ()  # that the bundled detector looks for
    unnamed: tuple[NamedObject, ...] = ()  # the last stands for all that was lost, or that a limit left out
    all_truths: np.ndarray | None = None  # as `truths`, among the objects and then the unnamed things

    @property
    def remembered_facts(self) -> tuple[Fact, ...]:
        return self.lasting.facts if self.lasting else ()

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
