"""Evidence for each relation, gathered over seconds, with hysteresis."""

from collections.abc import Sequence

import numpy as np

from ..predicates import CAMERA_RELATIVE, CONVERSE, OVER, PREDICATES, UNKNOWN, columns
from ..scene import SECOND, Prediction
from .consistency import BASE, BASE_COLUMNS, IN, ON, base_cell, impossible
from .grid import NEVER, regrid
from .model import FALSE, TRUE

_DECISIVE = 0.8  # of a level that runs from -1 to 1
_WEAKEST_VOTE = 0.6
_CELL = np.dtype(
    [("belief", "i1"), ("level", "f4"), ("confidence", "f4"), ("supported_ns", "i8"), ("edited_ns", "i8")], align=True
)
_BLANK = np.array((UNKNOWN, 0, 0, NEVER, NEVER), _CELL)
_IS_VIEW = np.array([name in CAMERA_RELATIVE for name in BASE])


def frame_evidence(prediction: Prediction, positions: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Votes from -1 to 1, and probabilities, over BASE. Both are NaN where the frame says nothing."""
    votes, probabilities = np.full((2, len(positions), len(positions), len(BASE)), np.nan, np.float32)
    column, block = columns(prediction.meanings), np.ix_(positions, positions)
    for plane, name in enumerate(BASE):
        source = column.get(name, column.get(CONVERSE.get(name, "")))
        if source is not None:
            chance, holds = prediction.probabilities[..., source][block], prediction.holds[..., source][block]
            margin = chance - prediction.thresholds[source]
            vote = np.where(holds, 1, -1) * np.clip(np.where(holds, margin, -margin) * 4, _WEAKEST_VOTE, 1)
            if CONVERSE.get(name) == name:
                vote, chance = (vote + vote.T) / 2, (chance + chance.T) / 2
            votes[..., plane], probabilities[..., plane] = (vote, chance) if name in column else (vote.T, chance.T)
    votes[np.diag_indices(len(positions))] = np.nan
    return votes, probabilities


class Evidence:
    def __init__(self) -> None:
        self.cells = np.full((0, 0, len(BASE)), _BLANK)

    def resize(self, kept: Sequence[int], added: int) -> None:
        self.cells = regrid(self.cells, kept, added, _BLANK)

    def gather(
        self, slots: Sequence[int], votes: np.ndarray, chances: np.ndarray, now: int, elapsed: float, settle_time: float
    ) -> None:
        block = np.ix_(slots, slots)
        cells = self.cells[block]
        # An image from before an edit shows the world before the robot's action.
        counted = ~np.isnan(votes) & (cells["edited_ns"] < now)
        # A frame also stands for those before it in which the detector missed the pair.
        covered = np.where(
            cells["belief"] == UNKNOWN, elapsed, np.maximum(elapsed, (now - cells["supported_ns"]) / SECOND)
        )
        # Under one whole change a frame, so that no single frame can turn a fact, however slow the camera.
        share = np.minimum(covered / settle_time, 0.55)
        level = np.clip(cells["level"] + np.where(counted, votes, 0) * share * (1 + _DECISIVE), -1, 1)
        pull = np.where(cells["belief"] == UNKNOWN, 1, share)
        cells["confidence"] += np.where(counted, pull * (chances - cells["confidence"]), 0)
        cells["level"] = level
        cells["belief"] = np.where(level >= _DECISIVE, TRUE, np.where(level <= -_DECISIVE, FALSE, cells["belief"]))
        cells["supported_ns"][counted] = now
        self.cells[block] = cells
        self._resolve(now)

    def keep_contents(self, seen: np.ndarray, now: int) -> np.ndarray:
        """What vanished inside a container that is still in view is still there. Returns which objects those are."""
        inside, present = self.cells["belief"][..., IN] == TRUE, seen.copy()
        while (found := ~present & (inside & present).any(1)).any():
            present |= found
        hidden = present & ~seen
        if hidden.any():
            beliefs, supported = self.cells["belief"], self.cells["supported_ns"]
            supported[..., IN][inside & hidden[:, None] & present] = now
            # Nor is it on anything else, or under it; left to expire, that would make every `clear` unknown.
            elsewhere = (hidden[:, None] | hidden) & (beliefs[..., ON] != TRUE)
            beliefs[..., ON][elsewhere], supported[..., ON][elsewhere] = FALSE, now
            self.cells["level"][..., ON][elsewhere] = -1
        return hidden

    def expire(self, now: int, memory: float, view_memory: float) -> None:
        stale = now - self.cells["supported_ns"] > np.where(_IS_VIEW, view_memory, memory) * SECOND
        self.cells["belief"][stale], self.cells["level"][stale] = UNKNOWN, 0

    def impose(self, cell: tuple[int, int, int], truth: int, now: int) -> None:
        s, o, plane = cell
        for where in {cell, (o, s, plane) if BASE[plane] == "next_to" else cell}:
            self.cells[where] = (truth, 1 if truth == TRUE else -1, truth, now, now)
        self._resolve(now, cell)

    def priority(self, now: int) -> np.ndarray:
        """Fresher evidence wins a conflict, and then stronger."""
        return self.cells["level"] - np.maximum(now - self.cells["supported_ns"], 0) / SECOND

    def confidences(self) -> np.ndarray:
        """For every fact predicate."""
        base = self.cells["confidence"]
        full = np.zeros((len(base), len(base), len(PREDICATES) + 1), np.float32)
        full[..., BASE_COLUMNS] = base
        for name in ("right_of", "behind"):
            full[..., PREDICATES.index(name)] = base[..., base_cell(0, 0, name)[2]].T
        full[..., PREDICATES.index("under")] = base[..., [BASE.index(name) for name in OVER]].max(-1).T
        full[..., -1] = np.diag(1 - base[..., ON].max(0, initial=0))
        return full

    def overruled(self, rulings: dict[tuple[int, int, int], bool], now: int) -> np.ndarray:
        """The beliefs with some of them decided from outside, made consistent again."""
        beliefs, priority = self.cells["belief"].copy(), self.priority(now)
        for (s, o, plane), holds in rulings.items():
            for cell in {(s, o, plane), (o, s, plane) if BASE[plane] == "next_to" else (s, o, plane)}:
                beliefs[cell], priority[cell] = holds, np.inf
        return np.where(impossible(beliefs, priority), FALSE, beliefs)

    def _resolve(self, now: int, favourite: tuple[int, int, int] | None = None) -> None:
        priority = self.priority(now)
        if favourite:
            priority[favourite] = np.inf
        losers = impossible(self.cells["belief"], priority)
        self.cells["belief"][losers], self.cells["level"][losers] = FALSE, -_DECISIVE
