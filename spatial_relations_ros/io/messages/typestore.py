"""The message types of bags, through rosbags."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ...core.files import read_text, read_yaml, shipped
from .kit import OURS, Kit


def _parsed(texts: dict[str, str]) -> Typesdict:
    return {name: fields for key, text in texts.items() for name, fields in get_types_from_msg(text, key).items()}


@cache
def _listed_in(file: str) -> Typesdict:
    packages = read_yaml(shipped(file)).items()
    return _parsed(
        {f"{package}/{name}": "\n".join(lines) for package, types in packages for name, lines in types.items()}
    )


def older_vision_types() -> Typesdict:
    return _listed_in("resource/foxy_messages.yaml")


class BagKit(Kit):
    """Makes rosbags' messages. It knows ours and the detectors', which a bag from Humble does not define."""

    def __init__(self) -> None:
        self.store = get_typestore(Stores.ROS2_JAZZY)
        self.store.register(
            _parsed({OURS + path.stem: read_text(path) for path in sorted(shipped("msg").glob("*.msg"))})
        )
        for file in ("foreign", "released"):
            self.store.register(_listed_in(f"resource/{file}_messages.yaml"))

    def type(self, name: str) -> Any:
        return self.store.types[name]

    def numbers(self, values: Any, dtype: str) -> Any:
        return np.asarray(values, dtype).ravel()
