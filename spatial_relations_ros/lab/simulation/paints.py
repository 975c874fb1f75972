"""Colours and textures."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

from .world import Paint

SIDE = 128


class Painter:
    """Draws paints at random, from patterns of its own and the photographs that it is given."""

    def __init__(self, rng: np.random.Generator, photographs: Sequence[np.ndarray] = (), textured: bool = True):
        self._rng = rng
        self._photographs = photographs
        self._textured = textured

    def colour(self, neutral: float = 0.35) -> tuple[float, ...]:
        rng = self._rng
        if rng.random() < neutral:
            return colorsys.hsv_to_rgb(
                rng.random(), rng.uniform(0, 0.12), rng.choice([0.15, 0.4, 0.6, 0.75, 0.87, 0.97])
            )
        return colorsys.hsv_to_rgb(rng.random() ** 1.5, rng.uniform(0.3, 0.95), rng.uniform(0.4, 1))

    def plain(self, neutral: float = 0.35) -> Paint:
        return Paint((*self.colour(neutral), 1.0), gloss=self._rng.uniform(0, 0.9))

    def glass(self) -> Paint:
        return Paint((*self.colour(0.8), self._rng.uniform(0.3, 0.6)), gloss=1.0)

    def any(self, plain: float = 0.5, neutral: float = 0.35) -> Paint:
        if not self._textured or self._rng.random() < plain:
            return self.plain(neutral)
        if self._photographs and self._rng.random() < 0.55:
            return Paint(texture=self._photographs[int(self._rng.integers(len(self._photographs)))])
        return self.pattern(self._rng.choice(["grain", "mottle", "checks"], p=[0.4, 0.4, 0.2]), neutral)

    def printed(self) -> Paint:
        """Packaging, or a book's cover."""
        if not self._textured or self._rng.random() < 0.3:
            return self.any()
        rng = self._rng
        image = np.full((SIDE, SIDE, 3), np.multiply(self.colour(0.5), 255), np.uint8)
        for _ in range(rng.integers(1, 4)):
            x, y, width, height = rng.integers(0, SIDE, 4).tolist()
            ink = [255 * channel for channel in self.colour()]
            if rng.random() < 0.6:
                cv2.rectangle(image, (x - width, y), (x + width, y + height // 3), ink, -1)
            else:
                cv2.ellipse(image, (x, y), (width // 3, height // 3), 0, 0, 360, ink, -1)
        for _ in range(rng.integers(2, 7)):
            word = "".join(map(chr, rng.integers(65, 91, rng.integers(3, 10))))
            at = (int(rng.integers(0, 50)), int(rng.integers(10, SIDE)))
            cv2.putText(image, word, at, 0, rng.uniform(0.3, 0.8), [255 * channel for channel in self.colour(0.8)])
        return Paint(texture=image, gloss=rng.uniform(0, 0.5))

    def pattern(self, kind: str, neutral: float) -> Paint:
        rng = self._rng
        base = np.array(self.colour(neutral))
        other = base * rng.uniform(0.6, 0.9)
        if kind == "checks":
            bands = (np.arange(SIDE) * rng.choice([4, 8, 16]) / SIDE % 1 < rng.uniform(0.1, 0.5)).astype(float)
            mix = (bands[:, None] + bands[None] * rng.integers(2)) / 2
            other = np.array(self.colour())
        else:
            cells = (3, 64) if kind == "grain" else (rng.integers(6, 96),) * 2
            mix = cv2.resize(rng.random(cells), (SIDE, SIDE))
            if kind == "grain" and rng.random() < 0.7:
                base = np.array(
                    colorsys.hsv_to_rgb(rng.uniform(0.05, 0.11), rng.uniform(0.25, 0.7), rng.uniform(0.35, 0.95))
                )
                other = base * rng.uniform(0.65, 0.9)
        texture = (255 * (base + (other - base) * mix[..., None])).astype(np.uint8)
        return Paint(texture=texture, gloss=rng.uniform(0, 0.4))
