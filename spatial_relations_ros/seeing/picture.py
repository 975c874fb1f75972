"""A frame in the form that following compares, and the few ways in which it is compared."""

from functools import cache, cached_property

import cv2
import numpy as np

from ..core.geometry.boxes import STILL

_LONGEST_SIDE, _GREY_SIDE = 640, 320
_LAB_WEIGHTS = np.array([0.5, 1, 1], np.float32)  # a shadow changes lightness, and leaves the object what it was
_SAME_COLOUR = 13.0  # distance at which two pixels are half alike
_SQUARED_SCALES = np.square(_LAB_WEIGHTS / _SAME_COLOUR)
_BINS = (6, 14, 14)
_THUMBNAIL_SIDE = 160  # Each cell averages enough pixels to cancel noise, and is still smaller than a small object.
_NOTICEABLE = 12  # Of 255.
COLOURS = int(np.prod(_BINS))
_CHROMA_EDGES = 128 + np.array([-45, -30, -19, -11, -6, -2, 3, 7, 12, 20, 31, 46, 62])
_BIN_OF = np.stack([np.arange(256) * _BINS[0] // 256, *[np.digitize(np.arange(256), _CHROMA_EDGES)] * 2], -1)
_BIN_PARTS, _SUM = (_BIN_OF * [_BINS[1] * _BINS[2], _BINS[2], 1]).astype(np.uint16)[None], np.ones((1, 3))
_SPILL = np.eye(_BINS[0]) + 0.4 * (np.eye(_BINS[0], k=1) + np.eye(_BINS[0], k=-1))


class Picture:
    """Each form of its pixels is made when it is first read. A user's own detections need only the grey one."""

    def __init__(self, rgb: np.ndarray, stamp_ns: int = 0):
        self.size, self.stamp_ns, self.rgb = (rgb.shape[1], rgb.shape[0]), stamp_ns, rgb
        self.scale = min(1.0, _LONGEST_SIDE / max(self.size))  # From the frame's pixels to those that are cut.
        self.warp = STILL  # The camera's motion since the picture before.
        self.changes: np.ndarray | None = None  # The integral image of the thumbnail's cells that are new since then.

    @cached_property
    def small(self) -> np.ndarray:
        return thumbnail(self.rgb)

    @cached_property
    def grey(self) -> np.ndarray:
        return shrunk(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY), _GREY_SIDE / max(self.rgb.shape[:2]))

    @cached_property
    def smooth(self) -> np.ndarray:
        # Anchors keep their pictures for long, so the large frame is let go.
        self.rgb = cv2.blur(shrunk(self.rgb, self.scale), (3, 3))
        return self.rgb

    def cut(self, box: np.ndarray, shape: tuple[int, int], margin: int = 0, warp: np.ndarray = STILL) -> np.ndarray:
        """A box as `shape` (rows, columns) cells of Lab, with `margin` more on each side.

        With `warp`, from this picture to a later one, the box is in the pixels of the later one.
        """
        (x0, y0, x1, y1), scale = box.tolist(), self.scale
        wide, high = scale * (x1 - x0) / shape[1], scale * (y1 - y0) / shape[0]  # of a cell
        left, top = scale * x0 + (0.5 - margin) * wide, scale * y0 + (0.5 - margin) * high
        if warp is STILL:
            places = np.array([[wide, 0, left - 0.5], [0, high, top - 0.5]])
        else:
            places = cv2.invertAffineTransform(warp[:2]) @ [[wide, 0, left], [0, high, top], [0, 0, scale]]
            places[:, 2] -= 0.5
        size, flags = (shape[1] + 2 * margin, shape[0] + 2 * margin), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cells = cv2.warpAffine(self.smooth, places, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cv2.cvtColor(cells, cv2.COLOR_RGB2LAB)

    def is_new_in(self, box: np.ndarray) -> bool:
        """Whether anything in this box may have changed since the picture before."""
        if (sums := self.changes) is None:
            return True
        (x0, y0, x1, y1), rows, columns = box.tolist(), sums.shape[0] - 1, sums.shape[1] - 1
        left, right = (min(max(int(x * columns / self.size[0]) + end, 0), columns) for end, x in enumerate((x0, x1)))
        top, bottom = (min(max(int(y * rows / self.size[1]) + end, 0), rows) for end, y in enumerate((y0, y1)))
        return bool(sums[bottom, right] + sums[top, left] > sums[top, right] + sums[bottom, left])

    def shows(self, box: np.ndarray) -> bool:
        x0, y0, x1, y1 = box.tolist()
        return 0 <= x0 + x1 <= 2 * self.size[0] and 0 <= y0 + y1 <= 2 * self.size[1]


class Changes:
    """Each cell is compared with how it looked when it last changed, so that a slow drift adds up."""

    def __init__(self) -> None:
        self._known = np.zeros((0, 0, 3), np.uint8)

    def note(self, picture: Picture) -> None:
        if self._known.shape != picture.small.shape:
            self._known = picture.small.copy()
        else:
            is_new = changed_cells(self._known, picture.small).view(np.uint8)
            cv2.copyTo(picture.small, is_new, self._known)
            picture.changes = cv2.integral(is_new)


def alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of Lab pixels: 1 for the same colour, and towards 0 for different ones."""
    return likeness_of(np.subtract(first, second, dtype=np.float32).transpose(2, 0, 1))


def likeness_of(differences: np.ndarray) -> np.ndarray:
    """As `alike`, from differences with the three channels as the first axis. It overwrites them."""
    distances = _SQUARED_SCALES @ np.square(differences, out=differences).reshape(3, -1)
    distances = np.add(np.square(distances, distances), 1, distances)
    return np.reciprocal(distances, distances).reshape(differences.shape[1:])


def colour_bins(lab: np.ndarray) -> np.ndarray:
    return cv2.transform(cv2.LUT(lab, _BIN_PARTS), _SUM)


def histogram(lab: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Shares of `COLOURS` bins. Each spills into the next lighter and darker ones, to bear a shadow."""
    spread = _SPILL @ np.bincount(colour_bins(lab).ravel(), weights.ravel(), COLOURS).reshape(_BINS[0], -1)
    return cv2.normalize(spread, None, 1, 0, cv2.NORM_L1, cv2.CV_32F).ravel()


def colour_roots(lab: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The dot product of two of these is the share of colours in common: the Bhattacharyya coefficient."""
    return np.sqrt(histogram(lab, weights))


@cache
def middle_weights(shape: tuple[int, int]) -> np.ndarray:
    """The middle of a box is the most likely to show the object itself."""
    rows, columns = (np.linspace(-1, 1, count) ** 2 for count in shape)
    return np.maximum(1.1 - rows[:, None] - columns, 0.02).astype(np.float32)


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    step = -(-max(width, height) // _THUMBNAIL_SIDE)
    columns, rows = max(width // step, 1), max(height // step, 1)
    rgb = rgb[: rows * step, : columns * step]
    while step % 2 == 0 and min(rgb.shape[:2]) >= step:
        rgb, step = _halved(rgb), step // 2
    return cv2.resize(rgb, (columns, rows), interpolation=cv2.INTER_AREA)


def shrunk(image: np.ndarray, scale: float) -> np.ndarray:
    """It is never enlarged."""
    size = [max(1, round(side * min(scale, 1))) for side in image.shape[1::-1]]
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2:
        image = _halved(image)
    return image if size == list(image.shape[1::-1]) else cv2.resize(image, size)


def _halved(image: np.ndarray) -> np.ndarray:
    """OpenCV averages blocks of four pixels ten times as fast as any others."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def changed_cells(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Compare with the picture of the last real work, not the last frame, so that a slow drift adds up."""
    if before.shape != after.shape:
        return np.ones(after.shape[:2], bool)
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    return np.maximum(np.maximum(red, green), blue) > _NOTICEABLE
