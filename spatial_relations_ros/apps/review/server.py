"""What the review page asks for. A frame goes by a key that outlasts a restart, and not by its position."""

import threading
from typing import Any

from ...core.predicates import PREDICATES
from ...io.photos import read_photo
from ..pages import Answer, PageServer
from .edits import is_checked, shown_relations
from .folder import Folder, Frame

_STEPS = {"previous": -1, "here": 0, "next": 1}


class ReviewServer(PageServer):
    def __init__(self, folder: Folder, port: int):
        super().__init__("review", port)
        self.folder, self._lock = folder, threading.Lock()

    def read(self, path: list[str]) -> Answer:
        match path:
            case ["first"]:
                return self._described(self.folder.frames[0])
            case ["image", key]:
                return read_photo(self.folder.frame(key).image)
            case ["frame", key, step]:
                number = self.folder.frames.index(self.folder.frame(key)) + _STEPS[step]
                return self._described(self.folder.frames[min(max(number, 0), len(self.folder.frames) - 1)])
        raise LookupError

    def change(self, path: list[str], request: dict[str, Any]) -> Answer:
        with self._lock:
            match path:
                case ["frame", key]:
                    self.folder.edit(frame := self.folder.frame(key), request)
                    return self._described(frame)
                case ["undo"]:
                    return self._described(self.folder.undo(request.get("tab")))
        raise LookupError

    def _described(self, frame: Frame) -> Answer:
        frames, record, parts = (
            self.folder.frames,
            frame.record,
            ("subject", "predicate", "object", "holds", "confidence"),
        )
        return {
            "key": frame.key,
            "revision": frame.revision,
            "number": frames.index(frame),
            "count": len(frames),
            "done": sum(is_checked(each.record) for each in frames),
            "name": frame.image.name,
            "checked": is_checked(record),
            "size": [record.width, record.height],
            "objects": [{"id": item.id, "label": item.label, "box": item.box} for item in record.objects],
            "relations": [{part: getattr(relation, part) for part in parts} for relation in shown_relations(record)],
            "predicates": PREDICATES,
        }
