"""From a bag's bytes to messages. Only the types of topics that are read are ever looked at."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ...core.errors import BagError
from ..messages.typestore import BagKit, older_vision_types
from .storage.base import Topic

_IDL_SEPARATOR = "=" * 80 + "\nIDL: "


def full_name(kind: str) -> str:
    """Scripts and ROS 1 leave out the `msg`."""
    return kind.replace("/", "/msg/") if kind.count("/") == 1 else kind


class Decoder:
    def __init__(self, name: str, topic: Topic):
        self._name, self._kind = name, full_name(topic.kind)
        self._readers: list[Callable[[bytes], Any]] = [
            partial(store.deserialize_ros1 if topic.is_ros1 else store.deserialize_cdr, typename=self._kind)
            for store in _stores(topic, self._kind)
        ]

    def decode(self, data: bytes) -> Any:
        """The message or, in its place, the error."""
        for reader in self._readers:
            with suppress(Exception):  # rosbags passes on whatever its generated code raises
                message = reader(data)
                self._readers.sort(key=lambda other: other is not reader)
                return message
        return BagError(f"a message on {self._name} cannot be decoded as {self._kind}; it may be of another version")


def _stores(topic: Topic, kind: str) -> list[Typestore]:
    """The bag's own definition if it has a usable one, and otherwise the layouts that we know.

    Bags from before Iron store no definition and do not say who wrote them, and Foxy's vision_msgs
    differ from later ones.
    """
    with suppress(TypesysError, KeyError):
        store = get_typestore(Stores.EMPTY)
        if topic.definition.startswith(_IDL_SEPARATOR):
            for part in topic.definition.split(_IDL_SEPARATOR)[1:]:
                store.register(get_types_from_idl(part.partition("\n")[2]))
        else:
            store.register(get_types_from_msg(topic.definition, kind))
        if topic.definition.strip():
            store.get_msgdef(kind)
            return [store]
    return [get_typestore(Stores.ROS1_NOETIC)] if topic.is_ros1 else _known_stores()


@cache
def _known_stores() -> list[Typestore]:
    foxy = get_typestore(Stores.ROS2_FOXY)
    foxy.register(older_vision_types())
    return [BagKit().store, foxy]
