"""The server of `review` and `watch`. It answers only this computer, and takes changes only from its own page."""

import json
import re
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import cv2
import numpy as np

from ..core.errors import InputError, SpatialRelationsError, explain
from ..core.files import shipped

_KINDS = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_MAX_REQUEST_BYTES, _KEPT_ANSWERS = 30_000_000, 256  # An edit may have its picture with it.
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
Answer = dict[str, Any] | np.ndarray  # sent as JSON, or as a JPEG


class PageServer(ThreadingHTTPServer):
    """No request can name a file. A subclass raises LookupError for a path that it does not have."""

    def __init__(self, page: str, port: int):
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on port {port} ({explain(error)}); choose another with --port") from error
        self.files = {"/": f"{page}.html"} | {f"/{name}": name for name in (f"{page}.js", "shared.js", "pages.css")}
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self._editing, self._answers = threading.Lock(), dict[str, Answer]()

    def change_once(self, path: list[str], request: dict[str, Any]) -> Answer:
        """The page sends an edit again if the answer is late or lost. It then gets the first answer."""
        if "edit" not in request:
            return self.change(path, request)
        with self._editing:
            if (key := str(request["edit"])) not in self._answers:
                self._answers[key] = self.change(path, request)
                self._answers = dict(list(self._answers.items())[-_KEPT_ANSWERS:])
            return self._answers[key]

    def read(self, path: list[str]) -> Answer:
        raise LookupError

    def change(self, path: list[str], request: dict[str, Any]) -> Answer:
        raise LookupError


class _Handler(BaseHTTPRequestHandler):
    server: PageServer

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
            self._send(HTTPStatus.FORBIDDEN, "text/plain", b"only our own page may ask")
            return
        try:
            self._send(HTTPStatus.OK, *self._content(is_change))
        except (SpatialRelationsError, OSError, ValueError, TypeError) as error:
            self._send(HTTPStatus.BAD_REQUEST, "text/plain", explain(error).encode())
        except LookupError:
            self._send(HTTPStatus.NOT_FOUND, "text/plain", b"there is no such page")

    def _content(self, is_change: bool) -> tuple[str, bytes]:
        if not is_change and (name := self.server.files.get(self.path)):
            return _KINDS[name.rpartition(".")[2]], shipped(f"resource/pages/{name}").read_bytes()
        path = self.path.strip("/").split("/")
        answer = self.server.change_once(path, self._request()) if is_change else self.server.read(path)
        if isinstance(answer, np.ndarray):
            return "image/jpeg", cv2.imencode(".jpg", answer[..., ::-1])[1].tobytes()
        return "application/json", json.dumps(answer).encode()

    def _request(self) -> dict[str, Any]:
        if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= _MAX_REQUEST_BYTES:
            raise InputError(f"the request is over the limit of {_MAX_REQUEST_BYTES} bytes")
        return dict(json.loads(self.rfile.read(length) or "{}"))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        try:
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8" if kind.startswith("text") else kind)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("Cross-Origin-Resource-Policy", "same-origin")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:  # the page was closed
            self.close_connection = True
