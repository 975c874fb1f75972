"""A decoded video frame as a player shows it: upright, with square pixels, and in ordinary colours."""

from functools import cache
from typing import SupportsFloat

import av
import cv2
import numpy as np

from .photos import check_size

_PQ, _HLG = 16, 18  # FFmpeg's numbers for the two curves of HDR video.
_WHITE_NITS = 203  # What an ordinary picture's white is shown at, by ITU-R BT.2408.
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def upright_pixels(frame: av.VideoFrame, aspect: SupportsFloat | None) -> np.ndarray:
    check_size(width := round(frame.width * float(aspect or 1)), frame.height)
    curve = getattr(frame, "color_trc", 0)  # PyAV has it from version 15.
    rgb = frame.to_ndarray(format="rgb48le" if curve in (_PQ, _HLG) else "rgb24", width=width, height=frame.height)
    rgb = _tone_mapped(rgb, curve) if curve in (_PQ, _HLG) else rgb
    # A phone stores its frames sideways, or mirrored, with the matrix that sets them right.
    if matrix := frame.side_data.get("DISPLAYMATRIX"):
        across, turned_down, _, turned_across, down = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(turned_down) > abs(across):
            rgb, across, down = rgb.swapaxes(0, 1), turned_across, turned_down
        rgb = rgb[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
    return np.ascontiguousarray(rgb)


def _tone_mapped(rgb: np.ndarray, curve: int) -> np.ndarray:
    light = cv2.transform(_light(curve)[rgb], _BT2020_TO_BT709).clip(0)
    # Highlights are dimmed as a whole, which keeps their hue.
    light /= np.maximum(light.max(2, keepdims=True), 1)
    return cv2.convertScaleAbs(cv2.pow(light, 1 / 2.4), alpha=255)


@cache
def _light(curve: int) -> np.ndarray:
    """For each 16-bit value, the light that it stands for, with white at 1. The constants are ITU-R BT.2100's."""
    signal = np.linspace(0, 1, 65536)
    if curve == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return (nits / _WHITE_NITS).astype(np.float32)
