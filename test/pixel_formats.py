"""RGB pixels laid out as camera drivers lay them out."""

import cv2
import numpy as np


def mosaic(rgb, pattern):
    raw = np.zeros(rgb.shape[:2], np.uint8)
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        raw[row::2, column::2] = rgb[row::2, column::2, "rgb".index(colour)]
    return raw


def _yuv_planes(rgb):
    height, width = rgb.shape[:2]
    planar = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    return planar[:height], *planar[height:].reshape(2, height // 2, width // 2)


def packed_yuv(rgb, order):
    """`order` names the four bytes of two pixels; "y" is the second pixel's brightness."""
    y, u, v = _yuv_planes(rgb)
    parts = {"Y": y[:, ::2], "y": y[:, 1::2], "U": u.repeat(2, 0), "V": v.repeat(2, 0)}
    return np.stack([parts[letter] for letter in order], -1).reshape(*y.shape, 2)


def nv21(rgb):
    y, u, v = _yuv_planes(rgb)
    return np.vstack([y, np.dstack([v, u]).reshape(len(u), -1)])
