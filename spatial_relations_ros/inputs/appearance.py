"""A small colour signature for each object, enough to tell a red block from a green one."""

from collections.abc import Sequence

import cv2
import numpy as np

_HUES, _GREYS = 12, 4
_SAMPLES = np.linspace(0.25, 0.75, 8)  # the middle of a box is the most likely to show the object itself


def appearances(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(N, 16) histograms: hue for the colourful share of each pixel, brightness for the rest."""
    if not len(boxes):
        return np.zeros((0, _HUES + _GREYS), np.float32)
    x, y = (
        np.minimum(
            boxes[:, [axis]] + (boxes[:, [axis + 2]] - boxes[:, [axis]]) * _SAMPLES, rgb.shape[1 - axis] - 1
        ).astype(int)
        for axis in (0, 1)
    )
    pixels = rgb[y[:, :, None], x[:, None]].reshape(len(boxes), -1, 3)
    hue, saturation, value = np.moveaxis(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)[..., None] / 256, -2, 0)
    colourful = np.clip(saturation * 4 - 0.5, 0, 1) * np.clip(value * 6 - 0.3, 0, 1)
    around = np.abs((hue * _HUES - np.arange(_HUES) + _HUES / 2) % _HUES - _HUES / 2)
    along = np.abs(value * (_GREYS - 1) - np.arange(_GREYS))
    bins = [colourful * np.clip(1 - around, 0, 1), (1 - colourful) * np.clip(1 - along, 0, 1)]
    return np.concatenate(bins, -1).mean(1).astype(np.float32)


def unlikeness(first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray) -> float:
    """0 for the same colours, or when either is not known; 1 for none in common."""
    return float(np.abs(np.subtract(first, second)).sum() / 2) if len(first) == len(second) else 0.0
