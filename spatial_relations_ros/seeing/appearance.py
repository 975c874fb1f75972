"""A small colour signature for each object, enough to tell a red block from a green one."""

from collections.abc import Sequence

import cv2
import numpy as np

_HUES, _GREYS = 12, 4
_SAMPLES = np.linspace(0.25, 0.75, 8)  # the middle of a box is the most likely to show the object itself

# Tables by the byte of hue, saturation or value. A pixel is shared between the two nearest bins.
_LEVELS = np.arange(256) / 256
_SATURATED, _LIT = np.clip(_LEVELS * 4 - 0.5, 0, 1), np.clip(_LEVELS * 6 - 0.3, 0, 1)
_HUE_BINS = np.clip(1 - np.abs((_LEVELS[:, None] * _HUES - np.arange(_HUES) + _HUES / 2) % _HUES - _HUES / 2), 0, 1)
_GREY_BINS = np.clip(1 - np.abs(_LEVELS[:, None] * (_GREYS - 1) - np.arange(_GREYS)), 0, 1)


def appearances(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(N, 16) histograms: hue for the colourful share of each pixel, brightness for the rest."""
    if not len(boxes):
        return np.zeros((0, _HUES + _GREYS), np.float32)
    low, size = boxes[:, :2, None], boxes[:, 2:, None] - boxes[:, :2, None]
    places = np.minimum(low + size * _SAMPLES, [[rgb.shape[1] - 1], [rgb.shape[0] - 1]]).astype(int)
    pixels = rgb[places[:, 1, :, None], places[:, 0, None]].reshape(len(boxes), -1, 3)
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL).transpose(2, 0, 1)
    colourful = (_SATURATED[saturation] * _LIT[value])[:, None]
    bins = [colourful @ _HUE_BINS[hue], (1 - colourful) @ _GREY_BINS[value]]
    return (np.concatenate(bins, -1)[:, 0] / hue.shape[1]).astype(np.float32)


def unlikeness(first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray) -> float:
    """0 for the same colours, or when either is not known; 1 for none in common."""
    return float(np.abs(np.subtract(first, second)).sum() / 2) if len(first) == len(second) else 0.0
