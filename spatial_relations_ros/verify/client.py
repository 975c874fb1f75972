"""One image and one prompt to an OpenAI-compatible server."""

import base64
import hashlib
import json
import os
import re
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import cv2
import numpy as np
import openai

from ..core.errors import InputError, SpatialRelationsError, one_line
from ..core.files import read_json, replacing
from .settings import OMITTABLE, ClientSettings

_OPENAI_KEY = "OPENAI_API_KEY"
_CACHE_VERSION = 1
_FAILURES_BEFORE_PAUSE = 3
_MAX_REPLY_CHARACTERS = 100_000
_NEW_LIMIT = "max_completion_tokens"  # the only name that OpenAI's reasoning models take


_REFUSED_LIMIT = re.compile(
    rf"{_NEW_LIMIT}|(unsupported|unknown|unrecognized|not (take|support|permit)).*max_tokens"
    r"|max_tokens.*(unsupported|not (support|permit|allow))",
    re.I,
)


class ServerError(SpatialRelationsError):
    """No reply came, so asking again later may help."""


class _GatewayError(ValueError):
    """An error that came with the status 200."""


@dataclass(frozen=True)
class Reply:
    text: str
    problem: str = ""  # why the text must not be read
    prompt_tokens: int = 0
    completion_tokens: int = 0
    retries: int = 0


def key_variable(settings: ClientSettings) -> str:
    """Empty if no key is to be sent."""
    address = urlsplit(settings.base_url)
    if address.scheme == "https" and f".{address.hostname}".endswith(".api.openai.com"):
        return settings.api_key_variable or _OPENAI_KEY
    # Config files that list the defaults name OpenAI's variable, whatever their server.
    return "" if settings.api_key_variable == _OPENAI_KEY else settings.api_key_variable


