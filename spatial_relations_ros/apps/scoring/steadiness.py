"""How steadily a series of decisions follows the truth."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np

from ...core.predicates import UNKNOWN


@dataclass
class _Series:
    value: np.ndarray
    truth: np.ndarray
    changed_at: np.ndarray  # when the truth changed, while the value has yet to follow; else NaN
    hidden: bool = False


class Steadiness:
    """Each key has a vector of decisions, one for each predicate."""

    def __init__(self) -> None:
        self._series: dict[Hashable, _Series] = {}
        self.false_changes = self.true_changes = 0
        self.delays: list[float] = []
        self._undone_after: list[float] = []
        self._now = 0.0

    def observe(self, key: Hashable, seconds: float, value: np.ndarray, truth: np.ndarray) -> None:
        """A change is false when it leaves the labelled value, for unknown too."""
        series = self._series.setdefault(key, _Series(value, truth, np.full(len(value), np.nan)))
        known, waiting, self._now = truth != UNKNOWN, ~np.isnan(series.changed_at), seconds
        if series.hidden:  # nothing could follow a change while a gripper hid it
            series.changed_at[waiting], series.hidden = seconds, False
        self.false_changes += int((known & (series.value == truth) & (value != truth)).sum())
        turned = known & (series.truth != UNKNOWN) & (truth != series.truth)
        self.true_changes += int(turned.sum())
        self._undone_after += (seconds - series.changed_at[turned & waiting]).tolist()
        series.changed_at[turned] = seconds
        followed = (value == np.where(known, truth, series.truth)) & ~np.isnan(series.changed_at)
        self.delays += (seconds - series.changed_at[followed]).tolist()
        series.changed_at[followed] = np.nan
        series.value, series.truth = value, np.where(known, truth, series.truth)

    def keep_only(self, keys: Collection[Hashable]) -> None:
        """The labels say nothing of the other keys now, so whatever those do until they return is not judged."""
        for key in self._series.keys() - set(keys):
            series = self._series[key]
            series.value, series.hidden = np.full_like(series.value, UNKNOWN), True

    def cut_short(self, seconds: float) -> int:
        """Changes never followed that had under this long, before they were undone or the labels ended."""
        at_the_end = [self._now - at for series in self._series.values() for at in series.changed_at.tolist()]
        return sum(lasted < seconds for lasted in (*self._undone_after, *at_the_end))
