"""Metres from depth messages, raw or `compressedDepth`, and a lens from CameraInfo."""

import struct

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.geometry.camera import Lens
from ..core.geometry.depth import in_metres
from .messages.protocols import CameraInfo, ImageMessage
from .photos import check_size, photo_size

_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_POLYNOMIALS = ("plumb_bob", "rational_polynomial", "radtan", "brown conrady", "")
_OFF_CENTRE = 0.11  # of the image, in both directions, which no whole image's principal point is
_HEADER = struct.Struct("<iff")  # compressedDepth's: a format, and two numbers that turn inverse depth into metres


def decode_depth(message: ImageMessage, scale: float = 1.0) -> np.ndarray:
    if hasattr(message, "format"):
        return in_metres(_decompressed(message.format.lower(), bytes(message.data)), scale)
    if message.encoding.lower() not in _TYPES:
        raise InputError(f"the depth image has the encoding {message.encoding}; it must be 16UC1, mono16 or 32FC1")
    check_size(message.width, message.height)
    kind = np.dtype((">" if message.is_bigendian else "<") + _TYPES[message.encoding.lower()])
    data, row_bytes = np.frombuffer(message.data, np.uint8), message.width * kind.itemsize
    if message.step < row_bytes or len(data) != message.height * message.step:
        raise InputError(f"the depth image's {len(data)} bytes and step of {message.step} do not fit its size")
    return in_metres(np.ascontiguousarray(data.reshape(message.height, -1)[:, :row_bytes]).view(kind), scale)


def _decompressed(form: str, data: bytes) -> np.ndarray:
    header, body = (data[: _HEADER.size], data[_HEADER.size :]) if "compresseddepth" in form else (b"", data)
    if "rvl" in form:
        values = _from_rvl(body)
    else:
        photo_size(body)  # refuses a huge one before it is decoded
        values = cv2.imdecode(np.frombuffer(body, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.dtype != np.uint16 or values.ndim != 2:
        raise InputError(f"the depth image ({form}) is no 16-bit PNG; use the raw topic or compressedDepth")
    if not form.startswith("32f") or not header:
        return values
    _, numerator, offset = _HEADER.unpack(header)
    return np.divide(numerator, values - offset, out=np.zeros(values.shape), where=values > 0)


def _from_rvl(data: bytes) -> np.ndarray:
    """Wilson's run lengths of holes and readings, with the readings as differences, all in groups of three bits."""
    if len(data) < 12:
        raise InputError("the RVL depth image is cut short")
    width, height = struct.unpack_from("<II", data)
    check_size(width, height)
    words = np.frombuffer(data, "<u4", (len(data) - 8) // 4, 8)
    groups = (words[:, None] >> np.arange(28, -1, -4) & 15).ravel()
    starts = np.flatnonzero(np.concatenate([[True], groups[:-1] < 8]))
    places = np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups)))
    numbers = np.add.reduceat((groups & 7) << 3 * np.minimum(places, 10), starts)
    steps, is_reading = np.zeros(width * height, np.int64), np.zeros(width * height, bool)
    pixel = at = 0
    while pixel < len(steps):
        holes, count = numbers[at : at + 2].tolist() if at + 2 <= len(numbers) else (0, len(numbers))
        if at + 2 + count > len(numbers) or pixel + holes + count > len(steps):
            raise InputError("the RVL depth image is cut short, or has more pixels than its size")
        run = slice(pixel + holes, pixel + holes + count)
        steps[run], is_reading[run] = numbers[at + 2 : at + 2 + count], True
        pixel, at = run.stop, at + 2 + count
    return (np.cumsum(steps >> 1 ^ -(steps & 1)) * is_reading).astype(np.uint16).reshape(height, width)


def read_lens(info: CameraInfo, size: tuple[int, int], is_rectified: bool) -> Lens:
    """For an image of this size, which may be binned, cropped or scaled."""
    k, p, d = (np.ravel(getattr(info, name if hasattr(info, name) else name.upper())) for name in "kpd")
    if not k.any():  # Some drivers give only the projection, which is that of a rectified image.
        k, is_rectified = p.reshape(3, 4)[:, :3].ravel(), True
    if not (k[0] > 0 and k[4] > 0 and np.isfinite(k).all()):
        raise InputError("the camera is not calibrated, as its CameraInfo has no focal length; calibrate it")
    fx, fy, cx, cy = (p[[0, 5, 2, 6]] if is_rectified and p[0] > 0 else k[[0, 4, 2, 5]]).tolist()
    model, distortion = info.distortion_model.lower(), () if is_rectified else tuple(d.tolist())
    is_fisheye = not is_rectified and model in ("equidistant", "fisheye", "kannala_brandt") and len(d) >= 4
    if any(distortion) and not is_fisheye and not (model in _POLYNOMIALS and len(d) in (4, 5, 8, 12, 14)):
        raise InputError(f"the CameraInfo has the lens model {model!r}, which is not known; use the rectified image")
    whole = np.array([info.width or size[0], info.height or size[1]])
    if not info.roi.width and (np.abs(np.array([cx, cy]) / whole - 0.5) > _OFF_CENTRE).all():
        raise InputError(
            f"the CameraInfo is for {whole[0]}x{whole[1]}, and its principal point is at {cx:.0f}, {cy:.0f}, "
            "so its matrix is probably for another size; calibrate the camera at this one"
        )
    width, height = info.roi.width or info.width or size[0], info.roi.height or info.height or size[1]
    across, down = size[0] / width, size[1] / height
    if abs(across * max(info.binning_x, 1) / (down * max(info.binning_y, 1)) - 1) > 0.02:
        raise InputError(
            f"the CameraInfo is for {width}x{height}, and the image is {size[0]}x{size[1]}; give the image's own"
        )
    distortion = distortion[:4] if is_fisheye else distortion if any(distortion) else ()
    return Lens(fx, fy, cx - info.roi.x_offset, cy - info.roi.y_offset, distortion, is_fisheye).scaled(across, down)
