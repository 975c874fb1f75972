"""Evidence for each relation, gathered over seconds, with hysteresis."""

from collections.abc import Sequence

import numpy as np

from ..core.predicates import CAMERA_RELATIVE, CONVERSE, OVER, PREDICATES, UNKNOWN, columns
from ..core.scene import NEVER, SECOND, Prediction
from .consistency import BASE, BASE_COLUMNS, IN, ON, base_cell, impossible
from .grid import Cell, regrid
from .model import FALSE, TRUE

DECISIVE = 0.8  # of a level that runs from -1 to 1
WEAKEST_VOTE = 0.6
IS_VIEW = np.array([name in CAMERA_RELATIVE for name in BASE])
_BLANKS = {
    "belief": (UNKNOWN, "i1"),
    "level": (0, "f4"),
    "confidence": (0, "f4"),
    "supported_ns": (NEVER, "i8"),
    "edited_ns": (NEVER, "i8"),
}


def frame_evidence(prediction: Prediction, positions: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Votes from -1 to 1, and probabilities, over BASE. Both are NaN where the frame says nothing."""
    votes, probabilities = np.full((2, len(positions), len(positions), len(BASE)), np.nan, np.float32)
    column, block = columns(prediction.meanings), np.ix_(positions, positions)
    for plane, name in enumerate(BASE):
        source = column.get(name, column.get(CONVERSE.get(name, "")))
        if source is not None:
            chance, holds = prediction.probabilities[..., source][block], prediction.holds[..., source][block]
            margin = chance - prediction.thresholds[source]
            vote = np.where(holds, 1, -1) * np.clip(np.where(holds, margin, -margin) * 4, WEAKEST_VOTE, 1)
            if CONVERSE.get(name) == name:
                vote, chance = (vote + vote.T) / 2, (chance + chance.T) / 2
            votes[..., plane], probabilities[..., plane] = (vote, chance) if name in column else (vote.T, chance.T)
    votes[np.diag_indices(len(positions))] = np.nan
    return votes, probabilities


class Evidence:
    """The arrays are (N, N, BASE)."""

    belief: np.ndarray
    level: np.ndarray
    confidence: np.ndarray
    supported_ns: np.ndarray
    edited_ns: np.ndarray

    def __init__(self) -> None:
        for name, (_, kind) in _BLANKS.items():
            setattr(self, name, np.zeros((0, 0, len(BASE)), kind))
        self._thresholds: dict[str, float] = {}

    def note_thresholds(self, prediction: Prediction) -> None:
        self._thresholds = dict(zip(prediction.meanings, prediction.thresholds.tolist(), strict=True))

    def margin(self, cell: Cell) -> float:
        """How far the recent mean probability lies from the model's threshold. A belief of no image's has none."""
        threshold = self._thresholds.get(BASE[cell[2]], 0.5)
        return 0.0 if self.belief[cell] == UNKNOWN else abs(float(self.confidence[cell]) - threshold)

    def resize(self, kept: Sequence[int], added: int) -> None:
        for name, (blank, _) in _BLANKS.items():
            setattr(self, name, regrid(getattr(self, name), kept, added, blank))

    def gather(
        self, slots: Sequence[int], votes: np.ndarray, chances: np.ndarray, now: int, elapsed: float, settle_time: float
    ) -> list[Cell]:
        """Returns the supports, on or in, that became true."""
        block = np.ix_(slots, slots)
        belief, supported = self.belief[block], self.supported_ns[block]
        # An image from before an edit shows the world before the robot's action.
        counted, unknown = ~np.isnan(votes) & (self.edited_ns[block] < now), belief == UNKNOWN
        # A frame also stands for those before it in which the detector missed the pair.
        covered = np.where(unknown, elapsed, np.maximum(elapsed, (now - supported) / SECOND))
        # Less than a decision in one frame, so that no single frame can make or turn a fact, however slow the camera.
        share = np.minimum(covered / settle_time, np.where(unknown, 0.42, 0.55))
        level = np.clip(self.level[block] + np.where(counted, votes, 0) * share * (1 + DECISIVE), -1, 1)
        self.confidence[block] += np.where(counted, np.where(unknown, 1, share) * (chances - self.confidence[block]), 0)
        self.level[block], self.supported_ns[block] = level, np.where(counted, np.maximum(supported, now), supported)
        self.belief[block] = decided = np.where(level >= DECISIVE, TRUE, np.where(level <= -DECISIVE, FALSE, belief))
        if not ((decided == TRUE) & (belief != TRUE)).any():
            return []
        self._resolve(now)
        new = (self.belief[block] == TRUE) & (belief != TRUE)
        return [(slots[s], slots[o], plane) for s, o, plane in np.argwhere(new[..., : IN + 1]).tolist()]

    def end_other_supports(self, cell: Cell) -> None:
        """A new support ends the older ones that no image still shows. A container within another is kept."""
        s, new, _ = cell
        resting = (self.belief[..., : IN + 1] == TRUE).any(-1)
        for old, plane in np.argwhere(self.belief[s, :, : IN + 1] == TRUE).tolist():
            nested = IN in (plane, cell[2]) and (resting[old, new] or resting[new, old])
            # An edit comes after the image with its stamp. Two supports in one image, as under a bridge, both stay.
            is_older = self.supported_ns[s, old, plane] < max(self.supported_ns[cell], self.edited_ns[cell] + 1)
            if is_older and old != new and not nested:
                self.settle((s, old, plane), FALSE, self.supported_ns[cell])

    def settle(self, where: object, truth: int, now: int) -> None:
        """Decide cells by reasoning and not by an image. `where` is any index into the arrays."""
        level = {TRUE: 1, FALSE: -1, UNKNOWN: 0}[truth]
        for array, value in ((self.belief, truth), (self.level, level), (self.supported_ns, now)):
            array[where] = value  # type: ignore[call-overload]
        self.confidence[where] = max(truth, 0)  # type: ignore[call-overload]

    def restore(self, cell: Cell, confidence: float, now: int) -> None:
        self.settle(cell, TRUE, now)
        self.confidence[cell] = confidence
        self._resolve(now, cell)

    def keep_contents(self, present: np.ndarray, now: int) -> np.ndarray:
        """What vanished inside a container that is still there is still in it. Returns which objects those are."""
        inside, reached = self.belief[..., IN] == TRUE, present.copy()
        while (found := ~reached & (inside & reached).any(1)).any():
            reached |= found
        hidden = reached & ~present
        if hidden.any():
            self.supported_ns[..., IN][inside & hidden[:, None] & reached] = now
            # Nor is it on anything else, or under it.
            elsewhere = (hidden[:, None] | hidden) & (self.belief[..., ON] != TRUE)
            self.settle((*np.nonzero(elsewhere), ON), FALSE, now)
        return hidden

    def expire(self, now: int, memory: float, view_memory: float, lasting: np.ndarray) -> None:
        """Between two `lasting` objects, only what depends on the viewpoint expires."""
        stale = self.supported_ns < now - (np.where(IS_VIEW, view_memory, memory) * SECOND).astype(np.int64)
        if lasting.any():
            stale &= IS_VIEW | ~(lasting[:, None] & lasting)[..., None]
        np.putmask(self.belief, stale, UNKNOWN)
        np.putmask(self.level, stale, 0)

    def impose(self, cell: Cell, truth: int, now: int) -> None:
        s, o, plane = cell
        for where in {cell, (o, s, plane) if BASE[plane] == "next_to" else cell}:
            self.settle(where, truth, now)
            self.edited_ns[where] = now
        self._resolve(now, cell)

    def priority(self, now: int) -> np.ndarray:
        """Fresher evidence wins a conflict, and then stronger."""
        return self.level - np.maximum(now - self.supported_ns, 0) / SECOND

    def confidences(self) -> np.ndarray:
        """For the nine relations."""
        base = self.confidence
        full = np.zeros((len(base), len(base), len(PREDICATES)), np.float32)
        full[..., BASE_COLUMNS] = base
        for name in ("right_of", "behind"):
            full[..., PREDICATES.index(name)] = base[..., base_cell(0, 0, name)[2]].T
        full[..., PREDICATES.index("under")] = np.maximum(*(base[..., BASE.index(name)] for name in OVER)).T
        return full

    def overruled(self, rulings: dict[Cell, bool], now: int) -> np.ndarray:
        """The beliefs with some of them decided from outside, made consistent again."""
        beliefs, priority = self.belief.copy(), self.priority(now)
        for (s, o, plane), holds in rulings.items():
            for cell in {(s, o, plane), (o, s, plane) if BASE[plane] == "next_to" else (s, o, plane)}:
                beliefs[cell], priority[cell] = holds, np.inf
        return np.where(impossible(beliefs, priority), FALSE, beliefs)

    def _resolve(self, now: int, favourite: Cell | None = None) -> None:
        priority = self.priority(now)
        if favourite:
            priority[favourite] = np.inf
        losers = impossible(self.belief, priority)
        self.belief[losers], self.level[losers] = FALSE, -DECISIVE
