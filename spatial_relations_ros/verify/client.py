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
        self._failures, self._limit_name, self._thinks = 0, "max_tokens", False
        self._paused_until, self._refused = 0.0, set[str]()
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
            reply = self._request(
                rgb, prompt, max_tokens if max_tokens and not self._thinks else self._settings.max_tokens
            )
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
        sampling = {"temperature": settings.temperature, "seed": settings.seed, self._limit_name: max_tokens}
        # Several hosted models refuse `top_p` beside `temperature`, and 1 changes nothing.
        sampling |= {"top_p": settings.top_p} if settings.top_p != 1 else {}
        omitted = {*settings.omit, *self._refused} | ({_NEW_LIMIT} if "max_tokens" in settings.omit else set())
        options = {name: value for name, value in sampling.items() if name not in omitted}
        try:
            raw = self._openai.chat.completions.with_raw_response.create(
                model=settings.vlm, messages=messages, extra_body=options
            )
        except openai.APIStatusError as error:
            said = _message_of(error) if error.status_code in (400, 422) else ""
            if "max_tokens" in options and _REFUSED_LIMIT.search(said):
                self._limit_name = _NEW_LIMIT
            elif refused := [name for name in ("top_p", "seed", "temperature") if name in options and name in said]:
                self._refused |= {refused[0]}
            else:
                raise
            return self._request(rgb, prompt, max_tokens)
        response = raw.parse()
        if not getattr(response, "choices", None) and (failure := getattr(response, "error", None)):
            raise _GatewayError(failure.get("message", failure) if isinstance(failure, dict) else failure)
        choice, usage = response.choices[0], response.usage
        tokens = (int(usage.prompt_tokens or 0), int(usage.completion_tokens or 0)) if usage else (0, 0)
        if choice.finish_reason == "length" and max_tokens < settings.max_tokens:
            # A model's thinking counts against the limit, so with such a model even short answers get the whole one.
            self._thinks, again = True, self._request(rgb, prompt, settings.max_tokens)
            spent = again.prompt_tokens + tokens[0], again.completion_tokens + tokens[1], again.retries + 1
            return Reply(again.text, again.problem, *spent)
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
        said = f"the server answered {error.status_code}: {self._redacted(_message_of(error))[:200]}"
        if error.status_code in (401, 403):
            variable = self._key_variable or "of your choice, and name that with api_key_variable"
            return f"{said}; put this server's key in the environment variable {variable}"
        refused = [name for name in OMITTABLE if error.status_code in (400, 422) and name in _message_of(error)]
        return f"{said}; leave it out with the parameter omit, as in --set omit=[{refused[0]}]" if refused else said

    def _redacted(self, text: str) -> str:
        # Servers repeat the key in their errors. Local ones take placeholders, which would match ordinary words.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _message_of(error: openai.APIStatusError) -> str:
    """The library leaves the message out if the server sent it in a list."""
    return " ".join(str(error.body if isinstance(error.body, list) else error).split())


def _text_of(content: str | list[dict[str, str]] | None) -> str:
    """Some servers send a list of parts, of which their thinking is one."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type", "text") in ("text", "output_text"))
    return content or ""
