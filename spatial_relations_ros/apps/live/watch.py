"""What the watch page asks for."""

import base64
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.names import plain_label
from ...core.view import SURE_THING
from ...facts.model import HELD, TRUE, TRUTH_NAMES, Snapshot
from ...io.photos import check_size
from ...planning.inquiry import GOAL
from ...planning.words import plain_facts
from ...seeing.examples import Example
from ...seeing.settings import FollowSettings
from ...world.objects import Sight
from ..pages import Answer, PageServer
from .notes import read_notes, write_notes
from .session import Moment, Session

_LISTED_EVENTS = 30
_LOOKING_SECONDS = 3.0  # After a label is first looked for in a picture, it counts as not found.
_JPEG = "data:image/jpeg;base64,"


class WatchServer(PageServer):
    def __init__(self, session: Session, port: int, notes: Path | None = None):
        """The labels and the goal are kept in the file `notes`."""
        super().__init__("watch", port)
        self._session, self._notes_file, self._notes = session, notes, read_notes(notes)
        self._looked_since: dict[str, float] = {}

    def read(self, path: list[str]) -> Answer:
        match path:
            case ["view", shown]:
                moment = self._session.moment()
                return _view(moment, int(shown)) | self._panel(moment)
            case ["correction", key]:
                return {each.key: each.view.rgb for each in self._session.corrections()}[key]
        raise LookupError

    def change(self, path: list[str], request: dict[str, Any]) -> Answer:
        session = self._session
        match path:
            case ["truth"]:
                (fact,) = session.query((str(request["goal"]), GOAL, ""), everything=True)
                return {"truth": TRUTH_NAMES[fact.truth], "why": fact.verdict_reason}
            case ["goal"]:
                self._note(goal=str(request["goal"]))
            case ["labels"]:
                added = FollowSettings(classes=(str(request["add"]),)).labels if "add" in request else ()
                labels = tuple(each for each in (*session.moment().labels, *added) if each != request.get("remove"))
                session.look_for(labels)
                self._note(labels=labels)
            case ["show"]:
                self._show(*_example_in(request), request.get("instead"))
            case ["reject"] if "instead" in request:
                session.reject(str(request["instead"]))
            case ["reject"]:
                rgb, example = _example_in(request)
                session.show(rgb, replace(example, is_rejected=True))
            case ["undo"]:
                session.undo(str(request["key"]))
            case ["play"]:
                session.play(request.get("paused"), None if "seconds" not in request else float(request["seconds"]))
            case _:
                raise LookupError
        moment = session.moment()
        return self._panel(moment) | {"paused": moment.is_paused}

    def _show(self, rgb: np.ndarray, example: Example, instead: str | None) -> None:
        """The old name is rejected first, so that it goes even if the object has moved since that frame."""
        snapshot = self._session.moment().snapshot
        old = next((item for item in (snapshot.objects if snapshot else ()) if item.name == instead), None)
        if old and plain_label(old.sighting.label) != plain_label(example.label):
            self._session.reject(old.name)
        self._session.show(rgb, example)

    def _note(self, **changes: Any) -> None:
        self._notes = replace(self._notes, **changes)
        if self._notes_file:
            write_notes(self._notes_file, self._notes)

    def _panel(self, moment: Moment) -> dict[str, Any]:
        now, sought = time.monotonic(), moment.snapshot.labels if moment.snapshot else ()
        self._looked_since = since = {label: self._looked_since.get(label, now) for label in sought}
        found = {plain_label(item.sighting.label) for item in (moment.snapshot.objects if moment.snapshot else ())}

        def state(label: str) -> str:
            is_looking = now - since.get(label, now) < _LOOKING_SECONDS
            return "" if plain_label(label) in found else "looking…" if is_looking else "not found"

        return {
            "labels": [{"label": label, "state": state(label)} for label in moment.labels],
            "goal": self._notes.goal,
            "corrections": [
                {"key": each.key, "label": each.label, "rejected": each.is_rejected}
                for each in self._session.corrections()[::-1]
            ],
            "kept": self._session.keeps_examples,
        }


def _example_in(request: dict[str, Any]) -> tuple[np.ndarray, Example]:
    """An edit brings the picture that the user saw, so it means the same however late it comes."""
    if len(labels := FollowSettings(classes=(str(request["label"]),)).labels) != 1:
        raise InputError("it needs one label, such as cup")
    jpeg = base64.b64decode(str(request["jpeg"]).removeprefix(_JPEG))
    if not jpeg or (bgr := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) is None:
        raise InputError("its picture cannot be read")
    check_size(bgr.shape[1], bgr.shape[0])
    return np.ascontiguousarray(bgr[..., ::-1]), Example(labels[0], np.array(request["box"]))


def _view(moment: Moment, shown: int) -> dict[str, Any]:
    """`shown` is the number of the frame that the page has already."""
    snapshot, tracks = moment.snapshot, [track for view in moment.views for track in view.objects]
    objects = _objects(snapshot) if snapshot else []
    others = [
        t for t in tracks if not t.is_labelled and (t.candidates or (t.objectness >= SURE_THING and not t.is_surface))
    ]
    origin = 0.0 if moment.duration or not moment.events else moment.events[0].seconds
    blindness = "".join(f"{cause[0].upper()}{cause[1:]}. " for cause in snapshot.blindness) if snapshot else ""
    found = {plain_label(item["label"]) for item in objects}
    view = {
        "frame": moment.number,
        "size": [1, 1] if moment.rgb is None else moment.rgb.shape[1::-1],
        "objects": objects + [{"label": next(iter(t.candidates), None), "box": t.box} for t in others],
        "offers": [vars(o) for view in moment.views[:1] for o in view.offers if plain_label(o.label) not in found],
        "facts": plain_facts(snapshot) if objects and snapshot else [],
        "events": [f"{event.seconds - origin:.1f} s: {event}" for event in moment.events[::-1][:_LISTED_EVENTS]],
        "notice": moment.notice or blindness,
        "seconds": moment.seconds,
        "duration": moment.duration,
        "paused": moment.is_paused,
    }
    if moment.rgb is not None and moment.number != shown:
        view["jpeg"] = _JPEG + base64.b64encode(cv2.imencode(".jpg", moment.rgb[..., ::-1])[1].tobytes()).decode()
    return view


def _objects(snapshot: Snapshot) -> list[dict[str, Any]]:
    listed = []
    for item, held in zip(snapshot.objects, snapshot.one_place(HELD), strict=True):
        sight = Sight.VISIBLE if item.seen else item.sight
        note = "held" if held == TRUE else "" if item.seen else "(hidden)" if sight is Sight.HIDDEN else "(remembered)"
        about = {"name": item.name, "label": item.sighting.label, "box": item.sighting.box}
        listed.append(about | {"sight": sight.value, "note": note})
    return listed