class Client:
    def __init__(self, settings: ClientSettings, cache: Path | None = None):
        """With `cache`, replies are kept in that folder, and nothing is asked twice."""
        if not settings.base_url or not settings.vlm:
            raise InputError(
                "name an endpoint with base_url and a model with vlm; no image is sent anywhere by default"
            )
        if urlsplit(settings.base_url).scheme not in ("http", "https"):
            raise InputError("base_url must start with http:// or https://, as in http://127.0.0.1:8000/v1")
        for name in set(settings.omit) - {*OMITTABLE, ""}:
            raise InputError(f"omit may list {', '.join(OMITTABLE)}, not {name!r}")
        self._settings, self._cache = settings, cache
        self._key_variable = key_variable(settings)
        self._key = os.environ.get(self._key_variable, "").strip()
        # The library would also send OpenAI's organisation and project from the environment.
        private = () if self._key_variable == _OPENAI_KEY else ("OpenAI-Organization", "OpenAI-Project")
        self._openai = openai.OpenAI(
            base_url=settings.base_url,
            api_key=self._key or "none",
            timeout=settings.timeout,
            max_retries=settings.retries,
            default_headers=dict.fromkeys(private, openai.Omit()),  # type: ignore[arg-type]
        )
        self._lock = threading.Lock()
        self._failures, self._limit_name = 0, "max_tokens"
        self._paused_until = 0.0
        self.last_error = ""

    @property
    def paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def ask(self, rgb: np.ndarray, prompt: str, max_tokens: int | None = None) -> Reply:
        if self._cache is None:
            return self._ask_server(rgb, prompt, max_tokens)
        asking = ("base_url", "vlm", *OMITTABLE, "omit")
        question = repr([rgb.shape, prompt, max_tokens, *(getattr(self._settings, name) for name in asking)])
        path = self._cache / f"{hashlib.sha256(question.encode() + rgb.tobytes()).hexdigest()}.v{_CACHE_VERSION}.json"
        if not path.exists():
            reply = self._ask_server(rgb, prompt, max_tokens)
            with replacing(path) as scratch:
                scratch.write_text(json.dumps(asdict(reply)))
        return Reply(**read_json(path))

    def _ask_server(self, rgb: np.ndarray, prompt: str, max_tokens: int | None) -> Reply:
        if self.paused:
            raise ServerError(f"paused after repeated failures: {self.last_error}")
        try:
            reply = self._request(rgb, prompt, max_tokens or self._settings.max_tokens)
        except (openai.OpenAIError, ValueError, AttributeError, TypeError, LookupError) as error:
            with self._lock:
                self.last_error = self._redacted(self._explain(error))[:400]
                self._failures += 1
                if self._failures >= _FAILURES_BEFORE_PAUSE:
                    self._paused_until = time.monotonic() + self._settings.pause
                raise ServerError(self.last_error) from None
        with self._lock:
            self._failures, self.last_error = 0, ""
        return reply

    def _request(self, rgb: np.ndarray, prompt: str, max_tokens: int) -> Reply:
        jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
        image = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}}
        messages: Any = [{"role": "user", "content": [image, {"type": "text", "text": prompt}]}]
        settings = self._settings
        sampling = {
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "seed": settings.seed,
            "max_tokens": max_tokens,
        }
        options: dict[str, Any] = {name: value for name, value in sampling.items() if name not in settings.omit}
        limit, create = options.pop("max_tokens", None), self._openai.chat.completions.with_raw_response.create
        try:
            raw = create(
                model=settings.vlm, messages=messages, extra_body=limit and {self._limit_name: limit}, **options
            )
        except openai.APIStatusError as error:
            if not (
                limit
                and error.status_code in (400, 422)
                and self._limit_name == "max_tokens"
                and _REFUSED_LIMIT.search(str(error))
            ):
                raise
            self._limit_name = _NEW_LIMIT
            return self._request(rgb, prompt, max_tokens)
        response = raw.parse()
        if not getattr(response, "choices", None) and (failure := getattr(response, "error", None)):
            raise _GatewayError(failure.get("message", failure) if isinstance(failure, dict) else failure)
        choice, usage = response.choices[0], response.usage
        text, problem = _text_of(choice.message.content).strip(), ""
        if refusal := getattr(choice.message, "refusal", None):
            problem = f"the model refused: {refusal}"
        elif choice.finish_reason == "length" or len(text) > _MAX_REPLY_CHARACTERS:
            problem = "the reply was cut off at its length limit; raise max_tokens"
        elif choice.finish_reason == "content_filter":
            problem = "the server's content filter stopped the reply"
        elif not text:
            thought = any(getattr(choice.message, name, None) for name in ("reasoning", "reasoning_content"))
            problem = "the reply has reasoning but no content" if thought else "the reply is empty"
        tokens = (int(usage.prompt_tokens or 0), int(usage.completion_tokens or 0)) if usage else (0, 0)
        return Reply(self._redacted(text[:_MAX_REPLY_CHARACTERS]), self._redacted(problem), *tokens, raw.retries_taken)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, _GatewayError):
            return f"the server reported an error: {one_line(error)[:200]}"
        if isinstance(error, openai.APITimeoutError):
            return f"the server timed out after {self._settings.timeout:g} s; raise timeout if it is just slow"
        if isinstance(error, openai.APIConnectionError):
            return "cannot connect to the server; check base_url"
        if not isinstance(error, openai.APIStatusError):
            return "the server's answer is not a chat completion; check that base_url ends in /v1"
        said = f"the server answered {error.status_code}: {self._redacted(one_line(error))[:200]}"
        if error.status_code in (401, 403):
            variable = self._key_variable or "of your choice, and name that with api_key_variable"
            return f"{said}; put this server's key in the environment variable {variable}"
        refused = [name for name in OMITTABLE if error.status_code in (400, 422) and name in str(error)]
        return f"{said}; leave it out with --omit {refused[0]}, or the parameter omit" if refused else said

    def _redacted(self, text: str) -> str:
        # Servers repeat the key in their errors. Local ones take placeholders, which would match ordinary words.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _text_of(content: str | list[dict[str, str]] | None) -> str:
    """Some servers send a list of parts, of which their thinking is one."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type", "text") in ("text", "output_text"))
    return content or ""
