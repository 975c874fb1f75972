"""When the slow models run. It goes by stamps alone, so that a replay gets what a robot that keeps up would."""

import numpy as np

from ..core.scene import SECOND
from .picture import changed_cells

_LEAST_CHANGE = 3  # cells
_SLACK_NS = SECOND // 100


class Schedule:
    """A keyframe is the first frame of a period, counted from stamp zero, wherever the recording was started."""

    def __init__(self) -> None:
        self._keyframe: tuple[int, np.ndarray, object] | None = None  # its stamp, thumbnail and question
        self._frame_ns = 0
        self._period, self._number, self._starts_period = 0.0, 0, False

    def note_frame(self, stamp_ns: int, period: float) -> None:
        length = max(round(period * SECOND), 1)
        self._period, self._number = period, (stamp_ns + _SLACK_NS) // length
        self._starts_period = self._number != (self._frame_ns + _SLACK_NS) // length
        self._frame_ns = stamp_ns

    def note_keyframe(self, small: np.ndarray, question: object) -> None:
        self._keyframe = self._frame_ns, small, question

    def has_news(self, small: np.ndarray, question: object) -> bool:
        """Whether a keyframe could show anything that the last one did not."""
        if not self._keyframe or self._keyframe[2] != question:
            return True
        return bool(changed_cells(self._keyframe[1], small).sum() >= _LEAST_CHANGE)

    def has_waited(self, seconds: float) -> bool:
        return not self._keyframe or self._frame_ns - self._keyframe[0] >= seconds * SECOND - _SLACK_NS

    def is_due(self, question: object, periods: int, is_late: bool, is_aligned: bool) -> bool:
        """Models that are late already lose no more time by waiting for a period to start.

        Aligned keyframes are at whole multiples of `periods`, whichever frames were keyframes before.
        """
        if not self._keyframe or self._keyframe[2] != question:
            return True
        if is_aligned and periods > 1:
            return self._starts_period and not self._number % periods and self.has_waited(self._period * periods / 2)
        return (self._starts_period or is_late) and self.has_waited(self._period * periods)
