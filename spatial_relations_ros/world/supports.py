"""What a thing rests on or in, where the relation model cannot tell: by its label, or by what has been moved."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..core.geometry.boxes import areas, centre, extent, iou, quarter_turns, share_inside, shared_areas, sides
from ..core.geometry.space import as_arrays, gaps
from ..core.predicates import columns
from ..core.scene import SECOND, boxes_of
from ..core.view import View
from ..labels.kinds import can_contain, is_lid, is_open
from .movement import Path
from .objects import Link, WorldObject

_MOST_OVERHANG = 3  # times the area of a container's box that the box of a thing in it may have
_ENCLOSED = 0.85  # share of a thing's box that lies in its open container's
_DROP = 0.25  # metres from which a thing is let fall
_MIDDLE, _WITHIN = 0.2, 0.9  # shares of a container's width, and of a thing's box
_SEEN_THROUGH = 0.65  # the probability that such an `in` is given
_FILLS = 0.75  # share of a container's box from which a thing is too large to vanish in it
_ELSEWHERE = 0.3  # overlap with its earlier box, under which a thing has really been moved
_RIM = 0.1  # share of a container's width, at each side, over which nothing falls in


def container_under(
    thing: WorldObject,
    path: Path,
    seen: Sequence[WorldObject],
    view: View,
    labels: Collection[str],
    min_passing_box_sizes: float,
    max_drop_box_sizes: float,
) -> WorldObject | None:
    """The smallest one over whose opening the object was last seen, unless it came from there or was passing by."""

    def upright(*boxes: np.ndarray) -> np.ndarray:
        return quarter_turns(np.array(boxes), (view.width, view.height), view.rotation)

    if path.origin is None or is_lid(thing.label):
        return None
    origin, before, last = upright(path.origin, path.boxes[0][1], path.boxes[-1][1])
    across, down = centre(last) - centre(before)
    if abs(across) > max(2 * down, min_passing_box_sizes * extent(last)):
        return None
    fitting = []
    for other in (other for other in seen if other.is_sure and not other.track.is_surface):
        (box,), is_container = upright(other.box), other.has_contained or can_contain(other.label, labels)
        # A word that does not say whether it can contain needs the thing to have vanished well within it.
        is_plausible = is_container or (is_container is None and share_inside(last, box) > 0.5)
        can_hide = areas(origin) < _FILLS * areas(box) and share_inside(origin, box) < 0.5
        if is_plausible and can_hide and _is_over(last, box, max_drop_box_sizes) and _is_near(thing, other):
            fitting.append(((not other.name, not is_container), float(areas(box)), other))
    return min(fitting, key=lambda entry: entry[:2])[2] if fitting else None


def _is_over(box: np.ndarray, container: np.ndarray, max_drop_box_sizes: float) -> bool:
    """What passes behind a container is last seen beside it. What goes in is last seen within its width."""
    (x, y), (width, _) = centre(box), sides(container)
    within = container[0] + _RIM * width < x < container[2] - _RIM * width
    is_low = box[3] > container[1] - max_drop_box_sizes * sides(box)[1]
    return bool(within and is_low and y < container[3] and areas(box) < areas(container))


def _is_near(thing: WorldObject, container: WorldObject) -> bool:
    if not (thing.track.place and container.place):
        return True
    apart = gaps(*as_arrays([thing.track.place, container.place]))[0, 1]
    return bool(apart[:2].max() < 0.02 and apart[2] < _DROP)


def with_likely_supports(view: View, seen: Sequence[WorldObject], containers: Collection[str]) -> View:
    """`seen` has the object of each track."""
    column = columns(view.prediction.meanings)
    if not (seen and "on" in column and "in" in column):
        return view
    probabilities, holds = view.prediction.probabilities.copy(), view.prediction.holds.copy()
    view = replace(view, prediction=replace(view.prediction, probabilities=probabilities, holds=holds))
    _settle_on_or_in(view, column["on"], column["in"], containers)
    _keep_unmoved(view, seen, column["on"])
    _see_through(view, seen, column["on"], column["in"], containers)
    return view


def _settle_on_or_in(view: View, on: int, inside: int, containers: Collection[str]) -> None:
    """The model sees that a thing rests on or in another better than which of the two. Labels often settle that."""
    boxes, labels = boxes_of(view.objects), [track.label for track in view.objects]
    sizes, is_surface = areas(boxes), np.array([track.is_surface for track in view.objects])
    fits_as_lid = np.array(list(map(is_lid, labels)))[:, None] & (sizes[:, None] > 0.25 * sizes)
    only_on = fits_as_lid | is_surface | np.array([can_contain(label, containers) is False for label in labels])
    is_within = (shared_areas(boxes, boxes) > _ENCLOSED * sizes[:, None]) & (sizes[:, None] < 0.5 * sizes)
    only_in = ~only_on & is_within & np.array(list(map(is_open, labels)))
    never = is_surface[:, None] & ~is_surface
    for values in (view.prediction.probabilities, view.prediction.holds):
        for pairs, right, wrong in ((only_on, on, inside), (only_in, inside, on)):
            values[pairs, right] = np.maximum(values[pairs, right], values[pairs, wrong])
            values[pairs, wrong] *= False  # Multiplying keeps the NaN of a pair that was not asked about.
        values[never, on] *= False
        values[never | (sizes[:, None] > _MOST_OVERHANG * sizes), inside] *= False


def _keep_unmoved(view: View, seen: Sequence[WorldObject], on: int) -> None:
    """A thing that has not moved cannot rest on one that was brought there later. That one only stands before it."""
    probabilities, holds = view.prediction.probabilities, view.prediction.holds
    for row, column in np.argwhere(holds[..., on]).tolist():
        thing, own, theirs = seen[row], seen[row].path, seen[column].path
        if not (own and theirs and theirs.origin is not None) or thing.parent.other is seen[column]:
            continue
        if theirs.carried_ns > own.away_ns + SECOND and iou(seen[column].box, theirs.origin) < _ELSEWHERE:
            # The answer says that the thing rests, and errs only in naming what on.
            if thing.parent.link is Link.ON and thing.parent.other in seen:
                support = seen.index(thing.parent.other)
                probabilities[row, support, on], holds[row, support, on] = probabilities[row, column, on], True
            probabilities[row, column, on], holds[row, column, on] = 0, False


def _see_through(view: View, seen: Sequence[WorldObject], on: int, inside: int, containers: Collection[str]) -> None:
    """A thing that was carried to the middle of a container's box, and seems to stand on the table there, is in it.

    Before the container it would stand lower in the picture, and behind it hidden. So the container is see-through.
    """
    probabilities, holds = view.prediction.probabilities, view.prediction.holds
    boxes = quarter_turns(boxes_of(view.objects), (view.width, view.height), view.rotation)
    is_surface = np.array([track.is_surface for track in view.objects])
    is_named = np.array([bool(thing.name) for thing in seen])
    for row in (row for row, thing in enumerate(seen) if thing.was_carried):
        supports = holds[row, :, on] | holds[row, :, inside]
        if not supports.any() or (supports & is_named & ~is_surface).any():
            continue
        for other in np.flatnonzero(is_named).tolist():
            box, outer = boxes[row], boxes[other]
            is_central = abs(centre(box)[0] - centre(outer)[0]) < _MIDDLE * sides(outer)[0]
            is_within = share_inside(box, outer) > _WITHIN and box[3] < outer[3] and areas(box) < areas(outer) / 2
            if is_central and is_within and can_contain(seen[other].label, containers) is not False:
                for values, true in ((probabilities, _SEEN_THROUGH), (holds, True)):
                    values[row, :, on] *= False
                    values[row, other, inside] = true
