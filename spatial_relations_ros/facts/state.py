"""The fact state: what `fact_node` serves and replay reports. Times are in the clock of the image stamps."""

import numpy as np

from ..errors import FactError
from ..predicates import EXCLUSIVE, UNKNOWN
from ..scene import SECOND, Scene, Triple
from .backlog import Backlog, CountedFrame
from .consistency import base_cell, expanded
from .evidence import Evidence, frame_evidence
from .ledger import Ledger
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
from .roster import Identity, Roster
from .source import Source
from .verdicts import Verdicts

_DOUBTFUL = 0.25  # a false on, in or above is listed from this confidence, for the verifier to see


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
        self._source, self._backlog, self._roster = Source(), Backlog(), Roster(self.settings.name_prefix)
        self._evidence, self._verdicts, self._ledger = Evidence(), Verdicts(), Ledger()

    @property
    def names(self) -> list[str]:
        return self._ledger.names

    def update(self, scene: Scene) -> list[Fact]:
        if self.frame_id not in (None, scene.frame_id):
            raise FactError(
                f"relations from camera {scene.frame_id!r} are ignored, as this fact_node serves {self.frame_id!r}; "
                "run one fact_node for each camera, each with its own name_prefix"
            )
        if self._source.has_restarted(scene):
            self.reset()
        if scene.stamp_ns <= self._source.stamp_ns:
            return []
        frame = CountedFrame(scene, self._source.take(scene))
        self.frame_id, self.now = scene.frame_id, scene.stamp_ns
        self._expire()
        self._roster.observe(scene.objects, self.now, self.settings.naming_time)
        named = self._roster.known(scene.objects)
        self._roster.note_present([identity.name for identity in named.values()], self.now)
        changes = self._follow_roster()
        for earlier in self._backlog.recent(self.now):
            named_now = self._roster.known(earlier.scene.objects)
            if named_now.keys() - earlier.counted:
                self._add_evidence(earlier, named_now)
        slots, votes = self._add_evidence(frame, named)
        self._backlog.keep_if_incomplete(frame)
        contents = self._evidence.keep_contents(np.isin(np.arange(len(self.names)), slots), self.now)
        self._roster.note_present([self.names[slot] for slot in np.flatnonzero(contents)], self.now)
        changed = self._derive()
        self._ledger.note_shown(slots, expanded(np.where(np.isnan(votes), UNKNOWN, votes > 0)), self.now)
        return changes + self._facts(changed)

    def advance(self, now: int) -> list[Fact]:
        """Let time pass with no frame."""
        self.now = max(now, self._source.stamp_ns)
        self._expire()
        return self._follow_roster() + self._facts(self._derive())

    def impose(self, triple: Triple, holds: bool, after_ns: int) -> list[Fact]:
        """The robot's own word. Images taken after `after_ns` may overturn it."""
        s, o, _ = self._ledger.cell(triple)
        if triple[1] in (CLEAR, "under"):
            raise FactError(f"`{triple[1]}` is derived; edit `on` instead")
        self._evidence.impose(base_cell(s, o, triple[1]), TRUE if holds else FALSE, after_ns)
        for overruled in self._verdicts.overrulings():
            self._verdicts.end_overruling(overruled)
        return self._facts(self._derive())

    def forget(self, name: str) -> list[Fact]:
        self._ledger.slot(name)
        self._roster.forget(name)
        return self._follow_roster() + self._facts(self._derive())

    def attach(self, verdict: Verdict) -> list[Fact]:
        """Raises FactError if the fact has changed since the question."""
        cell = self._ledger.cell(verdict.triple)
        if verdict.epoch != self.epoch or not self._is_current(verdict):
            raise FactError(f"`{' '.join(verdict.triple)}` changed while it was being verified")
        disagrees = verdict.verdict != UNVERIFIED and (verdict.verdict == CONFIRMED) != (
            self._ledger.believed[cell] == TRUE
        )
        overrules = self.settings.overrule and disagrees and verdict.triple[1] not in (CLEAR, "under")
        self._verdicts.attach(verdict, self.now + round(self.settings.overrule_time * SECOND) if overrules else None)
        return self._facts(self._derive())

    def query(self, pattern: Triple, everything: bool = False) -> list[Fact]:
        """A whole triple always gets its answer. With a wildcard, false facts are left out unless `everything`."""
        return self._facts(self._ledger.matching(pattern, everything))

    def shown_after(self, triple: Triple, truth: int, stamp_ns: int) -> bool:
        """Whether the fact has this truth, and an image taken after `stamp_ns` showed just that."""
        cell = self._ledger.cell(triple)
        return bool(self._ledger.truth[cell] == truth and self._ledger.agreed_ns[cell] > stamp_ns)

    def snapshot(self, with_facts: bool = True) -> Snapshot:
        ledger, identities = self._ledger, [self._roster.identities[name] for name in self.names]
        objects = tuple(
            NamedObject(i.name, i.sighting, i.last_seen_ns, self._is_seen(i.last_seen_ns)) for i in identities
        )
        listed = ledger.was_true.copy()
        listed[..., : len(EXCLUSIVE)] |= self._evidence.cells["confidence"][..., : len(EXCLUSIVE)] >= _DOUBTFUL
        listed[..., -1] = np.eye(len(listed), dtype=bool)
        facts = tuple(self._facts(np.argwhere(listed))) if with_facts else ()
        return Snapshot(
            objects, ledger.truth.copy(), ledger.revisions.copy(), facts, self.now, self.frame_id or "", self.epoch
        )

    def name_of(self, object_id: str) -> str | None:
        """The name of an object of the latest frame, once it has one."""
        return next((name for name in self.names if self._roster.identities[name].sighting.id == object_id), None)

    def outline(self) -> tuple[object, ...]:
        """Differs whenever a snapshot differs in more than times, boxes and confidences."""
        seen = [self._is_seen(self._roster.identities[name].last_seen_ns) for name in self.names]
        return self.epoch, self._ledger.revision, *self.names, *seen, *self._verdicts.outline()

    def _is_seen(self, stamp_ns: int) -> bool:
        return stamp_ns == self._source.stamp_ns and self._source.is_live(self.now, self.settings)

    def _is_current(self, verdict: Verdict) -> bool:
        present = {verdict.triple[0], verdict.triple[2]} <= {"", *self.names}
        return present and self._ledger.revisions[self._ledger.cell(verdict.triple)] == verdict.revision

    def _expire(self) -> None:
        self._evidence.expire(self.now, self.settings.memory, self._source.view_memory(self.settings))

    def _add_evidence(self, frame: CountedFrame, named: dict[int, Identity]) -> tuple[list[int], np.ndarray]:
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

    def _follow_roster(self) -> list[Fact]:
        """Give the arrays a row for each object that is present or recently was."""
        horizon = self.now - round((self.settings.memory + self.settings.forget_after) * SECOND)
        present = self._roster.present(horizon, self.settings.max_objects)
        kept = [index for index, name in enumerate(self.names) if name in present]
        added = [name for name in present if name not in self.names]
        if len(kept) == len(self.names) and not added:
            return []
        changes = self._facts(self._ledger.lose_all_but(kept, self.now))
        self._ledger.resize(kept, added)
        self._evidence.resize(kept, len(added))
        return changes

    def _derive(self) -> np.ndarray:
        """Recompute every truth, and return the cells worth announcing."""
        truths = expanded(self._evidence.cells["belief"])
        self._ledger.revise(truths)
        self._verdicts.keep_current(self._is_current, self.now)
        if overrulings := self._verdicts.overrulings():
            rulings = {base_cell(*self._ledger.cell(t)[:2], t[1]): holds for t, holds in overrulings.items()}
            truths = expanded(self._evidence.overruled(rulings, self.now))
        return self._ledger.enter(truths, self.now)

    def _facts(self, cells: np.ndarray) -> list[Fact]:
        if not len(cells):
            return []
        ledger, facts = self._ledger, []
        columns = (ledger.truth, self._evidence.confidences(), ledger.since_ns, ledger.seen_ns, ledger.revisions)
        for (s, o, plane), truth, confidence, since, seen, revision in zip(
            cells.tolist(), *(c[tuple(cells.T)].tolist() for c in columns), strict=True
        ):
            triple = (self.names[s], FACT_PREDICATES[plane], "" if s == o else self.names[o])
            facts.append(
                Fact(
                    *triple,
                    truth,
                    confidence,
                    since,
                    max(seen, 0),
                    self._is_seen(seen),
                    revision,
                    *self._verdicts.about(triple),
                )
            )
        return facts
