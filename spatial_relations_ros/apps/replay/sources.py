"""What can be replayed: a bag, a video or a folder of images."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np

from ...core.errors import BagError, InputError
from ...core.scene import SECOND
from ...io.bags.cameras import colour_topics
from ...io.bags.reader import Bag, bag_files
from ...io.images import IMAGE_TYPES, decode_image
from ...io.photo_folders import photos_in
from ...io.videos import VIDEO_SUFFIXES, Footage


def is_footage(path: Path) -> bool:
    if path.is_dir():
        return not bag_files(path) and bool(photos_in(path))
    return path.suffix.lower() in VIDEO_SUFFIXES


def open_source(path: Path, fps: float = 10.0) -> AbstractContextManager[Bag | Footage]:
    return nullcontext(Footage(path, fps)) if is_footage(path) else Bag(path)


def frame_at(source: Bag | Footage, seconds: float, topic: str | None) -> np.ndarray:
    """The first picture from that many seconds on."""
    start_ns = round(seconds * SECOND) - SECOND // 100
    if isinstance(source, Footage):
        frames = (rgb for stamp, rgb in source.frames(max(start_ns, 0)) if stamp >= start_ns)
    else:
        topic = source.choose(topic, colour_topics(source), IMAGE_TYPES, "colour image", "--camera")
        messages = (message for _, _, message in source.messages([topic], source.start_ns + start_ns))
        frames = (decode_image(message) for message in messages if not isinstance(message, BagError))
    for rgb in (rgb for rgb in frames if not isinstance(rgb, InputError)):
        return rgb
    raise InputError(f"{source.path} has no picture from {seconds:g} s on")
