"""The cues to whether one thing ended on or in another. Each is from 0 to 1, and is weighed in `verdicts`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.geometry.boxes import areas, around, centre, extent, iou, share_inside, sides
from ..labels.kinds import can_contain
from ..seeing.picture import Picture, alike, colour_bins, histogram, middle_weights
from .last_look import LastLook
from .recording import Frame, Recording
from .things import Thing

_PATCH, _REGION = (12, 12), (32, 32)
_SAME = 0.7  # The share of a patch's pixels that are alike if it shows the same.
_ARRIVED = 0.35  # Its own sizes from where a thing ends, within which it has arrived.
_RELEASE_S = 0.5  # From its arrival until a gripper has opened.


@dataclass(frozen=True)
class Cues:
    stated: float = 0.0  # The facts say that it does, once the last picture has been held.
    denied: float = 0.0  # They say that it does not.
    shown: float = 0.0  # A fresh look at the last picture finds both things, and the one resting on the other.
    shown_apart: float = 0.0  # It finds them otherwise.
    at_home: float = 0.0  # The subject is still where it began.
    target_unchanged: float = 0.0
    target_gained: float = 0.0  # The target has newly got the subject's colours.
    vanished_over: float = 0.0  # The subject was carried over a container, and not seen again.
    ends_away: float = 0.0  # It was last seen clear of the target.
    touched: float = 0.0  # An arm is with it at the end.
    still: float = 0.0  # It has lain still for long.
    parted: float = 0.0  # What was round it has moved while it has not.
    at_the_lens: float = 0.0  # A wrist camera is still as near to it as it ever was.

    @property
    def show_it(self) -> bool:
        """Whether the end shows the relation at all. The other cues only make it more or less likely."""
        return bool((self.stated and not self.ends_away) or self.shown > 0.4 or self.vanished_over)


def cues_of(
    subject: Thing | None, target: Thing, recording: Recording, stated: tuple[bool | None, bool | None], look: LastLook
) -> Cues:
    """`stated` is what the facts said at the start and at the end."""
    first, last = recording.frames[0].picture(), recording.last_frames[-1].picture()
    is_task = stated[0] is not True and recording.is_fixed  # The first and the last picture can be compared.
    region = _over(target.sightings[0].box, subject.sightings[0].box if subject else np.zeros(4))
    home = subject.sightings[0].box if subject else np.zeros(4)
    cues = {
        "stated": stated[1] is True,
        "denied": stated[1] is False,
        "shown": look.confidence * look.resting,
        "shown_apart": look.confidence * (1 - look.resting),
        "target_unchanged": is_task and is_unchanged(target.sightings[0].box, first, last, home if subject else None),
    }
    if subject:
        end, start = subject.sightings[-1], recording.frame_at(subject.sightings[0].seconds).picture()
        lying = end.box if subject.is_seen_at_end else look.subject if look.confidence > 0.5 else None
        was_carried = np.linalg.norm(centre(end.box) - centre(home)) > extent(home)
        is_over = _is_over(end.box, target.sightings[0 if recording.is_fixed else -1].box, home)
        is_deep = can_contain(target.sightings[0].label) is not False
        still_s, parted = _stillness(lying, recording.all_frames) if lying is not None else (0.0, 0.0)
        largest = max(extent(each.box) for each in subject.sightings)
        cues |= {
            "at_home": is_task and _likeness(start, last, home) > _SAME and not (is_over and not was_carried),
            "target_gained": _gained(home, region, start, first, last) if is_task else 0.0,
            "vanished_over": not subject.is_seen_at_end and was_carried and is_over and is_deep,
            "ends_away": not is_over,
            "touched": subject.is_seen_at_end and end.is_touched,
            "still": min(still_s / 1.5, 1) if recording.is_fixed else 0.0,
            "parted": parted,
            "at_the_lens": not recording.is_fixed and extent(end.box) > max(0.8 * largest, 2 * extent(home)),
        }
    return Cues(**{name: float(value) for name, value in cues.items()})


def is_unchanged(box: np.ndarray, first: Picture, last: Picture, load: np.ndarray | None = None) -> bool:
    """Whether less of it has changed than even a part of the load would cover."""
    changed = float((alike(first.cut(box, _REGION), last.cut(box, _REGION)) < 0.5).mean())
    return changed < (0.02 if load is None else min(0.2 * float(areas(load) / areas(box)), 0.1))


def arrival(thing: Thing, recording: Recording) -> float:
    """When it was let go where it ends."""
    seen, end, last = thing.sightings, thing.sightings[-1], recording.last_frames[-1]
    largest = max(extent(each.box) for each in seen)
    if not recording.is_fixed and largest > 2 * extent(end.box):  # A wrist camera is nearest while it holds a thing.
        return max(each.seconds for each in seen if extent(each.box) > max(0.6 * largest, 1.5 * extent(end.box)))
    if not thing.is_seen_at_end:
        return end.seconds
    reach = _ARRIVED * max(extent(end.box), extent(seen[0].box))
    away = [each.seconds for each in seen if np.linalg.norm(centre(each.box) - centre(end.box)) > reach]
    if not away:
        return seen[0].seconds
    # A box may go on jumping between a thing's parts, while its place has long looked as it does at the end.
    first, final = recording.frames[0].picture(), last.picture()
    frames = recording.all_frames if _likeness(first, final, end.box) < _SAME else ()
    looks_so = (frame.seconds for frame in frames if _likeness(frame.picture(), final, end.box) > _SAME + 0.1)
    arrived = min(
        next(each.seconds for each in seen if each.seconds > max(away) or each is end), next(looks_so, np.inf)
    )
    return min(arrived + _RELEASE_S, last.seconds)


def departure(thing: Thing, before: float) -> float:
    """When it left the place where it began."""
    home = thing.sightings[0]
    return max(
        each.seconds
        for each in thing.sightings
        if each is home or (each.seconds < before and iou(each.box, home.box) > 0.6)
    )


def _likeness(first: Picture, second: Picture, box: np.ndarray) -> float:
    return float(np.average(alike(first.cut(box, _PATCH), second.cut(box, _PATCH)), weights=middle_weights(_PATCH)))


def _over(target: np.ndarray, load: np.ndarray) -> np.ndarray:
    """The target's box, with room above it for the load."""
    return target - [0, 0.7 * sides(load)[1], 0, 0]


