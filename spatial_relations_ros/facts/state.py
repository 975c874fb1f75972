"""The fact state: what `fact_node` serves and replay reports. Times are in the clock of the image stamps."""

import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import FactError
from ..predicates import EXCLUSIVE, OVER, PREDICATES, UNKNOWN
from ..scene import JUMP_BACK_NS, SECOND, Scene, Triple
from .consistency import BASE, BASE_COLUMNS, ON, base_cell, expanded, impossible
from .evidence import NEVER, Evidence, frame_evidence, regrid
from .identity import Identity, Namer
from .model import (
    CLEAR,
    CONFIRMED,
    FACT_PREDICATES,
    FALSE,
    TRUE,
    UNVERIFIED,
    Fact,
    FactSettings,
    NamedObject,
    Snapshot,
    Verdict,
)

Cell = tuple[int, int, int]
WILDCARDS = ("", "*", "?")
_ENTRY = np.dtype(
    [
        ("believed", "i1"),
        ("truth", "i1"),
        ("was_true", "?"),
        ("revision", "u4"),
        ("since_ns", "i8"),
        ("seen_ns", "i8"),
        ("agreed_ns", "i8"),
    ],
    align=True,
)
_BLANK = np.array((UNKNOWN, UNKNOWN, False, 0, 0, NEVER, NEVER), _ENTRY)
_HELD_FRAMES, _HELD_NS = 32, SECOND
_DOUBTFUL = 0.25  # a false on, in or above is listed from this confidence, for the verifier to see


@dataclass
class _Frame:
    scene: Scene
    elapsed: float  # seconds since the frame before
    counted: set[int] = field(default_factory=set)  # positions of the objects whose pairs are in the evidence


