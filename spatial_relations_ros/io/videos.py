"""A video file, or a folder of images, as frames with their times."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np

from ..core.errors import InputError
from ..core.scene import SECOND
from .photo_folders import frames_in
from .photos import check_size, read_photo
from .video_pixels import upright_pixels

_CONTAINERS = ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .mts .m2ts .ts .wmv .3gp .gif .flv .ogv"
_BARE_STREAMS = ".h264 .264 .h265 .265 .hevc .mjpeg .mjpg .ivf .y4m"
VIDEO_SUFFIXES = (*_CONTAINERS.split(), *_BARE_STREAMS.split())
_SLACK_NS = SECOND // 1000
# Before PyAV 19, a tag that is not UTF-8 is an error unless we say so. From 19 on, the argument is one.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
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
        check_downloaded(self.path)
        try:
            # Only files: a playlist under a video's name must not make us fetch anything.
            container = av.open(str(self.path.resolve()), options={"protocol_whitelist": "file"}, **ANY_TAGS)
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
            origin, read, stamp, end, step = stream.start_time or 0, 0, -1, -1, round(SECOND / self._fps)
            if first + start_ns and stream.start_time is not None:
                container.seek(origin + int((first + start_ns) / SECOND / stream.time_base), stream=stream)
            for frame in self._decoded(container, stream):
                own = -1 if frame.pts is None else round((frame.pts - origin) * stream.time_base * 10**6) * 1000
                stamp = own if own > stamp else stamp + step if read else 0
                read, end = read + 1, stamp + (round((frame.duration or 0) * stream.time_base * SECOND) or step)
                # An animation stores a run of equal frames as one long frame.
                stamps = range(stamp, max(end - step, stamp) + 1, step) if container.format.name == "gif" else [stamp]
                if stamps := [each for each in stamps if first - _SLACK_NS <= each < last - _SLACK_NS]:
                    rgb = upright_pixels(frame, stream.sample_aspect_ratio)
                    yield from ((max(each - first, 0), rgb) for each in stamps)
                if end >= last - _SLACK_NS:
                    return
            if self._span and end < last - max(SECOND // 4, 2 * (end - stamp)):
                ends = f"{first / SECOND:.1f} to {last / SECOND:.1f} s"
                raise InputError(f"{self.path} ends at {max(end, 0) / SECOND:.1f} s, and the episode's span is {ends}")
            if not read:
                raise self._undecodable()
            # Counts of frames cannot tell, as a cut that was made without encoding anew hides some.
            if end / SECOND < 0.9 * _declared_seconds(container, stream) - 0.2 and not first + start_ns:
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


def check_downloaded(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is missing")
    with path.open("rb") as file:
        if file.read(24) == b"version https://git-lfs.":
            raise InputError(f"{path} only points to its content; run `git lfs pull`, or download it from the hub")


def _declared_seconds(container: Any, stream: Any) -> float:
    """Of the pictures alone, as sound may go on for longer. 0 if the file does not say."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if tag := re.fullmatch(r"(\d+):(\d+):([\d.]+)", stream.metadata.get("DURATION", "")):  # Matroska has this.
        return (
            3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) - float((stream.start_time or 0) * stream.time_base)
        )
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0
