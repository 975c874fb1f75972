"""Recent frames that showed an object with no name yet. They are counted for it once it has one."""

from collections import deque
from dataclasses import dataclass, field

from ..core.scene import SECOND, Scene

_FRAMES, _SPAN_NS = 32, SECOND


@dataclass
class CountedFrame:
    scene: Scene
    elapsed: float  # seconds since the frame before
    counted: set[int] = field(default_factory=set)  # positions of the objects whose pairs are in the evidence


class Backlog:
    def __init__(self) -> None:
        self._frames: deque[CountedFrame] = deque(maxlen=_FRAMES)

    def keep_if_incomplete(self, frame: CountedFrame) -> None:
        if len(frame.counted) < len(frame.scene.objects):
            self._frames.append(frame)

    def recent(self, now: int) -> list[CountedFrame]:
        while self._frames and now - self._frames[0].scene.stamp_ns > _SPAN_NS:
            self._frames.popleft()
        return list(self._frames)
