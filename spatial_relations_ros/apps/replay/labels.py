"""A replay scored against scene records."""

import bisect
import heapq
from collections import Counter
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.predicates import EXCLUSIVE, PREDICATES, UNKNOWN, columns
from ...core.records import STAMP_TOLERANCE_NS, Record, objects_at_size, read_records
from ...core.scene import SceneObject, boxes_of
from ...drawing.overlay import draw_scene
from ..reports.html import jpeg_of
from ..scoring.examples import labels_of, naming_entry
from ..scoring.matching import match_boxes
from ..scoring.metrics import Judged, mean_of, scores_by_predicate
from ..scoring.steadiness import Steadiness
from .outputs import named_scene, picture_of
from .player import Step

_WORST_FRAMES = 8


class LabelScore:
    def __init__(self, path: Path, keep_pictures: bool):
        self._path, self._keep_pictures = path, keep_pictures
        self._labels: list[tuple[int, Record, np.ndarray]] = []
        for number, record in enumerate(read_records(path), 1):
            with naming_entry(f"{path}, record {number}"):
                if record.stamp_ns is None:
                    raise InputError('it needs a "stamp_ns", by which it is matched to a frame')
                self._labels.append((record.stamp_ns, record, labels_of(record, PREDICATES, PREDICATES)))
        self._labels.sort(key=lambda entry: entry[0])
        self._rows: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._counts: Counter[str] = Counter()
        self._missed = np.zeros(len(PREDICATES), int)
        self._names: dict[str, str] = {}  # a labelled object's name in the facts
        self._frames, self._facts = Steadiness(), Steadiness()
        self._worst: list[tuple[float, float, bytes, str]] = []

    def add(self, step: Step) -> None:
        scene, prediction = step.scene, step.scene.prediction
        at = bisect.bisect_left(self._labels, scene.stamp_ns - STAMP_TOLERANCE_NS, key=lambda entry: entry[0])
        if at == len(self._labels) or self._labels[at][0] > scene.stamp_ns + STAMP_TOLERANCE_NS:
            return
        _, record, labels = self._labels[at]
        objects = objects_at_size(record, scene.width, scene.height)
        column = columns(prediction.meanings)
        labels = np.where([name in column for name in PREDICATES], labels, UNKNOWN).astype(np.int8)
        found = match_boxes(boxes_of(objects), boxes_of(scene.objects))
        self._counts.update(labelled_frames=1, labelled_objects=len(objects), missed_objects=len(objects) - len(found))
        cells = np.ix_(list(found.values()), list(found.values()), [column.get(name, 0) for name in PREDICATES])
        chances, said, truth = (
            prediction.probabilities[cells],
            prediction.holds[cells],
            labels[np.ix_(list(found), list(found))],
        )
        self._missed += (labels == 1).sum((0, 1)) - (truth == 1).sum((0, 1))
        known = (truth != UNKNOWN).any(-1)
        self._rows.append((chances[known], said[known], truth[known]))

        for steadiness in (self._frames, self._facts):
            steadiness.keep_only(list(permutations([item.id for item in objects], 2)))
        ids = [objects[index].id for index in found]
        for s, o in permutations(range(len(ids)), 2):
            self._frames.observe((ids[s], ids[o]), step.seconds, said[s, o].astype(np.int8), truth[s, o])
        self._follow_facts(step, objects, found, labels)
        if self._keep_pictures:
            self._keep_if_bad(step, list(found.values()), chances, said, truth)

    def close(self) -> None:
        pass

    def figures(self) -> dict[str, Any]:
        if not self._rows:
            raise InputError(f"no record of {self._path} has the stamp of a replayed frame, to within 1 µs")
        judged = Judged(PREDICATES, *map(np.concatenate, zip(*self._rows, strict=True)))
        table = {
            name: {key: row[key] for key in ("precision", "recall", "f1", "ap", "true")}
            | {"undetected": int(self._missed[PREDICATES.index(name)])}
            for name, row in scores_by_predicate(judged).items()
        }
        delays = 1000 * np.array(self._facts.delays)
        return {
            "predicates": table,
            "overall": {
                **self._counts,
                "labels_without_a_frame": max(0, len(self._labels) - self._counts["labelled_frames"]),
                "mean_f1": mean_of(row["f1"] for row in table.values()),
                "mean_ap": mean_of(row["ap"] for row in table.values()),
                "false_changes_of_single_frames": self._frames.false_changes,
                "false_changes_of_facts": self._facts.false_changes,
                "true_changes": self._facts.true_changes,
                "true_changes_that_facts_followed": len(delays),
                "followed_within_1_s": int((delays.round() <= 1000).sum()),
                "true_changes_too_brief_to_follow": self._facts.cut_short(1.0),
                "median_delay_ms": float(np.median(delays)) if len(delays) else None,
                "identity_switches": self._counts["identity_switches"],
            },
        }

    def worst_frames(self) -> list[tuple[bytes, str]]:
        return [(jpeg, caption) for _, _, jpeg, caption in sorted(self._worst, reverse=True)]

    def _follow_facts(
        self, step: Step, objects: tuple[SceneObject, ...], found: dict[int, int], labels: np.ndarray
    ) -> None:
        for index, position in found.items():
            if name := step.state.name_of(step.scene.objects[position].id, step.scene.frame_id):
                self._counts["identity_switches"] += self._names.get(objects[index].id, name) != name
                self._names[objects[index].id] = name
        truths, slot = (
            step.state.board.outline.truths,
            {name: i for i, name in enumerate(step.state.names)},
        )
        slots = [slot.get(self._names.get(item.id, "")) for item in objects]
        for s, o in permutations(range(len(objects)), 2):
            named = slots[s] is not None and slots[o] is not None
            value = truths[slots[s], slots[o], : len(PREDICATES)] if named else np.full(len(PREDICATES), UNKNOWN)
            self._facts.observe((objects[s].id, objects[o].id), step.seconds, value, labels[s, o])

    def _keep_if_bad(
        self, step: Step, labelled: list[int], chances: np.ndarray, said: np.ndarray, truth: np.ndarray
    ) -> None:
        """`labelled` are the positions in the scene of the objects that match labelled ones."""
        # A wrong support matters more to a planner than a wrong direction.
        error = np.where((truth != UNKNOWN) & (said != truth), np.abs(chances - truth), 0) * [
            5 if name in EXCLUSIVE else 1 for name in PREDICATES
        ]
        badness = float(error.sum())
        near = [entry for entry in self._worst if abs(entry[1] - step.seconds) < 1]  # neighbours show the same mistake
        if badness <= max([0, *(entry[0] for entry in near)]) or (
            len(self._worst) == _WORST_FRAMES and badness <= min(self._worst)[0]
        ):
            return
        scene = named_scene(step)
        ids, renamed = [scene.objects[n].id for n in labelled], [replace(item, label="") for item in scene.objects]
        wrong = sorted(np.argwhere(error > 0).tolist(), key=lambda cell: -error[tuple(cell)])
        lines = [
            f"{'missed' if truth[s, o, p] else 'wrong'}: {ids[s]} {PREDICATES[p]} {ids[o]} ({chances[s, o, p]:.2f})"
            for s, o, p in wrong[:4]
        ]
        lines += [f"and {len(wrong) - len(lines)} more"] * (len(wrong) > len(lines))
        entry = (
            badness,
            step.seconds,
            jpeg_of(draw_scene(picture_of(step), replace(scene, objects=tuple(renamed)))),
            "\n".join([f"{step.seconds:.1f} s, {len(wrong)} wrong", *lines]),
        )
        self._worst = heapq.nlargest(_WORST_FRAMES, [entry, *(kept for kept in self._worst if kept not in near)])
