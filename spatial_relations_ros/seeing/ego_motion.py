"""How the camera's own motion moves the picture from one frame to the next."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..core.geometry.boxes import STILL, centre, extent, sides
from ..core.settings import setting
from .picture import Picture, changed_cells, shrunk


@dataclass(frozen=True)
class MotionNumbers:
    side: int = setting(240, "Pixels of the picture in which corners are followed. More costs time.", (120, 320))
    min_corners: int = setting(12, "That tell a motion. More gives none over a bare table.", (6, 50))
    min_spread: float = setting(20.0, "Pixels that they must span. Less takes an arm for the camera.", (5, 60))
    max_stretch: float = setting(1.08, "Of a picture within a frame. More joins an arm with the table.", (1.02, 1.3))
    still_pixels: float = setting(0.4, "Within which a corner is still. More misses a slow drift.", (0.1, 1))
    still_share: float = setting(0.35, "Of still corners, for a still camera. More is fooled by arms.", (0.2, 0.5))
    explained_box_sizes: float = setting(0.2, "Within which a motion explains a box. More explains all.", (0.05, 0.5))
    max_resize: float = setting(0.3, "Of a box that shows a motion. More is fooled by occlusions.", (0.1, 1))
    min_cut_share: float = setting(
        0.6, "Of the picture that changes all at once. Less takes a blur for one.", (0.3, 0.9)
    )


NUMBERS = MotionNumbers()
_MAX_SHIFTS = 16


class EgoMotion:
    def __init__(self) -> None:
        # The frame of the last motion. Comparing with that, and not the latest frame, lets a slow drift add up.
        self._grey: np.ndarray | None = None
        self._corners, self._slopes = np.zeros((0, 1, 2), np.float32), np.zeros(0)
        self._size: tuple[int, ...] | None = None

    def measure(self, picture: Picture, moving: np.ndarray) -> np.ndarray | None:
        """The affine (3, 3) warp from the last frame's pixels to this one's: `STILL` itself, or None if nothing tells.

        `moving` are the boxes of the arms and of what they move, in the last frame. A new resolution counts as a zoom.
        """
        before, self._size = self._size, picture.size
        warp = self._between_pictures(picture, moving)
        if before is None or before == self._size:
            return warp
        return (STILL if warp is None else warp) @ np.diag([*np.divide(self._size, before), 1])

    def _between_pictures(self, picture: Picture, moving: np.ndarray) -> np.ndarray | None:
        scale = min(1.0, NUMBERS.side / max(picture.size))
        grey = shrunk(picture.grey, NUMBERS.side / max(picture.grey.shape))
        if self._grey is None or self._grey.shape != grey.shape or len(self._corners) < NUMBERS.min_corners:
            self._start_from(grey)
            return None
        is_masked = ((self._corners >= scale * moving[:, :2]) & (self._corners <= scale * moving[:, 2:])).all(2).any(1)
        chosen = ~is_masked | ((~is_masked).sum() < 2 * NUMBERS.min_corners)
        corners = self._corners[chosen]
        # Most frames of a fixed camera leave most corners as they were, which spares the optical flow.
        is_same = _around(cv2.absdiff(grey, self._grey), corners) < NUMBERS.still_pixels / 2 * self._slopes[chosen]
        if is_same.mean() >= 2 * NUMBERS.still_share:
            return STILL
        moved, found, _ = cv2.calcOpticalFlowPyrLK(self._grey, grey, corners, None, winSize=(16, 16), maxLevel=3)
        before, after = (points[found[:, 0] == 1, 0] for points in (corners, moved))
        resting = (np.linalg.norm(after - before, axis=1) < NUMBERS.still_pixels).sum() / len(corners)
        if resting < 2 * NUMBERS.still_share:
            self._start_from(grey)
        if resting >= NUMBERS.still_share:
            return STILL
        warp = _widest_motion(before, after) if len(before) >= NUMBERS.min_corners else None
        return None if warp is None else np.vstack([warp / [1, 1, scale], [0, 0, 1]])

    def _start_from(self, grey: np.ndarray) -> None:
        corners = cv2.goodFeaturesToTrack(grey, 120, 0.005, 10)
        self._grey, self._corners = grey, np.zeros((0, 1, 2), np.float32) if corners is None else corners
        steps = (cv2.convertScaleAbs(cv2.Sobel(grey, cv2.CV_16S, *axis, ksize=1)) for axis in ((1, 0), (0, 1)))
        # A shift by one pixel, in any direction, changes the pixels round each corner by about this much or more.
        self._slopes = np.min([_around(step, self._corners) for step in steps], 0) / 2


def _around(values: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The sum of the values near each corner."""
    columns, rows = corners[:, 0].T.astype(int)
    return cv2.boxFilter(values, cv2.CV_16U, (7, 7), normalize=False)[rows, columns]


