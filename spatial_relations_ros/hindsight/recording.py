"""What the first pass over a recording leaves for the second: its labelled things, and some of its pictures."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import STILL, warped
from ..core.view import View
from ..seeing.picture import Picture
from ..world.objects import WorldObject

_MAX_FRAMES, _MAX_MOMENTS = 48, 4000  # Beyond these, every other one goes, so memory does not grow with the length.
_LAST_FRAMES = 24
_STEADY = 0.06  # The share of the frame by which a fixed camera may seem to move.


@dataclass(frozen=True)
class Sighting:
    seconds: float
    name: str
    label: str
    box: np.ndarray
    is_measured: bool
    is_touched: bool
    logit: float  # That it has the label, by its looks alone.
    rests_on_a_thing: bool = False  # With a name or without, but not on a table.


@dataclass(frozen=True, eq=False)
class Frame:
    seconds: float
    rgb: np.ndarray

    def picture(self) -> Picture:
        return Picture(self.rgb)


class Recording:
    def __init__(self) -> None:
        self.moments: list[dict[int, Sighting]] = []  # By the object's id.
        self.frames: list[Frame] = []  # Evenly spread, from the first on.
        self.last_frames: deque[Frame] = deque(maxlen=_LAST_FRAMES)
        self.is_fixed = True  # Whether the camera has stayed as it was.
        self._drift, self._gap = STILL, 0.25

    def add_frame(self, seconds: float, rgb: np.ndarray) -> None:
        frame = Frame(seconds, rgb)
        if len(self.last_frames) > 1 and self.last_frames[-1].seconds - self.last_frames[-2].seconds < 0.09:
            self.last_frames.pop()  # Ten a second are enough, and the newest is always kept.
        self.last_frames.append(frame)
        if not self.frames or seconds - self.frames[-1].seconds >= self._gap - 0.01:
            self.frames.append(frame)
        if len(self.frames) > _MAX_FRAMES:
            self.frames, self._gap = self.frames[::2], 2 * self._gap

    def add_view(
        self, seconds: float, view: View, owners: Mapping[str, WorldObject], logits: Mapping[str, float]
    ) -> None:
        """`owners` and `logits` go by the tracks' ids."""
        self._drift, whole = (
            (STILL if view.motion is None else view.motion) @ self._drift,
            np.array([0.0, 0, view.width, view.height]),
        )
        self.is_fixed &= bool(np.abs(warped(whole, self._drift) - whole).max() < _STEADY * whole.max())
        named = ((owners[track.id], track) for track in view.objects if track.id in owners and track.is_labelled)
        self.moments.append(
            {
                thing.id: Sighting(
                    seconds,
                    thing.name,
                    t.label,
                    np.array(t.box),
                    t.is_measured,
                    t.is_touched,
                    logits[t.id],
                    _rests_on_a_thing(thing),
                )
                for thing, t in named
                if t.id in logits
            }
        )
        if len(self.moments) > _MAX_MOMENTS:
            self.moments[1 : -_MAX_MOMENTS // 4] = self.moments[1 : -_MAX_MOMENTS // 4 : 2]

    def frame_at(self, seconds: float) -> Frame:
        return min(self.all_frames, key=lambda frame: abs(frame.seconds - seconds))

    @property
    def all_frames(self) -> list[Frame]:
        return [*(frame for frame in self.frames if frame.seconds < self.last_frames[0].seconds), *self.last_frames]


def _rests_on_a_thing(thing: WorldObject) -> bool:
    return bool(thing.parent.other and not thing.parent.other.track.is_surface)
