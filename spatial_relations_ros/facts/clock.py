"""The camera's clock as seen from ours, so that facts age correctly even when the two disagree."""

from dataclasses import replace

from ..scene import SECOND, Scene

_SAME_CLOCK_NS = 30 * SECOND
_ASSUMED_LATENCY_NS = SECOND


class StreamClock:
    def __init__(self) -> None:
        self.lag_ns = 0  # from the last image's stamp to its arrival
        self._stamp_ns = 0

    def stamped(self, scene: Scene, arrival_ns: int) -> Scene:
        """A camera that does not stamp its images gets the time of arrival."""
        return scene if scene.stamp_ns else replace(scene, stamp_ns=arrival_ns)

    def note(self, scene: Scene, arrival_ns: int) -> None:
        if scene.stamp_ns != self._stamp_ns:  # a repeated frame must not stop the clock
            self._stamp_ns, self.lag_ns = scene.stamp_ns, arrival_ns - scene.stamp_ns

    @property
    def agrees(self) -> bool:
        return abs(self.lag_ns) < _SAME_CLOCK_NS

    def stream_time(self, now_ns: int) -> int:
        """The stamp that a frame arriving now would have."""
        return now_ns - self.lag_ns

    def capture_time(self, now_ns: int) -> int:
        """The stamp that an image taken now would have, erring on the late side."""
        return now_ns - self.lag_ns + (max(self.lag_ns, 0) if self.agrees else _ASSUMED_LATENCY_NS)
