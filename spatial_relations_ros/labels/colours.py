"""Whether a box has the colour that a label names. Both models take an orange block for a red one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..core.names import plain_label
from ..core.settings import setting


@dataclass(frozen=True)
class ColourNumbers:
    weight: float = setting(1.5, "Logits for each factor of e over the rival colour. More trusts the light.", (0, 3))
    max_gain: float = setting(1.0, "Logits for the right colour. More names any thing of that colour.", (0, 2))
    max_loss: float = setting(5.0, "Logits for a wrong one. More misses a `green tea` in a red box.", (1, 8))
    max_logit: float = setting(3.0, "Of a label with a colour, by the models alone. More overrules pixels.", (1, 6))
    grey_weight: float = setting(0.4, "Of black, grey and white as rivals. More misses pale things.", (0, 1))


NUMBERS = ColourNumbers()
_ANY, _VIVID, _LIT = (-2, -1, 999, 1000), (0.16, 0.34, 2, 3), (0.08, 0.2, 2, 3)
# Hue in degrees, saturation and value. Each range rises between its first two numbers, and falls between its last two.
_COLOURS = {
    "red": ((-22, -10, 8, 16), (0.25, 0.45, 2, 3), _LIT),
    "orange": ((8, 16, 33, 44), (0.25, 0.42, 2, 3), (0.2, 0.45, 2, 3)),
    "yellow": ((33, 44, 62, 78), (0.2, 0.36, 2, 3), (0.2, 0.4, 2, 3)),
    "green": ((58, 75, 160, 182), (0.14, 0.32, 2, 3), _LIT),
    "blue": ((165, 188, 245, 268), _VIVID, _LIT),
    "purple": ((245, 265, 328, 348), (0.12, 0.26, 2, 3), _LIT),
    "pink": ((-65, -40, -8, 28), (0.05, 0.15, 0.55, 0.9), (0.35, 0.55, 2, 3)),
    "brown": ((0, 14, 38, 52), (0.15, 0.3, 0.75, 1.1), (0.08, 0.15, 0.55, 0.85)),
    "black": (_ANY, _ANY, (-2, -1, 0.2, 0.38)),
    "grey": (_ANY, (-2, -1, 0.14, 0.3), (0.12, 0.28, 0.68, 0.95)),
    "white": (_ANY, (-2, -1, 0.16, 0.34), (0.35, 0.62, 2, 3)),
}
_IS_GREY = np.array([hue == _ANY for hue, _, _ in _COLOURS.values()])
_WORDS = {name: (name,) for name in _COLOURS} | {
    "gray": ("grey",),
    "violet": ("purple",),
    "magenta": ("purple", "pink"),
    "navy": ("blue",),
    "beige": ("brown", "yellow", "white"),
    **dict.fromkeys(("cyan", "teal", "turquoise"), ("blue", "green")),
}
_SAMPLES = 0.5 + 0.42 * np.sinh(np.linspace(-1.5, 1.5, 10)) / np.sinh(1.5)  # They are densest in the middle of a box.


def _table(channel: int, levels: np.ndarray, period: float = 0) -> np.ndarray:
    """(256, colours): how well each byte of one channel fits."""
    ranges = [own[channel] for own in _COLOURS.values()]
    fits = [[np.interp(levels - turn, each, (0, 1, 1, 0)) for each in ranges] for turn in (0, period)]
    return np.max(fits, 0).T.astype(np.float32)


_BYTES = np.arange(256) / 255
_TABLES = _table(0, 360 * _BYTES, 360), _table(1, _BYTES), _table(2, _BYTES)


@lru_cache(4096)
def colours_in(label: str) -> tuple[str, ...]:
    """Those that describe the thing itself. `orange` is a fruit, and a `cup with a red lid` may have any colour."""
    words = plain_label(label).partition(" of ")[0].partition(" with ")[0].split()
    return tuple(colour for word in words[:-1] for colour in _WORDS.get(word, ()))


def colour_shares(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(K, colours). A pixel between two colours counts for both."""
    low, size = boxes[:, :2, None], boxes[:, 2:, None] - boxes[:, :2, None]
    places = np.clip(low + size * _SAMPLES, 0, [[rgb.shape[1] - 1], [rgb.shape[0] - 1]]).astype(int)
    pixels = rgb[places[:, 1, :, None], places[:, 0, None]].reshape(len(boxes), -1, 3)
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL).transpose(2, 0, 1)
    return (_TABLES[0][hue] * _TABLES[1][saturation] * _TABLES[2][value]).mean(1)


def colour_logits(rgb: np.ndarray, boxes: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """(K, labels) to add to the labels' logits. It is 0 for a label with no colour, and for a picture with none."""
    logits = np.zeros((len(boxes), len(labels)), np.float32)
    if not (len(boxes) and any(map(colours_in, labels))) or not np.ptp(rgb[::16, ::16], axis=2).any():
        return logits
    shares = colour_shares(rgb, boxes)
    for column, label in enumerate(labels):
        if (is_named := np.isin(list(_COLOURS), colours_in(label))).any():
            rival = (shares * np.where(_IS_GREY, NUMBERS.grey_weight, 1))[:, ~is_named].max(1, initial=0)
            logits[:, column] = NUMBERS.weight * np.log((shares[:, is_named].sum(1) + 0.04) / (rival + 0.04))
    return np.clip(logits, -NUMBERS.max_loss, NUMBERS.max_gain)
