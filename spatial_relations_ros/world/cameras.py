"""The streams of frames from the robot's cameras."""

import statistics
from collections import deque
from dataclasses import replace

import numpy as np

from ..core.clock import JITTER_NS, Stamp, StampGate
from ..core.errors import FactError
from ..core.geometry.boxes import STILL
from ..core.scene import NEVER, SECOND, fast_replace
from ..core.view import NO_RELATIONS, View
from ..labels.kinds import is_surface
from ..seeing.ego_motion import ReportedMotion
from .settings import WorldSettings

MAX_CAMERAS = 16
TIME_JUMP = "time jumped back"
_CATCH_UP_NS = 2 * SECOND


class Camera:
    def __init__(self, epoch: int):
        self.epoch, self.view = epoch, View((), NO_RELATIONS, 0, 0, NEVER)  # Its latest.
        self.showed_ns = NEVER  # The stamp of the latest frame that showed anything.
        self.replaced_epochs: deque[int] = deque(maxlen=8)
        self.gate, self._gaps, self._motion = StampGate(), deque([0.0], maxlen=3), ReportedMotion()

    @property
    def stamp_ns(self) -> int:
        return self.view.stamp_ns

    @property
    def elapsed(self) -> float:
        """The seconds between its last two frames."""
        return self._gaps[-1]

    def take(self, view: View) -> View:
        """Returns the view with a motion and with its surfaces marked, which bare relations do not have."""
        if (motion := view.motion) is None:
            motion = self._motion.of(None, {track.id: np.array(track.box) for track in view.objects})
        self.showed_ns = self.showed_ns if view.blindness else view.stamp_ns
        self._gaps.append(0.0 if self.stamp_ns == NEVER else (view.stamp_ns - self.stamp_ns) / SECOND)
        tracks = tuple(fast_replace(t, is_surface=True) if is_surface(t.label) else t for t in view.objects)
        self.view = replace(view, objects=tracks, motion=STILL if np.array_equal(motion, STILL) else motion)
        return self.view

    def view_memory(self, settings: WorldSettings) -> float:
        """Seconds for which a frame stays current. A slow camera's last longer; one pause does not make it slow."""
        return min(max(settings.view_memory, 2 * statistics.median(self._gaps)), settings.memory)

    def is_live(self, now: int, settings: WorldSettings) -> bool:
        return now - self.stamp_ns <= self.view_memory(settings) * SECOND


_SILENT = "the camera or its detector has stopped sending"


class Cameras:
    def __init__(self) -> None:
        self.cameras: dict[str, Camera] = {}
        self.main: str | None = None  # whose viewpoint left, right, front and behind refer to

    @property
    def latest_ns(self) -> int:
        return max((source.stamp_ns for source in self.cameras.values()), default=NEVER)

    @property
    def showed_ns(self) -> int:
        return max((source.showed_ns for source in self.cameras.values()), default=NEVER)

    def blindness(self, now: int, settings: WorldSettings) -> tuple[str, ...]:
        """Why each camera that shows nothing of the present does not."""
        causes = {
            name: source.view.blindness if source.is_live(now, settings) else _SILENT
            for name, source in self.cameras.items()
        }
        return tuple(f"{cause} ({name})" if len(causes) > 1 else cause for name, cause in causes.items() if cause)

    def break_before(self, view: View, arrival_ns: int | None, settings: WorldSettings, shared_frame: bool) -> str:
        """Why this frame cannot continue the state; empty if it can. Raises FactError for a frame to leave out."""
        source = self.cameras.get(view.frame_id)
        if source is None:
            return self._admit(view, settings, shared_frame)
        if view.epoch != source.epoch:
            return self._replace(source, view)
        verdict = source.gate.judge(view.stamp_ns, arrival_ns)
        if verdict is Stamp.ODD:
            raise FactError("a frame's stamp is out of step with those before it")
        has_jumped = verdict is not Stamp.GOOD and (
            verdict is Stamp.JUMPED or source.stamp_ns - view.stamp_ns > _CATCH_UP_NS
        )
        return TIME_JUMP if has_jumped else ""

    def start_over(self, view: View) -> None:
        """Keep only this frame's camera, as a new stream."""
        old = self.cameras.get(view.frame_id)
        self.cameras, self.main = {view.frame_id: Camera(view.epoch)}, None
        self.cameras[view.frame_id].replaced_epochs.extend(old.replaced_epochs if old else ())
        self.cameras[view.frame_id].gate.judge(view.stamp_ns)

    def choose_main(self, camera: str, now: int, settings: WorldSettings) -> None:
        """The first camera stays the main one while it sends."""
        if not (self.main in self.cameras and self.cameras[self.main].is_live(now, settings)):
            self.main = camera

    def current_stamps(self, now: int, settings: WorldSettings) -> set[int]:
        return {source.stamp_ns for source in self.cameras.values() if source.is_live(now, settings)}

    def _admit(self, view: View, settings: WorldSettings, shared_frame: bool) -> str:
        silent = [
            name for name, s in self.cameras.items() if abs(view.stamp_ns - s.stamp_ns) > settings.memory * SECOND
        ]
        if self.cameras and not shared_frame:
            if silent:
                return f"camera {view.frame_id!r} took over from {self.main!r}"
            raise FactError(
                f"relations from camera {view.frame_id!r} are ignored, as this fact_node serves {self.main!r}; "
                "set fixed_frame to join several cameras, or run one fact_node for each, with its own name_prefix"
            )
        if len(self.cameras) >= MAX_CAMERAS:
            if not silent:
                raise FactError(f"camera {view.frame_id!r} is ignored, as {MAX_CAMERAS} cameras are the limit")
            del self.cameras[silent[0]]
        self.cameras[view.frame_id] = Camera(view.epoch)
        return ""

    def _replace(self, source: Camera, view: View) -> str:
        if view.epoch in source.replaced_epochs and abs(view.stamp_ns - source.stamp_ns) <= 2 * SECOND:
            raise FactError(
                f"two relation_nodes send camera {view.frame_id!r}, and the older one is ignored; "
                "stop one, or give each camera its own frame_id"
            )
        source.replaced_epochs.append(source.epoch)
        source.epoch = view.epoch
        if view.stamp_ns < source.stamp_ns - JITTER_NS:
            return TIME_JUMP
        return ""
