"""True relations, from geometry and contact. A pair close to a definition's boundary is left unknown."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from ...core.predicates import PREDICATES, UNKNOWN, with_implied
from .world import Camera, Thing

CONTACT = 0.003
CLEAR_GAP = 0.025
STEEP = (np.radians(62), np.radians(75))  # between these, depth along the ground gives way to depth along the view
ON, IN, ABOVE, NEXT_TO, LEFT_OF, IN_FRONT_OF = map(
    PREDICATES.index, ("on", "in", "above", "next_to", "left_of", "in_front_of")
)


def physical_labels(things: Sequence[Thing]) -> np.ndarray:
    """(N, N, 9) labels, with the predicates that depend on the camera left unknown."""
    labels = np.full((len(things), len(things), len(PREDICATES)), UNKNOWN, np.int8)
    shared = np.zeros(labels.shape[:2])
    for s, o in combinations(range(len(things)), 2):
        shared[s, o] = shared[o, s] = things[s].shared_footprint(things[o])
    for s, o in permutations(range(len(things)), 2):
        labels[s, o, [ON, IN, ABOVE]] = _support(things[s], things[o], shared[s, o]) if shared[s, o] else 0
    for gripper in (thing for thing in things if thing.shape.label in ("gripper", "hand") and thing.holding in things):
        if not (labels[held := things.index(gripper.holding), :, ON] == 1).any():
            labels[held, np.arange(len(things)) != held, IN] = 0  # it hangs in the container, and is not yet placed
    stacked = (labels[..., [ON, IN, ABOVE]] != 0).any(-1)
    for s, o in combinations(range(len(things)), 2):
        apart = not (stacked[s, o] or stacked[o, s] or _grasped(things[s], things[o]))
        between = [thing for k, thing in enumerate(things) if not (stacked[s, k] and stacked[o, k]) and k not in (s, o)]
        labels[s, o, NEXT_TO] = labels[o, s, NEXT_TO] = _beside(things[s], things[o], between) if apart else 0
    return labels


def with_view_labels(physical: np.ndarray, things: Sequence[Thing], camera: Camera) -> np.ndarray:
    labels = physical.copy()
    boxes = np.array([camera.whole_box(thing) for thing in things])
    labels[..., LEFT_OF] = _clearly_less(boxes[:, 0], boxes[:, 2])
    orders = []
    for axis, applies in ((camera.heading, camera.pitch < STEEP[1]), (camera.axes[2], camera.pitch > STEEP[0])):
        if applies:
            depths = [thing.points @ axis for thing in things]
            orders.append(_clearly_less(np.array([d.min() for d in depths]), np.array([d.max() for d in depths])))
    labels[..., IN_FRONT_OF] = np.where(orders[0] == orders[-1], orders[0], UNKNOWN)
    labels[np.diag_indices(len(things))] = UNKNOWN
    return with_implied(labels, PREDICATES)


def _grade(value: float, false_below: float, true_above: float) -> int:
    return 1 if value > true_above else 0 if value < false_below else UNKNOWN


def _clearly_less(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    centre, extent = (low + high) / 2, high - low
    lead = (centre[None] - centre[:, None]) / np.maximum((extent[None] + extent[:, None]) / 2, 1e-6)
    return np.where(lead > 0.32, 1, np.where(lead < 0.18, 0, UNKNOWN))


def _grasped(a: Thing, b: Thing) -> bool:
    return a.holding is b or b.holding is a


def _support(subject: Thing, other: Thing, shared: float) -> tuple[int, int, int]:
    """The labels for on, in and above."""
    if _grasped(subject, other):
        return 0, 0, 0
    points, centre = other.local(subject.points), other.local(subject.centre)
    bottom, top = points[:, 2].min(), points[:, 2].max()
    gap = subject.low[2] - other.high[2]
    for platform in other.shape.platforms:
        bridges = not platform.rim and shared > 0.1 and abs(bottom - platform.floor) < CONTACT
        if (platform.reach(centre) > 1 and not bridges) or bottom < platform.floor - CONTACT:
            continue
        rim = platform.floor + platform.rim
        if platform.encloses and bottom < rim - CONTACT:
            # Whatever dips into a container without being half inside is too close to call.
            return (0, 1, 0) if (rim - bottom) / (top - bottom) >= 0.5 else (UNKNOWN, UNKNOWN, 0)
        if abs(other.clearance(subject, platform)) < CONTACT:
            return 1, 0, 0
        if not platform.roofed:
            gap = max(gap, bottom - rim)
    if gap < -CONTACT:
        hangs_over = subject.low[2] > other.centre[2] and shared > 0.3
        return 0, 0, UNKNOWN if hangs_over else 0
    return 0, 0, 0 if shared < 0.03 else 1 if shared > 0.2 and gap > CLEAR_GAP else UNKNOWN


def _beside(a: Thing, b: Thing, others: Sequence[Thing]) -> int:
    size = min((a.high - a.low).max(), (b.high - b.low).max())
    bottom, top = max(a.low[2], b.low[2]), min(a.high[2], b.high[2])
    if top - bottom < -0.03 or np.maximum(a.low - b.high, b.low - a.high).max() > 1.2 * size:
        return 0
    start, end = _nearest_points(a.footprint / 1000, b.footprint / 1000)
    near = _grade(-float(np.linalg.norm(end - start)) / size, -1.2, -0.8)
    path = np.linspace(start, end, 7)[1:-1]
    for other in others:
        if near and other.low[2] < top and other.high[2] > (bottom + top) / 2 and _covers(other, path):
            return 0
    return near if top > bottom or not near else UNKNOWN


def _covers(thing: Thing, points: np.ndarray) -> bool:
    outline = thing.footprint / 1000
    edges, offsets = np.roll(outline, -1, axis=0) - outline, points[:, None] - outline
    sides = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
    return bool(((sides > 0).all(1) | (sides < 0).all(1)).any())


def _nearest_points(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where two outlines come closest. Of equally close places, it takes the one between their centres."""
    steps = np.linspace(0, 1, 8, endpoint=False)[:, None, None]
    first, second = ((ring + steps * (np.roll(ring, -1, axis=0) - ring)).reshape(-1, 2) for ring in (a, b))
    first, second = first[:: len(first) // 48 + 1], second[:: len(second) // 48 + 1]
    off_centre = np.linalg.norm(first - (a.mean(0) + b.mean(0)) / 2, axis=1)
    distances = np.linalg.norm(first[:, None] - second[None], axis=-1) + 0.05 * off_centre[:, None]
    i, j = np.unravel_index(distances.argmin(), distances.shape)
    return first[i], second[j]
