"""Objects that the user took out of the state. Their detections are ignored while the place looks the same."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import overlap, warped
from ..core.scene import Scene, SceneObject
from ..seeing.appearance import unlikeness
from .objects import WorldObject
from .places import separation
from .recognition import SAME_COLOURS

_KEPT, _SAME_BOX = 256, 0.5


@dataclass(eq=False)
class _Dismissal:
    sighting: SceneObject
    camera: str
    box: np.ndarray
    is_lasting: bool
    absent_seconds: float = 0.0

    def covers(self, item: SceneObject, camera: str) -> bool:
        own = self.sighting
        if item.label != own.label or unlikeness(item.appearance, own.appearance) >= SAME_COLOURS:
            return False
        if own.place and item.place:
            return separation(own.place, item.place) < 1
        return camera == self.camera and overlap(self.box, np.array(item.box)) > _SAME_BOX


class Dismissals:
    def __init__(self) -> None:
        self._all: deque[_Dismissal] = deque(maxlen=_KEPT)

    def add(self, thing: WorldObject, is_lasting: bool) -> None:
        """One that does not last ends once its place has been seen without it, so that a new thing can be put there."""
        self._all.append(_Dismissal(thing.sighting, thing.camera, thing.box, is_lasting))

    def keep_lasting(self) -> None:
        self._all = deque((each for each in self._all if each.is_lasting), _KEPT)

    def without(self, scene: Scene, elapsed: float, patience: float) -> Scene:
        dismissed = set()
        for each in list(self._all):
            if each.camera == scene.frame_id and scene.motion is not None:
                each.box = warped(each.box, scene.motion)
            found = [n for n, item in enumerate(scene.objects) if each.covers(item, scene.frame_id)]
            dismissed.update(found)
            if found:
                each.box, each.absent_seconds = np.array(scene.objects[found[0]].box), 0.0
            elif each.camera == scene.frame_id and not scene.cues.blind:
                each.absent_seconds += min(elapsed, 1)
            if each.absent_seconds > patience and not each.is_lasting:
                self._all.remove(each)
        return scene.only([n for n in range(len(scene.objects)) if n not in dismissed])
