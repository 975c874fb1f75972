"""The facts about the world's objects, from one frame to the next. Times are in the clock of the image stamps."""

import numpy as np

from ..core.errors import FactError
from ..core.predicates import PREDICATES, UNKNOWN
from ..core.scene import NEVER, SECOND, Scene, Triple
from ..world.cameras import TIME_JUMP, Cameras
from ..world.objects import Sight, WorldObject
from ..world.roster import Sighted
from ..world.world import World
from . import handling
from .backlog import Backlog
from .board import Board, Sheet
from .consistency import IN, ON, base_cell
from .derived import all_truths, confidences_of, shown_truths, singles_of
from .events import Event, EventLog
from .evidence import IS_VIEW
from .memory import Memory, memory_of
from .model import CLEAR, FACT_PREDICATES, FALSE, HELD, LOOSE, TRUE, Fact, FactSettings, NamedObject, Snapshot, Verdict
from .statements import Statements
from .surroundings import note_contacts
from .verdicts import Verdicts
from .vocabulary import ASKED, ASSERTED, BUILT_IN, Rules
from .working_set import WorkingSet

_EDITABLE = tuple(name for name in PREDICATES if name != "under")


class FactState:
    """Methods that change the state return the facts whose truth changed."""

    def __init__(self, settings: FactSettings, epoch: int = 1, rules: Rules | None = None):
        self.world, self.epoch, self._rules = World(settings), epoch - 1, rules
        self.settings, self.predicates = settings, (*BUILT_IN, *(rules.predicates if rules else ()))
        self.notices: list[str] = []  # for the log. Whoever reads these or the events clears them.
        self.events: list[Event] = []
        self._board: Board | None = None
        self.world.attachment.signals.expected = {signal.key for signal in settings.gripper_signals}
        self.reset()

    def configure(self, settings: FactSettings) -> None:
        self.settings = self.world.settings = settings

    def reset(self) -> None:
        self.world.empty()
        self.world.cameras, self.world.fixed_frame = Cameras(), self.settings.fixed_frame.lstrip("/")
        self.epoch, self.now, self._restored_ns = self.epoch + 1, 0, NEVER
        self._working = WorkingSet(self.predicates, lambda cells: self._sheet().facts(cells))
        self._evidence, self._ledger = self._working.evidence, self._working.ledger
        self._backlog, self._verdicts, self._statements, self._log = Backlog(), Verdicts(), Statements(), EventLog()
        self._current: set[int] = set()  # the stamps of the frames that the cameras show now
        self._derive()

    @property
    def names(self) -> list[str]:
        return self._ledger.names

    @property
    def frame_id(self) -> str | None:
        return self.world.cameras.main

    @property
    def board(self) -> Board:
        self._board = self._board or Board(self._sheet(), self._outline())
        return self._board

    def update(self, whole: Scene, arrival_ns: int | None = None) -> list[Fact]:
        """Raises FactError for a frame that is left out."""
        if (elapsed := self._admit(whole, arrival_ns)) is None:
            return []
        working, now = self._working, whole.stamp_ns
        self._pass_time(self.world.cameras.latest_ns)
        scene, sighted = self.world.observe(whole, elapsed)
        changes = self._follow_sighted(sighted, now)
        named = {position: thing for position, thing in sighted.named.items() if thing.name in self._ledger.slots}
        slots, votes = self._backlog.count(scene, elapsed, named, self.world, working, self.settings.settle_time)
        sides = {position: working.surroundings(thing) for position, thing in named.items()}
        note_contacts(scene, sides, self._evidence.belief[np.ix_(slots, slots)])
        handling.follow_attachment(working, self.world.attachment, now, self.settings)
        handling.keep_hidden(working, slots, sighted.covered, now)
        self._statements.reopen_questions(named.values(), self._ledger)
        changes += self._derive()
        self._note_shown(slots, votes, now)
        return changes

    def advance(self, now: int) -> list[Fact]:
        """Let time pass with no frame."""
        self._pass_time(max(now, self.world.cameras.latest_ns))
        return self._follow_roster() + self._derive()

    def signal(self, gripper: str, holds: bool, now: int) -> list[Fact]:
        """A gripper's own word on whether it holds something."""
        return self._derive() if self.world.attachment.signals.hear(gripper, holds, now) else []

    def impose(self, triple: Triple, holds: bool, after_ns: int) -> list[Fact]:
        """The robot's own word. Images taken after `after_ns` may overturn it."""
        changes = self._recall(*triple[::2])
        s, o, plane = cell = self._ledger.cell(triple)
        attachment = self.world.attachment
        if self.predicates[plane].source in (ASSERTED, ASKED):
            self._statements.truths[self._ledger.triple(*cell)] = holds
        elif triple[1] == HELD:
            if not attachment.tell(self._working.members[s], holds, after_ns):
                raise FactError(f"{triple[0]} cannot be held, as every gripper reports that it is empty")
        elif triple[1] in _EDITABLE:
            base = base_cell(s, o, triple[1])
            self._evidence.impose(base, TRUE if holds else FALSE, after_ns)
            if holds and base[2] in (ON, IN):
                attachment.put_down(self._working.members[s])
                self._evidence.end_other_supports(base)
            self._verdicts.yield_to_edit(base, holds, self._working, self.now)
        else:
            remedy = "; edit `on` instead" if triple[1] in (CLEAR, LOOSE, "under") else " from other facts"
            raise FactError(f"`{triple[1]}` is derived{remedy}")
        return changes + self._derive()

    def forget(self, name: str, for_good: bool = False) -> list[Fact]:
        """Its detections are ignored while its place looks the same. `for_good` says that it never was that."""
        if name not in self._working.names_remembered():
            self._ledger.slot(name)
        self.world.dismissals.add(self.world.roster.objects[name], for_good)
        self.world.roster.forget(name)
        return self._follow_roster() + self._derive()

    def attach(self, verdict: Verdict) -> list[Fact]:
        """Raises FactError if the fact has changed since the question."""
        if verdict.epoch != self.epoch:
            raise FactError(f"`{' '.join(verdict.triple)}` changed while it was being verified")
        if verdict.is_about_label:
            thing = self._working.members[self._ledger.slot(verdict.triple[0])]
            return self.forget(thing.name) if self._verdicts.refutes(verdict, thing, self.settings) else []
        self._verdicts.attach(verdict, self._working, self.world.attachment, self.settings, self.now)
        if verdict.answer is not None and self._ledger.predicate(verdict.triple[1]).source == ASKED:
            self._statements.truths[verdict.triple] = verdict.answer
        return self._derive()

    def memory(self) -> Memory:
        """What is worth keeping across a restart."""
        facts = self._working.lasting_facts(range(len(self.names))) + list(self._working.archive.facts)
        return memory_of(self.board.outline, facts, self.world.roster.numbers, self._statements.truths)

    def restore(self, memory: Memory) -> None:
        """The epoch is the memory's too, as the names keep their meaning."""
        memory.check_frame(self.settings.fixed_frame.lstrip("/"))
        self.reset()
        self.world.fixed_frame, self.epoch, self._restored_ns = memory.fixed_frame, memory.epoch, memory.stamp_ns
        self.world.roster.numbers.update(memory.numbers)
        for item in memory.objects:
            self.world.roster.remember(item.name, item.sighting, item.last_seen_ns, item.camera, item.place)
            self._working.note_present([item.name], item.last_seen_ns)
        self._working.archive.store(memory.facts)
        stated = {predicate.name for predicate in self.predicates if predicate.source in (ASSERTED, ASKED)}
        self._statements.truths = {triple: holds for triple, holds in memory.stated.items() if triple[1] in stated}
        self._log = EventLog([item.name for item in memory.objects])
        self.advance(memory.stamp_ns)

    def name_of(self, object_id: str, camera: str | None = None) -> str | None:
        """The name of an object of a camera's latest frame, once it has one."""
        name = self.world.roster.name_of(object_id, (self.frame_id or "") if camera is None else camera)
        return name if name in self._ledger.slots else None

    def fingerprint(self) -> tuple[object, ...]:
        """Differs whenever a snapshot differs in more than times, boxes and confidences."""
        seen = [self._is_seen(thing) for thing in self._working.members]
        return self.epoch, self._ledger.revision, *self.names, *seen, *self._verdicts.fingerprint()

    def start_anew(self, cause: str, now: int) -> None:
        """Time jumped, another camera took over, or the caller asked. What a memory file of the user's holds outlives that."""
        numbers, fixed_frame = self.world.roster.numbers, self.world.fixed_frame
        if self.settings.own_memory_file and (memory := self.memory()).objects:
            self.restore(memory.at(now))
            if cause:
                self._notice(f"The remembered objects are kept, though {cause}.")
            return
        self.reset()
        if not cause:
            return
        self.world.fixed_frame = fixed_frame
        if cause != TIME_JUMP:  # a planner may still be running, and must not meet its names on other things
            self.world.roster.numbers = numbers
        self._notice(f"The facts start anew, as {cause}.")

    def _notice(self, text: str) -> None:
        self.notices = [*self.notices[-9:], text]

    def _admit(self, scene: Scene, arrival_ns: int | None) -> float | None:
        """Returns the seconds since the camera's last frame, or None for a frame that is not newer than that."""
        cameras = self.world.cameras
        cause = self.world.break_before(scene, arrival_ns)
        if scene.stamp_ns < self._restored_ns - 5 * SECOND and not cameras.main:
            cause = "the images are older than the stored memory"
        elif scene.stamp_ns < self._restored_ns and not cameras.main:
            self.restore(self.memory().at(scene.stamp_ns))
            self.world.cameras = cameras
        if cause:
            self.start_anew(cause, scene.stamp_ns)
            self.world.cameras = cameras
            cameras.start_over(scene)
        camera = cameras.cameras[scene.frame_id]
        if scene.stamp_ns <= camera.stamp_ns:
            return None
        if cameras.choose_main(scene.frame_id, scene.stamp_ns, self.settings):
            self._evidence.settle((..., IS_VIEW), UNKNOWN, NEVER)
        return camera.take(scene)

    def _pass_time(self, now: int) -> None:
        self.now, self._current = now, self.world.cameras.current_stamps(now, self.settings)
        main = self.world.cameras.cameras.get(self.frame_id or "")
        view_memory = main.view_memory(self.settings) if main else self.settings.view_memory
        self._evidence.expire(now, self.settings.memory, view_memory, self._working.lasting())

    def _follow_sighted(self, sighted: Sighted, now: int) -> list[Fact]:
        changes, working = list[Fact](), self._working
        if sighted.jump:
            advice = "Remembered places were moved with it; odom does not jump."
            self._notice(f"The frame {self.world.fixed_frame} jumped by {sighted.jump:.2f} m. {advice}")
        if sighted.gone:
            working.note_gone([thing.name for thing in sighted.gone])
            changes += self._follow_roster()
        for old, new in self.world.roster.reunite(now):
            changes += working.rename(old, new, self.world.roster.objects, now)
        for thing in sighted.moved:
            working.loosen(thing, now)
        working.note_present([thing.name for thing in (*sighted.named.values(), *sighted.covered)], now)
        return changes + self._follow_roster()

    def _follow_roster(self) -> list[Fact]:
        horizon = self.now - round((self.settings.memory + self.settings.forget_after) * SECOND)
        return self._working.follow(self.world.roster.objects, horizon, self.settings.max_objects, self.now)

    def _recall(self, *names: str) -> list[Fact]:
        """Give remembered objects a row in the arrays, so that their facts can be edited."""
        if not (wanted := set(names) & set(self._working.names_remembered())):
            return []
        self._working.note_present([name for name in names if name in wanted or name in self.names], self.now + 1)
        return self._follow_roster() + self._derive()

    def _derive(self) -> list[Fact]:
        """Recompute every truth."""
        working, now = self._working, self.now
        handling.follow_attachment(working, self.world.attachment, now, self.settings)
        working.rule_out_distant(now)
        self._singles = singles_of(working, self.world, now)
        truths = self._truths(self._evidence.belief)
        self._ledger.revise(truths)
        if rulings := self._verdicts.rulings(working, now):
            truths = self._truths(self._evidence.overruled(rulings, now))
        cells, self._board = self._ledger.enter(truths, now), None
        self.events += self._log.update(working.members, self._singles.known, working.names_remembered(), truths, now)
        return self._sheet().facts(cells) if len(cells) else []

    def _truths(self, beliefs: np.ndarray) -> np.ndarray:
        truths = all_truths(beliefs, self._singles, len(self.predicates))
        if self._rules:
            self._statements.keep_only(self.world.roster.objects)
            self._statements.fill(truths, self._ledger)
            self._apply_rules(self._rules, truths)
        return truths

    def _apply_rules(self, rules: Rules, truths: np.ndarray) -> None:
        stale_before = self.now - round(self.settings.memory * SECOND)
        rules.fill(truths, list(map(self._named, self._working.members)), self._ledger.truth, stale_before)

    def _note_shown(self, slots: list[int], votes: np.ndarray, now: int) -> None:
        if self.world.cameras.showed_ns < now:
            return
        shown, implied = shown_truths(self._working, self.world.attachment, slots, votes)
        if self._rules:
            own, rows = np.where(implied == UNKNOWN, self._ledger.truth, implied), [*slots, len(self.names)]
            self._apply_rules(self._rules, own)
            about = np.ix_(rows, rows, range(len(FACT_PREDICATES), own.shape[2]))
            shown[about] = implied[about] = own[about]
            asserted = [predicate.source == ASSERTED for predicate in self.predicates]  # no image can show these
            implied[..., asserted] = own[..., asserted]
        self._ledger.note_shown(shown, implied, now)

    def _sheet(self) -> Sheet:
        confidences = confidences_of(self._evidence.confidences(), self._ledger.truth)
        for slot, thing in enumerate(self._working.members):
            if self.world.attachment.is_doubtful(thing):
                confidences[slot, slot, FACT_PREDICATES.index(HELD)] = 0.5
        return Sheet(self._ledger, confidences, self._current, self._verdicts.summaries())

    def _is_seen(self, thing: WorldObject) -> bool:
        return thing.last_seen_ns in self._current

    def _named(self, thing: WorldObject) -> NamedObject:
        sight = Sight.VISIBLE if self._is_seen(thing) else self.world.sight_of(thing, self.now)
        return NamedObject.of(thing, sight, self.settings.containers)

    def _outline(self) -> Snapshot:
        ledger, cameras = self._ledger, self.world.cameras
        stored = map(self.world.roster.objects.__getitem__, self._working.names_remembered())
        propositions = zip(self.predicates, ledger.truth[-1, -1].tolist(), strict=True)
        return Snapshot(
            tuple(map(self._named, self._working.members)),
            ledger.truth[:-1, :-1].copy(),
            ledger.revisions[:-1, :-1].copy(),
            (),
            self.now,
            self.frame_id or "",
            self.epoch,
            tuple(predicate.key for predicate in self.predicates),
            {predicate.name: truth for predicate, truth in propositions if not predicate.arity},
            tuple(map(self._named, stored)),
            self._working.archive.facts,
            self.world.fixed_frame,
            cameras.blindness(self.now, self.settings),
            tuple(dict.fromkeys(label for camera in cameras.cameras.values() for label in camera.cues.labels)),
        )
