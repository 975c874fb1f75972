"""Stable ids for the objects that a detector gives none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.geometry.boxes import overlaps
from ..core.scene import SECOND, SceneObject, boxes_of, changed

_PATIENCE_NS, _PATIENCE_FRAMES = SECOND, 3  # a track ends once it has been missed for both
_MAX_MISSES = 100  # in case the stamps stand still
_MAX_COST = 1.5


@dataclass
class _Track:
    id: str
    label: str
    box: np.ndarray
    appearance: np.ndarray
    seen_ns: int
    misses: int = 0


class Tracker:
    patience_ns = _PATIENCE_NS

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._count = 0

    def identify(self, objects: Sequence[SceneObject], stamp_ns: int, trust_ids: bool) -> list[SceneObject]:
        uses = Counter(item.id for item in objects)
        nameless = [i for i, item in enumerate(objects) if not (trust_ids and item.id and uses[item.id] == 1)]
        taken = {item.id for i, item in enumerate(objects) if i not in nameless}
        self._tracks = [
            track
            for track in self._tracks
            if track.id not in taken
            and track.misses < _MAX_MISSES
            and (track.misses < _PATIENCE_FRAMES or stamp_ns - track.seen_ns <= _PATIENCE_NS)
        ]
        matches = self._match([objects[i] for i in nameless])
        for track in self._tracks:
            track.misses += 1
        result = list(objects)
        for row, position in enumerate(nameless):
            item = objects[position]
            box, appearance = np.array(item.box), np.array(item.appearance)
            if row in matches:
                track = matches[row]
                track.label, track.box, track.seen_ns, track.misses = item.label, box, stamp_ns, 0
                track.appearance = 0.7 * track.appearance + 0.3 * appearance
            else:
                track = _Track(self._new_id(taken), item.label, box, appearance, stamp_ns)
                self._tracks.append(track)
            result[position] = changed(item, id=track.id)
        return result

    def end_tracks(self) -> None:
        self._tracks = []

    def rescale(self, across: float, down: float) -> None:
        """The camera changed its resolution."""
        for track in self._tracks:
            track.box = track.box * np.tile([across, down], 2)

    def _new_id(self, taken: set[str]) -> str:
        while True:
            self._count += 1
            if f"track-{self._count}" not in taken:
                return f"track-{self._count}"

    def _match(self, objects: list[SceneObject]) -> dict[int, _Track]:
        if not objects or not self._tracks:
            return {}
        new, old = boxes_of(objects), np.array([track.box for track in self._tracks])
        colours = np.array([item.appearance for item in objects])[:, None] - np.array(
            [t.appearance for t in self._tracks]
        )
        relabelled = np.array([[item.label != track.label for track in self._tracks] for item in objects])
        unlike = 1.2 * np.abs(colours).sum(-1) / 2 + 0.7 * relabelled
        offsets = (new[:, None, :2] + new[:, None, 2:] - old[:, :2] - old[:, 2:]) / 2
        sizes = old[:, 2:] - old[:, :2]
        resized = np.abs(np.log((new[:, None, 2:] - new[:, None, :2]) / sizes)).sum(-1)
        best: tuple[float, list[tuple[int, int]]] = (np.inf, [])
        for number, shift in enumerate(_shifts(offsets, unlike + resized)):
            distance = np.hypot(offsets[..., 0] - shift[0], offsets[..., 1] - shift[1]) / (sizes.sum(-1) / 2)
            cost = unlike + 0.6 * (1 - overlaps(new, old + np.array([*shift, *shift]))) + 0.5 * distance + 0.2 * resized
            gain = np.minimum(cost - _MAX_COST, 0)
            rows, columns = linear_sum_assignment(gain)
            total = gain[rows, columns].sum() + (_MAX_COST if number else 0)  # one moved object is no camera motion
            if total < best[0]:
                best = total, [(r, c) for r, c in zip(rows.tolist(), columns.tolist(), strict=True) if gain[r, c] < 0]
            if best[0] <= _MAX_COST * (1 - len(rows)):  # a shift could not win even if it fitted perfectly
                break
        if len(best[1]) > 1:
            steps = offsets[tuple(zip(*best[1], strict=True))].T.tolist()
            moved = np.array([median(along) for along in steps] * 2)
            for track in self._tracks:
                track.box = track.box + moved
        return {row: self._tracks[column] for row, column in best[1]}


def _shifts(offsets: np.ndarray, unlike: np.ndarray) -> Iterator[Sequence[float]]:
    """When the camera turns, all boxes move together: try no shift, and those that the most alike pairs suggest."""
    yield 0.0, 0.0
    if min(unlike.shape) > 1:
        yield from offsets.reshape(-1, 2)[np.argsort(unlike.ravel(), kind="stable")[:4]].tolist()
