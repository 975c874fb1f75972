"""What can contain things. The facts and the PDDL both ask here."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..core.geometry.boxes import areas, shared_areas
from ..core.names import plain_label
from ..core.predicates import columns
from ..core.scene import Scene, boxes_of

CONTAINERS = ("basket", "bin", "bowl", "box", "bucket", "crate", "cup", "drawer", "mug", "pan", "pot", "sink", "tote")
_OPEN = ("basket", "bin", "bowl", "bucket", "pan", "pot", "sink")  # they have no top for a small thing to stand on
_LIDS = ("lid", "cover", "cap")
_SURFACES = ("table", "desk", "counter", "countertop", "tabletop", "workbench", "bench", "floor", "mat", "placemat")
_SOLIDS = (
    *_LIDS, *_SURFACES, "plate", "saucer", "coaster", "board", "ball", "block", "cube", "brick", "book", "phone",
    "sponge", "spoon", "fork", "knife", "apple", "orange", "lemon", "banana", "tomato", "potato", "carrot", "bread",
)  # fmt: skip
_MOST_OVERHANG = 3  # times the area of a container's box that the box of a thing in it may have
_WITHIN = 0.85  # share of a thing's box that lies in its container's


@lru_cache(4096)
def _is_one_of(label: str, kinds: tuple[str, ...]) -> bool:
    """`laundry basket` is a basket, and so is `basket of fruit`."""
    words = plain_label(label).partition(" of ")[0].partition(" with ")[0]
    return any(words == kind or words.endswith(f" {kind}") for kind in map(plain_label, kinds))


def is_surface(label: str) -> bool:
    return _is_one_of(label, _SURFACES)


def is_lid(label: str) -> bool:
    return _is_one_of(label, _LIDS)


def can_contain(label: str, containers: Collection[str] = CONTAINERS) -> bool | None:
    """None where the word does not tell. Such a thing is a container once something has been seen to go into it."""
    return True if _is_one_of(label, tuple(containers)) else False if _is_one_of(label, _SOLIDS) else None


def with_possible_supports(scene: Scene, containers: Collection[str]) -> Scene:
    """The model sees that a thing rests on or in another better than which of the two. Labels often settle that."""
    column, labels = columns(scene.prediction.meanings), [item.label for item in scene.objects]
    if not (labels and "on" in column and "in" in column):
        return scene
    boxes, lids = boxes_of(scene.objects), np.array(list(map(is_lid, labels)))
    sizes = areas(boxes)
    fits_as_lid = lids[:, None] & (sizes[:, None] > 0.25 * sizes)
    only_on = fits_as_lid | np.array([can_contain(label, containers) is False for label in labels])
    is_within = (shared_areas(boxes, boxes) > _WITHIN * sizes[:, None]) & (sizes[:, None] < 0.5 * sizes)
    only_in = ~only_on & is_within & np.array([_is_one_of(label, _OPEN) for label in labels])
    probabilities, holds = scene.prediction.probabilities.copy(), scene.prediction.holds.copy()
    for pairs, right, wrong in ((only_on, column["on"], column["in"]), (only_in, column["in"], column["on"])):
        for values in (probabilities, holds):
            values[pairs, right], values[pairs, wrong] = np.maximum(values[pairs, right], values[pairs, wrong]), 0
    surfaces, inside, on = np.array(list(map(is_surface, labels))), column["in"], column["on"]
    never = surfaces[:, None] & ~surfaces
    for values in (probabilities, holds):
        values[never, on] = values[never | (sizes[:, None] > _MOST_OVERHANG * sizes), inside] = 0
    return replace(scene, prediction=replace(scene.prediction, probabilities=probabilities, holds=holds))
