"""H.264 and other video streams in a bag, decoded by PyAV."""

from typing import Any

import av

from ...core.errors import InputError, one_line
from ..images import video_codec
from ..messages.protocols import Header, ImageMessage
from ..messages.sensors import to_image
from ..messages.typestore import BagKit

_DECODERS = {"av1": "libdav1d"}  # FFmpeg's own `av1` decodes only in hardware


class VideoDecoder:
    """Each packet depends on those before it, so all are decoded, in order."""

    def __init__(self) -> None:
        self._codec: Any = None
        self._headers: dict[int, Header] = {}  # by packet, as a decoder may hold frames back and reorder them
        self._count = 0

    def images(self, message: ImageMessage) -> list[ImageMessage]:
        """A plain image passes through."""
        if not (name := video_codec(message)):
            return [message]
        if self._codec is None:
            self._codec, self._kit = av.CodecContext.create(_DECODERS.get(name, name), "r"), BagKit()
        packet, self._count = av.Packet(bytes(message.data)), self._count + 1
        packet.pts, self._headers[self._count] = self._count, message.header
        self._headers.pop(self._count - 64, None)
        try:
            return self._decoded(packet)
        except av.FFmpegError as error:
            raise InputError(
                f"a packet of {name} video cannot be decoded, as before its first key frame ({one_line(error)[:40]})"
            ) from error

    def rest(self) -> list[ImageMessage]:
        return self._decoded(None) if self._codec else []

    def _decoded(self, packet: object) -> list[ImageMessage]:
        frames = [frame for frame in self._codec.decode(packet) if frame.pts in self._headers]
        return [to_image(self._kit, frame.to_ndarray(format="rgb24"), self._headers[frame.pts]) for frame in frames]
