"""A webcam or a stream, read on a thread of its own so that the newest frame is always at hand."""

import threading
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

import av
import cv2
import numpy as np

from ...core.errors import InputError
from ...io.video_pixels import upright_pixels
from ...io.videos import ANY_TAGS

_RETRY_SECONDS, _REFUSED_SECONDS, _STREAM_TIMEOUT = 1.0, 60.0, 5.0
# RTSP asks for UDP first, which seldom gets through a firewall.
_STREAM_OPTIONS = {"analyzeduration": "200000", "rtsp_flags": "prefer_tcp"}


def is_live(source: str) -> bool:
    return source.isdecimal() or source.startswith("/dev/") or "://" in source


class LiveCamera:
    """It is opened again for as long as it is missing, busy or unplugged."""

    def __init__(self, source: str):
        self._source, self._is_open = source, True
        self.newest: tuple[int, np.ndarray] | None = None  # when it came, and its pixels
        self.problem = "Waiting for the camera."
        threading.Thread(target=self._read, daemon=True).start()

    def close(self) -> None:
        self._is_open = False

    def _read(self) -> None:
        while self._is_open:
            cause, pause = "it is missing, unplugged or used by another program", _RETRY_SECONDS
            try:
                for rgb in self._stream() if "://" in self._source else self._webcam():
                    self.newest, self.problem = (time.monotonic_ns(), rgb), ""
                    if not self._is_open:
                        return
            except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
                # Cameras lock an account that keeps failing to log in.
                cause, pause = "it refuses the user name or the password in its address", _REFUSED_SECONDS
            except (av.FFmpegError, InputError, IndexError):
                pass
            # An address may hold a password.
            name = (
                f"The stream at {urlsplit(self._source).hostname}"
                if "://" in self._source
                else f"Camera {self._source}"
            )
            self.problem = f"{name} sends no picture: {cause}. Trying again."
            time.sleep(pause)

    def _webcam(self) -> Iterator[np.ndarray]:
        camera = cv2.VideoCapture(int(self._source) if self._source.isdecimal() else self._source)
        try:
            while (frame := camera.read())[0]:
                yield cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)
        finally:
            camera.release()

    def _stream(self) -> Iterator[np.ndarray]:
        with av.open(self._source, timeout=_STREAM_TIMEOUT, options=_STREAM_OPTIONS, **ANY_TAGS) as container:
            stream = container.streams.video[0]
            for frame in container.decode(stream):
                yield upright_pixels(frame, stream.sample_aspect_ratio)
