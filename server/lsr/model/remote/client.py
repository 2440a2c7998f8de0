"""HTTP to an inference server, with bounded retries. The key appears in no message."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

import httpx

from lsr.core.errors import LsrError
from lsr.core.settings import REMOTE_KEY_VARIABLE

ATTEMPTS = 4
_TIMEOUT = httpx.Timeout(60, connect=5)
_LONGEST_PAUSE = 10.0
_KEY_REFUSED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_NO_SUCH_ROUTE = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)


class RefusedError(LsrError):
    """The server will not serve this request, however often it is asked."""


class RemoteClient:
    first_pause = 0.25

    def __init__(self, url: str) -> None:
        try:
            base = httpx.URL(url.rstrip("/").removesuffix("/v1"))
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise LsrError("`remote_url` is not a web address", "write it like http://HOST:8080")
        self.address = str(base.copy_with(username=None, password=None, query=None))
        self._key = os.environ.get(REMOTE_KEY_VARIABLE, "").strip()
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.is_local = base.host in ("localhost", "127.0.0.1", "::1")  # No proxy can reach those.
        self._http = httpx.Client(
            base_url=base, headers=headers, timeout=_TIMEOUT, trust_env=not self.is_local
        )

    def optional(
        self, path: str, body: dict[str, Any] | None = None, seconds: float = 5
    ) -> dict[str, Any]:
        """An endpoint that only some servers have: {} where this one does not."""
        method = "POST" if body else "GET"
        try:
            response = self._http.request(method, path, json=body, timeout=seconds)
            return dict(response.json()) if response.is_success else {}
        except (httpx.HTTPError, ValueError, TypeError):
            return {}

    def greeting(self) -> str:
        try:
            return self._http.get("/", timeout=5).text
        except httpx.HTTPError:
            return ""

    def models(self) -> list[str]:
        text = "".join(self.lines("GET", "/v1/models", None, threading.Event()))
        try:
            return [str(model["id"]) for model in json.loads(text)["data"] or []]
        except (ValueError, KeyError, TypeError):
            raise LsrError(
                f"{self.address} is not an OpenAI-compatible server", "check `remote_url`"
            ) from None

    def nonsense(self, sent: object) -> LsrError:
        return self._failure(f"sent {self._redacted(str(sent))[:200]}", "check the server's log")

    def lines(self, method: str, path: str, body: object, stop: threading.Event) -> Iterator[str]:
        """The response's lines, with an empty one between attempts."""
        for attempt in range(ATTEMPTS):
            pause = self.first_pause * 2**attempt
            try:
                with self._http.stream(method, path, json=body) as response:
                    if response.is_success:
                        yield from _lines_until(stop, response)
                        return
                    problem = self._problem_with(response)
                    self._raise_if_refused(response.status_code, path, problem)
                    with contextlib.suppress(ValueError):
                        pause = min(float(response.headers.get("Retry-After", "")), _LONGEST_PAUSE)
            except httpx.HTTPError as error:
                problem = f"cannot be reached ({type(error).__name__})"
            if attempt < ATTEMPTS - 1 and stop.wait(pause):
                return
            yield ""
        raise self._failure(problem, f"gave up after {ATTEMPTS} tries, so check that it is running")

    def _problem_with(self, response: httpx.Response) -> str:
        said = self._redacted(response.read().decode(errors="replace"))
        return f"answered {response.status_code}: {said[:300]}"

    def _raise_if_refused(self, status: int, path: str, problem: str) -> None:
        """Returns only if another attempt may do better."""
        if status in _KEY_REFUSED:
            raise self._failure("refused the key", f"set {REMOTE_KEY_VARIABLE} to a valid one")
        if status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return
        remedy = "check `remote_url`, `remote_model` and `prompt_tokens`"
        if path == "/v1/completions" and status in _NO_SUCH_ROUTE:
            remedy += ". A server that only chats cannot go on from a given line"
        raise self._failure(problem, remedy, RefusedError)

    def _failure(self, problem: str, remedy: str, kind: type[LsrError] = LsrError) -> LsrError:
        cause = " ".join(f"The remote engine at {self.address} {problem}".split())
        return kind(self._redacted(cause), remedy)

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text


def _lines_until(stop: threading.Event, response: httpx.Response) -> Iterator[str]:
    for line in filter(None, response.iter_lines()):
        if stop.is_set():
            return
        yield line
