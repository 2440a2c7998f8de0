"""HTTP to an inference server, with bounded retries. The key appears in no message."""

import contextlib
import functools
import itertools
import json
import os
import re
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar
from http import HTTPStatus
from http.cookiejar import CookieJar
from typing import Any

import httpx

from lsr.core.errors import LsrError, ServerError, Stopped, UnreachableError
from lsr.core.settings import REMOTE_KEY_VARIABLE

ATTEMPTS = 4
_SHORTEST_TIMEOUT = 60.0
_CONNECTING_SECONDS = 5.0
_LONGEST_TIMEOUT = 86400.0
_LONGEST_BACKOFF = 2.0
_LONGEST_PAUSE = 10.0
_ENDING = {"text": "", "finish_reason": "stop"}
_IS_STARTING = re.compile("loading|starting|warming|initiali", re.IGNORECASE)
_IS_FULL = re.compile("context[ _](size|length|window)|prompt is too long", re.IGNORECASE)
# llama-server's words for a model that has written broken UTF-8.
_BROKEN_TEXT = "Failed to parse input"
_MOST_BROKEN_TEXTS = 6
_MORE_CONTEXT = "give it a larger context, or lower `prompt_tokens`"
_KEY_REFUSED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_NOT_FOUND = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)
# A proxy's ways of saying that the server behind it has not answered.
_UNANSWERED = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
# A gateway may answer so for a route that it lacks, which is why they get few.
_BROKEN_DOWN = (HTTPStatus.INTERNAL_SERVER_ERROR, HTTPStatus.SERVICE_UNAVAILABLE)
_ATTEMPTS_IF_OPTIONAL: dict[int, int] = {
    **dict.fromkeys(_UNANSWERED, ATTEMPTS),
    **dict.fromkeys(_BROKEN_DOWN, 2),
}
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# Set once nobody waits for what this thread is finding out.
given_up = ContextVar[threading.Event]("given_up")


class RefusedError(ServerError):
    """The server will not serve this request, however often it is asked."""


class NotFoundError(RefusedError):
    """It has no such route, or no such model."""


class KeyRefusedError(UnreachableError):
    """With the status 401 or 403."""


class ContextError(RefusedError):
    """The request does not fit in its context."""


class CrowdedError(ContextError):
    """It ran out of context while it worked, which other requests may share."""


class _BrokenTextError(ServerError):
    """It only ends one answer."""


