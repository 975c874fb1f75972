"""What the images show of an object's top and of its underside, whichever other objects are in the state.

`clear` and `loose` rest on this, so that a missing object leaves alone the things that it had nothing to do with.
"""

from dataclasses import dataclass

import numpy as np

from ..core.predicates import UNKNOWN, columns
from ..core.scene import Scene
from .consistency import IN, ON
from .model import FALSE, TRUE


@dataclass
class Side:
    """Whether it is free of anything that the facts do not yet account for, such as a thing with no name."""

    free: int = UNKNOWN
    shown_free: int = UNKNOWN  # of anything at all, in the latest image of the object
    _frames_touched: int = 0

    def note(self, touched: bool, unexplained: bool) -> None:
        self.shown_free = FALSE if touched else TRUE
        self._frames_touched = self._frames_touched + 1 if unexplained else 0
        if self._frames_touched != 1:  # one frame is not believed
            self.free = FALSE if unexplained else TRUE


@dataclass
class Surroundings:
    top: Side
    underside: Side

    @classmethod
    def unknown(cls) -> "Surroundings":
        return cls(Side(), Side())


def note_contacts(scene: Scene, sides: dict[int, Surroundings], beliefs: np.ndarray) -> None:
    """`sides` are by position in the scene, and `beliefs` are (n, n, BASE) among those objects, in that order."""
    column, named = columns(scene.prediction.meanings), list(sides)
    if "on" not in column:
        return
    touching, unexplained = {}, {}
    for name, plane in (("on", ON), ("in", IN)):
        holds = (
            scene.prediction.holds[..., column[name]] if name in column else np.zeros((len(scene.objects),) * 2, bool)
        )
        undecided = np.ones_like(holds)
        undecided[np.ix_(named, named)] = beliefs[..., plane] == UNKNOWN
        touching[name], unexplained[name] = holds, holds & undecided
    tops = np.column_stack([touching["on"].any(0), unexplained["on"].any(0)]).tolist()
    undersides = zip(*((each["on"] | each["in"]).any(1).tolist() for each in (touching, unexplained)), strict=True)
    for position, (top, underside) in enumerate(zip(tops, undersides, strict=True)):
        if position in sides:
            sides[position].top.note(*top)
            sides[position].underside.note(*underside)
