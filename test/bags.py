"""Bags of every kind, for the tests."""

import json

from helpers import KIT, at, detections_at, image_at
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer


def frames(count=4, image="/cam/color", detections="/yolo/boxes"):
    return [
        row
        for n in range(count)
        for row in ((image, at(n / 10), image_at(n / 10)), (detections, at(n / 10 + 0.15), detections_at(n / 10)))
    ]


def write_bag(path, rows, storage="MCAP", compression=None):
    writer, connections = Writer(path, version=8, storage_plugin=StoragePlugin[storage]), {}
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for topic, time_ns, message in sorted(rows, key=lambda row: row[1]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=KIT.store)
            data = message if isinstance(message, bytes) else KIT.store.serialize_cdr(message, message.__msgtype__)
            writer.write(connections[topic], time_ns, data)
    return path


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
