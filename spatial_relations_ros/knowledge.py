"""The world's half of the chain: the world and its facts, with their clock, memory file, edits and notices.

`fact_node`, `replay`, `judge`, `watch` and `Observer` all go through this, and only translate. Whatever changes the
world, such as a view, a signal, an edit or a verdict, goes to the world first, and the facts then follow it.
"""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .core.clock import has_jumped_back
from .core.errors import FactError, InputError, UnknownObjectError
from .core.predicates import PREDICATES
from .core.scene import NEVER, SECOND, Triple
from .core.view import View
from .facts.board import Board, meant_by
from .facts.events import Event
from .facts.memory import Memory, memory_of
from .facts.memory_file import MemoryFile
from .facts.model import CLEAR, HAND_EMPTY, HELD, LOOSE, Fact, FactSettings, Verdict
from .facts.store import FactStore
from .facts.vocabulary import ASKED, ASSERTED, Predicate
from .planning.inquiry import Inquiry
from .planning.state import State
from .planning.task import Task, read_words
from .planning.user_predicates import read_user_predicates
from .world.cameras import TIME_JUMP, Cameras
from .world.clock import StreamClock
from .world.objects import Link
from .world.world import Observation, World

_KEPT_EVENTS = 100_000
_SAVE_SOON, _SAVE_ANYWAY = 1.0, 20.0  # seconds from one save to the next, with and without a change of the facts
_LATE_NS = 5 * SECOND  # by which the first image after a restart may be older than the memory
_LINKS = {"on": Link.ON, "in": Link.IN}


