"""What a person can do to one record. Each edit gives a new record, and raises InputError if it makes no sense."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import InputError, one_line
from ...core.geometry.boxes import overlaps
from ...core.predicates import EXCLUSIVE, PREDICATES
from ...core.records import CHECKED, CONFIRMED, Record, parse_record
from ...core.scene import Relation, SceneObject, boxes_of

_IMPORTED = "imported"  # the boxes that another program's file had, so that those added to it later can be told


def is_checked(record: Record) -> bool:
    return record.extra.get(CHECKED) is not False


def shown_relations(record: Record) -> list[Relation]:
    """A frame has too many directional relations to check. Only those that a person gave are shown."""
    return [r for r in record.relations if r.predicate in EXCLUSIVE or r.extra.get(CONFIRMED)]


def doubt(record: Record) -> float:
    """From 0 to 1, by the guess that is nearest to a coin's toss."""
    guesses = (r.confidence for r in shown_relations(record) if r.confidence is not None)
    return max((1 - 2 * abs(confidence - 0.5) for confidence in guesses), default=0.0)


def edited(record: Record, edit: dict[str, Any]) -> Record:
    actions = {"confirm": _confirm, "relate": _relate, "object": _set_object, "remove": _remove_object}
    try:
        result = actions[edit["action"]](record, edit)
        return parse_record(json.loads(result.to_json()))  # what cannot be read back is never written
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"the change cannot be made: {one_line(error)}") from error


def reopened(record: Record, guesses: Sequence[Relation]) -> Record:
    """What a person had checked stays a label."""
    is_label = {CONFIRMED: True} if is_checked(record) else {}
    kept = (replace(relation, extra=relation.extra | is_label) for relation in record.relations)
    return replace(record, relations=(*kept, *guesses), complete=(), extra=record.extra | {CHECKED: False})


def with_imported(record: Record, theirs: Record) -> Record:
    """With the boxes of another program's file that this record has never had."""
    had = np.array(record.extra.get(_IMPORTED, boxes_of(record.objects)), float).reshape(-1, 4)
    is_old = overlaps(boxes_of(theirs.objects), had).max(1, initial=0) > 0.5
    for item in (item for item, old in zip(theirs.objects, is_old, strict=True) if not old):
        record = _set_object(record, {"label": item.label, "box": item.box})
    return replace(record, extra=record.extra | {_IMPORTED: [list(item.box) for item in theirs.objects]})


def _confirm(record: Record, _: dict[str, Any]) -> Record:
    """The person has seen the on, in and above of this frame. The model's other guesses are dropped."""
    if is_checked(record):
        return record
    kept = tuple(replace(r, confidence=None) for r in shown_relations(record) if r.holds or r.extra.get(CONFIRMED))
    return replace(record, relations=kept, complete=EXCLUSIVE, extra=record.extra | {CHECKED: True})


def _relate(record: Record, edit: dict[str, Any]) -> Record:
    new = Relation(edit["subject"], edit["predicate"], edit["object"], None, edit["holds"], {CONFIRMED: True})
    if new.subject == new.object:
        raise InputError("choose two different objects")
    if new.predicate not in PREDICATES:
        raise ValueError(f"there is no predicate {new.predicate!r}")

    def after(old: Relation) -> Relation:
        is_rival = {old.subject, old.object} == {new.subject, new.object} and {old.predicate, new.predicate} <= set(
            EXCLUSIVE
        )
        return new if old.triple == new.triple else replace(old, holds=False) if is_rival and new.holds else old

    relations = tuple(map(after, record.relations))
    return replace(record, relations=relations if new in relations else (*relations, new))


def _set_object(record: Record, edit: dict[str, Any]) -> Record:
    """Changes the object with this id, or adds one if there is no id."""
    ids = [item.id for item in record.objects]
    at = ids.index(edit["id"]) if "id" in edit else len(ids)
    name = next(f"object_{number}" for number in range(1, len(ids) + 2) if f"object_{number}" not in ids)
    old = record.objects[at] if "id" in edit else SceneObject(name, "", edit["box"])
    limits = (record.width or float("inf"), record.height or float("inf")) * 2
    x0, y0, x1, y1 = (min(max(float(v), 0), limit) for v, limit in zip(edit.get("box", old.box), limits, strict=True))
    if x1 <= x0 or y1 <= y0:
        raise InputError("a box must lie on the picture")
    mended = replace(old, label=str(edit.get("label", old.label)).strip(), box=(x0, y0, x1, y1))
    return replace(record, objects=(*record.objects[:at], mended, *record.objects[at + 1 :]))


def _remove_object(record: Record, edit: dict[str, Any]) -> Record:
    objects = tuple(item for item in record.objects if item.id != edit["id"])
    return replace(
        record, objects=objects, relations=tuple(r for r in record.relations if edit["id"] not in r.triple[::2])
    )