class RemoteClient:
    first_pause = 0.25

    def __init__(self, url: str, patience: float) -> None:
        """It waits for so many seconds while the server loads its model."""
        self.patience = patience
        # What went wrong with the latest request, if it is being tried again.
        self.trouble = ""
        self._broken_in_a_row = 0
        try:
            base = httpx.URL(url.rstrip("/").removesuffix("/v1"))
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise LsrError("`remote_url` is not a web address", "write it like http://HOST:8080")
        self.address = str(base.copy_with(username=None, password=None, query=None))
        self._key = os.environ.get(REMOTE_KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise LsrError(
                f"{REMOTE_KEY_VARIABLE} has a character that no key has", "copy it again"
            )
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.is_local = base.host in ("localhost", "127.0.0.1", "::1")  # No proxy can reach those.
        # Each request gets its own. Servers hang up on a kept connection without saying so, and a
        # shared pool deadlocks if an abandoned answer is collected while its lock is held.
        self._new_http = functools.partial(
            httpx.Client,
            base_url=base,
            headers=headers,
            cookies=CookieJar(),
            verify=httpx.create_ssl_context(trust_env=not self.is_local),
            trust_env=not self.is_local,
        )
        try:
            self._new_http().close()
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            raise LsrError(
                f"The proxy that the environment names cannot be used ({error})",
                "correct HTTP_PROXY, HTTPS_PROXY or ALL_PROXY",
            ) from None

    def optional(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """A route that only some servers have: {} if this one's answer shows that it does not."""
        stop = given_up.get(threading.Event())
        text = _whole(self.lines(path, body, stop, is_optional=True))
        if stop.is_set():
            raise Stopped
        try:
            return dict(json.loads(text))
        except (ValueError, TypeError):
            return {}

    def greeting(self, stop: threading.Event) -> str:
        return _whole(self.lines("/", None, stop, is_optional=True))

    def models(self, stop: threading.Event) -> list[str]:
        try:
            text = _whole(self.lines("/v1/models", None, stop))
            return [str(model["id"]) for model in json.loads(text)["data"] or []]
        except NotFoundError:
            remedy = "check `remote_url`, or name its model with `remote_model`"
            raise self.failure("does not list its models", remedy) from None
        except (ValueError, KeyError, TypeError):
            raise self.failure("is not an OpenAI-compatible server", "check `remote_url`") from None

    def nonsense(self, sent: object) -> LsrError:
        problem = f"sent {self._redacted(str(sent))[:200]}"
        return self._mishap_in(problem) or self.failure(problem, "check the server's log")

    def _mishap_in(self, problem: str) -> LsrError | None:
        """One that befell a single answer. It comes as a status, or later as an event."""
        if _BROKEN_TEXT in problem:
            return self.failure(problem, "check the server's log", _BrokenTextError)
        if _IS_FULL.search(problem):
            return self.failure(problem, _MORE_CONTEXT, CrowdedError)
        return None

    def silence(self, seconds: float) -> LsrError:
        """It may only be slow, so this is no reason to give up other searches."""
        reason = f": it {self.trouble}" if self.trouble else ""
        remedy = "check that it is running, or raise the budget"
        error = self.failure(f"gave no token in {seconds:.0f} s{reason}", remedy)
        return LsrError(error.cause, error.remedy, error.code)

    def events(self, path: str, body: object, stop: threading.Event) -> Iterator[Any]:
        """Each choice of an answer in OpenAI's layout. None means that a retry begins."""
        return self.ending_at_broken_text(self._events_in(self.lines(path, body, stop)))

    def ending_at_broken_text(self, choices: Iterator[Any]) -> Iterator[Any]:
        """Unless the server gives nothing else any more."""
        try:
            for choice in choices:
                if choice is not None:
                    self._broken_in_a_row = 0
                yield choice
        except _BrokenTextError:
            self._broken_in_a_row += 1
            if self._broken_in_a_row >= _MOST_BROKEN_TEXTS:
                raise
            yield _ENDING

    def _events_in(self, lines: Iterator[str]) -> Iterator[Any]:
        at_once: list[str] = []  # Some servers do not stream.
        for line in lines:
            if line == "":
                at_once.clear()
                yield None
            elif line.startswith("data:"):
                data = line.removeprefix("data:").strip()
                yield from [_ENDING] if data.startswith("[DONE]") else self._choices_in(data)
            elif at_once or line.startswith("{"):
                at_once.append(line)
        if at_once:
            yield from self._choices_in("".join(at_once))
            yield _ENDING

    def _choices_in(self, data: str) -> list[Any]:
        try:
            event = json.loads(data)
            return list(event["choices"] if event.get("error") else event.get("choices") or [])
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self.nonsense(data) from None

    def lines(
        self, path: str, body: object, stop: threading.Event, *, is_optional: bool = False
    ) -> Iterator[str]:
        """The response's lines, with an empty one between attempts.

        An optional route has none if the server answers with an error. Gateways use any status
        for a route that they lack. No answer at all says nothing about the route.
        """
        method = "POST" if body else "GET"
        patient_until = time.monotonic() + self.patience
        # A model that thinks in private is silent for long.
        silence = min(max(_SHORTEST_TIMEOUT, self.patience), _LONGEST_TIMEOUT)
        timeout = httpx.Timeout(silence, connect=_CONNECTING_SECONDS)
        failures = 0
        backoff = self.first_pause
        while not stop.is_set():
            pause = backoff
            backoff = min(2 * backoff, _LONGEST_BACKOFF)
            kind = ServerError
            is_worth_a_wait = False
            try:
                with (
                    self._new_http(timeout=timeout) as http,
                    http.stream(method, path, json=body) as response,
                ):
                    if response.is_success:
                        self.trouble = ""
                        yield from _lines_until(stop, response)
                        return
                    problem = self._problem_with(response)
                    may_yet_answer = failures + 1 < _ATTEMPTS_IF_OPTIONAL.get(
                        response.status_code, 1
                    )
                    if is_optional and not (may_yet_answer or _asks_to_wait(response)):
                        self.trouble = ""
                        return
                    self._raise_if_refused(response.status_code, problem)
                    is_worth_a_wait = _asks_to_wait(response) and time.monotonic() < patient_until
                    with contextlib.suppress(ValueError):
                        pause = min(float(response.headers.get("Retry-After", "")), _LONGEST_PAUSE)
            except httpx.HTTPError as error:
                problem = f"cannot be reached ({type(error).__name__} on {path.partition('?')[0]})"
                kind = UnreachableError
            if not is_worth_a_wait:
                failures += 1
            if failures == ATTEMPTS:
                remedy = f"gave up after {ATTEMPTS} tries, so check that it is running"
                raise self.failure(problem, remedy, kind)
            self.trouble = problem
            if stop.wait(pause):
                return
            yield ""

    def _problem_with(self, response: httpx.Response) -> str:
        said = self._redacted(response.read().decode(errors="replace"))
        return f"answered {response.status_code} to {response.url.path} {said[:300]}".strip()

    def _raise_if_refused(self, status: int, problem: str) -> None:
        """Returns only if another attempt may do better."""
        if status in _KEY_REFUSED:
            remedy = f"set {REMOTE_KEY_VARIABLE} to a valid one"
            raise self.failure("refused the key", remedy, KeyRefusedError)
        is_its_fault = status >= HTTPStatus.INTERNAL_SERVER_ERROR
        if is_its_fault and (mishap := self._mishap_in(problem)):
            raise mishap
        may_pass = status in _BUSY or is_its_fault
        if not may_pass and _IS_FULL.search(problem):
            raise self.failure(problem, _MORE_CONTEXT, ContextError)
        if status == HTTPStatus.NOT_IMPLEMENTED or not may_pass:
            remedy = "check `remote_url`, `remote_model` and `prompt_tokens`"
            raise self.failure(
                problem, remedy, NotFoundError if status in _NOT_FOUND else RefusedError
            )

    def failure(self, problem: str, remedy: str, kind: type[LsrError] = ServerError) -> LsrError:
        cause = " ".join(f"The remote engine at {self.address} {problem}".split())
        return kind(self._redacted(cause), remedy)

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text


def _whole(lines: Iterator[str]) -> str:
    """The text of the last attempt."""
    received: list[str] = []
    for line in lines:
        if line:
            received.append(line)
        else:
            received.clear()
    return "".join(received)


def _asks_to_wait(response: httpx.Response) -> bool:
    if response.status_code == HTTPStatus.SERVICE_UNAVAILABLE:
        return bool(_IS_STARTING.search(response.text))
    return response.status_code == HTTPStatus.TOO_MANY_REQUESTS


def _lines_until(stop: threading.Event, response: httpx.Response) -> Iterator[str]:
    """httpx's own lines also end at characters that JSON allows in a string."""
    unfinished = ""
    for text in itertools.chain(response.iter_text(), "\n"):
        *lines, unfinished = re.split("[\r\n]", unfinished + text)
        for line in filter(None, lines):
            if stop.is_set():
                return
            yield line
