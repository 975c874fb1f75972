"""The fact state: what `fact_node` serves and replay reports. Times are in the clock of the image stamps."""

import numpy as np

from ..core.errors import FactError, InputError
from ..core.predicates import EXCLUSIVE, PREDICATES, UNKNOWN
from ..core.scene import SECOND, Scene, Triple
from ..world.identity import Identity
from ..world.roster import Roster, Sighted
from .backlog import Backlog, CountedFrame
from .consistency import BASE, IN, ON, base_cell
from .derived import all_truths, confidences_of, shown_truths, singles_of
from .evidence import IS_VIEW, WEAKEST_VOTE, frame_evidence
from .grid import NEVER
from .handling import Handling
from .ledger import WILDCARDS
from .memory import Memory
from .model import (
    CLEAR,
    CONFIRMED,
    FACT_PREDICATES,
    FALSE,
    HELD,
    LOOSE,
    TRUE,
    UNVERIFIED,
    Fact,
    FactSettings,
    NamedObject,
    Snapshot,
    Verdict,
)
from .source import Sources
from .statements import Statements
from .surroundings import note_contacts
from .verdicts import Verdicts
from .vocabulary import ASKED, ASSERTED, BUILT_IN, Predicate, Rules
from .working_set import WorkingSet

_DOUBTFUL = 0.25  # a false on, in or above is listed from this confidence, for the verifier to see
_EDITABLE = tuple(name for name in PREDICATES if name != "under")


