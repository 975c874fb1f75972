"""The relation model on a view's tracks. It rests while its last answer still stands."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..core.geometry.boxes import areas, extent, iou, shared_areas
from ..core.predicates import columns
from ..core.scene import SECOND, Prediction, boxes_of
from ..core.settings import setting
from ..core.view import SURE_THING, Track, View
from ..io.rotation import upright
from ..labels.kinds import is_surface
from ..models.predictor import Predictor
from .picture import changed_cells
from .track import is_large


@dataclass(frozen=True)
class RelateNumbers:
    max_unlabelled: int = setting(12, "Shown to the model. More dilute its look at the labelled things.", (2, 32))
    min_touching: float = setting(0.1, "Share of the smaller box within the other. More misses supports.", (0, 0.5))
    min_support: float = setting(0.65, "Objectness of a box under a labelled thing. More misses trays.", (0.5, 1))
    min_carrying: float = setting(0.2, "Probability from which a box is under a thing. More keeps parts.", (0.1, 0.6))
    moved_box_sizes: float = setting(0.02, "From which a box has moved. More misses a lift.", (0.01, 0.1))
    repainted_share: float = setting(0.1, "Of a box's pixels that change. More misses a small thing.", (0.02, 0.5))
    settling_s: float = setting(1.0, "For which the model runs after a change. More costs time.", (0.3, 3))
    settling_runs: int = setting(4, "The same in runs, as reused answers decide no doubtful fact.", (1, 10))
    recent_s: float = setting(0.5, "For which an answer outlasts small changes. More delays facts.", (0, 1))
    nudged_box_sizes: float = setting(0.3, "Up to which a change is small. More delays picks.", (0.05, 1))
    offline_s: float = setting(
        2.0, "For which a recording's answer outlasts any change. More dates events later.", (0.5, 5)
    )


NUMBERS = RelateNumbers()
_SURFACE_WORD = "table"  # The model knows surfaces by this label.
Boxes = dict[tuple[str, str], np.ndarray]  # By a track's id and label.


class Relater:
    def __init__(self, predictor: Predictor):
        self._predictor = predictor
        self._answer: tuple[Prediction, list[str], Boxes, int] | None = None  # With its ids, its boxes and its stamp.
        self._reference: tuple[np.ndarray, Boxes, int] | None = None  # The thumbnail and boxes at the last change.
        self._last: tuple[np.ndarray, object, Prediction] | None = None  # A frame, a question and its answer.
        self._before: tuple[np.ndarray | None, Boxes] = None, {}  # The frame and the boxes of the last view.
        self._runs = 0  # Since that change.
        self._parts: dict[str, np.ndarray] = {}  # By id, the boxes that the model took for false supports.

    def relate(
        self, view: View, rgb: np.ndarray, small: np.ndarray, may_reuse: bool, is_offline: bool
    ) -> tuple[Prediction, bool]:
        """About all of the view's tracks, and whether the model ran. `small` is the frame's thumbnail."""
        self._parts = {
            track.id: self._parts[track.id]
            for track in view.objects
            if track.id in self._parts and _is_doubtful(track) and iou(self._parts[track.id], np.array(track.box)) > 0.5
        }
        chosen = _chosen(view, self._parts, self._predictor.runtime.max_objects)
        (last_rgb, before), boxes = self._before, _watched(chosen)
        self._before, outdated = (rgb, boxes), set[str]()
        if is_offline and self._answer:
            outdated = _moved(_labelled(self._answer[2]), _labelled(boxes), NUMBERS.nudged_box_sizes)
            # A picture that is held is asked about once, and then counts as fresh each time.
            stands = rgb is not last_rgb and self._can_wait(view, small, boxes, outdated, before)
        else:
            stands = self._stands(view, small, boxes)
        if is_fresh := not (may_reuse and stands):
            prediction = self._predict(view, rgb, chosen)
            # A part or a shadow takes the true support's share of the answer, so the model is asked again without it.
            if parts := _false_supports(prediction, chosen):
                self._parts |= {track.id: np.array(track.box) for track in parts}
                prediction = self._predict(view, rgb, chosen := [t for t in chosen if t.id not in self._parts])
            self._answer = prediction, [track.id for track in chosen], _watched(chosen), view.stamp_ns
            self._runs, outdated = self._runs + 1, set()
            self._reference = (small, _labelled(boxes), view.stamp_ns) if is_offline else self._reference
        assert self._answer
        asked = ["" if key in outdated else key for key in self._answer[1]]
        return _spread(self._answer[0], asked, [track.id for track in view.objects]), is_fresh

    def _predict(self, view: View, rgb: np.ndarray, tracks: list[Track]) -> Prediction:
        labels = [track.label or _SURFACE_WORD * track.is_surface for track in tracks]
        # A frame that is held, as a recording's last one is, asks the same again and again.
        question = [track.box for track in tracks], labels
        if not (self._last and self._last[0] is rgb and self._last[1] == question):
            self._last = (
                rgb,
                question,
                self._predictor.predict(*upright(rgb, boxes_of(tracks), view.rotation), labels=labels),
            )
        return self._last[2]

    def _stands(self, view: View, small: np.ndarray, boxes: Boxes) -> bool:
        """True if nothing has changed for a while, or little has since a moment ago."""
        now = view.stamp_ns
        if not self._reference or now < self._reference[2] or self._has_changed(view, small, boxes):
            self._reference, self._runs = (small, boxes, now), 0
        if not self._answer:
            return False
        _, _, related, related_ns = self._answer
        is_settled = now - self._reference[2] >= NUMBERS.settling_s * SECOND and self._runs >= NUMBERS.settling_runs
        # A user's boxes jitter from frame to frame, and each frame of theirs is worth an answer.
        is_recent = view.is_followed and 0 <= now - related_ns < NUMBERS.recent_s * SECOND
        return is_settled or (is_recent and not _moved(_labelled(related), _labelled(boxes), NUMBERS.nudged_box_sizes))

    def _can_wait(self, view: View, small: np.ndarray, boxes: Boxes, outdated: set[str], before: Boxes) -> bool:
        """Nobody acts on a recording's facts as they come. So a thing is related only once it has stopped."""
        assert self._answer
        age_s, labelled = (view.stamp_ns - self._answer[3]) / SECOND, _labelled(boxes)
        if not 0 <= age_s < NUMBERS.offline_s:
            return not self._has_changed(view, small, labelled)
        return age_s < NUMBERS.recent_s or not outdated - _moved(before, labelled, NUMBERS.moved_box_sizes)

    def _has_changed(self, view: View, small: np.ndarray, boxes: Boxes) -> bool:
        assert self._reference
        picture, before, _ = self._reference
        if before.keys() != boxes.keys() or _moved(before, boxes, NUMBERS.moved_box_sizes):
            return True
        cells, size, watched = changed_cells(picture, small), (view.width, view.height), np.array([*boxes.values()])
        # An arm that passes over a table changes no relation. So large boxes are watched only if there is no other.
        is_small = ~is_large(watched := watched.reshape(-1, 4), size)
        scaled = (watched[is_small] if is_small.any() else watched) * np.tile(np.divide(cells.shape[::-1], size), 2)
        return any(
            cells[int(y0) : int(y1) + 1, int(x0) : int(x1) + 1].sum()
            > NUMBERS.repainted_share * (x1 - x0 + 1) * (y1 - y0 + 1)
            for x0, y0, x1, y1 in scaled.tolist()
        )


