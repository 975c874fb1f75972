"""The things of a whole recording: tracks are joined across their gaps, and each label is settled once."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from ..core.geometry.boxes import iou
from ..core.names import plain_label
from ..core.settings import setting
from .recording import Recording, Sighting


@dataclass(frozen=True)
class ThingNumbers:
    expected_logit: float = setting(
        1.8, "For a label's best thing, as a goal names it. More finds absent things.", (0, 6)
    )
    min_rival: float = setting(
        0.65, "Probability of a further thing with that label. Less takes look-alikes.", (0.3, 0.9)
    )
    rival_logits: float = setting(1.5, "By which it may fit worse than the best. More takes look-alikes.", (0.5, 6))


NUMBERS = ThingNumbers()


@dataclass
class Thing:
    sightings: list[Sighting] = field(default_factory=list)  # The measured ones, oldest first.
    probability: float = 0.0  # That it has its label.
    is_seen_at_end: bool = False

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.sightings if each.name))

    @property
    def name(self) -> str:
        return next(iter(self.names), self.sightings[0].label)

    @property
    def logit(self) -> float:
        """Each different look counts once, however long it lasted."""
        return float(np.mean(sorted({each.logit for each in self.sightings})[-3:]))


def things_called(label: str, recording: Recording) -> list[Thing]:
    """The likeliest first. Objects that were never seen apart at one time are one thing."""
    paths: dict[int, dict[int, Sighting]] = {}
    for number, moment in enumerate(recording.moments):
        for key, each in moment.items():
            if each.is_measured and plain_label(each.label) == plain_label(label):
                paths.setdefault(key, {})[number] = each
    joined: list[dict[int, Sighting]] = []
    for path in paths.values():
        if (earlier := next((other for other in joined if _may_be_one(other, path)), None)) is None:
            joined.append(path)
        else:
            earlier |= {number: each for number, each in path.items() if number not in earlier}
    things = [
        Thing([path[number] for number in sorted(path)], is_seen_at_end=len(recording.moments) - 1 in path)
        for path in joined
    ]
    # A thing that is there from the start was chosen among all the others, and a latecomer perhaps among few.
    things.sort(key=lambda thing: -thing.logit - (thing.sightings[0].seconds <= recording.frames[0].seconds))
    for number, thing in enumerate(things):
        thing.probability = float(expit(thing.logit + NUMBERS.expected_logit * (not number)))
    rivals = [
        t for t in things[1:] if t.probability >= NUMBERS.min_rival and t.logit > things[0].logit - NUMBERS.rival_logits
    ]
    return things[:1] + rivals


def _may_be_one(first: dict[int, Sighting], second: dict[int, Sighting]) -> bool:
    return all(iou(first[number].box, second[number].box) > 0.1 for number in first.keys() & second.keys())
