"""A fresh look at a recording's last picture, which owes nothing to what tracking got wrong on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import iou
from ..core.names import plain_label
from ..core.predicates import columns
from ..core.scene import SceneObject, boxes_of
from ..io.rotation import upright_objects
from ..models.predictor import Predictor
from ..models.siglip.checker import Checker
from .recording import Recording
from .things import Thing

_UNLIKE, _ALIKE = 0.7, 0.82  # Cosines between a thing's first crop and its last.


@dataclass(frozen=True)
class LastLook:
    confidence: float = 0.0  # That it has found the two things again.
    resting: float = 0.0  # The probability that the one is on or in the other.
    subject: np.ndarray | None = None  # Its box.


@dataclass(frozen=True)
class LastPicture:
    recording: Recording
    found: Sequence[SceneObject]  # Its labelled things, likeliest first.
    rotation: int
    checker: Checker
    predictor: Predictor

    def look(self, subject: Thing, target: Thing) -> LastLook:
        rgb, first, place = self.recording.last_frames[-1].rgb, subject.sightings[0], target.sightings[0]
        subjects, targets = (
            [o for o in self.found if plain_label(o.label) == plain_label(s.label)] for s in (first, place)
        )
        if self.recording.is_fixed:  # A target may be hard to name once it is loaded, and has seldom moved.
            near = [item for item in targets if iou(np.array(item.box), place.box) > 0.3]
            targets = near or [SceneObject("", place.label, tuple(place.box.tolist()), 0.8)]
        if not (subjects and targets):
            return LastLook()
        crop = self.checker.embed(self.recording.frame_at(first.seconds).rgb, first.box[None])[0]
        chances = np.interp(self.checker.embed(rgb, boxes_of(subjects)) @ crop, (_UNLIKE, _ALIKE), (0, 1))
        chances *= [item.score for item in subjects]
        pair = [subjects[int(chances.argmax())], targets[0]]
        if pair[0] is pair[1] or not chances.max():
            return LastLook()
        turned, things = upright_objects(rgb, pair, self.rotation)
        prediction = self.predictor.predict(turned, boxes_of(things), labels=[item.label for item in things])
        planes = [column for name, column in columns(prediction.meanings).items() if name in ("on", "in")]
        resting = min(float(prediction.probabilities[0, 1, planes].sum()), 1.0)
        return LastLook(float(chances.max()) * pair[1].score, resting, np.array(pair[0].box))