class Knowledge:
    """Methods that change the state return the facts whose truth changed.

    `now_ns` is the time of the caller's own clock, which need not be the camera's.
    """

    def __init__(self, settings: FactSettings, epoch: int = 1, restart_owner: Sequence[str] = ()):
        """`restart_owner` tells one node's `auto` memory file from another's. Without it there is none."""
        self.settings, self.grippers, self.clock = settings, settings.gripper_signals, StreamClock()
        self._rules = read_user_predicates(settings.user_predicates)
        self.world = World(settings, [signal.key for signal in self.grippers])
        self.facts, self._restored_ns = FactStore(self.world, settings, epoch, self._rules), NEVER
        self.mapping = read_words(settings.mapping, settings.domain, settings.problem, self.predicates)
        self.world.own_names = self.mapping.labels if isinstance(self.mapping, Task) else {}
        self.events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self._file: MemoryFile | None = None
        self._stored_frame = ""
        if settings.own_memory_file:
            self._open(MemoryFile(settings.own_memory_file))
        elif settings.memory_file and settings.fixed_frame and restart_owner:
            try:
                self._open(MemoryFile.for_restarts(*restart_owner, settings.fixed_frame.lstrip("/")))
            except InputError as error:
                self.world.notice(f"Starting with an empty memory: {error}.")
        self._saved, self._saved_at, self._last_now = self.facts.fingerprint(), time.monotonic(), 0

    @property
    def board(self) -> Board:
        """About the present, until the facts next change."""
        return self.facts.board

    @property
    def inquiry(self) -> Inquiry:
        return Inquiry(self.board, self.mapping)

    @property
    def names(self) -> list[str]:
        return self.facts.names

    @property
    def predicates(self) -> tuple[Predicate, ...]:
        return self.facts.predicates

    @property
    def epoch(self) -> int:
        return self.facts.epoch

    @property
    def frame_id(self) -> str | None:
        """Of the camera that left, right, front and behind refer to."""
        return self.world.cameras.main

    def state(self) -> State:
        return State(self.board.frozen(), self.mapping)

    def name_of(self, track_id: str, camera: str | None = None) -> str | None:
        """The name of a track of a camera's latest frame, once it has one."""
        thing = self.world.owner_of(track_id, (self.frame_id or "") if camera is None else camera)
        return thing.name if thing and thing.name in self.names else None

    def name_for(self, text: str) -> str:
        """A name, or a label that only one object has."""
        if len(names := meant_by(text, self.board.objects)) > 1:
            raise FactError(f"{text!r} fits {', '.join(names)}; name one of them")
        return names[0]

    def configure(self, settings: FactSettings) -> None:
        self.settings = self.world.settings = self.facts.settings = settings

    def take(self, view: View, now_ns: int | None = None) -> list[Fact]:
        """Raises FactError for a frame that is left out. None is for a caller whose only clock is the frames'."""
        arrival_ns = view.stamp_ns if now_ns is None else now_ns
        view = self.clock.stamped(view, arrival_ns)
        changes = self._update(self.world.observe(view)) if self._admit(view, now_ns) else []
        self.clock.note_stamp(view.stamp_ns, arrival_ns)
        if self.clock.delay_ns:
            delay = self.clock.delay_ns / SECOND
            self.world.notice(f"Relations arrive with a delay of {delay:.0f} s, and count as that old.")
            changes += self.pass_time(arrival_ns)
        return list({fact.triple: fact for fact in changes}.values())

    def pass_time(self, now_ns: int) -> list[Fact]:
        """With no frame."""
        return self._update(now=max(self.clock.stream_time(now_ns), self.world.cameras.latest_ns))

    def watch_clock(self, now_ns: int) -> None:
        if has_jumped_back(self._last_now, now_ns) and self.frame_id is not None:
            self.start_anew(self.clock.stream_time(now_ns), TIME_JUMP)
        self._last_now = now_ns

    def signal(self, gripper: str, holds: bool, stamp_ns: int) -> list[Fact]:
        """A gripper's own word on whether it holds something."""
        return self._update() if self.world.attachment.signals.hear(gripper, holds, stamp_ns) else []

    def hear_gripper(self, topic: str, message: object, now_ns: int) -> list[Fact]:
        changes = []
        for signal in self.grippers:
            if signal.topic == topic and (holds := signal.holds(message, now_ns / SECOND)) is not None:
                changes += self.signal(signal.key, holds, self.clock.capture_time(now_ns))
        return changes

    def impose(self, triple: Triple, holds: bool, now_ns: int) -> list[Fact]:
        """The robot's own word. Images that are taken later may overturn it."""
        subject, name, other = self.inquiry.in_our_words(triple)
        predicate, attachment, after_ns = (
            self.board.predicate(name),
            self.world.attachment,
            self.clock.capture_time(now_ns),
        )
        names = [text and self.name_for(text) for text in (subject, "" if predicate.region else other)]
        changes = self.facts.recall(filter(None, map(self.world.named, names)))
        ends = self.facts.ends_of(triple := (names[0], name, names[1] or other))
        if predicate.source in (ASSERTED, ASKED):
            self.facts.statements.state(name, ends, holds)
        elif name == HELD:
            if not attachment.tell_held(ends[0], holds, after_ns):
                raise FactError(f"{triple[0]} cannot be held, as every gripper reports that it is empty")
        elif name == HAND_EMPTY:
            if not attachment.tell_empty(self.world.objects.values(), holds, after_ns):
                raise FactError("the grippers' own signals say otherwise")
        elif name in PREDICATES and name != "under":
            if name in _LINKS:
                attachment.tell_support(ends[0], _LINKS[name], ends[1], holds, after_ns)
            self.facts.impose(triple, holds, after_ns)
        else:
            remedy = "; edit `on` instead" if name in (CLEAR, LOOSE, "under") else " from other facts"
            raise FactError(f"`{name}` is derived{remedy}")
        return changes + self._update()

    def forget(self, name: str) -> list[Fact]:
        """The object leaves the state, and stays out of it while it stays where it is. A lost one may be named too."""
        if not (thing := self.world.named(name) or self.world.named(self.name_for(name))):
            raise UnknownObjectError(name, self.names)
        thing.is_ignored = True
        return self._update()

    def reject(self, name: str) -> tuple[list[Fact], list[tuple[str, str]]]:
        """The object stays, as a thing with no name. Also returns the camera and the id of each of its tracks."""
        thing = self.world.named(self.name_for(name))
        assert thing
        thing.belief.reject()
        return self._update(), self.world.tracks_of(thing)

    def attach(self, verdict: Verdict) -> list[Fact]:
        """Raises FactError if the fact has changed since the question."""
        overrule, attachment = self.settings.overrule, self.world.attachment
        if verdict.epoch != self.epoch:
            raise FactError(f"`{' '.join(verdict.triple)}` changed while it was being verified")
        if verdict.is_about_label:
            thing = self.facts.listed(verdict.triple[0])
            if verdict.answer is not None:
                thing.belief.hear_verifier(verdict.triple[2] or thing.label, verdict.answer, overrule)
        elif self.facts.attach(verdict) and verdict.triple[1] == HELD:
            thing = self.facts.listed(verdict.triple[0])
            if not attachment.signals and (overrule or attachment.is_doubtful(thing)):
                attachment.tell_held(thing, bool(verdict.answer), verdict.stamp_ns)
        return self._update()

    def start_anew(self, stamp_ns: int, cause: str = "") -> None:
        """A new episode, for this cause or because the caller asks. What a memory file of the user's holds is kept."""
        fixed_frame = self.world.fixed_frame
        if self.settings.own_memory_file and (memory := self._memory()).objects:
            self._restore(memory.at(stamp_ns))
            outcome = "The remembered objects are kept, though"
        else:
            # If another camera took over, a planner may still be running, and must not meet its names on other things.
            self._empty(self.epoch + 1, {} if cause in ("", TIME_JUMP) else self.world.names.numbers)
            self.world.fixed_frame, outcome = (
                fixed_frame if cause else self.world.fixed_frame,
                "The facts start anew, as",
            )
        if cause:
            self.world.notice(f"{outcome} {cause}.")

    def reset(self) -> None:
        """Empties everything, the memory file included."""
        self._empty(self.epoch + 1, {})
        self.events.clear()

    def news(self) -> tuple[list[Event], list[str]]:
        """The events and the notices since the last call."""
        events, notices, self.facts.events, self.world.notices = self.facts.events, self.world.notices, [], []
        self.events += events
        return events, notices

    def save_if_due(self) -> None:
        waited = time.monotonic() - self._saved_at
        if waited >= _SAVE_ANYWAY or (waited >= _SAVE_SOON and self.has_unsaved_changes):
            self.save()

    @property
    def has_unsaved_changes(self) -> bool:
        return self._file is not None and self.facts.fingerprint() != self._saved

    def save(self) -> None:
        """Raises InputError if the file cannot be written."""
        self._saved_at = time.monotonic()
        if self._file and (frame := self.world.fixed_frame or self._stored_frame):
            self._file.write(replace(self._memory(), fixed_frame=frame))
            self._stored_frame = frame
        self._saved = self.facts.fingerprint()

    def _update(self, observation: Observation | None = None, now: int | None = None) -> list[Fact]:
        now = self.world.cameras.latest_ns if observation else self.facts.now if now is None else now
        self.world.pass_time(now)
        return self.facts.update(now, observation)

    def _admit(self, view: View, arrival_ns: int | None) -> bool:
        """False for a frame that is not newer than its camera's last."""
        cameras, cause = self.world.cameras, self.world.break_before(view, arrival_ns)
        if view.stamp_ns < self._restored_ns and not cameras.main:
            if self.settings.own_memory_file or not has_jumped_back(self._restored_ns, view.stamp_ns + _LATE_NS):
                self._restore(self._memory().at(view.stamp_ns))
                self.world.cameras = cameras
            else:
                cause = "the images are older than the stored memory"
        if cause:
            self.start_anew(view.stamp_ns, cause)
            self.world.cameras = cameras
            cameras.start_over(view)
        if view.stamp_ns <= cameras.cameras[view.frame_id].stamp_ns:
            return False
        cameras.choose_main(view.frame_id, view.stamp_ns, self.settings)
        return True

    def _empty(self, epoch: int, numbers: Mapping[str, int]) -> None:
        self.world.empty(numbers)
        self.world.cameras, self.world.fixed_frame = Cameras(), self.settings.fixed_frame.lstrip("/")
        self.facts, self._restored_ns = FactStore(self.world, self.settings, epoch, self._rules), NEVER

    def _memory(self) -> Memory:
        names, stated = {thing.id: thing.name for thing in self.world.objects.values() if thing.name}, {}
        for (predicate, ids), holds in self.facts.statements.truths.items():
            if all(key in names for key in ids):
                subject, other = (*(names[key] for key in ids), "", "")[:2]
                stated[subject, predicate, other] = holds
        return memory_of(self.board.snapshot(), self.world.names.numbers, stated)

    def _restore(self, memory: Memory) -> None:
        """The epoch is the memory's too, as the names keep their meaning."""
        memory.check_frame(self.settings.fixed_frame.lstrip("/"))
        self._empty(memory.epoch, memory.numbers)
        self.world.fixed_frame, self._restored_ns = memory.fixed_frame, memory.stamp_ns
        things = {
            o.name: self.world.remember(o.name, o.sighting, o.last_seen_ns, o.camera, o.place) for o in memory.objects
        }
        self.facts.restore(things, memory.facts, memory.stamp_ns)
        stated = {predicate.name for predicate in self.predicates if predicate.source in (ASSERTED, ASKED)}
        for (subject, predicate, other), holds in memory.stated.items():
            if predicate in stated and {subject, other} <= {"", *things}:
                self.facts.statements.state(predicate, [things[name] for name in (subject, other) if name], holds)
        self._update(now=memory.stamp_ns)

    def _open(self, file: MemoryFile) -> None:
        self._file = file
        if memory := file.read():
            self._restore(memory)
            self._stored_frame = memory.fixed_frame
