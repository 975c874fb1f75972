"""A video file, or a folder of images, as frames with their times."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from ..core.errors import InputError
from ..core.scene import SECOND
from .photo_folders import frames_in
from .photos import check_size, read_photo

_CONTAINERS = ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .mts .m2ts .ts .wmv .3gp .gif .flv .ogv"
_BARE_STREAMS = ".h264 .264 .h265 .265 .hevc .mjpeg .mjpg .ivf .y4m"
VIDEO_SUFFIXES = (*_CONTAINERS.split(), *_BARE_STREAMS.split())
TimedFrame = tuple[int, np.ndarray | InputError]  # nanoseconds from the start, and the RGB or why it cannot be read


class Footage:
    def __init__(self, path: Path, fps: float = 10.0, span: tuple[float, float] | None = None):
        """`fps` is for a folder, and a video that has no times. `span` is the seconds of one episode within a video."""
        self.path, self._fps, self._span, self.damage = path, fps, span, list[str]()
        if path.is_dir():
            self._photos = frames_in(path)
            self.count, self.seconds = len(self._photos), len(self._photos) / fps
        else:
            with self._opened() as (container, stream):
                self.seconds = span[1] - span[0] if span else (container.duration or av.time_base) / av.time_base
                self.count = round((span[1] - span[0]) * (stream.average_rate or 0)) if span else stream.frames

    def frames(self, start_ns: int = 0) -> Iterator[TimedFrame]:
        """May begin a little before `start_ns`."""
        return self._from_photos(start_ns) if self.path.is_dir() else self._from_video(start_ns)

    def _from_photos(self, start_ns: int) -> Iterator[TimedFrame]:
        for number in range(int(start_ns * self._fps / SECOND), len(self._photos)):
            try:
                yield round(number * SECOND / self._fps), read_photo(self._photos[number])
            except InputError as error:
                yield round(number * SECOND / self._fps), error

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        try:
            # Only files: a playlist under a video's name must not make us fetch anything.
            container = av.open(
                str(self.path.resolve()), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
            )
        except av.FFmpegError as error:
            raise self._undecodable() from error
        with container:
            stream: Any = container.streams.best("video")
            if stream is None or not stream.codec_context:
                raise self._undecodable()
            if stream.codec_context.width:
                check_size(stream.codec_context.width, stream.codec_context.height)
            yield container, stream

    def _from_video(self, start_ns: int) -> Iterator[TimedFrame]:
        first, last = (round(seconds * SECOND) for seconds in self._span or (0, 9e9))
        with self._opened() as (container, stream):
            origin, read, stamp = stream.start_time or 0, 0, -1
            if first + start_ns and stream.start_time is not None:
                container.seek(origin + int((first + start_ns) / SECOND / stream.time_base), stream=stream)
            for frame in self._decoded(container, stream):
                own = -1 if frame.pts is None else round((frame.pts - origin) * stream.time_base * 10**6) * 1000
                stamp = own if own > stamp else stamp + round(SECOND / self._fps) if read else 0
                read += 1
                if stamp >= last - SECOND // 1000:
                    return
                if stamp >= first - SECOND // 1000:
                    yield max(stamp - first, 0), upright_pixels(frame, stream.sample_aspect_ratio)
            if not read:
                raise self._undecodable()
            seconds = (container.duration or 0) / av.time_base
            is_short = read < 0.9 * self.count if self.count else stamp / SECOND < 0.9 * seconds - 1
            if is_short and not first + start_ns:
                self.damage.append(f"{self.path} is cut short or damaged: only {read} frames can be decoded")

    def _decoded(self, container: Any, stream: Any) -> Iterator[av.VideoFrame]:
        try:
            for packet in container.demux(stream):
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    self.damage[:] = [f"{self.path} is damaged, and some of its frames are left out"]
        except av.FFmpegError:
            self.damage.append(f"{self.path} is cut short or damaged, and is read only up to there")

    def _undecodable(self) -> InputError:
        return InputError(
            f"{self.path} cannot be decoded as a video; it may be cut short, or need converting to H.264 in .mp4"
        )


def upright_pixels(frame: av.VideoFrame, aspect: Fraction | None) -> np.ndarray:
    """As a player shows it. A phone stores its frames sideways with the angle, and pixels need not be square."""
    check_size(width := round(frame.width * (aspect or 1)), frame.height)
    rgb = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))
