"""What the watch page asks for."""

import threading
from collections import OrderedDict
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.names import plain_label
from ...facts.model import HELD, TRUE, TRUTH_NAMES, Snapshot
from ...planning.inquiry import GOAL
from ...planning.words import plain_facts
from ...seeing.settings import FollowSettings
from ...world.objects import Sight
from ..pages import Answer, PageServer
from .session import Moment, Session

_KEPT_FRAMES, _LISTED_EVENTS = 24, 30


class WatchServer(PageServer):
    def __init__(self, session: Session, port: int):
        super().__init__("watch", port)
        self._session, self._lock = session, threading.Lock()
        # Those that a page has lately asked about, so that a box is shown in the frame that it was drawn on.
        self._frames: OrderedDict[int, np.ndarray] = OrderedDict()

    def read(self, path: list[str]) -> Answer:
        match path:
            case ["view", shown]:
                moment = self._session.moment()
                self._keep(moment, int(shown))
                return _view(moment) | {"kept": self._session.keeps_examples}
            case ["picture", number]:
                return self._frames[int(number)]
        raise LookupError

    def change(self, path: list[str], request: dict[str, Any]) -> Answer:
        session = self._session
        match path:
            case ["goal"]:
                (fact,) = session.query((str(request["goal"]), GOAL, ""), everything=True)
                return {"truth": TRUTH_NAMES[fact.truth], "why": fact.verdict_reason}
            case ["labels"]:
                added = FollowSettings(classes=(str(request["add"]),)).labels if "add" in request else ()
                session.look_for(
                    [label for label in (*session.moment().labels, *added) if label != request.get("remove")]
                )
            case ["show"]:
                if (rgb := self._frames.get(int(request["frame"]))) is None:
                    raise InputError("that frame is no longer at hand; draw the box again")
                self._show(rgb, str(request["label"]), request["box"], request.get("instead"))
            case ["reject"]:
                session.reject(str(request["name"]))
            case ["play"]:
                session.play(request.get("paused"), None if "seconds" not in request else float(request["seconds"]))
            case _:
                raise LookupError
        return {}

    def _show(self, rgb: np.ndarray, label: str, box: list[float], instead: str | None) -> None:
        """The old name is rejected first, so that it goes even if the object has moved since that frame."""
        snapshot, labels = self._session.moment().snapshot, FollowSettings(classes=(label,)).labels
        if len(labels) != 1:
            raise InputError("give it one label, such as cup")
        old = next((item for item in (snapshot.objects if snapshot else ()) if item.name == instead), None)
        if old and plain_label(old.sighting.label) != plain_label(label):
            self._session.reject(old.name)
        self._session.show(rgb, labels[0], box)

    def _keep(self, moment: Moment, shown: int) -> None:
        with self._lock:
            if moment.rgb is not None:
                self._frames[moment.number] = moment.rgb
            if shown in self._frames:
                self._frames.move_to_end(shown)
            while len(self._frames) > _KEPT_FRAMES:
                self._frames.popitem(last=False)


def _view(moment: Moment) -> dict[str, Any]:
    snapshot = moment.snapshot
    objects = _objects(snapshot) if snapshot else []
    found = {plain_label(item["label"]) for item in objects}
    origin = 0.0 if moment.duration or not moment.events else moment.events[0].seconds
    blindness = "".join(f"{cause[0].upper()}{cause[1:]}. " for cause in snapshot.blindness) if snapshot else ""
    return {
        "frame": moment.number,
        "size": [1, 1] if moment.rgb is None else moment.rgb.shape[1::-1],
        "objects": objects + [{"label": t.candidates[0], "box": t.box} for t in moment.tracks if t.candidates],
        "facts": plain_facts(snapshot) if objects and snapshot else [],
        "events": [f"{event.seconds - origin:.1f} s: {event}" for event in moment.events[::-1][:_LISTED_EVENTS]],
        "labels": [{"label": label, "found": plain_label(label) in found} for label in moment.labels],
        "notice": moment.notice or blindness,
        "seconds": moment.seconds,
        "duration": moment.duration,
        "paused": moment.is_paused,
    }


def _objects(snapshot: Snapshot) -> list[dict[str, Any]]:
    listed = []
    for item, held in zip(snapshot.objects, snapshot.one_place(HELD), strict=True):
        sight = Sight.VISIBLE if item.seen else item.sight
        note = "held" if held == TRUE else "" if item.seen else "(hidden)" if sight is Sight.HIDDEN else "(remembered)"
        about = {"name": item.name, "label": item.sighting.label, "box": item.sighting.box}
        listed.append(about | {"sight": sight.value, "note": note})
    return listed