def _is_over(box: np.ndarray, target: np.ndarray, load: np.ndarray) -> bool:
    reach = target - [0, 1.5 * sides(load).max(), 0, 0]
    return bool(share_inside(box, reach) > 0.4 or share_inside(target, box) > 0.4)


def _gained(home: np.ndarray, region: np.ndarray, start: Picture, first: Picture, last: Picture) -> float:
    """The area that has newly got the subject's colours, as a share of a third of the subject's."""
    own = histogram(start.cut(home, _PATCH), middle_weights(_PATCH))
    ground = histogram(start.cut(around(centre(home), 2.5 * sides(home)), _REGION), 1.2 - middle_weights(_REGION))
    before, after = first.cut(region, _REGION), last.cut(region, _REGION)
    is_its = (own > 2 * ground + 0.005)[colour_bins(after)] & (alike(before, after) < 0.5)
    return min(float(is_its.mean() * areas(region) / areas(home)) * 3, 1.0)


def _stillness(box: np.ndarray, frames: Sequence[Frame]) -> tuple[float, float]:
    """For how many seconds the thing has lain as at the end, and how much has changed round it in that time."""
    last, since, wide = frames[-1].picture(), frames[-1], around(centre(box), sides(box) + 1.5 * extent(box))
    for frame in frames[-2::-1]:
        if frames[-1].seconds - frame.seconds > 2 or _likeness(frame.picture(), last, box) < 0.7:
            break
        since = frame
    changed = float((alike(since.picture().cut(wide, _REGION), last.cut(wide, _REGION)) < 0.5).mean())
    return frames[-1].seconds - since.seconds, min(changed / 0.15, 1.0)
