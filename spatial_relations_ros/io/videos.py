"""A video file, or a folder of images, as frames with their times."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.scene import SECOND
from .photos import check_size, read_photo

VIDEO_SUFFIXES = (
    ".mp4",
    ".m4v",
    ".mov",
    ".avi",
    ".mkv",
    ".webm",
    ".mpg",
    ".mpeg",
    ".mts",
    ".ts",
    ".wmv",
    ".3gp",
    ".gif",
)
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
TimedFrame = tuple[int, np.ndarray | InputError]  # nanoseconds from the start, and the RGB or why it cannot be read


def natural_order(path: Path) -> list[int | str]:
    """frame2 comes before frame10."""
    return [int(part) if part.isdecimal() else part.casefold() for part in re.split(r"(\d+)", path.name)]


def photos_in(folder: Path) -> list[Path]:
    found = (
        path for path in folder.iterdir() if path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
    )
    return sorted(found, key=natural_order)


class Footage:
    def __init__(self, path: Path, fps: float = 10.0):
        """`fps` is for a folder. A video has its own times."""
        self.path, self._fps, self.damage = path, fps, list[str]()
        if path.is_dir():
            self._photos = photos_in(path)
            self.count = len(self._photos)
        else:
            video = self._opened()
            self.count = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
            video.release()

    def frames(self) -> Iterator[TimedFrame]:
        return self._from_photos() if self.path.is_dir() else self._from_video()

    def _from_photos(self) -> Iterator[TimedFrame]:
        for number, path in enumerate(self._photos):
            try:
                yield round(number * SECOND / self._fps), read_photo(path)
            except InputError as error:
                yield round(number * SECOND / self._fps), error

    def _opened(self) -> cv2.VideoCapture:
        video = cv2.VideoCapture(str(self.path.resolve()), cv2.CAP_FFMPEG)
        if not video.isOpened():
            raise self._undecodable()
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # a phone stores its frames sideways, and a note of the angle
        check_size(int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        return video

    def _from_video(self) -> Iterator[TimedFrame]:
        video, read, stamp = self._opened(), 0, 0
        try:
            while (frame := video.read())[0]:
                own = round(video.get(cv2.CAP_PROP_POS_MSEC) * 1000) * 1000
                stamp = (
                    own
                    if own > stamp or not read
                    else stamp + round(SECOND / (video.get(cv2.CAP_PROP_FPS) or self._fps))
                )
                read += 1
                yield stamp, cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)
        finally:
            video.release()
        if not read:
            raise self._undecodable()
        if read < 0.9 * self.count:
            self.damage.append(f"{self.path} lists {self.count} frames, and only the first {read} can be decoded")

    def _undecodable(self) -> InputError:
        return InputError(
            f"{self.path} cannot be decoded as a video; it may be cut short, or need converting to H.264 in .mp4"
        )
