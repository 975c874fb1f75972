"""The world's half of the chain: the facts with their clock, memory file, edits and notices.

`fact_node`, `replay`, `judge`, `watch` and `Observer` all go through this, and only translate.
"""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from .core.errors import FactError, InputError
from .core.scene import SECOND, Scene, Triple
from .facts.board import meant_by
from .facts.events import Event
from .facts.memory_file import MemoryFile
from .facts.model import Fact, FactSettings
from .facts.state import FactState
from .planning.inquiry import Inquiry
from .planning.mapping import read_mapping
from .planning.state import State
from .planning.user_predicates import read_user_predicates
from .world.cameras import TIME_JUMP
from .world.clock import StreamClock

_KEPT_EVENTS = 100_000
_SAVE_SOON, _SAVE_ANYWAY = 1.0, 20.0  # seconds from one save to the next, with and without a change of the facts


class Knowledge:
    """`now_ns` is the time of the caller's own clock, which need not be the camera's."""

    def __init__(self, settings: FactSettings, epoch: int = 1, restart_owner: Sequence[str] = ()):
        """`restart_owner` tells one node's `auto` memory file from another's. Without it there is none."""
        self.facts = FactState(settings, epoch, read_user_predicates(settings.user_predicates))
        self.mapping, self.clock = read_mapping(settings.mapping, self.facts.predicates), StreamClock()
        self.grippers = settings.gripper_signals
        self.events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self._file: MemoryFile | None = None
        self._stored_frame = ""
        if settings.own_memory_file:
            self._open(MemoryFile(settings.own_memory_file))
        elif settings.memory_file and settings.fixed_frame and restart_owner:
            try:
                self._open(MemoryFile.for_restarts(*restart_owner, settings.fixed_frame.lstrip("/")))
            except InputError as error:
                self.facts.notices.append(f"Starting with an empty memory: {error}.")
        self._saved, self._saved_at, self._last_now = self.facts.fingerprint(), time.monotonic(), 0

    @property
    def inquiry(self) -> Inquiry:
        """About the present, until the facts next change."""
        return Inquiry(self.facts.board, self.mapping)

    def state(self) -> State:
        return State(self.facts.board.frozen(), self.mapping)

    def take(self, scene: Scene, now_ns: int | None) -> list[Fact]:
        """Raises FactError for a frame that is left out. None is for a caller whose only clock is the frames'."""
        arrival_ns = scene.stamp_ns if now_ns is None else now_ns
        scene = self.clock.stamped(scene, arrival_ns)
        changes = self.facts.update(scene, now_ns)
        self.clock.note(scene, arrival_ns)
        if self.clock.delay_ns:
            delay = self.clock.delay_ns / SECOND
            self.facts.notices.append(f"Relations arrive with a delay of {delay:.0f} s, and count as that old.")
            changes += self.facts.advance(self.clock.stream_time(arrival_ns))
        return list({fact.triple: fact for fact in changes}.values())

    def pass_time(self, now_ns: int) -> list[Fact]:
        return self.facts.advance(self.clock.stream_time(now_ns))

    def watch_clock(self, now_ns: int) -> None:
        """A clock may be nudged back a little. A looped bag or a reset simulator goes further, and starts anew."""
        if now_ns < self._last_now - SECOND // 2 and self.facts.frame_id is not None:
            self.facts.start_anew(TIME_JUMP, self.clock.stream_time(now_ns))
        self._last_now = now_ns

    def hear_gripper(self, topic: str, message: object, now_ns: int) -> list[Fact]:
        changes = []
        for signal in self.grippers:
            if signal.topic == topic and (holds := signal.holds(message, now_ns / SECOND)) is not None:
                changes += self.facts.signal(signal.key, holds, self.clock.capture_time(now_ns))
        return changes

    def impose(self, triple: Triple, holds: bool, now_ns: int) -> list[Fact]:
        subject, predicate, other = self.inquiry.in_our_words(triple)
        is_region = bool(self.facts.board.predicate(predicate).region)
        ends = [text and self.name_for(text) for text in (subject, "" if is_region else other)]
        return self.facts.impose((ends[0], predicate, ends[1] or other), holds, self.clock.capture_time(now_ns))

    def reject(self, name: str) -> tuple[list[Fact], list[tuple[str, str]]]:
        """Also returns the camera and the id of each of its tracks, for the detectors to drop."""
        roster, name = self.facts.world.roster, self.name_for(name)
        tracks = roster.track_of(roster.objects[name])
        return self.facts.forget(name, for_good=True), tracks

    def reset(self) -> None:
        self.facts.reset()
        self.facts.events.clear()
        self.events.clear()

    def name_for(self, text: str) -> str:
        """A name, or a label that only one object has."""
        if len(names := meant_by(text, self.facts.board.objects)) > 1:
            raise FactError(f"{text!r} fits {', '.join(names)}; name one of them")
        return names[0]

    def news(self) -> tuple[list[Event], list[str]]:
        """The events and the notices since the last call."""
        events, notices, self.facts.events, self.facts.notices = self.facts.events, self.facts.notices, [], []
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
        if self._file and (frame := self.facts.world.fixed_frame or self._stored_frame):
            self._file.write(replace(self.facts.memory(), fixed_frame=frame))
            self._stored_frame = frame
        self._saved = self.facts.fingerprint()

    def _open(self, file: MemoryFile) -> None:
        self._file = file
        if memory := file.read():
            self.facts.restore(memory)
            self._stored_frame = memory.fixed_frame
