"""Whether time jumped, as when a bag loops or a simulator resets. Every part of the chain asks here."""

from enum import Enum, auto

from .scene import SECOND

JITTER_NS = SECOND // 10  # Stamps may be out of order by this much.
_NUDGE_NS = SECOND // 2  # A computer may set its own clock back by this much.
_LASTING_FRAMES, _LASTING_NS = 4, SECOND
_AHEAD_NS = SECOND


def has_jumped_back(before_ns: int, now_ns: int) -> bool:
    """For a clock that is trusted. A camera's stamps are not, and go through a `StampGate`."""
    return now_ns < before_ns - _NUDGE_NS


class Stamp(Enum):
    GOOD = auto()
    ODD = auto()  # wrong, or the start of a jump; the next stamps will tell
    JUMPED = auto()  # time went back, and has stayed there
    RETURNED = auto()  # the stamp before this one was too far ahead


class StampGate:
    """Tells one bad stamp from a jump, after which the stamps go on from where they landed."""

    def __init__(self) -> None:
        self._last: int | None = None
        self._before_last = self._last_arrival = 0
        self._odd: list[int] = []

    def judge(self, stamp_ns: int, arrival_ns: int | None = None) -> Stamp:
        """With the time of arrival, a stamp that runs ahead is also caught, before it does any harm."""
        verdict = self._verdict(stamp_ns, arrival_ns)
        if verdict is not Stamp.ODD:
            self._before_last = self._last if verdict is Stamp.GOOD and self._last else stamp_ns
            self._last, self._last_arrival, self._odd = stamp_ns, arrival_ns or 0, []
        return verdict

    def _verdict(self, stamp: int, arrival: int | None) -> Stamp:
        if self._last is None:
            return Stamp.GOOD
        is_back = stamp < self._last - JITTER_NS
        is_ahead = arrival is not None and stamp - self._last > max(arrival - self._last_arrival, 0) + _AHEAD_NS
        if is_back and stamp > self._before_last:
            return Stamp.RETURNED
        if not is_back and not is_ahead:
            return Stamp.GOOD
        continues = bool(self._odd) and stamp >= self._odd[-1] and (self._odd[-1] < self._last) == is_back
        self._odd = [*self._odd, stamp] if continues else [stamp]
        if is_ahead:
            return Stamp.GOOD if continues else Stamp.ODD
        lasts = len(self._odd) >= _LASTING_FRAMES or (self._odd[0] and stamp - self._odd[0] >= _LASTING_NS)
        return Stamp.JUMPED if lasts else Stamp.ODD
