"""The streams of frames from the robot's cameras."""

import statistics
from collections import deque

from ..core.errors import FactError
from ..core.scene import NEVER, SECOND, Cues, Scene
from ..io.stamps import Stamp, StampGate
from .settings import WorldSettings

MAX_CAMERAS = 16
TIME_JUMP = "time jumped back"
_CATCH_UP_NS = 2 * SECOND


class Camera:
    """One camera."""

    def __init__(self, epoch: int):
        self.epoch, self.stamp_ns = epoch, NEVER
        self.cues, self.showed_ns = Cues(), NEVER  # of its latest frame; the stamp of the latest that showed anything
        self.replaced_epochs: deque[int] = deque(maxlen=8)
        self.gate, self._gaps = StampGate(), deque([0.0], maxlen=3)

    def take(self, scene: Scene) -> float:
        """Returns the seconds since the frame before."""
        stamp_ns, self.cues = scene.stamp_ns, scene.cues
        self.showed_ns = self.showed_ns if scene.cues.blind else stamp_ns
        elapsed = 0.0 if self.stamp_ns == NEVER else (stamp_ns - self.stamp_ns) / SECOND
        self.stamp_ns = stamp_ns
        self._gaps.append(elapsed)
        return elapsed

    def view_memory(self, settings: WorldSettings) -> float:
        """Seconds for which a frame stays current. A slow camera's last longer; one pause does not make it slow."""
        return min(max(settings.view_memory, 2 * statistics.median(self._gaps)), settings.memory)

    def is_live(self, now: int, settings: WorldSettings) -> bool:
        return now - self.stamp_ns <= self.view_memory(settings) * SECOND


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
            name: source.cues.blind if source.is_live(now, settings) else "the camera has stopped sending"
            for name, source in self.cameras.items()
        }
        return tuple(f"{cause} ({name})" if len(causes) > 1 else cause for name, cause in causes.items() if cause)

    def break_before(self, scene: Scene, arrival_ns: int | None, settings: WorldSettings, shared_frame: bool) -> str:
        """Why this frame cannot continue the state; empty if it can. Raises FactError for a frame to leave out."""
        source = self.cameras.get(scene.frame_id)
        if source is None:
            return self._admit(scene, settings, shared_frame)
        if scene.epoch != source.epoch:
            return self._replace(source, scene)
        verdict = source.gate.judge(scene.stamp_ns, arrival_ns)
        if verdict is Stamp.ODD:
            raise FactError("a frame's stamp is out of step with those before it")
        has_jumped = verdict is not Stamp.GOOD and (
            verdict is Stamp.JUMPED or source.stamp_ns - scene.stamp_ns > _CATCH_UP_NS
        )
        return TIME_JUMP if has_jumped else ""

    def start_over(self, scene: Scene) -> None:
        """Keep only this frame's camera, as a new stream."""
        old = self.cameras.get(scene.frame_id)
        self.cameras, self.main = {scene.frame_id: Camera(scene.epoch)}, None
        self.cameras[scene.frame_id].replaced_epochs.extend(old.replaced_epochs if old else ())
        self.cameras[scene.frame_id].gate.judge(scene.stamp_ns)

    def choose_main(self, camera: str, now: int, settings: WorldSettings) -> bool:
        """The first camera stays the main one while it sends. Returns whether that changed."""
        if self.main == camera or (self.main in self.cameras and self.cameras[self.main].is_live(now, settings)):
            return False
        self.main = camera
        return True

    def current_stamps(self, now: int, settings: WorldSettings) -> set[int]:
        return {source.stamp_ns for source in self.cameras.values() if source.is_live(now, settings)}

    def _admit(self, scene: Scene, settings: WorldSettings, shared_frame: bool) -> str:
        silent = [
            name for name, s in self.cameras.items() if abs(scene.stamp_ns - s.stamp_ns) > settings.memory * SECOND
        ]
        if self.cameras and not shared_frame:
            if silent:
                return f"camera {scene.frame_id!r} took over from {self.main!r}"
            raise FactError(
                f"relations from camera {scene.frame_id!r} are ignored, as this fact_node serves {self.main!r}; "
                "set fixed_frame to join several cameras, or run one fact_node for each, with its own name_prefix"
            )
        if len(self.cameras) >= MAX_CAMERAS:
            if not silent:
                raise FactError(f"camera {scene.frame_id!r} is ignored, as {MAX_CAMERAS} cameras are the limit")
            del self.cameras[silent[0]]
        self.cameras[scene.frame_id] = Camera(scene.epoch)
        return ""

    def _replace(self, source: Camera, scene: Scene) -> str:
        if scene.epoch in source.replaced_epochs and abs(scene.stamp_ns - source.stamp_ns) <= 2 * SECOND:
            raise FactError(
                f"two relation_nodes send camera {scene.frame_id!r}, and the older one is ignored; "
                "stop one, or give each camera its own frame_id"
            )
        source.replaced_epochs.append(source.epoch)
        source.epoch = scene.epoch
        if scene.stamp_ns < source.stamp_ns - SECOND // 10:
            return TIME_JUMP
        return ""
