"""What the review page asks for. A frame goes by a key that outlasts a restart, and not by its position."""

from typing import Any

from ...core.predicates import PREDICATES
from ...io.photos import read_photo
from ..pages import Answer, PageServer
from .edits import is_checked, shown_relations
from .folder import Folder, Frame

_PARTS = ("subject", "predicate", "object", "holds", "confidence")


class ReviewServer(PageServer):
    def __init__(self, folder: Folder, port: int):
        super().__init__("review", port)
        self.folder = folder

    def read(self, path: list[str]) -> Answer:
        match path:
            case ["frames"]:
                frames = list(map(_described, self.folder.frames))
                return {"frames": frames, "predicates": PREDICATES, "advice": self.folder.advice()}
            case ["image", key]:
                return read_photo(self.folder.frame(key).image)
        raise LookupError

    def change(self, path: list[str], request: dict[str, Any]) -> Answer:
        match path:
            case ["edit"]:
                self.folder.edit(frame := self.folder.frame(request["key"]), request)
            case ["undo"]:
                frame = self.folder.undo(request["of"])
            case _:
                raise LookupError
        return {"frame": _described(frame), "advice": self.folder.advice()}


def _described(frame: Frame) -> dict[str, Any]:
    record = frame.record
    return {
        "key": frame.key,
        "name": frame.image.name,
        "checked": is_checked(record),
        "size": [record.width, record.height],
        "objects": [{"id": item.id, "label": item.label, "box": item.box} for item in record.objects],
        "relations": [{part: getattr(relation, part) for part in _PARTS} for relation in shown_relations(record)],
    }