def _chosen(view: View, parts: Collection[str], most: int) -> list[Track]:
    """The labelled tracks, a surface, and of the others first those that may rest on or carry a labelled thing."""
    labelled = [track for track in view.objects if track.is_labelled]
    others = [track for track in view.objects if not (track.is_labelled or track.id in parts)]
    if not others:
        return labelled
    boxes, things = boxes_of(others), boxes_of([track for track in labelled if not is_surface(track.label)])
    touches = shared_areas(boxes, things) > NUMBERS.min_touching * np.minimum.outer(areas(boxes), areas(things))
    ranked = [
        ((track.is_surface, is_touching, track.is_touched, track.objectness), track)
        for track, is_touching in zip(others, touches.any(1), strict=True)
        if is_touching or track.objectness >= SURE_THING
    ]
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    return labelled + [track for _, track in ranked[: max(min(NUMBERS.max_unlabelled, most - len(labelled)), 0)]]


def _is_doubtful(track: Track) -> bool:
    return not (track.is_labelled or track.candidates) and track.objectness < NUMBERS.min_support


def _false_supports(prediction: Prediction, tracks: list[Track]) -> list[Track]:
    if not any(map(_is_doubtful, tracks)):
        return []
    resting = [column for name, column in columns(prediction.meanings).items() if name in ("on", "in")]
    carried = prediction.probabilities[[track.is_labelled for track in tracks]][..., resting].sum(-1)
    is_under = (carried > NUMBERS.min_carrying).any(0)
    return [track for track, under in zip(tracks, is_under, strict=True) if under and _is_doubtful(track)]


def _watched(chosen: list[Track]) -> Boxes:
    """The boxes whose changes make the model run again. One restless scrap must not."""
    return {(t.id, t.label): np.array(t.box) for t in chosen if t.is_labelled or t.objectness >= SURE_THING}


def _labelled(boxes: Boxes) -> Boxes:
    return {key: box for key, box in boxes.items() if key[1]}


def _moved(before: Boxes, after: Boxes, share: float) -> set[str]:
    """The ids of the tracks that are new, or whose boxes have moved by more than `share` of their size."""
    old, new = (np.reshape([each.get(key, np.full(4, np.inf)) for key in after], (-1, 4)) for each in (before, after))
    has_moved = np.abs(new - old).max(1, initial=0) > np.maximum(share * extent(new), 1)
    return {key for (key, _), moved in zip(after, has_moved, strict=True) if moved}


def _spread(prediction: Prediction, asked: list[str], ids: list[str]) -> Prediction:
    """In the order of `ids`, with NaN for the tracks that the model was not asked about."""
    if asked == ids:
        return prediction
    rows = [position for position, key in enumerate(ids) if key in asked]
    known = prediction.among([asked.index(ids[row]) for row in rows])
    probabilities = np.full((len(ids), len(ids), len(prediction.predicates)), np.nan, np.float32)
    holds = np.zeros(probabilities.shape, bool)
    probabilities[np.ix_(rows, rows)], holds[np.ix_(rows, rows)] = known.probabilities, known.holds
    return replace(prediction, probabilities=probabilities, holds=holds)
