"""How the camera's own motion moves the picture from one frame to the next."""

import cv2
import numpy as np

from ..core.geometry.boxes import STILL

_SIDE = 240
_LEAST_POINTS, _LEAST_SPREAD = 12, _SIDE / 12
_MOST_STRETCH = 1.08
_STILL_PIXELS, _STILL_SHARE = 0.4, 0.35  # a moving arm may own most of the corners, so a third at rest is enough


class CameraMotion:
    def __init__(self) -> None:
        # The frame of the last motion. Comparing with that, and not the latest frame, lets a slow drift add up.
        self._grey: np.ndarray | None = None
        self._corners = np.zeros((0, 1, 2), np.float32)
        self._size: tuple[int, ...] | None = None

    def step(self, rgb: np.ndarray) -> np.ndarray:
        """The affine (3, 3) warp from the previous frame's pixels to this one's: `STILL` itself if none is found."""
        warp = self.measure(rgb)
        return STILL if warp is None else warp

    def measure(self, rgb: np.ndarray) -> np.ndarray | None:
        """As `step`, but None where the picture does not tell. A change of resolution counts as a zoom."""
        before, self._size = self._size, rgb.shape[1::-1]
        warp = self._between_pictures(rgb)
        if before is None or before == self._size:
            return warp
        return (STILL if warp is None else warp) @ np.diag([*np.divide(self._size, before), 1])

    def _between_pictures(self, rgb: np.ndarray) -> np.ndarray | None:
        scale = min(1.0, _SIDE / max(rgb.shape[:2]))
        size = np.maximum(np.rint(np.array(rgb.shape[1::-1]) * scale), 1).astype(int).tolist()
        grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        if self._grey is None or self._grey.shape != grey.shape or len(self._corners) < _LEAST_POINTS:
            self._start_from(grey)
            return None
        moved, found, _ = cv2.calcOpticalFlowPyrLK(self._grey, grey, self._corners, None, winSize=(15, 15), maxLevel=3)
        before, after = (points[found[:, 0] == 1, 0] for points in (self._corners, moved))
        resting = (np.linalg.norm(after - before, axis=1) < _STILL_PIXELS).sum() / len(self._corners)
        if resting < 2 * _STILL_SHARE:
            self._start_from(grey)
        if resting >= _STILL_SHARE:
            return STILL
        warp = _widest_motion(before, after) if len(before) >= _LEAST_POINTS else None
        return None if warp is None else np.vstack([warp / [1, 1, scale], [0, 0, 1]])

    def _start_from(self, grey: np.ndarray) -> None:
        corners = cv2.goodFeaturesToTrack(grey, 120, 0.005, 10)
        self._grey, self._corners = grey, np.zeros((0, 1, 2), np.float32) if corners is None else corners


def _widest_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """Of the two commonest motions, the one that spans more of the picture. An arm has many corners, close together."""
    found, least = [], max(_LEAST_POINTS // 2, 0.15 * len(before))
    for _ in range(2):
        if len(before) < least:
            break
        warp, fitting = cv2.estimateAffine2D(before, after, ransacReprojThreshold=1.0)
        if warp is not None and np.linalg.cond(warp[:, :2]) > _MOST_STRETCH:
            # No camera stretches a picture so within a frame. This warp has joined an arm's corners with the table's.
            warp, fitting = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=1.0)
        if warp is None:
            break
        fits = fitting[:, 0] == 1
        if fits.sum() >= least and 0.5 < np.linalg.det(warp[:, :2]) < 2:
            found.append((np.abs(np.linalg.det(np.cov(before[fits].T))) ** 0.25, warp))
        before, after = before[~fits], after[~fits]
    spread, warp = max(found, key=lambda each: each[0], default=(0, None))
    return warp if spread >= _LEAST_SPREAD else None
