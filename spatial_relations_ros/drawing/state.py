"""A frame with the names and the facts that the planner gets."""

from collections.abc import Mapping

import cv2
import numpy as np

from ..core.predicates import EXCLUSIVE
from ..core.scene import Relation, Scene, SceneObject, fast_replace
from ..facts.model import HELD, TRUE, Snapshot
from ..io.rotation import upright_objects
from .overlay import FONT, draw_relations

_LEAST_SIDE, _FOOTNOTES = 480, 4


def draw_state(
    rgb: np.ndarray, scene: Scene, names: Mapping[str, str], snapshot: Snapshot, enlarge: bool = True
) -> np.ndarray:
    """`names` are by the scene's ids. An object that has no name yet is left out, as it is from the facts."""
    known = [item.name for item in snapshot.objects]
    named = [fast_replace(item, id=names[item.id], label="") for item in scene.objects if names.get(item.id) in known]
    return _draw(*upright_objects(rgb, named, scene.rotation), snapshot, enlarge)


def draw_snapshot(rgb: np.ndarray, snapshot: Snapshot, rotation: int) -> np.ndarray:
    """With each object in view where it was last seen."""
    named = [fast_replace(item.sighting, id=item.name, label="") for item in snapshot.objects if item.seen]
    return _draw(*upright_objects(rgb, named, rotation), snapshot, enlarge=True)


def _draw(rgb: np.ndarray, objects: list[SceneObject], snapshot: Snapshot, enlarge: bool) -> np.ndarray:
    known = [item.name for item in snapshot.objects]
    if enlarge and (factor := _LEAST_SIDE / max(rgb.shape[:2])) > 1:  # or the tags would cover the picture
        rgb = cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
        objects = [fast_replace(item, box=tuple(factor * value for value in item.box)) for item in objects]
    true = np.argwhere(snapshot.truths[..., : len(EXCLUSIVE)] == TRUE).tolist()
    facts, shown = (
        [Relation(known[s], EXCLUSIVE[plane], known[o]) for s, o, plane in true],
        {item.id for item in objects},
    )
    held = [name for name, truth in zip(known, snapshot.one_place(HELD), strict=True) if truth == TRUE]
    in_view = [fact for fact in facts if {fact.subject, fact.object} <= shown]
    canvas = draw_relations(rgb, objects, in_view, notes=dict.fromkeys(held, "held"))
    hidden = [
        " ".join(fact.triple)
        for fact in facts
        if fact.predicate == "in" and fact.subject not in shown and fact.object in shown
    ]
    _footnotes(canvas, [*(f"{name} held" for name in held if name not in shown), *hidden][:_FOOTNOTES])
    return canvas


def _footnotes(canvas: np.ndarray, facts: list[str]) -> None:
    scale = 0.42 * max(0.6, max(canvas.shape[:2]) / 640)
    for row, fact in enumerate(facts):
        text = f"out of sight: {fact}"
        (width, height), descent = cv2.getTextSize(text, FONT, scale, 1)
        bottom = len(canvas) - row * (height + descent + 4)
        cv2.rectangle(canvas, (0, bottom - height - descent - 4), (width + 6, bottom), (30, 30, 30), -1)
        cv2.putText(canvas, text, (3, bottom - descent - 1), FONT, scale, (255, 255, 255), 1, cv2.LINE_AA)
