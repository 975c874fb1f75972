"""The facts about the world's objects. The store reads the world, and never writes to it.

Times are in the clock of the image stamps.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from ..core.predicates import UNKNOWN
from ..core.scene import NEVER, SECOND, Triple
from ..world.objects import Link, Parent, Sight, Source, WorldObject
from ..world.world import Observation, World
from . import updates
from .board import Board, Sheet
from .consistency import BASE, IN, ON, base_cell
from .derived import Singles, all_truths, confidences_of
from .events import Event, EventLog
from .evidence import IS_VIEW, SUPPORTS, Evidence
from .ledger import Ledger
from .members import Members, choose_members
from .model import (
    ANY_LABEL,
    CLEAR,
    FACT_PREDICATES,
    FALSE,
    HAND_EMPTY,
    HELD,
    LOOSE,
    TRUE,
    Fact,
    FactSettings,
    LastingBeliefs,
    NamedObject,
    Snapshot,
    Verdict,
)
from .remembered import lasting_beliefs
from .singles import SingleTruths
from .statements import Statements
from .verdicts import Verdicts
from .vocabulary import ASKED, ASSERTED, BUILT_IN, Rules

_DOUBTFUL_HELD = 0.5  # The confidence of a `held` that may be a place.


class FactStore:
    """One epoch's facts. After any change to the world or to the store, `update` works out what follows."""

    def __init__(self, world: World, settings: FactSettings, epoch: int, rules: Rules | None = None):
        self._world, self.settings, self.epoch, self._rules = world, settings, epoch, rules
        self.predicates, self.now = (*BUILT_IN, *(rules.predicates if rules else ())), 0
        self.events: list[Event] = []  # Whoever reads them clears them.
        self.members, self.statements = Members(), Statements()
        self._evidence, self._ledger = Evidence(), Ledger(self.predicates)
        self._verdicts, self._log, self._singles = Verdicts(), EventLog(), SingleTruths()
        self._parents: dict[int, Parent] = {}  # By id, as they were at the last update.
        self._recalled: dict[int, int] = {}
        self._lasting: LastingBeliefs | None = None
        self._main_camera: str | None = None
        self._board: Board | None = None
        self.update(0)

    @property
    def names(self) -> list[str]:
        return self._ledger.names

    @property
    def board(self) -> Board:
        self._board = self._board or Board(self._sheet(), self._outline())
        return self._board

    def update(self, now: int, observation: Observation | None = None) -> list[Fact]:
        """Returns the facts whose truth changed."""
        evidence, cameras, settings = self._evidence, self._world.cameras, self.settings
        self.now, self._current = now, cameras.current_stamps(now, settings)
        changes, active = self._follow_members(), self.members.active
        if cameras.main != self._main_camera:
            self._main_camera = cameras.main
            evidence.settle((..., IS_VIEW), UNKNOWN, NEVER)
        main = cameras.cameras.get(cameras.main or "")
        view_memory = main.view_memory(settings) if main else settings.view_memory
        evidence.expire(now, settings.memory, view_memory, np.array([thing.is_settled for thing in active], bool))
        if observation:
            is_main = observation.view.frame_id == cameras.main
            votes = updates.count_view(evidence, observation, is_main, settings.settle_time)
            self.statements.reopen_questions(
                [t for t in observation.seen if t.name in self._ledger.slots], self._ledger
            )
        for thing in active:
            if thing.parent is not (before := self._parents.get(thing.id, Parent(Link.LOOSE))):
                updates.follow_parent(evidence, thing, before, now)
        self._parents = {thing.id: thing.parent for thing in active}
        if observation:
            updates.keep_hidden(evidence, observation, active)
        updates.rule_out_distant(evidence, active, now)
        changes += self._derive()
        if observation and cameras.showed_ns >= observation.view.stamp_ns:
            self._note_shown(observation, votes)
        return changes

    def recall(self, things: Iterable[WorldObject]) -> list[Fact]:
        """Lists these remembered objects, so that their facts can be edited."""
        self._recalled = {thing.id: self.now + 1 for thing in things}
        return self.update(self.now) if any(thing.id in self._recalled for thing in self.members.remembered) else []

    def listed(self, name: str) -> WorldObject:
        return self.members.listed[self._ledger.slot(name)]

    def ends_of(self, triple: Triple) -> list[WorldObject]:
        """The objects of a fact. Raises FactError if there is no such fact."""
        s, o, plane = self._ledger.cell(triple)
        return [self.members.listed[slot] for slot in (s, o)[: self.predicates[plane].arity]]

    def impose(self, triple: Triple, holds: bool, after_ns: int) -> None:
        """The robot's own word on a relation. Images taken after `after_ns` may overturn it."""
        (s, o, _), evidence = self._ledger.cell(triple), self._evidence
        cell = base_cell(evidence.active[s], evidence.active[o], triple[1])
        evidence.impose(cell, TRUE if holds else FALSE, after_ns)
        if holds and cell[2] in (ON, IN):
            evidence.end_other_supports(cell)
        self._verdicts.yield_to_edit(base_cell(s, o, triple[1]), holds, self._ledger, evidence, self.now)

    def attach(self, verdict: Verdict) -> bool:
        """Returns whether it contradicts the fact. Raises FactError if the fact has changed since the question."""
        contradicts = self._verdicts.attach(verdict, self._ledger, self._evidence, self.settings, self.now)
        if verdict.answer is not None and self._ledger.predicate(verdict.triple[1]).source == ASKED:
            self.statements.state(verdict.triple[1], self.ends_of(verdict.triple), verdict.answer)
        return contradicts

    def restore(self, things: Mapping[str, WorldObject], facts: Iterable[Fact], now: int) -> None:
        """The facts of an earlier run, about objects that the world remembers."""
        evidence, sides = self._evidence, list[Fact]()
        slots = {name: evidence.slot(thing.id) for name, thing in things.items()}
        for fact in (fact for fact in facts if {fact.subject, fact.object or fact.subject} <= slots.keys()):
            if fact.predicate in BASE:
                cell = slots[fact.subject], slots[fact.object], BASE.index(fact.predicate)
                evidence.settle(cell, fact.truth, now)
                evidence.confidence[cell] = fact.confidence
            elif fact.predicate in (CLEAR, LOOSE):
                sides.append(fact)
        for fact in sides:
            slot = slots[fact.subject]
            listed = evidence.belief[:, slot, ON] if fact.predicate == CLEAR else evidence.belief[slot, :, SUPPORTS]
            evidence.sides[slot, int(fact.predicate == LOOSE)] = fact.truth == TRUE or (listed == TRUE).any()
        self._log = EventLog(things.values())

    def fingerprint(self) -> tuple[object, ...]:
        """Differs whenever a snapshot differs in more than times, boxes and confidences."""
        seen = [thing.last_seen_ns in self._current for thing in self.members.listed]
        return self.epoch, self._ledger.revision, *self.names, *seen, *self._verdicts.fingerprint()

    def _follow_members(self) -> list[Fact]:
        """Returns the facts that turn unknown as their names leave the state."""
        evidence, ledger, before, things = self._evidence, self._ledger, self.members, self._world.objects
        self.members = members = choose_members(things.values(), before, self._recalled, self.settings, self.now)
        kept = (*members.active, *members.remembered, *members.dormant)
        if ended := evidence.slots.keys() - {thing.id for thing in kept}:
            successors = {merged: thing.id for thing in kept for merged in thing.merged_ids}
            for key in sorted(ended):
                evidence.merge(key, successors[key]) if key in successors else evidence.drop(key)
        evidence.active = np.array([evidence.slot(thing.id) for thing in members.active], int)
        names, changes = [thing.name for thing in members.listed], []
        if names != ledger.names or members.remembered != before.remembered:
            self._lasting, present = None, {*names, *(thing.name for thing in members.remembered)}
            leaving = [slot for name, slot in ledger.slots.items() if name not in present]
            changes = self._sheet(with_confidences=False).facts(ledger.lose(leaving, self.now))
            ledger.rearrange(names, [thing.last_seen_ns for thing in members.listed])
            evidence.resolve(self.now)
        return changes

    def _derive(self) -> list[Fact]:
        evidence, ledger, active = self._evidence, self._ledger, self.members.active
        beliefs = evidence.belief[evidence.block]
        singles, is_known = self._singles.singles(evidence, beliefs, self.members, self._world, self.now)
        self._truths = self._with_rules(all_truths(beliefs, singles, len(self.predicates)))
        ledger.revise(self._listed(self._truths))
        if rulings := self._verdicts.rulings(ledger, self.now):
            beliefs = evidence.overruled(rulings, self.now)
            self._truths = self._with_rules(all_truths(beliefs, singles, len(self.predicates)))
        cells, self._board = ledger.enter(self._listed(self._truths), self.now), None
        self.events += self._log.update(active, is_known, self.members.remembered, self._truths, self.now)
        return self._sheet().facts(cells) if len(cells) else []

    def _with_rules(self, truths: np.ndarray) -> np.ndarray:
        """Adds a row and a column for all that is unaccounted for, and the planes of the user's predicates."""
        count = len(truths) - 1
        wide = np.full((count + 2, count + 2, truths.shape[2]), UNKNOWN, np.int8)
        wide[:count, :count], wide[-1, -1] = truths[:-1, :-1], truths[-1, -1]
        if self._rules:
            self.statements.fill(wide, self.members.active, self._world.objects, self._ledger)
            self._apply_rules(self._rules, wide)
        return wide

    def _apply_rules(self, rules: Rules, truths: np.ndarray) -> None:
        before, listed = np.full_like(truths, UNKNOWN), len(self.names)
        before[:listed, :listed] = self._ledger.truth[:-1, :-1]
        # Rules cannot reach the remembered objects, which therefore count as unaccounted for.
        objects = [*map(self._described, self.members.active), self._unaccounted(self.members.remembered)]
        rules.fill(truths, objects, before, self.now - round(self.settings.memory * SECOND))

    def _listed(self, truths: np.ndarray) -> np.ndarray:
        rows = [*range(len(self.names)), -1]
        listed = truths[rows][:, rows]
        listed[..., FACT_PREDICATES.index(HAND_EMPTY)] = truths[-1, -1, FACT_PREDICATES.index(HAND_EMPTY)]
        return listed

    def _note_shown(self, observation: Observation, votes: np.ndarray) -> None:
        """What this one frame shows by itself, and what it bears out of held and put-away things, confirms waits."""
        active, truths, plane = self.members.active, self._truths, FACT_PREDICATES.index
        position = {thing: row for row, thing in enumerate(active)}
        rows, held = [position[thing] for thing in observation.seen], truths[..., plane(HELD)].diagonal()[:-2]
        sides, is_named = (
            self._evidence.sides[self._evidence.active[rows]],
            [t.belief.label is not None for t in observation.seen],
        )
        singles = Singles(
            sides[:, 0], sides[:, 1], held[rows], truths[-1, -1, plane(HAND_EMPTY)], np.array(is_named, bool)
        )
        shown = np.full_like(truths, UNKNOWN)
        shown[np.ix_([*rows, -1], [*rows, -1])] = all_truths(
            np.where(np.isnan(votes), UNKNOWN, votes > 0), singles, truths.shape[2]
        )
        implied, each = shown.copy(), np.arange(len(active))
        implied[np.flatnonzero(held == TRUE), :-2, SUPPORTS] = FALSE
        implied[each, each, plane(HELD)] = held
        for row in (
            row for row, thing in enumerate(active) if thing.parent.source is Source.INFERENCE and row not in rows
        ):
            implied[row, rows, SUPPORTS] = truths[row, rows, SUPPORTS]
        if self._rules:
            self._apply_rules(self._rules, own := np.where(implied == UNKNOWN, truths, implied))
            about = np.ix_([*rows, -1], [*rows, -1], range(len(FACT_PREDICATES), own.shape[2]))
            shown[about] = implied[about] = own[about]
            asserted = [predicate.source == ASSERTED for predicate in self.predicates]  # No image can show these.
            implied[..., asserted] = own[..., asserted]
        self._ledger.note_shown(self._listed(shown), self._listed(implied), observation.view.stamp_ns)

    def _sheet(self, with_confidences: bool = True) -> Sheet:
        truth = self._ledger.truth
        confidences = np.zeros(truth.shape, np.float32)
        if with_confidences:
            confidences = confidences_of(self._evidence.confidences(self._evidence.active), truth)
            for slot, thing in enumerate(self.members.listed):
                if self._world.attachment.is_doubtful(thing):
                    confidences[slot, slot, FACT_PREDICATES.index(HELD)] = _DOUBTFUL_HELD
        return Sheet(self._ledger, confidences, self._current, self._verdicts.summaries())

    def _described(self, thing: WorldObject) -> NamedObject:
        is_seen = thing.last_seen_ns in self._current and thing.sight is Sight.VISIBLE
        return NamedObject.of(
            thing, Sight.VISIBLE if is_seen else self._world.sight_of(thing, self.now), self.settings.containers
        )

    def _unaccounted(self, others: Iterable[WorldObject] = ()) -> NamedObject:
        """Stands for the lost objects, and for the things that a limit has left out."""
        things, cameras = (*self.members.lost, *self.members.dormant, *others), self._world.cameras.cameras.values()
        doubts = {
            label: f"something that may be a {label} was lost" for thing in things for label in thing.possible_labels
        }
        doubts |= {thing.label: f"{thing.name} was lost" for thing in things if thing.name}
        named = Counter(thing.label for thing in self._world.objects.values() if thing.name)
        for label in (label for camera in cameras for label in Counter(camera.view.present) - named):
            doubts[label] = f"a {label} is present, and has not been found"
        if limits := [camera.view.limit for camera in cameras if camera.view.limit]:
            doubts[ANY_LABEL] = limits[0]
        return NamedObject.unaccounted(doubts)

    def _outline(self) -> Snapshot:
        ledger, cameras, members = self._ledger, self._world.cameras, self.members
        if members.remembered and not self._lasting:
            self._lasting = lasting_beliefs(self._evidence, [*members.listed, *members.remembered], len(members.listed))
        propositions = zip(self.predicates, ledger.truth[-1, -1].tolist(), strict=True)
        return Snapshot(
            tuple(map(self._described, members.listed)),
            ledger.truth[:-1, :-1].copy(),
            ledger.revisions[:-1, :-1].copy(),
            (),
            self.now,
            cameras.main or "",
            self.epoch,
            tuple(predicate.key for predicate in self.predicates),
            {predicate.name: truth for predicate, truth in propositions if not predicate.arity},
            tuple(map(self._described, members.remembered)),
            self._lasting,
            self._world.fixed_frame,
            cameras.blindness(self.now, self.settings),
            tuple(dict.fromkeys(label for camera in cameras.cameras.values() for label in camera.view.labels)),
            (*map(self._described, members.unnamed), self._unaccounted()),
            self._truths[:-1, :-1],
        )
