"""The camera's clock as seen from ours, so that facts age correctly even when the two disagree."""

from dataclasses import replace

from ..core.scene import SECOND
from ..core.view import View

_SAME_CLOCK_NS = 30 * SECOND
_ASSUMED_LATENCY_NS = SECOND
_DELAY_NS = 2 * SECOND


class StreamClock:
    def __init__(self) -> None:
        self.lag_ns = 0  # from the last image's stamp to its arrival
        self.delay_ns = 0  # the same, for an image that was held up on its way
        self._stamp_ns = self._delayed_since = 0

    def stamped(self, view: View, arrival_ns: int) -> View:
        """A camera that does not stamp its images gets the time of arrival."""
        return view if view.stamp_ns else replace(view, stamp_ns=arrival_ns)

    def note_stamp(self, stamp_ns: int, arrival_ns: int) -> None:
        if stamp_ns == self._stamp_ns:  # a repeated frame must not stop the clock
            return
        lag, was_in_step = arrival_ns - stamp_ns, self._stamp_ns and abs(self.lag_ns) < _DELAY_NS
        # Frames that piled up while some process stood still are old. Only a lag that lasts is a clock's offset.
        is_delayed = was_in_step and lag > self.lag_ns + _DELAY_NS
        self._stamp_ns, self._delayed_since = stamp_ns, (self._delayed_since or arrival_ns) if is_delayed else 0
        self.delay_ns = lag if is_delayed and arrival_ns - self._delayed_since < _DELAY_NS else 0
        if not self.delay_ns:
            self.lag_ns, self._delayed_since = lag, 0

    @property
    def agrees(self) -> bool:
        return abs(self.lag_ns) < _SAME_CLOCK_NS

    def stream_time(self, now_ns: int) -> int:
        """The stamp that a frame arriving now would have."""
        return now_ns - self.lag_ns

    def capture_time(self, now_ns: int) -> int:
        """The stamp that an image taken now would have, erring on the late side."""
        return now_ns - self.lag_ns + (max(self.lag_ns, 0) if self.agrees else _ASSUMED_LATENCY_NS)
