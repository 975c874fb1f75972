"""What a label says of the kind of thing: a surface, a container, a lid or an arm. Everything asks here."""

from collections.abc import Collection
from functools import lru_cache

from ..core.names import plain_label

CONTAINERS = ("basket", "bin", "bowl", "box", "bucket", "crate", "cup", "drawer", "mug", "pan", "pot", "sink", "tote")
_OPEN = ("basket", "bin", "bowl", "bucket", "pan", "pot", "sink")  # they have no top for a small thing to stand on
_SHALLOW = ("tray", "plate", "dish", "saucer", "rack", "shelf", "pan", "drainer", "holder")
_LIDS = ("lid", "cover", "cap")
_SURFACES = ("table", "desk", "counter", "countertop", "tabletop", "workbench", "bench", "floor", "mat", "placemat")
_SOLIDS = (
    *_LIDS, *_SURFACES, "plate", "saucer", "coaster", "board", "ball", "block", "cube", "brick", "book", "phone",
    "sponge", "spoon", "fork", "knife", "apple", "orange", "lemon", "banana", "tomato", "potato", "carrot", "bread",
)  # fmt: skip
_ARMS = ("gripper", "robot arm", "end effector", "hand")


@lru_cache(4096)
def _is_one_of(label: str, kinds: tuple[str, ...]) -> bool:
    """`laundry basket` is a basket, and so is `basket of fruit`."""
    words = plain_label(label).partition(" of ")[0].partition(" with ")[0]
    return any(words == kind or words.endswith(f" {kind}") for kind in map(plain_label, kinds))


def is_surface(label: str) -> bool:
    return _is_one_of(label, _SURFACES)


def is_arm(label: str) -> bool:
    return _is_one_of(label, _ARMS)


def is_open(label: str) -> bool:
    return _is_one_of(label, _OPEN)


def is_shallow(label: str) -> bool:
    """People say that a thing is on it, or in it, as they please."""
    return _is_one_of(label, _SHALLOW)


def is_lid(label: str) -> bool:
    return _is_one_of(label, _LIDS)


def can_contain(label: str, containers: Collection[str] = CONTAINERS) -> bool | None:
    """None where the word does not tell. Such a thing is a container once something has been seen to go into it."""
    return True if _is_one_of(label, tuple(containers)) else False if _is_one_of(label, _SOLIDS) else None
