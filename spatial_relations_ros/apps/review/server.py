"""The review page's server. It answers only this computer, and takes changes only from its own page."""

import json
import re
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2

from ...core.errors import InputError, SpatialRelationsError, explain
from ...core.files import shipped
from ...core.predicates import PREDICATES
from ...io.photos import read_photo
from .edits import is_checked, shown_relations
from .folder import Folder

_PAGES = {
    "/": ("index.html", "text/html"),
    "/review.js": ("review.js", "text/javascript"),
    "/review.css": ("review.css", "text/css"),
}
_MAX_REQUEST_BYTES = 100_000
_POLICY = "default-src 'self'; frame-ancestors 'none'"


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, folder: Folder, port: int):
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on port {port} ({explain(error)}); choose another with --port") from error
        self.folder, self.lock = folder, threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def frame_as_json(self, number: int) -> bytes:
        frames = self.folder.frames
        record = frames[number].record
        relations = [
            {
                "subject": r.subject,
                "predicate": r.predicate,
                "object": r.object,
                "holds": r.holds,
                "confidence": r.confidence,
            }
            for r in shown_relations(record)
        ]
        content = {
            "number": number,
            "count": len(frames),
            "done": sum(is_checked(frame.record) for frame in frames),
            "name": frames[number].image.name,
            "checked": is_checked(record),
            "size": [record.width, record.height],
            "objects": [{"id": item.id, "label": item.label, "box": item.box} for item in record.objects],
            "relations": relations,
            "predicates": PREDICATES,
        }
        return json.dumps(content).encode()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer

    def do_GET(self) -> None:
        self._answer(is_change=False)

    def do_POST(self) -> None:
        self._answer(is_change=True)

    def log_message(self, *_: object) -> None:
        pass

    def _answer(self, is_change: bool) -> None:
        # Another site can point its name at 127.0.0.1, or have the browser post here, but cannot fake these headers.
        host = self.headers.get("Host", "")
        is_ours = re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
        if not is_ours or (is_change and self.headers.get("Origin") != f"http://{host}"):
            self._send(HTTPStatus.FORBIDDEN, "text/plain", b"only the review page may ask")
            return
        try:
            self._send(HTTPStatus.OK, *(self._change() if is_change else self._content()))
        except (SpatialRelationsError, OSError, ValueError) as error:
            self._send(HTTPStatus.BAD_REQUEST, "text/plain", explain(error).encode())
        except LookupError:
            self._send(HTTPStatus.NOT_FOUND, "text/plain", b"there is no such page")

    def _content(self) -> tuple[str, bytes]:
        """Images are asked for by number, so no request can name a file."""
        if found := re.fullmatch(r"/(frame|image)/(\d+)", self.path):
            if found[1] == "frame":
                return "application/json", self.server.frame_as_json(int(found[2]))
            rgb = read_photo(self.server.folder.frames[int(found[2])].image)
            return "image/jpeg", cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()
        name, kind = _PAGES[self.path]
        return kind, shipped(f"resource/review/{name}").read_bytes()

    def _change(self) -> tuple[str, bytes]:
        if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= _MAX_REQUEST_BYTES:
            raise InputError(f"the request is over the limit of {_MAX_REQUEST_BYTES} bytes")
        edit, found = json.loads(self.rfile.read(length) or "{}"), re.fullmatch(r"/frame/(\d+)", self.path)
        with self.server.lock:
            if found:
                self.server.folder.edit(number := int(found[1]), edit)
            elif self.path == "/undo":
                number = self.server.folder.undo()
            else:
                raise LookupError
            return "application/json", self.server.frame_as_json(number)

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8" if kind.startswith("text") else kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)
