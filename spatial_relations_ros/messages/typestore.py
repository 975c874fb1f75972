"""The message types of bags, through rosbags."""

from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ..files import read_text, read_yaml, shipped
from .kit import OURS, Kit


class BagKit(Kit):
    """Makes rosbags' messages. It knows ours and the detectors', which a bag from Humble does not define."""

    def __init__(self) -> None:
        self.store = get_typestore(Stores.ROS2_JAZZY)
        texts = {OURS + path.stem: read_text(path) for path in sorted(shipped("msg").glob("*.msg"))}
        for package, types in read_yaml(shipped("resource/foreign_messages.yaml")).items():
            texts |= {f"{package}/{name}": "\n".join(fields) for name, fields in types.items()}
        self.store.register(
            {name: fields for key, text in texts.items() for name, fields in get_types_from_msg(text, key).items()}
        )

    def type(self, name: str) -> Any:
        return self.store.types[name]

    def numbers(self, values: Any, dtype: str) -> Any:
        return np.asarray(values, dtype).ravel()
