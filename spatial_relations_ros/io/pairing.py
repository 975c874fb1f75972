"""Giving each detection array its own image."""

from collections import deque
from dataclasses import dataclass

from ..core.clock import JITTER_NS, Stamp, StampGate
from ..core.scene import SECOND
from ..core.settings import setting
from .detections import detection_stamp, stamp_of
from .messages.protocols import ImageMessage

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
    image: ImageMessage
    detections: object
    epoch: int

    @property
    def stamp_ns(self) -> int:
        return stamp_of(self.image.header)


class ImageBuffer:
    """Recent image messages, not decoded, since most are never needed."""

    def __init__(self) -> None:
        self._images: deque[tuple[int, ImageMessage]] = deque()
        self._bytes = 0
        self.is_full = False  # whether its size, and not its seconds, limits how far back it reaches

    def add(self, image: ImageMessage, seconds: float) -> None:
        stamp = stamp_of(image.header)
        self._images.append((stamp, image))
        self._bytes += len(image.data)
        horizon = round(seconds * SECOND)
        while abs(self._images[0][0] - stamp) > horizon:
            self._drop_oldest()
        self.is_full = False
        while len(self._images) > 1 and (self._bytes > _MAX_BUFFER_BYTES or len(self._images) > _MAX_WAITING):
            self.is_full = True
            self._drop_oldest()

    def drop_before(self, stamp: int) -> None:
        while self._images and self._images[0][0] < stamp:
            self._drop_oldest()

    def nearest(self, stamp: int, tolerance: int = 0) -> ImageMessage | None:
        found = min(reversed(self._images), key=lambda entry: abs(entry[0] - stamp), default=None)
        return found[1] if found and abs(found[0] - stamp) <= tolerance else None

    @property
    def newest(self) -> ImageMessage | None:
        return self._images[-1][1] if self._images else None

    def _drop_oldest(self) -> None:
        self._bytes -= len(self._images.popleft()[1].data)


class Pairer:
    def __init__(self, epoch: int):
        self.epoch = epoch
        self.last_gap: float | None = None  # seconds from the newest image's stamp to the last detections'; None: zero
        self.odd_stamps = 0  # images dropped for their stamps
        self._images, self._gate, self._odd = ImageBuffer(), StampGate(), deque[ImageMessage](maxlen=8)
        self._pinned: deque[ImageMessage] = deque(maxlen=3)
        self._waiting: deque[tuple[int, object]] = deque(maxlen=_MAX_WAITING)

    @property
    def is_full(self) -> bool:
        return self._images.is_full

    def add_image(self, image: ImageMessage, settings: PairingSettings) -> list[Frame]:
        stamp, horizon = stamp_of(image.header), round(settings.image_buffer * SECOND)
        verdict = self._gate.judge(stamp)
        if verdict is Stamp.ODD:
            self._odd.append(image)
            return []
        if verdict is not Stamp.GOOD:
            self._images = ImageBuffer()
            horizon = min(horizon, SECOND // 4)  # what waits further ahead is from before the jump
        if verdict is Stamp.JUMPED:
            self.epoch += 1
            self._pinned.clear()
        for earlier in self._odd:
            if verdict is Stamp.JUMPED and stamp_of(earlier.header) <= stamp:
                self._images.add(earlier, settings.image_buffer)
            else:
                self.odd_stamps += 1
        self._odd.clear()
        self._images.add(image, settings.image_buffer)
        waiting, frames = list(self._waiting), []
        self._waiting.clear()
        for detected_at, detections in waiting:
            if detected_at <= stamp or settings.pairing == "latest":
                frames += self._paired(detected_at, detections, settings)
            elif detected_at <= stamp + horizon:
                frames += self._paired_or_waiting(detected_at, detections, settings)
        return frames

    def pin(self, image: ImageMessage) -> None:
        """Keep an image that a slow detector is searching, however many newer ones arrive."""
        self._pinned.append(image)

    def add_detections(self, detections: object, settings: PairingSettings) -> list[Frame]:
        stamp, newest = detection_stamp(detections), self._images.newest
        self.last_gap = (stamp - stamp_of(newest.header)) / SECOND if stamp and newest is not None else None
        if settings.pairing == "latest":
            self._waiting.clear()
        if self._odd:  # its image may be one of those
            self._waiting.append((stamp, detections))
            return []
        return self._paired_or_waiting(stamp, detections, settings)

    def _paired_or_waiting(self, stamp: int, detections: object, settings: PairingSettings) -> list[Frame]:
        frames = self._paired(stamp, detections, settings)
        if not frames:
            self._waiting.append((stamp, detections))
        return frames

    def _paired(self, stamp: int, detections: object, settings: PairingSettings) -> list[Frame]:
        latest = settings.pairing == "latest"
        image = self._images.newest if latest else self._images.nearest(stamp, round(settings.stamp_tolerance * SECOND))
        if image is None:
            return [
                Frame(pinned, detections, self.epoch) for pinned in self._pinned if stamp_of(pinned.header) == stamp
            ][:1]
        self._images.drop_before(stamp_of(image.header) - JITTER_NS)
        return [Frame(image, detections, self.epoch)]
