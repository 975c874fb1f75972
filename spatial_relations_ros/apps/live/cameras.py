"""A webcam or a stream, read on a thread of its own so that the newest frame is always at hand."""

import threading
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

import av
import cv2
import numpy as np

from ...core.errors import InputError
from ...io.videos import upright_pixels

_RETRY_SECONDS, _STREAM_TIMEOUT = 1.0, 5.0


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
            try:
                for rgb in self._stream() if "://" in self._source else self._webcam():
                    self.newest, self.problem = (time.monotonic_ns(), rgb), ""
                    if not self._is_open:
                        return
            except (av.FFmpegError, InputError, IndexError):
                pass
            # An address may hold a password.
            name = (
                f"The stream at {urlsplit(self._source).hostname}"
                if "://" in self._source
                else f"Camera {self._source}"
            )
            self.problem = (
                f"{name} sends no picture: it is missing, unplugged or used by another program. Trying again."
            )
            time.sleep(_RETRY_SECONDS)

    def _webcam(self) -> Iterator[np.ndarray]:
        camera = cv2.VideoCapture(int(self._source) if self._source.isdecimal() else self._source)
        try:
            while (frame := camera.read())[0]:
                yield cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)
        finally:
            camera.release()

    def _stream(self) -> Iterator[np.ndarray]:
        with av.open(self._source, timeout=_STREAM_TIMEOUT, options={"analyzeduration": "200000"}) as container:
            stream = container.streams.video[0]
            for frame in container.decode(stream):
                yield upright_pixels(frame, stream.sample_aspect_ratio)
