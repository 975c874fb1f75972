"""What a person can do to one record. Each edit gives a new record, and raises InputError if it makes no sense."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import InputError, one_line
from ...core.geometry.boxes import overlaps
from ...core.predicates import CONVERSE, EXCLUSIVE, PREDICATES
from ...core.records import CHECKED, CONFIRMED, Record, parse_record
from ...core.scene import Relation, SceneObject, boxes_of

_IMPORTED = "imported"  # the boxes that another program's file had, so that those added to it later can be told


def is_checked(record: Record) -> bool:
    """A record that does not say so is, if it lists all of some relation."""
    return bool(record.extra.get(CHECKED, record.complete))


def _has_guesses(record: Record) -> bool:
    return record.extra.get(CHECKED) is False


def shown_relations(record: Record) -> list[Relation]:
    """A frame has too many directional relations to check. Only those that a person gave are shown."""
    return [r for r in record.relations if r.predicate in EXCLUSIVE or r.extra.get(CONFIRMED)]


def doubt(record: Record) -> float:
    """From 0 to 1, by the guess that is nearest to a coin's toss."""
    guesses = (r.confidence for r in shown_relations(record) if r.confidence is not None)
    return max((1 - 2 * abs(confidence - 0.5) for confidence in guesses), default=0.0)


def edited(record: Record, edit: dict[str, Any]) -> Record:
    actions = {
        "confirm": _confirm,
        "relate": _relate,
        "add": _add_object,
        "object": _set_object,
        "remove": _remove_object,
    }
    try:
        result = actions[edit["action"]](record, edit)
        return parse_record(json.loads(result.to_json()))  # what cannot be read back is never written
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"the change cannot be made: {one_line(error)}") from error


def reopened(record: Record, guesses: Sequence[Relation]) -> Record:
    """What a person had checked stays a label."""
    is_label = {} if _has_guesses(record) else {CONFIRMED: True}
    kept = (replace(relation, extra=relation.extra | is_label) for relation in record.relations)
    return replace(record, relations=(*kept, *guesses), complete=(), extra=record.extra | {CHECKED: False})


def with_imported(record: Record, theirs: Record) -> Record:
    """With the boxes of another program's file that this record has never had."""
    had = np.array(record.extra.get(_IMPORTED, boxes_of(record.objects)), float).reshape(-1, 4)
    is_old = overlaps(boxes_of(theirs.objects), had).max(1, initial=0) > 0.5
    # A box that the file no longer has, and that nobody has mended here, was moved there if a new one has its label.
    gone = had[overlaps(had, boxes_of(theirs.objects)).max(1, initial=0) <= 0.5].tolist()
    moved = [item for item in record.objects if list(item.box) in gone]
    for item in (item for item, old in zip(theirs.objects, is_old, strict=True) if not old):
        if before := next((other for other in moved if other.label == item.label), None):
            moved.remove(before)
        names = (f"object_{number}" for number in itertools.count(1))
        key = before.id if before else next(name for name in names if name not in {o.id for o in record.objects})
        record = _add_object(record, {"id": key, "label": item.label, "box": item.box})
    return replace(record, extra=record.extra | {_IMPORTED: [list(item.box) for item in theirs.objects]})


def _confirm(record: Record, edit: dict[str, Any]) -> Record:
    """The person has seen the on, in and above of this frame. The model's other guesses are dropped."""
    shown = shown_relations(record)
    seen = set(map(tuple, edit.get("relations", [relation.triple for relation in shown])))
    objects = {item.id for item in record.objects}
    if any(r.holds and r.triple not in seen for r in shown) or not objects <= set(edit.get("objects", objects)):
        raise InputError("it has new boxes or guesses that were not yet shown; look at it again")
    kept = tuple(replace(r, confidence=None) for r in shown if r.holds or r.extra.get(CONFIRMED))
    complete = tuple(dict.fromkeys((*record.complete, *EXCLUSIVE)))
    relations = kept if _has_guesses(record) else record.relations
    return replace(record, relations=relations, complete=complete, extra=record.extra | {CHECKED: True})


def _relate(record: Record, edit: dict[str, Any]) -> Record:
    new = Relation(edit["subject"], edit["predicate"], edit["object"], None, edit["holds"], {CONFIRMED: True})
    if new.subject == new.object:
        raise InputError("choose two different objects")
    if new.predicate not in PREDICATES:
        raise ValueError(f"there is no predicate {new.predicate!r}")

    if not {new.subject, new.object} <= {item.id for item in record.objects}:
        raise InputError("one of its objects has been removed")
    converse = CONVERSE.get(new.predicate, "")
    opposites = {(new.subject, converse, new.object), (new.object, new.predicate, new.subject)}

    def after(old: Relation) -> Relation:
        is_rival = {old.subject, old.object} == {new.subject, new.object} and {old.predicate, new.predicate} <= {
            *EXCLUSIVE
        }
        is_rival |= old.triple in opposites and converse != new.predicate
        return new if old.triple == new.triple else replace(old, holds=False) if is_rival and new.holds else old

    relations = tuple(map(after, record.relations))
    return replace(record, relations=relations if new in relations else (*relations, new))


def _add_object(record: Record, edit: dict[str, Any]) -> Record:
    """The page chooses the id, so that it can go on to label the box with no answer from here."""
    is_new = edit["id"] not in [item.id for item in record.objects]
    new = [SceneObject(str(edit["id"]), "", edit["box"])] * is_new
    return _set_object(replace(record, objects=(*record.objects, *new)), edit)


def _set_object(record: Record, edit: dict[str, Any]) -> Record:
    if edit["id"] not in (ids := [item.id for item in record.objects]):
        raise InputError("its object has been removed")
    old = record.objects[at := ids.index(edit["id"])]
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
