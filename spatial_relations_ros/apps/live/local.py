"""A chain in this process, fed by a live camera or by a recording that plays at its own pace."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...chain import Chain
from ...config import Config
from ...core.errors import FactError, InputError, SpatialRelationsError, explain
from ...core.scene import SECOND, Triple
from ...facts.events import Event
from ...facts.model import FALSE, TRUE, TRUTH_NAMES, Fact
from ...planning.pddl import Problem, write_problem
from ...seeing.examples import Example
from ...seeing.follower import at_once
from ...seeing.pipeline import Shot
from ..replay.player import Player, Selection, Step
from ..replay.sources import open_source
from .cameras import LiveCamera, is_live
from .session import Location, Moment

_KEPT_EVENTS, _IDLE_SECONDS = 200, 0.02
_HELD_FRAMES = 20  # for which a paused picture is shown to the chain again, so that a correction takes effect


class LocalSession:
    def __init__(self, source: str, config: Config, selection: Selection, fps: float = 10.0):
        self._stack, self._lock, self._callers = ExitStack(), threading.Lock(), deque[None]()
        self._events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self._selection, self._is_open, self._is_paused, self._held = selection, True, False, 0
        self._seek_to: float | None = selection.start
        folder = config.detector.examples
        self.keeps_examples = (
            f"Corrections are kept in {folder}." if folder else "To keep corrections, give --examples."
        )
        self._camera = LiveCamera(source) if is_live(source) else None
        self._recording = None if self._camera else self._stack.enter_context(open_source(Path(source), fps))
        # A camera does not wait for the slow models. A recording does, and so gives what a replay would.
        self._chain = Chain(
            config, run=self._stack.enter_context(ThreadPoolExecutor(1)).submit if self._camera else at_once
        )
        self._state = self._chain.knowledge.state()
        duration = self._recording.seconds if self._recording else 0.0
        self._moment = Moment(notice="Loading the models. The first start also downloads them.", duration=duration)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_open = False
        if self._camera:
            self._camera.close()
        with self._changing():
            self._chain.knowledge.save()
            self._stack.close()

    def moment(self) -> Moment:
        notice = self._moment.notice or (self._camera.problem if self._camera else "")
        return replace(
            self._moment, notice=notice, is_paused=self._is_paused, labels=self._chain.config.detector.labels
        )

    def describe(self) -> str:
        return self._state.describe()

    def query(self, pattern: Triple, everything: bool) -> list[Fact]:
        return self._state.inquiry.ask(pattern, everything)

    def wait(self, triple: Triple, holds: bool, timeout: float) -> str:
        after_ns, deadline = self._state.outline.stamp_ns, time.monotonic() + timeout
        while True:
            self._held, inquiry = max(self._held, 2), self._state.inquiry
            answer = inquiry.whether(triple)
            if answer.truth == (TRUE if holds else FALSE) and inquiry.confirmation(answer, after_ns):
                return ""
            if time.monotonic() >= deadline:
                missing = "".join(f"; no {name} has been seen" for name in answer.missing)
                return f"timed out: it is {TRUTH_NAMES[answer.truth]} by the last frame that showed it{missing}"
            time.sleep(_IDLE_SECONDS)

    def locate(self, subject: str) -> tuple[str, list[Location]]:
        outline = self._state.outline
        placed = [item for item in (*outline.objects, *outline.remembered) if item.place]
        return outline.fixed_frame, [(o.name, o.place.position, o.place.size) for o in placed if o.place]

    def problem(self, goal: str) -> Problem:
        return write_problem(self._state.outline, self._chain.knowledge.mapping, goal)

    def look_for(self, labels: Sequence[str]) -> None:
        with self._changing():
            if self._chain.pipelines and not self._chain.detectors:
                raise FactError("this bag brings its own detections; start again with --detect to choose labels")
            self._chain.look_for(labels)

    def show(self, rgb: np.ndarray, label: str, box: Sequence[float]) -> None:
        with self._changing():
            self._chain.show(rgb, [Example(label, np.array(box))])

    def reject(self, name: str) -> None:
        with self._changing():
            self._chain.reject(name)
            self._publish(self._moment)

    def play(self, paused: bool | None, seconds: float | None) -> None:
        if self._camera:
            raise InputError("only a recording can be paused or wound")
        has_ended = self._moment.seconds >= self._moment.duration - 0.5
        self._seek_to = 0.0 if paused is False and has_ended else seconds if seconds is not None else self._seek_to
        self._is_paused = self._is_paused if paused is None else paused

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._callers.append(None)
        with self._lock:
            self._callers.pop()
            yield
            self._held = _HELD_FRAMES

    def _run(self) -> None:
        try:
            for _ in self._watch_camera(self._camera) if self._camera else self._play_recording():
                while self._callers and self._is_open:  # the lock is not fair
                    time.sleep(_IDLE_SECONDS)
                if not self._is_open:
                    return
        except (SpatialRelationsError, OSError, ModuleNotFoundError) as error:
            self._moment = replace(self._moment, notice=f"Stopped: {explain(error)}.")

    def _watch_camera(self, camera: LiveCamera) -> Iterator[None]:
        with self._lock:
            self._chain.pipeline("camera")
            self._chain.detector("camera", expects_examples=True)
        started, last = time.monotonic_ns(), None
        while True:
            with self._lock:
                now = time.monotonic_ns() - started
                if (frame := camera.newest) and frame is not last:
                    self._selection.shown.show_own_pictures(self._chain)
                    self._selection.shown.show_due(self._chain, frame[1], now)
                    self._chain.see("camera", Shot(frame[1], (), now, "camera"))
                    self._moment, last = replace(self._moment, number=self._moment.number + 1, rgb=frame[1]), frame
                self._chain.pass_time(now)
                self._publish(self._moment)
            time.sleep(_IDLE_SECONDS)
            yield

    def _play_recording(self) -> Iterator[None]:
        assert self._recording
        due, steps = 0.0, iter(list[Step]())
        while True:
            with self._lock:
                if (start := self._seek_to) is not None:
                    self._seek_to, self._held = None, _HELD_FRAMES
                    if self._moment.number:
                        self._chain.reset()
                        self._events.clear()
                    start = min(max(start, 0), max(self._moment.duration - 0.2, 0))
                    selection = replace(self._selection, start=start)
                    player = Player(
                        self._recording, self._chain.config, selection, chain=self._chain, shows_progress=False
                    )
                    self._selection, steps = replace(self._selection, shown=type(selection.shown)()), player.steps()
                if start is not None or (not self._is_paused and time.monotonic() >= due):
                    before, started = self._moment.seconds, time.monotonic()
                    self._is_paused |= not self._take(next(steps, None))
                    due = started + min(max(self._moment.seconds - before, 0), 1) * (start is None)
                elif self._is_paused and self._held:
                    self._held -= 1
                    self._take(player.hold(SECOND // 10), is_new=False)
            time.sleep(_IDLE_SECONDS / 4)
            yield

    def _take(self, step: Step | None, is_new: bool = True) -> bool:
        if step:
            is_shown = is_new and step.rgb is not None
            self._events += [replace(event, seconds=step.seconds) for event in step.events]
            moment = replace(self._moment, seconds=step.seconds)
            self._publish(replace(moment, number=moment.number + 1, rgb=step.rgb) if is_shown else moment)
        return step is not None

    def _publish(self, moment: Moment) -> None:
        self._events += self._chain.take_news()[1]
        self._state = self._chain.knowledge.state()
        self._chain.knowledge.save_if_due()
        self._moment = replace(
            moment,
            snapshot=self._state.outline,
            tracks=self._chain.latest_tracks(),
            events=tuple(self._events),
            notice="",
            rotation=self._chain.config.relations.rotation,
        )
