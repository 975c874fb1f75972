"""The fast half of following: an object's pixels and colours, searched for near where it was."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..core.geometry.boxes import extent, sides
from .picture import Picture, alike, colour_bins, colour_roots, histogram, likeness_of, middle_weights

_CELLS = 14  # along the side of a square object
_SURROUND = 5  # cells


@dataclass(frozen=True, eq=False)
class Template:
    pixels: np.ndarray
    weights: np.ndarray  # how much each cell shows the object and not its background; they sum to 1
    colours: np.ndarray  # the object's `colour_roots`
    ownership: np.ndarray  # for each colour, the chance that a pixel of it belongs to the object

    @classmethod
    def of(cls, picture: Picture, box: np.ndarray) -> "Template":
        columns, rows = np.clip(np.rint(sides(box) / extent(box) * _CELLS), 5, 2 * _CELLS).astype(int).tolist()
        wide, inner = picture.cut(box, (rows, columns), _SURROUND), np.s_[_SURROUND:-_SURROUND, _SURROUND:-_SURROUND]
        ring, pixels = np.ones(wide.shape[:2], np.float32), wide[inner].copy()
        ring[inner] = 0
        middle = middle_weights((rows, columns))
        own, background = histogram(pixels, middle), histogram(wide, ring)
        ownership = own / (own + background + 1e-3)
        weights = (ownership[colour_bins(pixels)] ** 2 + 0.02) * np.sqrt(middle)
        return cls(pixels, weights / weights.sum(), colour_roots(pixels, weights), ownership)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def match(self, picture: Picture, box: np.ndarray) -> float:
        """The share of the object that looks the same in this box."""
        return float(np.vdot(alike(picture.cut(box, self.shape), self.pixels), self.weights))

    def matches(self, window: np.ndarray) -> np.ndarray:
        """`match` at every shift within a window that `Picture.cut` gave with a margin."""
        rows, columns, weights, own = self._samples
        shifts = (window.shape[0] - self.shape[0] + 1, window.shape[1] - self.shape[1] + 1)
        planes = np.ascontiguousarray(window.transpose(2, 0, 1))
        under = as_strided(planes, (*self.shape, 3, *shifts), (*planes.strides[1:], *planes.strides))[rows, columns]
        differences = under.swapaxes(0, 1).astype(np.float32, order="C")
        return (weights @ likeness_of(np.subtract(differences, own, differences)).reshape(len(rows), -1)).reshape(
            shifts
        )

    def colour_matches(self, window: np.ndarray) -> np.ndarray:
        """At every shift, how full of the object's colours the box is: 1 if as full as it was, however it turned."""
        owned = self.ownership.take(colour_bins(window))
        return np.minimum(cv2.matchTemplate(owned, middle_weights(self.shape), cv2.TM_CCORR) / self._fullness, 1.2)

    @cached_property
    def _samples(self) -> tuple[np.ndarray, ...]:
        """A search compares every second cell that shows the object. These are their places, weights and colours."""
        rows, columns = np.nonzero(
            (np.indices(self.shape).sum(0) % 2 == 0) & (self.weights > 0.3 * self.weights.mean())
        )
        weights = self.weights[rows, columns].astype(np.float32)
        return rows, columns, weights / weights.sum(), self.pixels[rows, columns].T[..., None, None].astype(np.float32)

    @cached_property
    def _fullness(self) -> float:
        return max(float(np.vdot(self.ownership[colour_bins(self.pixels)], middle_weights(self.shape))), 1e-6)

    def reach(self, box: np.ndarray, margin: int) -> np.ndarray:
        """The box round all of its shifts."""
        (x0, y0, x1, y1), (rows, columns) = box.tolist(), self.shape
        across, down = margin * (x1 - x0) / columns, margin * (y1 - y0) / rows
        return np.array([x0 - across, y0 - down, x1 + across, y1 + down])

    def shifted_boxes(self, box: np.ndarray, margin: int) -> np.ndarray:
        """The box at every shift."""
        across, down = np.arange(-margin, margin + 1) * sides(box)[:, None] / np.array(self.shape)[::-1, None]
        return box + across[:, None] * [1, 0, 1, 0] + down[:, None, None] * [0, 1, 0, 1]
