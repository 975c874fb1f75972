"""RGB pixels from sensor_msgs/Image and CompressedImage, rclpy's and rosbags' alike."""

import re

import cv2
import numpy as np

from ..core.errors import InputError
from .messages.protocols import ImageMessage
from .photos import check_size, read_photo, to_eight_bits

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
VIDEO_TYPES = ("ffmpeg_image_transport_msgs/msg/FFMPEGPacket",)
_CODECS = {"h264": r"264|\bavc", "hevc": "265|hevc", "av1": "av1", "vp9": "vp9", "vp8": "vp8|libvpx"}
_COLOUR = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
}
# OpenCV names a Bayer pattern by its second row, and ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_LAYOUTS: dict[str, tuple[int, int | None]] = (
    _COLOUR | {"mono": (1, cv2.COLOR_GRAY2RGB)} | {f"bayer_{name}": (1, code) for name, code in _BAYER.items()}
)
# Bytes in a value, values in a pixel, and the conversion.
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "yuy2"), (1, 2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv21": (1, 1, cv2.COLOR_YUV2RGB_NV21),
    "nv12": (1, 1, cv2.COLOR_YUV2RGB_NV12),
    "8uc1": (1, 1, cv2.COLOR_GRAY2RGB),
    "8uc3": (1, 3, cv2.COLOR_BGR2RGB),
    "8uc4": (1, 4, cv2.COLOR_BGRA2RGB),
}


def _form(message: ImageMessage) -> str:
    return (message.format if hasattr(message, "format") else message.encoding).lower()


def is_depth(message: ImageMessage, topic: str = "") -> bool:
    """mono16 is also a grey camera's encoding, so only the topic's name can tell."""
    form = _form(message)
    named = form.startswith("mono16") and "depth" in topic.lower()
    return named or form.startswith(("16uc1", "32fc1", "64fc1")) or "compresseddepth" in form


def video_codec(message: ImageMessage) -> str:
    """FFmpeg's name for the codec of a packet of video; empty for a picture."""
    return next((codec for codec, pattern in _CODECS.items() if re.search(pattern, _form(message))), "")


def _decompressed(message: ImageMessage) -> np.ndarray:
    """image_transport's format reads `bayer_rggb8; jpeg compressed bgr8`: what the camera gave, and what was stored."""
    original, _, stored = _form(message).partition(";")
    rgb = read_photo(bytes(message.data))
    if pattern := re.match(r"bayer_(rggb|bggr|gbrg|grbg)", original):
        is_mosaic = np.array_equal(rgb[..., 0], rgb[..., 2])
        return cv2.cvtColor(np.ascontiguousarray(rgb[..., 0]), _BAYER[pattern[1]]) if is_mosaic else rgb
    # It hands its pixels to OpenCV's encoder, which takes whatever it gets for blue, green, red.
    return np.ascontiguousarray(rgb[..., ::-1]) if re.search(r"compressed rgba?(8|16)", stored) else rgb


def decode_image(message: ImageMessage) -> np.ndarray:
    if is_depth(message):
        name = getattr(message, "format", None) or message.encoding
        raise InputError(f"the image is a depth image ({name}); connect `image` to the colour topic")
    if codec := video_codec(message):
        raise InputError(f"the image is {codec} video; decode it first, as with image_transport's republish")
    if hasattr(message, "format"):
        return _decompressed(message)

    encoding, width, height, step = message.encoding.lower(), message.width, message.height, message.step
    if encoding not in _ENCODINGS:
        raise InputError(f"the image encoding {message.encoding!r} is unknown; use rgb8, bgr8, mono8, Bayer or YUV")
    check_size(width, height)
    size, channels, conversion = _ENCODINGS[encoding]
    planar = encoding.startswith("nv")
    rows, row_bytes = height * 3 // 2 if planar else height, width * channels * size
    data = np.frombuffer(message.data, np.uint8)
    if step < row_bytes:
        raise InputError(f"the image's step is {step}, and {width} pixels of {encoding} need {row_bytes} bytes")
    if len(data) != rows * step:
        raise InputError(f"the image has {len(data)} bytes, and {rows} rows with a step of {step} need {rows * step}")
    if ((planar or channels == 2) and width % 2) or (planar and height % 2):
        raise InputError(f"a {encoding} image needs even sides, not {width}x{height}")
    pixels = np.ascontiguousarray(data.reshape(rows, step)[:, :row_bytes])
    if size == 2:
        pixels = to_eight_bits(pixels.view(">u2" if message.is_bigendian else "<u2"))
    pixels = pixels.reshape(rows, width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