class FactState:
    """Methods that change the state return the facts whose truth changed."""

    def __init__(self, settings: FactSettings, epoch: int = 1, rules: Rules | None = None):
        self.settings, self.epoch, self._rules = settings, epoch - 1, rules
        self.predicates = (*BUILT_IN, *(rules.predicates if rules else ()))
        self.notices: list[str] = []  # for the log; whoever reads them clears them
        self._signals: dict[str, bool] = {}
        self.reset()

    def reset(self) -> None:
        self.epoch, self.now, self.fixed_frame = self.epoch + 1, 0, self.settings.fixed_frame.lstrip("/")
        self._sources, self._backlog, self._roster = Sources(), Backlog(), Roster(self.settings.name_prefix)
        self._working, self._verdicts, self._statements = (
            WorkingSet(self.predicates, self._facts),
            Verdicts(),
            Statements(),
        )
        self._evidence, self._ledger, self._handling = (
            self._working.evidence,
            self._working.ledger,
            Handling(self._working),
        )
        self._confidences: np.ndarray | None = None
        self._current: set[int] = set()  # the stamps of the frames that the cameras show now
        self._restored_ns = NEVER
        for gripper, holds in self._signals.items():
            self._handling.holding.signal(gripper, holds, NEVER)
        self._derive()

    @property
    def names(self) -> list[str]:
        return self._ledger.names

    @property
    def frame_id(self) -> str | None:
        return self._sources.main

    def update(self, scene: Scene, arrival_ns: int | None = None) -> list[Fact]:
        """Raises FactError for a frame that is left out."""
        if (elapsed := self._admit(scene, arrival_ns)) is None:
            return []
        frame, now = CountedFrame(scene, elapsed), scene.stamp_ns
        self._pass_time(self._sources.latest_ns)
        sighted = self._roster.observe(scene, self.settings.naming_time)
        changes = self._follow_sighted(sighted, now)
        for earlier in self._backlog.recent(now):
            named_now = self._roster.known(earlier.scene)
            if named_now.keys() - earlier.counted:
                self._add_evidence(earlier, named_now)
        named = {position: i for position, i in sighted.named.items() if i.name in self._ledger.slots}
        slots, votes = self._add_evidence(frame, named)
        self._backlog.keep_if_incomplete(frame)
        sides = {position: identity.surroundings for position, identity in named.items()}
        note_contacts(scene, sides, self._evidence.belief[np.ix_(slots, slots)])
        self._handling.holding.movement.observe(scene, named)
        self._handling.observe(set(named.values()), scene.frame_id, now, self.settings)
        self._handling.note_contents(np.isin(np.arange(len(self.names)), slots), now)
        self._reopen_questions(list(named.values()))
        changes += self._derive()
        self._note_shown(slots, votes, now)
        return changes

    def advance(self, now: int) -> list[Fact]:
        """Let time pass with no frame."""
        self._pass_time(max(now, self._sources.latest_ns))
        return self._follow_roster() + self._derive()

    def signal(self, gripper: str, holds: bool, now: int) -> list[Fact]:
        """A gripper's own word on whether it holds something."""
        if self._signals.get(gripper) == holds:
            return []
        self._signals[gripper] = holds
        self._handling.holding.signal(gripper, holds, now)
        return self._derive()

    def impose(self, triple: Triple, holds: bool, after_ns: int) -> list[Fact]:
        """The robot's own word. Images taken after `after_ns` may overturn it."""
        changes = self.recall(*triple[::2])
        s, o, plane = cell = self._ledger.cell(triple)
        if self.predicates[plane].source in (ASSERTED, ASKED):
            self._statements.truths[self._ledger.triple(*cell)] = holds
        elif triple[1] == HELD:
            if not self._handling.holding.tell(self._working.members[s], holds, after_ns):
                raise FactError(f"{triple[0]} cannot be held, as every gripper reports that it is empty")
        elif triple[1] in _EDITABLE:
            self._impose_relation(base_cell(s, o, triple[1]), holds, after_ns)
        else:
            remedy = "; edit `on` instead" if triple[1] in (CLEAR, LOOSE, "under") else " from other facts"
            raise FactError(f"`{triple[1]}` is derived{remedy}")
        return changes + self._derive()

    def forget(self, name: str) -> list[Fact]:
        if name not in self._working.names_remembered():
            self._ledger.slot(name)
        self._roster.forget(name)
        return self._follow_roster() + self._derive()

    def recall(self, *names: str) -> list[Fact]:
        """Give remembered objects a row in the arrays, so that they can be asked about."""
        if not (
            absent := [name for name in names if name in self._roster.identities and name not in self._ledger.slots]
        ):
            return []
        if not (wanted := set(absent) & set(self._working.names_remembered())):
            return []
        self._working.note_present(
            [name for name in names if name in wanted or name in self._ledger.slots], self.now + 1
        )
        return self._follow_roster() + self._derive()

    def attach(self, verdict: Verdict) -> list[Fact]:
        """Raises FactError if the fact has changed since the question."""
        cell = self._ledger.cell(verdict.triple)
        if verdict.epoch != self.epoch or not self._is_current(verdict):
            raise FactError(f"`{' '.join(verdict.triple)}` changed while it was being verified")
        is_answer, says_true = verdict.verdict != UNVERIFIED, verdict.verdict == CONFIRMED
        if is_answer and self.predicates[cell[2]].source == ASKED:
            self._statements.truths[verdict.triple] = says_true
        disagrees = is_answer and says_true != (self._ledger.believed[cell] == TRUE)
        overrules = self.settings.overrule and disagrees and verdict.triple[1] in _EDITABLE
        self._verdicts.attach(verdict, self.now + round(self.settings.overrule_time * SECOND) if overrules else None)
        return self._derive()

    def query(self, pattern: Triple, everything: bool = False) -> list[Fact]:
        """A whole triple always gets its answer. A wildcard or a label gets false facts only with `everything`."""
        subject, predicate, other = pattern
        known = None if predicate in WILDCARDS else self._ledger.predicate(predicate)
        region = other if known and known.region and other not in WILDCARDS else ""
        subjects, others = self.meant_by(subject), None if region else self.meant_by(other)
        are_names = [subjects == [subject], others == [other]]
        if known and all(are_names[: known.arity]) and bool(region) == bool(known.region):
            return self._facts(np.array([self._ledger.cell(pattern)]))
        if region:
            self._ledger.plane(pattern)
        slots = [
            None if names is None else [self._ledger.slots[n] for n in names if n in self._ledger.slots]
            for names in (subjects, others)
        ]
        cells = self._ledger.matching(slots[0], predicate, slots[1], region)
        found = self._facts(cells if everything else cells[self._ledger.truth[tuple(cells.T)] != FALSE])
        return found + [
            fact
            for fact in self._working.archive.facts
            if predicate in (*WILDCARDS, fact.predicate)
            and fact.subject in (subjects or fact.triple)
            and fact.object in (others or fact.triple)
        ]

    def predicate(self, name: str) -> Predicate:
        return self._ledger.predicate(name)

    def meant_by(self, text: str) -> list[str] | None:
        """The objects that a name or a label stands for; None for a wildcard."""
        if text in WILDCARDS:
            return None
        if text in self._ledger.slots:
            return [text]
        everyone = (self._roster.identities[name] for name in (*self.names, *self._working.names_remembered()))
        return [identity.name for identity in everyone if identity.is_called(text)] or [
            self.names[self._ledger.slot(text)]
        ]

    def shown_after(self, triple: Triple, truth: int, stamp_ns: int) -> bool:
        """Whether the fact has this truth, and an image taken after `stamp_ns` bore that out."""
        cell = self._ledger.cell(triple)
        return bool(self._ledger.truth[cell] == truth and self._ledger.agreed_ns[cell] > stamp_ns)

    def objects(self) -> tuple[NamedObject, ...]:
        """Those in the arrays, and then the other remembered ones."""
        everyone = [*self._working.members, *map(self._roster.identities.__getitem__, self._working.names_remembered())]
        return tuple(identity.as_named(identity.last_seen_ns in self._current) for identity in everyone)

    def snapshot(self, with_facts: bool = True) -> Snapshot:
        ledger, objects, facts = self._ledger, self.objects(), list[Fact]()
        if with_facts:
            listed = ledger.notable.copy()
            listed[:-1, :-1, : len(EXCLUSIVE)] |= self._evidence.confidence[..., : len(EXCLUSIVE)] >= _DOUBTFUL
            facts = self._facts(np.argwhere(listed))
        return Snapshot(
            objects[: len(self.names)],
            ledger.truth[:-1, :-1].copy(),
            ledger.revisions[:-1, :-1].copy(),
            tuple(facts),
            self.now,
            self.frame_id or "",
            self.epoch,
            tuple(predicate.key for predicate in self.predicates),
            {p.name: int(truth) for p, truth in zip(self.predicates, ledger.truth[-1, -1], strict=True) if not p.arity},
            objects[len(self.names) :],
            self._working.archive.facts,
            self.fixed_frame,
        )

    def memory(self) -> Memory:
        """What is worth keeping across a restart."""
        placed = tuple(item for item in self.objects() if item.place)
        lasting = [fact for name in BASE if not IS_VIEW[BASE.index(name)] for fact in self.query(("", name, ""))]
        names = {item.name for item in placed} | {""}
        facts = tuple(fact for fact in lasting if fact.truth == TRUE and {fact.subject, fact.object} <= names)
        stated = {triple: holds for triple, holds in self._statements.truths.items() if set(triple[::2]) <= names}
        return Memory(self.fixed_frame, self.epoch, self.now, dict(self._roster.numbers), placed, facts, stated)

    def restore(self, memory: Memory) -> None:
        """The epoch is the memory's too, as the names keep their meaning."""
        if self.fixed_frame not in ("", memory.fixed_frame):
            raise InputError(
                f"the memory file is for the frame {memory.fixed_frame}, not {self.fixed_frame}; name another"
            )
        self.reset()
        self.fixed_frame = memory.fixed_frame
        self.epoch, self.now, self._restored_ns = memory.epoch, memory.stamp_ns, memory.stamp_ns
        self._roster.numbers.update(memory.numbers)
        for item in memory.objects:
            self._roster.identities[item.name] = Identity.remembered(item)
            self._working.note_present([item.name], item.last_seen_ns)
        self._working.archive.store(memory.facts)
        stated = {predicate.name for predicate in self.predicates if predicate.source in (ASSERTED, ASKED)}
        self._statements.truths = {triple: holds for triple, holds in memory.stated.items() if triple[1] in stated}
        self.advance(memory.stamp_ns)

    def name_of(self, object_id: str, camera: str | None = None) -> str | None:
        """The name of an object of a camera's latest frame, once it has one."""
        name = self._roster.name_of(object_id, (self.frame_id or "") if camera is None else camera)
        return name if name in self._ledger.slots else None

    def outline(self) -> tuple[object, ...]:
        """Differs whenever a snapshot differs in more than times, boxes and confidences."""
        seen = [identity.last_seen_ns in self._current for identity in self._working.members]
        return self.epoch, self._ledger.revision, *self.names, *seen, *self._verdicts.outline()

    def _admit(self, scene: Scene, arrival_ns: int | None) -> float | None:
        """Returns the seconds since the camera's last frame, or None for a frame that is not newer than that."""
        view = scene.viewpoint
        if view and self.fixed_frame not in ("", view.fixed_frame):
            raise FactError(
                f"camera {scene.frame_id!r} gives places in {view.fixed_frame}, not {self.fixed_frame}; "
                "give all nodes one fixed_frame"
            )
        fixed_frame, known = view.fixed_frame if view else self.fixed_frame, self._sources.cameras.get(scene.frame_id)
        has_restarted = known is not None and known.epoch != scene.epoch
        cause = self._sources.break_before(scene, arrival_ns, self.settings, bool(fixed_frame))
        if has_restarted:
            self._roster.forget_tracks(scene.frame_id)
        if scene.stamp_ns < self._restored_ns - 5 * SECOND and not self._sources.main:
            cause = "the images are older than the stored memory"
        if cause:
            sources = self._sources
            self.reset()
            self._sources = sources
            sources.start_over(scene)
            self.notices = [*self.notices[-9:], f"The facts start anew, as {cause}."]
        source, self.fixed_frame = self._sources.cameras[scene.frame_id], fixed_frame
        if scene.stamp_ns <= source.stamp_ns:
            return None
        if self._sources.choose_main(scene.frame_id, scene.stamp_ns, self.settings):
            self._evidence.settle((..., IS_VIEW), UNKNOWN, NEVER)
        return source.take(scene.stamp_ns)

    def _pass_time(self, now: int) -> None:
        self.now, self._current = now, self._sources.current_stamps(now, self.settings)
        main = self._sources.cameras.get(self.frame_id or "")
        view_memory = main.view_memory(self.settings) if main else self.settings.view_memory
        self._evidence.expire(now, self.settings.memory, view_memory, self._working.lasting())

    def _follow_sighted(self, sighted: Sighted, now: int) -> list[Fact]:
        changes: list[Fact] = []
        if sighted.jump:
            advice = "Remembered places were moved with it; odom does not jump."
            self.notices = [
                *self.notices[-9:],
                f"The frame {self.fixed_frame} jumped by {sighted.jump:.2f} m. {advice}",
            ]
        if sighted.gone:
            for identity in sighted.gone:
                self._working.note_gone(identity.name)
                self._working.archive.drop([identity.name])
            changes += self._follow_roster()
        for old, new in self._roster.reunite(now):
            changes += self._working.rename(old, new, self._roster.identities, now)
        for identity in sighted.moved:
            self._working.loosen(identity, now)
        self._working.note_present([identity.name for identity in sighted.named.values()], now)
        return changes + self._follow_roster()

    def _follow_roster(self) -> list[Fact]:
        horizon = self.now - round((self.settings.memory + self.settings.forget_after) * SECOND)
        changes = self._working.follow(self._roster.identities, horizon, self.settings.max_objects, self.now)
        self._confidences = None
        return changes

    def _add_evidence(self, frame: CountedFrame, named: dict[int, Identity]) -> tuple[list[int], np.ndarray]:
        """Gather the evidence of the named objects' pairs that this frame has not given yet."""
        scene, slot = frame.scene, self._ledger.slots
        positions = [position for position, identity in named.items() if identity.name in slot]
        slots = [slot[named[position].name] for position in positions]
        votes, chances = frame_evidence(scene.prediction, positions)
        done = np.isin(positions, list(frame.counted))
        votes[done[:, None] & done] = np.nan
        if scene.frame_id != self.frame_id:
            votes[..., IS_VIEW] = np.nan
        # A reused prediction says that nothing changed. It is no second opinion on a doubtful relation.
        counted = votes if scene.fresh else np.where(np.abs(votes) <= WEAKEST_VOTE, 0, votes)
        for cell in self._evidence.gather(
            slots, counted, chances, scene.stamp_ns, frame.elapsed, self.settings.settle_time
        ):
            if not self._working.members[cell[0]].is_settled:
                self._evidence.end_other_supports(cell)
        frame.counted.update(named)
        return slots, votes

    def _impose_relation(self, cell: tuple[int, int, int], holds: bool, after_ns: int) -> None:
        if holds and cell[2] in (ON, IN) and not self._handling.holding.has_signal:
            self._handling.holding.release(self._working.members[cell[0]])
        self._evidence.impose(cell, TRUE if holds else FALSE, after_ns)
        if holds and cell[2] in (ON, IN):
            self._evidence.end_other_supports(cell)
        rulings = self._rulings()
        for triple, (ruled, ruling) in rulings.items():
            if self._evidence.overruled({ruled: ruling}, self.now)[cell] != holds:
                self._verdicts.end_overruling(triple)

    def _rulings(self) -> dict[Triple, tuple[tuple[int, int, int], bool]]:
        overrulings = self._verdicts.overrulings()
        return {t: (base_cell(*self._ledger.cell(t)[:2], t[1]), holds) for t, holds in overrulings.items()}

    def _is_current(self, verdict: Verdict) -> bool:
        present = {verdict.triple[0], verdict.triple[2]} <= {"", *self.names}
        return present and self._ledger.revisions[self._ledger.cell(verdict.triple)] == verdict.revision

    def _reopen_questions(self, seen: list[Identity]) -> None:
        questions = [predicate.name for predicate in self.predicates if predicate.source == ASKED]
        for identity in filter(self._statements.has_changed, seen if questions else ()):
            for name in questions:
                self._statements.truths.pop((identity.name, name, ""), None)
                self._ledger.reopen((identity.name, name, ""))

    def _derive(self) -> list[Fact]:
        """Recompute every truth."""
        self._handling.settle(self.now, self.settings)
        self._working.rule_out_distant(self.now)
        self._singles = singles_of(
            self._working, self._handling.holding, self.now - round(self.settings.memory * SECOND), self._current
        )
        truths = self._truths(self._evidence.belief)
        self._ledger.revise(truths)
        self._verdicts.keep_current(self._is_current, self.now)
        if rulings := self._rulings():
            truths = self._truths(self._evidence.overruled(dict(rulings.values()), self.now))
        self._confidences = None
        return self._facts(self._ledger.enter(truths, self.now))

    def _truths(self, beliefs: np.ndarray) -> np.ndarray:
        truths = all_truths(beliefs, self._singles, len(self.predicates))
        if self._rules:
            self._statements.keep_only(self._roster.identities)
            self._statements.fill(truths, self._ledger)
            self._apply_rules(truths)
        return truths

    def _apply_rules(self, truths: np.ndarray) -> None:
        if self._rules:
            stale_before = self.now - round(self.settings.memory * SECOND)
            self._rules.fill(truths, self.objects()[: len(self.names)], self._ledger.truth, stale_before)

    def _note_shown(self, slots: list[int], votes: np.ndarray, now: int) -> None:
        shown, implied = shown_truths(self._working, self._handling, slots, votes)
        if self._rules:
            own = np.where(implied == UNKNOWN, self._ledger.truth, implied)
            self._apply_rules(own)
            about = np.ix_(
                [*slots, len(self.names)], [*slots, len(self.names)], range(len(FACT_PREDICATES), own.shape[2])
            )
            shown[about] = implied[about] = own[about]
            for plane, predicate in enumerate(self.predicates):
                if predicate.source == ASSERTED:  # no image can show these
                    implied[..., plane] = own[..., plane]
        self._ledger.note_shown(shown, implied, now)

    def _facts(self, cells: np.ndarray) -> list[Fact]:
        if not len(cells):
            return []
        ledger, where = self._ledger, tuple(cells.T)
        if self._confidences is None:
            self._confidences = confidences_of(self._evidence.confidences(), ledger.truth)
        columns = (ledger.truth, self._confidences, ledger.since_ns, ledger.seen_ns, ledger.revisions)
        rows = zip(cells.tolist(), *(column[where].tolist() for column in columns), strict=True)
        facts = []
        for cell, truth, confidence, since, seen, revision in rows:
            triple = ledger.triple(*cell)
            facts.append(
                Fact(
                    *triple,
                    truth,
                    confidence,
                    since,
                    max(seen, 0),
                    seen in self._current,
                    revision,
                    *self._verdicts.about(triple),
                )
            )
        return facts
