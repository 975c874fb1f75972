"""What a camera sees of a scene, as a labelled record."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import find_objects

from ...core.predicates import PREDICATES, UNKNOWN
from ...core.records import Record
from ...core.scene import Relation, SceneObject
from .labels import with_view_labels
from .world import Camera, Thing

MIN_SIDE = 4
# The other three are converses of these, and readers derive them.
LISTED = ("on", "in", "above", "next_to", "left_of", "in_front_of")


def visible_boxes(things: Sequence[Thing], camera: Camera, owners: np.ndarray) -> dict[int, np.ndarray]:
    """Tight boxes, by index, of the things that show enough of themselves to be detected."""
    areas = np.bincount(owners.ravel() + 1, minlength=len(things) + 1)[1:]
    boxes = {}
    for index, found in enumerate(find_objects(owners + 1)):
        if found and things[index].detected:
            box = np.array([found[1].start, found[0].start, found[1].stop, found[0].stop], float)
            whole = camera.whole_box(things[index])
            if (box[2:] - box[:2]).min() >= MIN_SIDE and areas[index] > max(20, 0.07 * (whole[2:] - whole[:2]).prod()):
                boxes[index] = box
    return boxes


def projected_boxes(things: Sequence[Thing], camera: Camera, physical: np.ndarray) -> dict[int, np.ndarray]:
    """A quick estimate of `visible_boxes` that needs no picture."""
    boxes = np.array([camera.whole_box(thing) for thing in things])
    ahead = np.array([(thing.centre - camera.position) @ camera.axes[2] for thing in things])
    for inner, outer in np.argwhere(physical[..., PREDICATES.index("in")] == 1):
        container = things[outer]
        if not container.shape.platforms[0].roofed:
            rim = container.points[container.points[:, 2] > container.high[2] - 0.005]
            boxes[inner, 3] = min(boxes[inner, 3], camera.project(rim)[:, 1].max())
    shown = ((boxes[:, 2:] - boxes[:, :2]).min(1) >= MIN_SIDE) & (ahead > 0.1)
    return {index: boxes[index] for index, thing in enumerate(things) if thing.detected and shown[index]}


def true_ids(things: Sequence[Thing]) -> list[str]:
    counts: Counter[str] = Counter()
    ids = []
    for thing in things:
        counts[thing.shape.label] += 1
        ids.append(f"{thing.shape.label.replace(' ', '_')}_{counts[thing.shape.label]}")
    return ids


def labelled_record(
    things: Sequence[Thing], camera: Camera, physical: np.ndarray, boxes: dict[int, np.ndarray]
) -> Record:
    shown, all_ids = list(boxes), true_ids(things)
    objects = tuple(
        SceneObject(all_ids[index], things[index].shape.label, tuple(box.round(1).tolist()), index=position)
        for position, (index, box) in enumerate(boxes.items())
    )
    relations = []
    if shown:
        labels = with_view_labels(physical[np.ix_(shown, shown)], [things[index] for index in shown], camera)
        for name in LISTED:
            plane = labels[..., PREDICATES.index(name)]
            relations += [
                Relation(objects[s].id, name, objects[o].id, holds=None if plane[s, o] == UNKNOWN else True)
                for s, o in np.argwhere(plane != 0).tolist()
                if s != o
            ]
    return Record(objects, tuple(relations), LISTED, width=camera.width, height=camera.height)


def noisy_detections(
    objects: Sequence[SceneObject], missed: float, jitter: float, rng: np.random.Generator
) -> list[SceneObject]:
    """As a detector would give them: in any order, with no ids, some missing, and the boxes a little off."""
    detections = []
    for position in rng.permutation(len(objects)):
        box = np.array(objects[position].box)
        box += rng.normal(0, jitter, 4) * np.tile(box[2:] - box[:2], 2)
        if rng.random() >= missed:
            detections.append(SceneObject("", objects[position].label, tuple(box.tolist()), 0.9))
    return detections
