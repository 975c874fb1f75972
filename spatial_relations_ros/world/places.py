"""How far apart places in the fixed frame are, in units of how far two views of one object may differ."""

from collections.abc import Sequence

import numpy as np

from ..core.geometry.boxes import centre, extent, sides
from ..core.geometry.space import as_arrays, expected_boxes
from ..core.scene import Place, SceneObject, Viewpoint

_POSE_ERROR, _SHARE_OF_SIZE = 0.05, 0.7  # two views of one object agree to within 5 cm and this much of its size
_PARTIAL = 8  # Either sighting may have shown only a part, so their sizes may differ by this factor.


def separation(first: Place, second: Place) -> float:
    """How far apart two places are, where 1 is as far as two views of one object may be."""
    distance = np.linalg.norm(np.subtract(first.position, second.position))
    return float(distance / (_POSE_ERROR + _SHARE_OF_SIZE * max(*first.size, *second.size)))


def separations(items: Sequence[SceneObject], places: Sequence[Place], view: Viewpoint) -> np.ndarray:
    """(items, places). An item without depth is compared with where each place would appear in the picture."""
    positions, sizes = as_arrays(places)
    boxes, depths = expected_boxes(positions, sizes, view)
    apart = np.empty((len(items), len(places)))
    for row, item in enumerate(items):
        if item.place:
            gate = _POSE_ERROR + _SHARE_OF_SIZE * np.maximum(sizes.max(1), max(item.place.size))
            offsets, sight = positions - item.place.position, item.place.position - view.pose[:3, 3]
            # Along the line of sight a place is less sure, as the depth in a box may be that of what is behind.
            offsets -= 0.5 * np.outer(offsets @ sight, sight) / max(sight @ sight, 1e-9)
            apart[row] = np.linalg.norm(offsets, axis=1) / gate
        else:
            box = np.array(item.box)
            gate = _POSE_ERROR * view.intrinsics[0] / np.maximum(depths, 1e-6) + _SHARE_OF_SIZE * extent(box)
            fits = (depths > 0.1) & (np.abs(np.log(sides(boxes).max(1) / sides(box).max())) < np.log(_PARTIAL))
            distances = np.linalg.norm(centre(boxes) - centre(box), axis=1) - extent(boxes) / 4
            apart[row] = np.where(fits, np.maximum(distances, 0) / gate, np.inf)
    return apart
