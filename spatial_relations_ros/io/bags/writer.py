"""Writing MCAP bags that ROS 2 and Foxglove can open."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer

from ...core.files import writing
from ...core.outputs import own_folder
from ...core.records import Record, write_records
from ...core.scene import SECOND, SceneObject
from ..messages.sensors import to_compressed_image, to_detections
from ..messages.typestore import BagKit

_FOREVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _FOREVER,
    _FOREVER,
    QosLiveliness.AUTOMATIC,
    _FOREVER,
    False,
)
_CLIP_START_NS = 1_700_000_000 * SECOND


class BagWriter:
    def __init__(self, path: Path):
        self.kit, self._path = BagKit(), path
        self._writer = Writer(path.resolve(), version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, time_ns: int, message: Any, latched: bool = False) -> None:
        kind, store = message.__msgtype__, self.kit.store
        if topic not in self._connections:
            offered = [_LATCHED] if latched else []
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=store, offered_qos_profiles=offered
            )
        with writing(self._path):
            self._writer.write(self._connections[topic], time_ns, store.serialize_cdr(message, kind))

    def close(self) -> None:
        self._writer.close()


def write_labelled_bag(
    path: Path, frames: Iterable[tuple[np.ndarray, list[SceneObject], Record]], rate: float = 10.0
) -> None:
    """A camera and a detector topic, with the true relations beside them in labels.jsonl."""
    with own_folder(path) as folder, closing(BagWriter(folder)) as bag:
        labels = []
        try:
            for number, (rgb, detections, truth) in enumerate(frames):
                stamp = _CLIP_START_NS + round(number * SECOND / rate)
                header = bag.kit.header(stamp, "camera")
                bag.write("/image/compressed", stamp, to_compressed_image(bag.kit, rgb, header, 85))
                bag.write("/detections", stamp + 30_000_000, to_detections(bag.kit, detections, header))
                labels.append(replace(truth, stamp_ns=stamp))
        finally:
            write_records(folder / "labels.jsonl", labels)
