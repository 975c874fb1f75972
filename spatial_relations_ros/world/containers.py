"""Which container a carried object vanished into. It must be inferred, as no image shows it inside."""

from collections.abc import Collection, Iterable

import numpy as np

from ..core.geometry.boxes import areas, centre, extent, share_inside, sides
from ..core.geometry.space import as_arrays, gaps
from ..core.names import plain_label
from .identity import Identity
from .movement import Way

_PASSING = 0.6  # of its size, moved sideways in its last third of a second in view
_DROP = 0.25  # metres from which a thing is let fall


def is_container(label: str, containers: Collection[str]) -> bool:
    """`laundry basket` is a basket."""
    words = plain_label(label)
    return any(words == kind or words.endswith(f" {kind}") for kind in map(plain_label, containers))


def container_at(identity: Identity, way: Way, containers: Iterable[Identity]) -> Identity | None:
    """The smallest one over whose opening the object was last seen, unless it came from there or was passing by."""
    across, down = centre(way.last) - centre(way.shortly_before)
    if abs(across) > max(2 * down, _PASSING * extent(way.last)):
        return None
    boxes = {each: np.array(each.sighting.box) for each in containers if _is_near(identity, each)}
    fitting = [each for each, box in boxes.items() if _is_over(way.last, box) and share_inside(way.origin, box) < 0.5]
    return min(fitting, key=lambda each: areas(np.array(each.sighting.box)), default=None)


def _is_over(box: np.ndarray, container: np.ndarray) -> bool:
    """What passes behind a container is last seen beside it. What goes in is last seen within its width."""
    (x, y), (width, _) = centre(box), sides(container)
    within = container[0] + 0.1 * width < x < container[2] - 0.1 * width
    return bool(within and box[3] > container[1] - sides(box)[1] and y < container[3] and areas(box) < areas(container))


def _is_near(identity: Identity, container: Identity) -> bool:
    if not (identity.sighting.place and container.place):
        return True
    apart = gaps(*as_arrays([identity.sighting.place, container.place]))[0, 1]
    return bool(apart[:2].max() < 0.02 and apart[2] < _DROP)
