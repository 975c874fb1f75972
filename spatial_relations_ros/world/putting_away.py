"""Which container a carried object vanished into. It must be inferred, as no image shows it inside."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from ..core.geometry.boxes import areas, centre, extent, quarter_turns, share_inside, sides
from ..core.geometry.space import as_arrays, gaps
from ..core.predicates import columns
from ..core.scene import Scene, boxes_of
from .containers import can_contain, is_lid, is_surface
from .movement import Path
from .numbers import Numbers
from .objects import WorldObject

_DROP = 0.25  # metres from which a thing is let fall
_MIDDLE, _WITHIN = 0.2, 0.9  # shares of a container's width, and of a thing's box
_SEEN_THROUGH = 0.6  # the probability that such an `in` is given
_FILLS = 0.75  # share of a container's box from which a thing is too large to vanish in it
_RIM = 0.1  # share of a container's width, at each side, over which nothing falls in


def container_under(
    thing: WorldObject, path: Path, seen: Iterable[WorldObject], scene: Scene, labels: Collection[str], numbers: Numbers
) -> WorldObject | None:
    """The smallest one over whose opening the object was last seen, unless it came from there or was passing by."""

    def upright(*boxes: np.ndarray) -> np.ndarray:
        return quarter_turns(np.array(boxes), (scene.width, scene.height), scene.rotation)

    if path.origin is None or is_lid(thing.label):
        return None
    origin, before, last = upright(path.origin, path.boxes[0][1], path.boxes[-1][1])
    across, down = centre(last) - centre(before)
    if abs(across) > max(2 * down, numbers.passing * extent(last)):
        return None
    fitting = []
    for other in seen:
        (box,), is_container = upright(other.box), other.has_contained or can_contain(other.label, labels)
        # A word that does not say whether it can contain needs the thing to have vanished well within it.
        is_plausible = is_container or (is_container is None and share_inside(last, box) > 0.5)
        can_hide = areas(origin) < _FILLS * areas(box) and share_inside(origin, box) < 0.5
        if is_plausible and can_hide and _is_over(last, box, numbers) and _is_near(thing, other):
            fitting.append((not is_container, float(areas(box)), other))
    return min(fitting, key=lambda entry: entry[:2])[2] if fitting else None


def _is_over(box: np.ndarray, container: np.ndarray, numbers: Numbers) -> bool:
    """What passes behind a container is last seen beside it. What goes in is last seen within its width."""
    (x, y), (width, _) = centre(box), sides(container)
    within = container[0] + _RIM * width < x < container[2] - _RIM * width
    is_low = box[3] > container[1] - numbers.over * sides(box)[1]
    return bool(within and is_low and y < container[3] and areas(box) < areas(container))


def _is_near(thing: WorldObject, container: WorldObject) -> bool:
    if not (thing.sighting.place and container.place):
        return True
    apart = gaps(*as_arrays([thing.sighting.place, container.place]))[0, 1]
    return bool(apart[:2].max() < 0.02 and apart[2] < _DROP)


def seen_through(scene: Scene, named: dict[int, WorldObject], labels: Collection[str]) -> Scene:
    """A thing that was carried to the middle of a container's box, and seems to stand on the table there, is in it.

    Before the container it would stand lower in the picture, and behind it hidden. So the container is see-through.
    """
    column, moved = columns(scene.prediction.meanings), [n for n, thing in named.items() if thing.was_carried]
    if not (moved and "on" in column and "in" in column):
        return scene
    boxes = quarter_turns(boxes_of(scene.objects), (scene.width, scene.height), scene.rotation)
    probabilities, holds = scene.prediction.probabilities.copy(), scene.prediction.holds.copy()
    surfaces = np.array([is_surface(item.label) for item in scene.objects])
    for n in moved:
        if (
            not (supports := holds[n, :, column["on"]] | holds[n, :, column["in"]]).any()
            or (supports & ~surfaces).any()
        ):
            continue
        for other, container in named.items():
            box, outer = boxes[n], boxes[other]
            is_central = abs(centre(box)[0] - centre(outer)[0]) < _MIDDLE * sides(outer)[0]
            is_within = share_inside(box, outer) > _WITHIN and box[3] < outer[3] and areas(box) < areas(outer) / 2
            if is_central and is_within and can_contain(container.label, labels) is not False:
                for values, true in ((probabilities, _SEEN_THROUGH), (holds, True)):
                    values[n, :, column["on"]], values[n, other, column["in"]] = 0, true
    return replace(scene, prediction=replace(scene.prediction, probabilities=probabilities, holds=holds))
