"""A frame in the form that following compares, and the few ways in which it is compared."""

from functools import cache, cached_property

import cv2
import numpy as np

from ..core.geometry.boxes import centre

_LONGEST_SIDE = 640
_LAB_WEIGHTS = np.array([0.5, 1, 1], np.float32)  # a shadow changes lightness, and leaves the object what it was
_SAME_COLOUR = 13.0  # distance at which two pixels are half alike
_SQUARED_SCALES = np.square(_LAB_WEIGHTS / _SAME_COLOUR)
_BINS = (6, 14, 14)
_THUMBNAIL_SIDE = 160  # Each cell averages enough pixels to cancel noise, and is still smaller than a small object.
_NOTICEABLE = 12  # Of 255.
COLOURS = int(np.prod(_BINS))
_CHROMA_EDGES = 128 + np.array([-45, -30, -19, -11, -6, -2, 3, 7, 12, 20, 31, 46, 62])
_BIN_OF = np.stack([np.arange(256) * _BINS[0] // 256, *[np.digitize(np.arange(256), _CHROMA_EDGES)] * 2])


class Picture:
    """Its pixels are converted when they are first read, which a user's own detections never need."""

    def __init__(self, rgb: np.ndarray, stamp_ns: int, warp: np.ndarray):
        self.size = rgb.shape[1], rgb.shape[0]
        self.scale = min(1.0, _LONGEST_SIDE / max(self.size))  # From the frame's pixels to those of `lab`.
        self.stamp_ns, self.warp = stamp_ns, warp  # The warp is the camera's motion since the picture before.
        self._rgb: np.ndarray | None = rgb

    @cached_property
    def lab(self) -> np.ndarray:
        rgb, self._rgb = self._rgb, None  # Anchors keep their pictures for long, so the large frame is let go.
        if self.scale < 1:
            size = [max(1, round(side * self.scale)) for side in self.size]
            rgb = cv2.resize(rgb, size, None, 0, 0, cv2.INTER_AREA)
        return cv2.blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB), (3, 3))

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.extractChannel(self.lab, 0)

    def cut(
        self, box: np.ndarray, shape: tuple[int, int], margin: int = 0, warp: np.ndarray | None = None
    ) -> np.ndarray:
        """A box as `shape` (rows, columns) cells, with `margin` more on each side.

        With `warp`, from this picture to a later one, the box is in the pixels of the later one.
        """
        x0, y0, x1, y1 = box.tolist()
        wide, high = (x1 - x0) / shape[1], (y1 - y0) / shape[0]  # of a cell
        to_frame = np.array([[wide, 0, x0 + (0.5 - margin) * wide], [0, high, y0 + (0.5 - margin) * high], [0, 0, 1]])
        to_lab = (to_frame if warp is None else np.linalg.solve(warp, to_frame))[:2] * self.scale - [0, 0, 0.5]
        size, flags = (shape[1] + 2 * margin, shape[0] + 2 * margin), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.lab, to_lab, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def shows(self, box: np.ndarray) -> bool:
        x, y = centre(box).tolist()
        return 0 <= x <= self.size[0] and 0 <= y <= self.size[1]


def alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of Lab pixels: 1 for the same colour, and towards 0 for different ones."""
    return likeness_of(np.subtract(first, second, dtype=np.float32).transpose(2, 0, 1))


def likeness_of(differences: np.ndarray) -> np.ndarray:
    """As `alike`, from differences with the three channels as the first axis. It overwrites them."""
    distances = _SQUARED_SCALES @ np.square(differences, out=differences).reshape(3, -1)
    return 1 / (1 + np.square(distances)).reshape(differences.shape[1:])


def colour_bins(lab: np.ndarray) -> np.ndarray:
    light, a, b = (_BIN_OF[channel][lab[..., channel]] for channel in range(3))
    return (light * _BINS[1] + a) * _BINS[2] + b


def histogram(lab: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Shares of `COLOURS` bins. Each spills into the next lighter and darker ones, to bear a shadow."""
    counts = np.bincount(colour_bins(lab).ravel(), weights.ravel(), COLOURS).reshape(_BINS[0], -1)
    spread = counts.astype(float)
    spread[1:] += 0.4 * counts[:-1]
    spread[:-1] += 0.4 * counts[1:]
    return (spread.ravel() / max(spread.sum(), 1e-9)).astype(np.float32)


def shared_colours(first: np.ndarray, second: np.ndarray) -> float:
    """From 0 to 1: the Bhattacharyya coefficient of two histograms."""
    return float(np.sqrt(first * second).sum())


@cache
def middle_weights(shape: tuple[int, int]) -> np.ndarray:
    """The middle of a box is the most likely to show the object itself."""
    rows, columns = (np.linspace(-1, 1, count) ** 2 for count in shape)
    return np.maximum(1.1 - rows[:, None] - columns, 0.02).astype(np.float32)


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    step = -(-max(width, height) // _THUMBNAIL_SIDE)  # OpenCV averages whole blocks several times faster
    columns, rows = max(width // step, 1), max(height // step, 1)
    return cv2.resize(rgb[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA)


def changed_cells(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Compare with the picture of the last real work, not the last frame, so that a slow drift adds up."""
    if before.shape != after.shape:
        return np.ones(after.shape[:2], bool)
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    return np.maximum(np.maximum(red, green), blue) > _NOTICEABLE
