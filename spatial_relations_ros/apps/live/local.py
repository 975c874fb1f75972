"""A chain in this process, fed by a live camera or by a recording that plays at its own pace."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...chain import Chain
from ...config import Config
from ...core.errors import FactError, InputError, SpatialRelationsError, explain
from ...core.scene import SECOND, Triple
from ...facts.events import Event
from ...facts.model import FALSE, TRUE, TRUTH_NAMES, Fact
from ...planning.pddl import Problem, write_problem
from ...seeing.examples import Correction, Example
from ...seeing.follower import at_once
from ...seeing.pipeline import Shot
from ..replay.player import Player, Selection, Step
from ..replay.shown import Shown
from ..replay.sources import open_source
from .cameras import LiveCamera, is_live
from .session import Location, Moment

_KEPT_EVENTS, _IDLE_SECONDS = 200, 0.02
_HELD_FRAMES = 20  # for which a recording's last picture is shown to the chain again
_FRAME_SECONDS = 0.05
_MAX_STORED_SECONDS = 1200  # of a recording whose models' answers are kept while it is watched, at about 1 MB a second


class LocalSession:
    def __init__(self, source: str, config: Config, selection: Selection, fps: float = 10.0):
        self._stack, self._lock, self._callers = ExitStack(), threading.Lock(), deque[None]()
        self._events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self._selection, self._is_open, self._is_paused, self._held = selection, True, False, 0
        self._seek_to: float | None = selection.start
        self._latest: tuple[float, np.ndarray | None] = 0.0, None
        self._must_rewind = False  # The chain is no longer where playing would have brought it.
        folder = config.detector.examples
        self.keeps_examples = (
            f"Corrections are kept in {folder}." if folder else "To keep corrections, give --examples."
        )
        self._camera = LiveCamera(source) if is_live(source) else None
        self._recording = None if self._camera else self._stack.enter_context(open_source(Path(source), fps))
        if self._recording and not config.store and self._recording.seconds <= _MAX_STORED_SECONDS:
            config = replace(
                config, store=Path(self._stack.enter_context(TemporaryDirectory(prefix="spatial-relations-")))
            )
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
        if not (notice or self._camera) and (target := self._seek_to) is not None:
            notice = f"Playing up to {target:.1f} s, and now at {self._latest[0]:.1f} s."
        return replace(
            self._moment, notice=notice, is_paused=self._is_paused, labels=self._chain.config.detector.labels
        )

    def describe(self) -> str:
        return self._state.describe()

    def query(self, pattern: Triple, everything: bool) -> list[Fact]:
        return self._state.inquiry.ask(pattern, everything)

    def wait(self, triple: Triple, holds: bool, timeout: float, stop: threading.Event) -> str:
        after_ns, deadline = self._state.outline.stamp_ns, time.monotonic() + timeout
        while True:
            self._held, inquiry = max(self._held, 2), self._state.inquiry
            answer = inquiry.whether(triple)
            if answer.truth == (TRUE if holds else FALSE) and inquiry.confirmation(answer, after_ns):
                return ""
            if time.monotonic() >= deadline or stop.is_set():
                missing = "".join(f"; no {name} has been seen" for name in answer.missing)
                missing += "".join(f"; {literal}" for literal in answer.failing)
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

    def show(self, rgb: np.ndarray, example: Example) -> None:
        with self._changing():
            self._chain.show(rgb, [example])

    def corrections(self) -> Sequence[Correction]:
        return self._chain.corrections()

    def undo(self, key: str) -> None:
        with self._changing():
            self._chain.undo(key)

    def reject(self, name: str) -> None:
        with self._changing():
            self._chain.reject(name)
            self._publish(self._moment)

    def play(self, paused: bool | None, seconds: float | None) -> None:
        if self._camera:
            raise InputError("only a recording can be paused or wound")
        has_ended = self._is_paused and self._seek_to is None and self._moment.seconds >= self._moment.duration - 0.15
        self._seek_to = seconds if seconds is not None else 0.0 if paused is False and has_ended else self._seek_to
        self._is_paused = self._is_paused if paused is None else paused

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._callers.append(None)
        with self._lock:
            self._callers.pop()
            yield
            # A paused recording is played up to here again, so that the change holds back through it.
            if self._is_paused and self._chain.detectors:
                self._must_rewind, self._seek_to = (
                    True,
                    self._moment.seconds if self._seek_to is None else self._seek_to,
                )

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
        """A seek plays to its place as fast as it can, from the start if need be, and so gives what playing gives."""
        assert self._recording
        due, steps, position, player = 0.0, iter(list[Step]()), 0.0, None
        while True:
            with self._lock:
                target, started = self._seek_to, time.monotonic()
                if player is None or (target is not None and (target < position - _FRAME_SECONDS or self._must_rewind)):
                    if player:
                        self._chain.reset()
                        self._events.clear()
                    chain, self._must_rewind, position = self._chain, False, self._selection.start
                    player = Player(self._recording, chain.config, self._selection, chain=chain, shows_progress=False)
                    self._selection, steps = replace(self._selection, shown=Shown()), player.steps()
                if target is not None or (not self._is_paused and started >= due):
                    step, before = next(steps, None), position
                    position, self._is_paused = step.seconds if step else position, self._is_paused or not step
                    has_arrived = target is None or not step or position >= target - _FRAME_SECONDS
                    self._take(step, has_arrived)
                    self._seek_to = None if has_arrived and self._seek_to == target else self._seek_to
                    self._held = _HELD_FRAMES * (not step)  # The last picture stays, so its facts settle.
                    due = started + min(max(position - before, 0), 1) * (target is None)
                elif self._is_paused and self._held:
                    self._held, self._must_rewind = self._held - 1, True
                    self._take(player.hold(SECOND // 10), True)
            time.sleep(0 if self._seek_to is not None else _IDLE_SECONDS / 4)
            yield

    def _take(self, step: Step | None, is_shown: bool) -> None:
        """What a seek passes on its way is not shown."""
        if step:
            self._events += [replace(event, seconds=step.seconds) for event in step.events]
            self._latest = step.seconds, self._latest[1] if step.rgb is None else step.rgb
        if is_shown:
            (seconds, rgb), moment = self._latest, self._moment
            self._publish(replace(moment, seconds=seconds, number=moment.number + (rgb is not moment.rgb), rgb=rgb))

    def _publish(self, moment: Moment) -> None:
        news = self._chain.take_news()[1]
        self._events += news if self._camera else [replace(event, seconds=moment.seconds) for event in news]
        self._state = self._chain.knowledge.state()
        self._chain.knowledge.save_if_due()
        self._moment = replace(
            moment,
            snapshot=self._state.outline,
            views=self._chain.latest_views(),
            events=tuple(self._events),
            notice="",
            rotation=self._chain.config.relations.rotation,
        )
