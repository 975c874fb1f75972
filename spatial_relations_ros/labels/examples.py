"""What the user showed or rejected, as evidence on whatever looks like it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..core.geometry.boxes import around, centre, clipped, overlaps, sides
from ..core.settings import setting
from ..models.siglip.checker import Checker


@dataclass(frozen=True)
class ExampleNumbers:
    same_cosine: float = setting(0.9, "From which a crop shows an example. More misses its views.", (0.8, 0.99))
    same_shape: float = setting(0.5, "Ratio of aspect ratios from which it does. Less seizes neighbours.", (0.2, 0.9))
    alike_cosine: float = setting(0.84, "From which a crop gains by an example. Less seizes look-alikes.", (0.7, 0.9))
    alike_logit: float = setting(1.5, "That gain, just short of showing the example.", (0, 4))
    taught_logit: float = setting(3.0, "Of a crop that shows an example. More outweighs other views.", (1, 6))


NUMBERS = ExampleNumbers()
ShownInView = Sequence[tuple[str, np.ndarray]]  # The label and the box of each shown thing that is visible.
UNLIKELY_LOGIT = -10.0
_SAME_PLACE = 0.2  # The overlap from which two crops show much the same.
_CONTEXT, _MAX_SIDE = 1.4, 320  # A cutout has more context than the checker's crop, and twice its pixels.


@dataclass(frozen=True, eq=False)
class Cutout:
    """One view of a thing. It is small enough to keep, and the checker sees in it what it saw in the frame."""

    rgb: np.ndarray
    box: np.ndarray

    @classmethod
    def of(cls, rgb: np.ndarray, box: np.ndarray) -> "Cutout":
        square = around(centre(box), np.full(2, _CONTEXT * sides(box).max() + 2))
        x0, y0, x1, y1 = np.rint(clipped(square, rgb.shape[1], rgb.shape[0])).astype(int).tolist()
        scale = min(1.0, _MAX_SIDE / max(x1 - x0, y1 - y0))
        size = max(round(scale * (x1 - x0)), 1), max(round(scale * (y1 - y0)), 1)
        part = cv2.resize(rgb[y0:y1, x0:x1], size, interpolation=cv2.INTER_AREA)
        return cls(part, clipped(scale * (box - [x0, y0, x0, y0]), *size))


@dataclass(frozen=True)
class _Taught:
    label: str
    is_one: bool
    aspect: float
    embedding: Callable[[], np.ndarray]
    key: str


class Taught:
    def __init__(self, checker: Callable[[], Checker]):
        self._checker, self._all = checker, list[_Taught]()

    def add(self, label: str, rgb: np.ndarray, box: np.ndarray, is_one: bool, key: str) -> None:
        """What looks like this box has the label or, if not `is_one`, never has. `key` is for `remove`."""
        embedding = cache(lambda: self._checker().embed(rgb, box[None])[0])
        self._all = [*self._all, _Taught(label.casefold(), is_one, _aspect(box), embedding, key)]

    def remove(self, key: str) -> None:
        self._all = [each for each in self._all if each.key != key]

    def resemblance(self, rgb: np.ndarray, label: str, box: np.ndarray) -> float:
        """The cosine of this box's crop to the nearest thing that was shown with this label."""
        shown = [each.embedding() for each in self._all if each.is_one and each.label == label.casefold()]
        return float(max(np.array(shown) @ self._checker().embed(rgb, box[None])[0])) if shown else 1.0

    def corrected(
        self, rows: list[dict[str, float]], crops: np.ndarray, boxes: np.ndarray, in_view: ShownInView
    ) -> list[dict[str, float]]:
        """The logits of each box. The user's word wins, and a later one over an earlier."""
        results = [dict(logits) for logits in rows]
        for each in self._all:
            # A crop is square, so that of a spoon is much the same as that of the saucer under it.
            has_its_shape = np.abs([_aspect(box) - each.aspect for box in boxes]) < -np.log(NUMBERS.same_shape)
            cosines = crops @ each.embedding()
            is_same = has_its_shape & (cosines > NUMBERS.same_cosine)
            # A saucer's crop also shows the cup on it. So of the boxes at one place, only the likest is the example,
            # and none is where the shown thing itself is being followed.
            is_beaten = ((overlaps(boxes, boxes) > _SAME_PLACE) & is_same & (cosines > cosines[:, None])).any(1)
            own = np.reshape([box for label, box in in_view if label.casefold() == each.label], (-1, 4))
            is_beaten |= (overlaps(boxes, own) > _SAME_PLACE).any(1)
            for row in np.flatnonzero(~(is_beaten & each.is_one)).tolist():
                results[row] = _corrected(results[row], rows[row], each, cosines[row], is_same[row])
        return results


def _corrected(
    result: dict[str, float], logits: dict[str, float], example: _Taught, cosine: float, is_same: bool
) -> dict[str, float]:
    """`logits` are the models' own. A label that was rejected gets minus infinity."""
    own = [word for word in logits if word.casefold() == example.label]
    if not example.is_one:
        return result | dict.fromkeys(own if is_same else (), -np.inf)
    if is_same:
        return {w: max(z, NUMBERS.taught_logit) if w in own else UNLIKELY_LOGIT for w, z in logits.items()}
    gain = np.interp(cosine, (NUMBERS.alike_cosine, NUMBERS.same_cosine), (0, NUMBERS.alike_logit))
    return result | {w: max(result[w], logits[w] + float(gain)) for w in own if result[w] > UNLIKELY_LOGIT}


def _aspect(box: np.ndarray) -> float:
    return float(np.subtract(*np.log(np.maximum(sides(box), 1))))
