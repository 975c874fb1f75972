"""Writing a video that browsers and phones play."""

from pathlib import Path
from typing import Any

import av
import numpy as np

from ..core.errors import InputError, explain

_CODECS = {".mp4": ("libx264", "yuv420p", {"preset": "veryfast"}), ".avi": ("mjpeg", "yuvj420p", {"qmax": "4"})}


class VideoWriter:
    """Every frame is scaled to the size of the first."""

    def __init__(self, path: Path, rate: int):
        if path.suffix.lower() not in _CODECS:
            raise InputError(f"cannot write {path}: end the name with .mp4 or .avi")
        self._path, self._rate = path, rate
        self._stream: Any = None

    def write(self, rgb: np.ndarray) -> None:
        if self._stream is None:
            codec, pixels, options = _CODECS[self._path.suffix.lower()]
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_bytes(b"")  # for the system's own words, if it cannot be written
            self._container = av.open(str(self._path.resolve()), "w", format=self._path.suffix.lower()[1:])
            self._stream = self._container.add_stream(codec, self._rate, options=options)
            self._stream.width, self._stream.height = (max(side // 2 * 2, 2) for side in rgb.shape[1::-1])
            self._stream.pix_fmt = pixels
        self._encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24"))

    def close(self) -> None:
        if self._stream is not None:
            self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        try:
            self._container.mux(self._stream.encode(frame))
            if frame is None:
                self._container.close()
        except av.FFmpegError as error:
            self._stream = None
            raise InputError(f"cannot write {self._path} ({explain(error)}); is the disk full?") from error
