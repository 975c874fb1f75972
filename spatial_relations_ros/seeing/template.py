"""The fast half of following: an object's pixels and colours, searched for near where it was."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.geometry.boxes import extent, sides
from .picture import Picture, alike, colour_bins, histogram, likeness_of, middle_weights

_CELLS = 14  # along the side of a square object
_SURROUND = 5  # cells


@dataclass(frozen=True, eq=False)
class Template:
    pixels: np.ndarray
    weights: np.ndarray  # how much each cell shows the object and not its background; they sum to 1
    colours: np.ndarray  # the histogram of the object
    ownership: np.ndarray  # for each colour, the chance that a pixel of it belongs to the object

    @classmethod
    def of(cls, picture: Picture, box: np.ndarray) -> "Template":
        columns, rows = np.clip(np.rint(sides(box) / extent(box) * _CELLS), 5, 2 * _CELLS).astype(int).tolist()
        wide, inner = picture.cut(box, (rows, columns), _SURROUND), np.s_[_SURROUND:-_SURROUND, _SURROUND:-_SURROUND]
        ring = np.ones(wide.shape[:2], np.float32)
        ring[inner] = 0
        middle = middle_weights((rows, columns))
        own, background = histogram(wide[inner], middle), histogram(wide, ring)
        ownership = own / (own + background + 1e-3)
        weights = (ownership[colour_bins(wide[inner])] ** 2 + 0.02) * np.sqrt(middle)
        return cls(wide[inner], weights / weights.sum(), histogram(wide[inner], weights), ownership)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def match(self, picture: Picture, box: np.ndarray) -> float:
        """The share of the object that looks the same in this box."""
        return float((alike(picture.cut(box, self.shape), self.pixels) * self.weights).sum())

    def matches(self, window: np.ndarray) -> np.ndarray:
        """`match` at every shift within a window that `Picture.cut` gave with a margin."""
        rows, columns = np.nonzero(
            (np.indices(self.shape).sum(0) % 2 == 0) & (self.weights > 0.3 * self.weights.mean())
        )
        shifts = (window.shape[0] - self.shape[0] + 1, window.shape[1] - self.shape[1] + 1)
        planes = np.ascontiguousarray(window.transpose(2, 0, 1), np.float32)
        under = sliding_window_view(planes, (3, *shifts))[0, rows, columns]
        weights, own = self.weights[rows, columns], self.pixels[rows, columns, :, None, None].astype(np.float32)
        differences = np.subtract(under.swapaxes(0, 1), own.swapaxes(0, 1), order="C")
        return np.tensordot(weights / weights.sum(), likeness_of(differences), 1)

    def colour_matches(self, window: np.ndarray) -> np.ndarray:
        """At every shift, how full of the object's colours the box is: 1 if as full as it was, however it turned."""
        middle = middle_weights(self.shape)
        usual = (self.ownership[colour_bins(self.pixels)] * middle).sum()
        owned = self.ownership[colour_bins(window)].astype(np.float32)
        return np.minimum(cv2.matchTemplate(owned, middle, cv2.TM_CCORR) / max(usual, 1e-6), 1.2)

    def shifted_boxes(self, box: np.ndarray, margin: int) -> np.ndarray:
        """The box at every shift."""
        across, down = np.arange(-margin, margin + 1) * sides(box)[:, None] / np.array(self.shape)[::-1, None]
        return box + across[:, None] * [1, 0, 1, 0] + down[:, None, None] * [0, 1, 0, 1]
