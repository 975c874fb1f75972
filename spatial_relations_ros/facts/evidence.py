"""Evidence for each relation between any two objects, gathered over seconds, with hysteresis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from ..core.predicates import CAMERA_RELATIVE, CONVERSE, OVER, PREDICATES, UNKNOWN, columns
from ..core.scene import NEVER, SECOND, Prediction
from ..core.settings import setting
from .consistency import BASE, BASE_COLUMNS, IN, ON, base_cell, impossible
from .model import FALSE, TRUE, Cell


@dataclass(frozen=True)
class EvidenceNumbers:
    """Votes and levels run from -1 to 1."""

    decisive_level: float = setting(0.8, "From which a relation is decided. More takes longer.", (0.5, 0.95))
    full_vote_logit: float = setting(0.5, "Past the threshold, for a whole vote. More leaves more open.", (0.3, 3))
    doubtful_vote: float = setting(0.6, "Up to which only a fresh answer counts. More leaves more open.", (0.2, 0.9))
    full_score: float = setting(0.125, "From which a detector's box counts in full. More drops weak ones.", (0.05, 0.5))
    max_first_share: float = setting(0.42, "Of a decision, that one frame gives an open fact.", (0.2, 0.44))
    max_turning_share: float = setting(0.55, "The same for a decided fact. More turns it on one frame.", (0.2, 0.99))


NUMBERS = EvidenceNumbers()
IS_VIEW = np.array([name in CAMERA_RELATIVE for name in BASE])
SUPPORTS = slice(IN + 1)  # The planes of `on` and `in`.
_GROWTH = 32
_BLANKS = {
    "belief": (UNKNOWN, "i1"),
    "level": (0, "f4"),
    "streak": (0, "i1"),
    "confidence": (0, "f4"),
    "supported_ns": (NEVER, "i8"),
    "edited_ns": (NEVER, "i8"),
}


def frame_evidence(prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
    """Votes and probabilities over BASE. Both are NaN where the frame says nothing."""
    count, column = len(prediction.holds), columns(prediction.meanings)
    votes, probabilities = np.full((2, count, count, len(BASE)), np.nan, np.float32)
    chance, holds = prediction.probabilities, prediction.holds
    margin = logit(chance.clip(1e-4, 1 - 1e-4)) - logit(prediction.thresholds.clip(1e-3, 1 - 1e-3))
    # Where a rule decided against the probability, as when `in` beat `on`, the decision counts as doubtful.
    doubtful = np.where(holds, 1, -1) * NUMBERS.doubtful_vote + 0 * margin
    both = np.stack([np.where((margin < 0) == holds, doubtful, (margin / NUMBERS.full_vote_logit).clip(-1, 1)), chance])
    for plane, name in enumerate(BASE):
        if (source := column.get(name, column.get(CONVERSE.get(name, "")))) is not None:
            own, reverse = both[..., source], both[..., source].swapaxes(1, 2)
            said = (own + reverse) / 2 if CONVERSE.get(name) == name else own if name in column else reverse
            votes[..., plane], probabilities[..., plane] = said
    votes[np.diag_indices(count)] = np.nan
    # Seeing a thing on one support is as good evidence against another, on which it is not seen.
    on = votes[..., ON]
    votes[..., ON] = np.where(on < 0, np.minimum(on, -np.nan_to_num(on).max(1, initial=0, keepdims=True)), on)
    return votes, probabilities


class Evidence:
    """The arrays are (slots, slots, BASE). An object keeps its slot for as long as anything is known of it."""

    belief: np.ndarray
    level: np.ndarray
    streak: np.ndarray  # The latest frames in a row that voted for it, up to 2.
    confidence: np.ndarray
    supported_ns: np.ndarray
    edited_ns: np.ndarray

    def __init__(self) -> None:
        for name, (_, kind) in _BLANKS.items():
            setattr(self, name, np.zeros((0, 0, len(BASE)), kind))
        # Whether an object's top, and its underside, were seen to be free of anything but what the beliefs list.
        self.sides = np.zeros((0, 2), np.int8)
        self.slots: dict[int, int] = {}  # By the object's id.
        self.active = np.zeros(0, int)  # The slots of the objects whose facts are worked out after each frame.
        self._free: list[int] = []
        self._thresholds: dict[str, float] = {}

    @property
    def block(self) -> Any:
        return np.ix_(self.active, self.active)

    def slot(self, object_id: int) -> int:
        if object_id not in self.slots:
            if not self._free:
                self._grow()
            self.slots[object_id] = self._free.pop()
        return self.slots[object_id]

    def drop(self, object_id: int) -> None:
        slot = self.slots.pop(object_id)
        self.settle(slot, UNKNOWN, NEVER)
        self.settle((slice(None), slot), UNKNOWN, NEVER)
        self.edited_ns[slot] = self.edited_ns[:, slot] = NEVER
        self.sides[slot] = UNKNOWN
        self._free.append(slot)

    def merge(self, newcomer_id: int, object_id: int) -> None:
        """What the frames showed of a newcomer counts for the object that it has turned out to be."""
        source, target = self.slots[newcomer_id], self.slot(object_id)
        is_counted = (self.supported_ns[source] != NEVER) | (self.supported_ns[:, source] != NEVER)
        others = np.setdiff1d(np.flatnonzero(is_counted.any(1)), [source, target])
        for new, old in (((source, others), (target, others)), ((others, source), (others, target))):
            is_taken = (self.belief[new] != UNKNOWN) | (self.belief[old] == UNKNOWN)
            level = np.clip(self.level[old] + self.level[new], -1, 1)
            for values in (self.belief, self.level, self.streak, self.confidence, self.supported_ns):
                values[old] = np.where(is_taken, values[new], level if values is self.level else values[old])
        self.sides[target] = self.sides[source]
        self.drop(newcomer_id)

    def note_thresholds(self, prediction: Prediction) -> None:
        self._thresholds = dict(zip(prediction.meanings, prediction.thresholds.tolist(), strict=True))

    def margin(self, cell: Cell) -> float:
        """How far the recent mean probability lies from the model's threshold. A belief of no image's has none."""
        threshold = self._thresholds.get(BASE[cell[2]], 0.5)
        return 0.0 if self.belief[cell] == UNKNOWN else abs(float(self.confidence[cell]) - threshold)

    def gather(
        self,
        slots: Sequence[int],
        votes: np.ndarray,
        chances: np.ndarray,
        worth: np.ndarray,
        now: int,
        elapsed: float,
        settle_time: float,
    ) -> list[Cell]:
        """`worth` is each box's, from 0 to 1. Returns the supports, on or in, that became true."""
        block, worth = np.ix_(slots, slots), np.minimum.outer(worth, worth)[..., None]
        belief, supported, level, streak = (a[block] for a in (self.belief, self.supported_ns, self.level, self.streak))
        # An image from before an edit shows the world before the robot's action.
        counted, unknown = ~np.isnan(votes) & (self.edited_ns[block] < now), belief == UNKNOWN
        # A frame also stands for those before it in which the detector missed the pair.
        covered = np.where(unknown, elapsed, np.maximum(elapsed, (now - supported) / SECOND))
        # No single frame can make or turn a fact, however slow the camera.
        share = np.minimum(covered / settle_time, np.where(unknown, NUMBERS.max_first_share, NUMBERS.max_turning_share))
        # A weak box weighs less, and however often it comes, makes nothing surer than it is itself.
        step, reach = (
            np.where(counted, votes, 0) * worth * share * (1 + NUMBERS.decisive_level),
            np.maximum(worth, abs(level)),
        )
        self.level[block] = level = np.clip(level + step, -reach, reach)
        self.streak[block] = np.where(counted, np.minimum(streak + 1, 2) * (votes > 0), streak)
        self.confidence[block] += np.where(counted, np.where(unknown, 1, share) * (chances - self.confidence[block]), 0)
        self.supported_ns[block] = np.where(counted, np.maximum(supported, now), supported)
        self.belief[block] = decided = np.where(abs(level) >= NUMBERS.decisive_level, level > 0, belief)
        if not ((decided == TRUE) & (belief != TRUE)).any():
            return []
        self.resolve(now)
        new = (self.belief[block] == TRUE) & (belief != TRUE)
        return [(slots[s], slots[o], plane) for s, o, plane in np.argwhere(new[..., SUPPORTS]).tolist()]

    def end_other_supports(self, cell: Cell) -> None:
        """A new support ends the older ones that no image still shows. A container within another is kept."""
        s, new, _ = cell
        for old, plane in np.argwhere(self.belief[s, :, SUPPORTS] == TRUE).tolist():
            is_nested = IN in (plane, cell[2]) and (self.belief[[old, new], [new, old], SUPPORTS] == TRUE).any()
            # An edit comes after the image with its stamp. Two supports in one image, as under a bridge, both stay.
            is_older = self.supported_ns[s, old, plane] < max(self.supported_ns[cell], self.edited_ns[cell] + 1)
            if is_older and old != new and not is_nested:
                self.settle((s, old, plane), FALSE, self.supported_ns[cell])

    def settle(self, where: Any, truth: int, now: int) -> None:
        """Decide cells by reasoning and not by an image. `where` is any index into the arrays."""
        self.belief[where], self.level[where] = truth, {TRUE: 1, FALSE: -1, UNKNOWN: 0}[truth]
        self.supported_ns[where], self.confidence[where], self.streak[where] = now, max(truth, 0), 0

    def infer(self, cell: Cell, confidence: float, now: int) -> None:
        self.settle(cell, TRUE, now)
        self.confidence[cell] = confidence
        self.resolve(now, cell)

    def impose(self, cell: Cell, truth: int, now: int) -> None:
        s, o, plane = cell
        for where in {cell, (o, s, plane) if BASE[plane] == "next_to" else cell}:
            self.settle(where, truth, now)
            self.edited_ns[where] = now
        self.resolve(now, cell)

    def void(self, slot: int, before_ns: int) -> None:
        """The object has been moved, so what was known of it before is void. What is in it came along."""
        is_void = np.ones(self.belief.shape[1:], bool)
        is_void[:, IN], is_void[:, ON] = False, self.belief[:, slot, ON] == TRUE
        for line, chosen in (((slot, slice(None)), True), ((slice(None), slot), is_void)):
            is_old = (self.supported_ns[line] < before_ns) & (self.edited_ns[line] < before_ns)
            others, planes = np.nonzero(is_old & chosen)
            self.settle((slot, others, planes) if line[0] == slot else (others, slot, planes), UNKNOWN, NEVER)

    def expire(self, now: int, memory: float, view_memory: float, is_lasting: np.ndarray) -> None:
        """Among the active objects. Between two lasting ones, only what depends on the viewpoint expires."""
        block = self.block
        stale = self.supported_ns[block] < now - (np.where(IS_VIEW, view_memory, memory) * SECOND).astype(np.int64)
        stale &= (IS_VIEW | ~(is_lasting[:, None] & is_lasting)[..., None]) & (self.level[block] != 0)
        if stale.any():
            s, o, planes = np.nonzero(stale)
            self.settle((self.active[s], self.active[o], planes), UNKNOWN, NEVER)

    def priority(self, now: int) -> np.ndarray:
        """Among the active objects. Fresher evidence wins a conflict, and then stronger."""
        return self.level[self.block] - np.maximum(now - self.supported_ns[self.block], 0) / SECOND

    def confidences(self, slots: np.ndarray) -> np.ndarray:
        """For the nine relations."""
        base = self.confidence[np.ix_(slots, slots)]
        full = np.zeros((len(base), len(base), len(PREDICATES)), np.float32)
        full[..., BASE_COLUMNS] = base
        for name in ("right_of", "behind"):
            full[..., PREDICATES.index(name)] = base[..., base_cell(0, 0, name)[2]].T
        full[..., PREDICATES.index("under")] = np.maximum(*(base[..., BASE.index(name)] for name in OVER)).T
        return full

    def overruled(self, rulings: dict[Cell, bool], now: int) -> np.ndarray:
        """The active objects' beliefs with some decided from outside, made consistent again. Cells are by position."""
        beliefs, priority = self.belief[self.block], self.priority(now)
        for (s, o, plane), holds in rulings.items():
            for cell in {(s, o, plane), (o, s, plane) if BASE[plane] == "next_to" else (s, o, plane)}:
                beliefs[cell], priority[cell] = holds, np.inf
        return np.where(impossible(beliefs, priority), FALSE, beliefs)

    def resolve(self, now: int, favourite: Cell | None = None) -> None:
        """Ends the active objects' beliefs that cannot hold beside fresher ones, or beside the favourite."""
        priority, active = self.priority(now), self.active
        if favourite:
            priority[np.outer(active == favourite[0], active == favourite[1]), favourite[2]] = np.inf
        s, o, planes = np.nonzero(impossible(self.belief[self.block], priority))
        losers = active[s], active[o], planes
        self.belief[losers], self.level[losers] = FALSE, -NUMBERS.decisive_level

    def _grow(self) -> None:
        count = len(self.sides)
        for name, (blank, _) in _BLANKS.items():
            setattr(
                self, name, np.pad(getattr(self, name), [(0, _GROWTH), (0, _GROWTH), (0, 0)], constant_values=blank)
            )
        self.sides = np.pad(self.sides, [(0, _GROWTH), (0, 0)], constant_values=UNKNOWN)
        self._free += reversed(range(count, count + _GROWTH))