class FactState:
    """Methods that change the state return the facts whose truth changed."""

    def __init__(self, settings: FactSettings, epoch: int = 1):
        self.settings = settings
        self.epoch = epoch - 1
        self.reset()

    def reset(self) -> None:
        self.epoch += 1
        self.frame_id: str | None = None
        self.now = 0
        self.names: list[str] = []
        self._source_epoch: int | None = None
        self._frame_ns = NEVER
        self._frame_gaps = deque([0.0], maxlen=3)
        self._held_back: deque[_Frame] = deque(maxlen=_HELD_FRAMES)  # those with an object that had no name yet
        self._namer, self._evidence = Namer(self.settings.name_prefix), Evidence()
        self._entries = np.full((0, 0, len(FACT_PREDICATES)), _BLANK)
        self._present_ns: dict[str, int] = {}
        self.revision = 0
        self._verdicts: dict[Triple, Verdict] = {}
        self._overruled_until: dict[Triple, int] = {}

    def update(self, scene: Scene) -> list[Fact]:
        if self.frame_id not in (None, scene.frame_id):
            raise FactError(
                f"relations from camera {scene.frame_id!r} are ignored, as this fact_node serves {self.frame_id!r}; "
                "run one fact_node for each camera, each with its own name_prefix"
            )
        stamp = scene.stamp_ns
        if self._source_epoch not in (None, scene.epoch) or stamp < self._frame_ns - JUMP_BACK_NS:
            self.reset()
        if stamp <= self._frame_ns:
            return []
        elapsed = (stamp - self._frame_ns) / SECOND if self.frame_id is not None else 0.0
        self.frame_id, self._source_epoch, self._frame_ns, self.now = scene.frame_id, scene.epoch, stamp, stamp

        self._frame_gaps.append(elapsed)
        self._evidence.expire(stamp, self.settings.memory, self._view_memory())
        self._namer.observe(scene.objects, stamp, self.settings.naming_time)
        named = self._namer.known(scene.objects)
        self._present_ns |= {identity.name: stamp for identity in named.values()}
        changes = self._drop_missing()
        self._count_held_back()
        frame = _Frame(scene, elapsed)
        slots, votes = self._count(frame, named)
        if len(named) < len(scene.objects):
            self._held_back.append(frame)
        for index in np.flatnonzero(self._evidence.keep_contents(np.isin(np.arange(len(self.names)), slots), stamp)):
            self._present_ns[self.names[index]] = stamp
        changed = self._derive()
        self._note_sighting(slots, votes)
        return changes + self._facts(changed)

    def advance(self, now: int) -> list[Fact]:
        """Let time pass with no frame."""
        self.now = max(now, self._frame_ns)
        self._evidence.expire(self.now, self.settings.memory, self._view_memory())
        return self._drop_missing() + self._facts(self._derive())

    def impose(self, triple: Triple, holds: bool, after_ns: int) -> list[Fact]:
        """The robot's own word. Images taken after `after_ns` may overturn it."""
        s, o, _ = self.cell(triple)
        if triple[1] in (CLEAR, "under"):
            raise FactError(f"`{triple[1]}` is derived; edit `on` instead")
        self._evidence.impose(base_cell(s, o, triple[1]), TRUE if holds else FALSE, after_ns)
        self._overruled_until.clear()
        return self._facts(self._derive())

    def forget(self, name: str) -> list[Fact]:
        self._slot(name)
        self._namer.forget(name)
        return self._drop_missing() + self._facts(self._derive())

    def attach(self, verdict: Verdict) -> list[Fact]:
        """Raises FactError if the fact has changed since the question."""
        entry = self._entries[self.cell(verdict.triple)]
        if (verdict.epoch, verdict.revision) != (self.epoch, entry["revision"]):
            raise FactError(f"`{' '.join(verdict.triple)}` changed while it was being verified")
        self._verdicts[verdict.triple] = verdict
        self._overruled_until.pop(verdict.triple, None)
        disagrees = verdict.verdict != UNVERIFIED and (verdict.verdict == CONFIRMED) != (entry["believed"] == TRUE)
        if self.settings.overrule and disagrees and verdict.triple[1] not in (CLEAR, "under"):
            self._overruled_until[verdict.triple] = self.now + round(self.settings.overrule_time * SECOND)
        return self._facts(self._derive())

    def query(self, pattern: Triple, everything: bool = False) -> list[Fact]:
        """A whole triple always gets its answer. With a wildcard, false facts are left out unless `everything`."""
        subject, predicate, other = pattern
        if not (subject in WILDCARDS or predicate in WILDCARDS or (other in WILDCARDS and predicate != CLEAR)):
            return self._facts(np.array([self.cell(pattern)]))
        wanted = self._meaningful() & (everything | (self._entries["truth"] != FALSE))
        if subject not in WILDCARDS:
            wanted &= (np.arange(len(wanted)) == self._slot(subject))[:, None, None]
        if other not in WILDCARDS:
            wanted &= (np.arange(len(wanted)) == self._slot(other))[:, None] & (np.array(FACT_PREDICATES) != CLEAR)
        if predicate not in WILDCARDS:
            wanted &= np.arange(len(FACT_PREDICATES)) == _plane(predicate)
        return self._facts(np.argwhere(wanted))

    def shown_after(self, triple: Triple, truth: int, stamp_ns: int) -> bool:
        """Whether the fact has this truth, and an image taken after `stamp_ns` showed just that."""
        entry = self._entries[self.cell(triple)]
        return bool(entry["truth"] == truth and entry["agreed_ns"] > stamp_ns)

    def snapshot(self, with_facts: bool = True) -> Snapshot:
        identities = [self._namer.identities[name] for name in self.names]
        objects = tuple(
            NamedObject(i.name, i.sighting, i.last_seen_ns, self._is_current(i.last_seen_ns)) for i in identities
        )
        listed = self._entries["was_true"].copy()
        listed[..., : len(EXCLUSIVE)] |= self._evidence.cells["confidence"][..., : len(EXCLUSIVE)] >= _DOUBTFUL
        listed[..., -1] = np.eye(len(listed), dtype=bool)
        facts = tuple(self._facts(np.argwhere(listed))) if with_facts else ()
        return Snapshot(
            objects,
            self._entries["truth"].copy(),
            self._entries["revision"].copy(),
            facts,
            self.now,
            self.frame_id or "",
            self.epoch,
        )

    def name_of(self, object_id: str) -> str | None:
        """The name of an object of the latest frame, once it has one."""
        return next((name for name in self.names if self._namer.identities[name].sighting.id == object_id), None)

    def outline(self) -> tuple[object, ...]:
        """Differs whenever a snapshot differs in more than times, boxes and confidences."""
        seen = [self._is_current(self._namer.identities[name].last_seen_ns) for name in self.names]
        return self.epoch, self.revision, *self.names, *seen, *self._verdicts.values(), *self._overruled_until

    def cell(self, triple: Triple) -> Cell:
        subject, predicate, other = triple
        plane, s = _plane(predicate), self._slot(subject)
        if predicate == CLEAR:
            if other not in WILDCARDS:
                raise FactError(f"`clear` takes no object, and was given {other!r}")
            return s, s, plane
        if other == subject:
            raise FactError(f"{subject} cannot stand in a relation to itself")
        return s, self._slot(other), plane

    def _slot(self, name: str) -> int:
        if name not in self.names:
            raise FactError(f"there is no object {name!r}; known: {', '.join(self.names) or 'none yet'}")
        return self.names.index(name)

    def _meaningful(self) -> np.ndarray:
        return np.eye(len(self.names), dtype=bool)[..., None] == (np.array(FACT_PREDICATES) == CLEAR)

    def _is_current(self, stamp_ns: int) -> bool:
        return stamp_ns == self._frame_ns and self.now - stamp_ns <= self._view_memory() * SECOND

    def _view_memory(self) -> float:
        """Between the frames of a slow detector, nothing is out of sight. One pause does not make it slow."""
        return min(max(self.settings.view_memory, 2 * statistics.median(self._frame_gaps)), self.settings.memory)

    def _count_held_back(self) -> None:
        while self._held_back and self.now - self._held_back[0].scene.stamp_ns > _HELD_NS:
            self._held_back.popleft()
        for frame in self._held_back:
            named = self._namer.known(frame.scene.objects)
            if named.keys() - frame.counted:
                self._count(frame, named)

    def _count(self, frame: _Frame, named: dict[int, Identity]) -> tuple[list[int], np.ndarray]:
        """Gather the evidence of the named objects' pairs that this frame has not given yet."""
        slot = {name: index for index, name in enumerate(self.names)}
        positions = [position for position, identity in named.items() if identity.name in slot]
        slots = [slot[named[position].name] for position in positions]
        votes, chances = frame_evidence(frame.scene.prediction, positions)
        done = np.isin(positions, list(frame.counted))
        votes[done[:, None] & done] = np.nan
        self._evidence.gather(slots, votes, chances, frame.scene.stamp_ns, frame.elapsed, self.settings.settle_time)
        frame.counted.update(named)
        return slots, votes

    def _drop_missing(self) -> list[Fact]:
        """Bring the arrays into line with the objects that are present or recently were."""
        horizon = self.now - (self.settings.memory + self.settings.forget_after) * SECOND
        recent = [name for name, at in self._present_ns.items() if at >= horizon and name in self._namer.identities]
        staying = set(sorted(recent, key=lambda name: -self._present_ns[name])[: self.settings.max_objects])
        self._present_ns = {name: at for name, at in self._present_ns.items() if name in staying}
        kept = [index for index, name in enumerate(self.names) if name in staying]
        added = [name for name in self._present_ns if name not in self.names]
        if len(kept) == len(self.names) and not added:
            return []
        gone = ~np.isin(np.arange(len(self.names)), kept)
        lost = (gone[:, None] | gone)[..., None] & (self._entries["truth"] == TRUE)
        self._entries["truth"][lost], self._entries["since_ns"][lost] = UNKNOWN, self.now
        changes = self._facts(np.argwhere(lost))
        self.names = [self.names[index] for index in kept] + added
        self._evidence.resize(kept, len(added))
        self._entries = regrid(self._entries, kept, len(added), _BLANK)
        self._verdicts = {t: v for t, v in self._verdicts.items() if t[0] in staying and (t[2] in staying or not t[2])}
        return changes

    def _derive(self) -> np.ndarray:
        """Recompute every truth, and return the cells worth announcing."""
        entries, beliefs = self._entries, self._evidence.cells["belief"]
        truths = believed = expanded(beliefs)
        # Revisions follow the evidence alone, so that neither an overruling nor its end prompts a new question.
        revised = believed != entries["believed"]
        self.revision += int(revised.any())
        entries["believed"], entries["revision"][revised] = believed, self.revision
        self._verdicts = {t: v for t, v in self._verdicts.items() if entries["revision"][self.cell(t)] == v.revision}
        self._overruled_until = {
            t: end for t, end in self._overruled_until.items() if t in self._verdicts and end > self.now
        }
        if self._overruled_until:
            beliefs, priority = beliefs.copy(), self._evidence.priority(self.now)
            for triple in self._overruled_until:
                s, o, plane = base_cell(*self.cell(triple)[:2], triple[1])
                for cell in {(s, o, plane), (o, s, plane) if triple[1] == "next_to" else (s, o, plane)}:
                    beliefs[cell], priority[cell] = self._verdicts[triple].verdict == CONFIRMED, np.inf
            truths = expanded(np.where(impossible(beliefs, priority), FALSE, beliefs))
        changed = (truths != entries["truth"]) & self._meaningful()
        entries["truth"], entries["since_ns"][changed] = truths, self.now
        entries["was_true"] |= truths == TRUE
        # Every new object brings hundreds of facts that were never true, and nobody needs to hear of those.
        return np.argwhere(changed & (entries["was_true"] | (np.array(FACT_PREDICATES) == CLEAR)))

    def _note_sighting(self, slots: Sequence[int], votes: np.ndarray) -> None:
        shown = expanded(np.where(np.isnan(votes), UNKNOWN, votes > 0))
        block = np.ix_(slots, slots)
        entries = self._entries[block]
        entries["seen_ns"][shown != UNKNOWN] = self.now
        entries["agreed_ns"][shown == entries["truth"]] = self.now
        entries["agreed_ns"][(shown != entries["truth"]) & (shown != UNKNOWN)] = NEVER
        self._entries[block] = entries

    def _confidences(self) -> np.ndarray:
        base = self._evidence.cells["confidence"]
        full = np.zeros(self._entries.shape, np.float32)
        full[..., BASE_COLUMNS] = base
        for name in ("right_of", "behind"):
            full[..., PREDICATES.index(name)] = base[..., base_cell(0, 0, name)[2]].T
        full[..., PREDICATES.index("under")] = base[..., [BASE.index(name) for name in OVER]].max(-1).T
        full[..., -1] = np.diag(1 - base[..., ON].max(0, initial=0))
        return full

    def _facts(self, cells: np.ndarray) -> list[Fact]:
        if not len(cells):
            return []
        where, names = tuple(cells.T), self.names
        rows = zip(cells.tolist(), self._entries[where].tolist(), self._confidences()[where].tolist(), strict=True)
        facts, current_ns = [], self._frame_ns if self._is_current(self._frame_ns) else None
        for (s, o, plane), (_, truth, _, revision, since, seen, _), confidence in rows:
            triple = (names[s], FACT_PREDICATES[plane], "" if s == o else names[o])
            verdict = self._verdicts.get(triple)
            judged = (verdict.verdict, verdict.reason, triple in self._overruled_until) if verdict else ("", "", False)
            facts.append(Fact(*triple, truth, confidence, since, max(seen, 0), seen == current_ns, revision, *judged))
        return facts


def _plane(predicate: str) -> int:
    if predicate not in FACT_PREDICATES:
        raise FactError(f"there is no predicate {predicate!r}; known: {', '.join(FACT_PREDICATES)}")
    return FACT_PREDICATES.index(predicate)