class Cuts:
    """Counts the jumps to another scene. A quick turn or a flicker also changes most of a picture, but builds up."""

    def __init__(self) -> None:
        self.count, self._unexplained = 0, 0.0

    def has_cut(self, before: np.ndarray, after: np.ndarray, motion: np.ndarray | None, size: tuple[int, int]) -> bool:
        """Between two thumbnails, given the camera's motion in a frame of this size."""
        if before.shape != after.shape:
            return False
        if motion is not None and motion is not STILL:
            warp, shape = motion[:2] / [1, 1, size[0] / after.shape[1]], after.shape[1::-1]
            before = cv2.warpAffine(before, warp, shape, dst=after.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        changed = changed_cells(before, after)
        earlier, self._unexplained = self._unexplained, int(np.count_nonzero(changed)) / changed.size
        has_cut = self._unexplained - earlier > NUMBERS.min_cut_share
        self.count += has_cut
        return has_cut


def reconciled(measured: np.ndarray | None, before: np.ndarray, after: np.ndarray, is_alike: np.ndarray) -> np.ndarray:
    """The motion that the picture gave, unless a plain shift explains more of the boxes.

    Over a bare table an arm owns most of the corners. `is_alike` says which box `after` each box `before` may be.
    """
    if measured is STILL or min(is_alike.shape) < 2:
        return STILL if measured is None else measured
    # The middle of a box also moves when its thing is covered or uncovered.
    resized = np.abs(sides(after) / sides(before).clip(1e-9)[:, None] - 1).max(-1)
    old, new = np.nonzero(is_alike & (resized < NUMBERS.max_resize))
    starts, ends, reach = centre(before)[old], centre(after)[new], NUMBERS.explained_box_sizes * extent(after)[new]

    best = STILL if measured is None else measured
    # A box that is where it was expected speaks for that motion, even if what covers it has changed its colours.
    gaps = np.linalg.norm((centre(before) @ best[:2, :2].T + best[:2, 2])[:, None] - centre(after), axis=-1)
    rows, columns = np.nonzero(gaps < NUMBERS.explained_box_sizes * extent(after))
    most = max(len(set(columns)), 1)
    if measured is None and most > 1:  # A slow drift is within every box's slack, and adds up all the same.
        best = np.eye(3)
        best[:2, 2] = np.median(centre(after)[columns] - centre(before)[rows], axis=0)
    for shift in [np.zeros(2), *(ends - starts)[:_MAX_SHIFTS]]:
        if (count := len(set(old[fits := np.linalg.norm(starts + shift - ends, axis=1) < reach]))) > most:
            best, most = np.eye(3), count
            best[:2, 2] = np.median((ends - starts)[fits], axis=0)
    return best


class ReportedMotion:
    """The camera's motion from one view to the next, reconciled with how the tracks in them moved."""

    def __init__(self) -> None:
        self._boxes: dict[str, np.ndarray] = {}

    def of(self, measured: np.ndarray | None, boxes: dict[str, np.ndarray]) -> np.ndarray:
        """`boxes` are by track id."""
        shared = [key for key in boxes if key in self._boxes]
        before, after = (np.reshape([each[key] for key in shared], (-1, 4)) for each in (self._boxes, boxes))
        self._boxes = boxes
        return reconciled(measured, before, after, np.eye(len(shared), dtype=bool))


def _widest_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """Of the two commonest motions, the one that spans more of the picture. An arm has many corners, close together."""
    found, least = [], max(NUMBERS.min_corners // 2, 0.15 * len(before))
    for _ in range(2):
        if len(before) < least:
            break
        warp, fitting = cv2.estimateAffine2D(before, after, ransacReprojThreshold=1.0)
        if warp is not None and np.linalg.cond(warp[:, :2]) > NUMBERS.max_stretch:
            # No camera stretches a picture so within a frame. This warp has joined an arm's corners with the table's.
            warp, fitting = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=1.0)
        if warp is None:
            break
        fits = fitting[:, 0] == 1
        if fits.sum() >= least and 0.5 < np.linalg.det(warp[:, :2]) < 2:
            found.append((np.abs(np.linalg.det(np.cov(before[fits].T))) ** 0.25, warp))
        before, after = before[~fits], after[~fits]
    spread, warp = max(found, key=lambda each: each[0], default=(0, None))
    return warp if spread >= NUMBERS.min_spread else None
