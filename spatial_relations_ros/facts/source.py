"""The stream of frames from one camera."""

import statistics
from collections import deque

from ..scene import JUMP_BACK_NS, SECOND, Scene
from .grid import NEVER
from .model import FactSettings


class Source:
    def __init__(self) -> None:
        self.epoch: int | None = None
        self.stamp_ns = NEVER  # of the latest frame
        self._gaps = deque([0.0], maxlen=3)

    def has_restarted(self, scene: Scene) -> bool:
        return self.epoch not in (None, scene.epoch) or scene.stamp_ns < self.stamp_ns - JUMP_BACK_NS

    def take(self, scene: Scene) -> float:
        """Returns the seconds since the frame before."""
        elapsed = 0.0 if self.epoch is None else (scene.stamp_ns - self.stamp_ns) / SECOND
        self.epoch, self.stamp_ns = scene.epoch, scene.stamp_ns
        self._gaps.append(elapsed)
        return elapsed

    def view_memory(self, settings: FactSettings) -> float:
        """Seconds for which a frame stays current. A slow camera's last longer; one pause does not make it slow."""
        return min(max(settings.view_memory, 2 * statistics.median(self._gaps)), settings.memory)

    def is_live(self, now: int, settings: FactSettings) -> bool:
        return now - self.stamp_ns <= self.view_memory(settings) * SECOND
