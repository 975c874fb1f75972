"""Giving each detection array its own image."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from ..scene import JUMP_BACK_NS, SECOND
from ..settings import setting
from .detections import detection_stamp, stamp_of

_MAX_BUFFER_BYTES = 256 << 20
_MAX_WAITING = 512


@dataclass(frozen=True)
class PairingSettings:
    pairing: str = setting(
        "stamp",
        "`stamp` pairs detections with the image of the same stamp; `latest`, with the newest image.",
        choices=("stamp", "latest"),
        live=True,
    )
    stamp_tolerance: float = setting(0.002, "Seconds by which paired stamps may differ.", (0, 1), live=True)
    image_buffer: float = setting(
        5.0, "Seconds of images kept for a slow detector, up to 256 MB.", (0.1, 120), live=True
    )


@dataclass(frozen=True)
class Frame:
    image: Any
    detections: Any
    epoch: int

    @property
    def stamp_ns(self) -> int:
        return stamp_of(self.image.header)


class ImageBuffer:
    """Recent image messages, not decoded, since most are never needed."""

    def __init__(self) -> None:
        self._images: deque[tuple[int, Any]] = deque()
        self._bytes = 0

    def add(self, image: Any, seconds: float) -> None:
        stamp = stamp_of(image.header)
        self._images.append((stamp, image))
        self._bytes += len(image.data)
        while len(self._images) > 1 and (self._bytes > _MAX_BUFFER_BYTES or len(self._images) > _MAX_WAITING):
            self._drop_oldest()
        self.drop_before(stamp - round(seconds * SECOND))

    def drop_before(self, stamp: int) -> None:
        while self._images and self._images[0][0] < stamp:
            self._drop_oldest()

    def nearest(self, stamp: int, tolerance: int = 0) -> Any | None:
        found = min(reversed(self._images), key=lambda entry: abs(entry[0] - stamp), default=None)
        return found[1] if found and abs(found[0] - stamp) <= tolerance else None

    @property
    def newest(self) -> Any | None:
        return self._images[-1][1] if self._images else None

    def is_jump_back(self, image: Any) -> bool:
        return bool(self._images) and stamp_of(image.header) < self._images[-1][0] - JUMP_BACK_NS

    def _drop_oldest(self) -> None:
        self._bytes -= len(self._images.popleft()[1].data)


class Pairer:
    def __init__(self, epoch: int):
        self.epoch = epoch
        self.last_gap: float | None = None  # seconds from the newest image's stamp to the last detections'; None: zero
        self._images = ImageBuffer()
        self._waiting: deque[tuple[int, Any]] = deque(maxlen=_MAX_WAITING)

    def add_image(self, image: Any, settings: PairingSettings) -> list[Frame]:
        stamp, horizon = stamp_of(image.header), round(settings.image_buffer * SECOND)
        if self._images.is_jump_back(image):
            self.epoch += 1
            self._images = ImageBuffer()
            horizon = min(horizon, SECOND // 4)  # what waits further ahead is from before the jump
        self._images.add(image, settings.image_buffer)
        waiting, frames = list(self._waiting), []
        self._waiting.clear()
        for detected_at, detections in waiting:
            if detected_at <= stamp or settings.pairing == "latest":
                frames += self._paired(detected_at, detections, settings)
            elif detected_at <= stamp + horizon:
                frames += self._paired_or_waiting(detected_at, detections, settings)
        return frames

    def add_detections(self, detections: Any, settings: PairingSettings) -> list[Frame]:
        stamp, newest = detection_stamp(detections), self._images.newest
        self.last_gap = (stamp - stamp_of(newest.header)) / SECOND if stamp and newest is not None else None
        if settings.pairing == "latest":
            self._waiting.clear()
        return self._paired_or_waiting(stamp, detections, settings)

    def _paired_or_waiting(self, stamp: int, detections: Any, settings: PairingSettings) -> list[Frame]:
        frames = self._paired(stamp, detections, settings)
        if not frames:
            self._waiting.append((stamp, detections))
        return frames

    def _paired(self, stamp: int, detections: Any, settings: PairingSettings) -> list[Frame]:
        latest = settings.pairing == "latest"
        image = self._images.newest if latest else self._images.nearest(stamp, round(settings.stamp_tolerance * SECOND))
        if image is None:
            return []
        self._images.drop_before(stamp_of(image.header) - JUMP_BACK_NS)
        return [Frame(image, detections, self.epoch)]
