"""One streamed reply of a chat, handed out in pieces as large as have come."""

import functools
import threading
from typing import Any, NamedTuple

from lsr.core.protocols import REPLY_BEGINS, REPLY_IS_CUT, Chat, NextTokens, Token
from lsr.model.remote.client import ATTEMPTS, RemoteClient
from lsr.model.remote.servers import OpenAiServer, Options
from lsr.model.remote.stream import END, Stream, chosen_token


class Delta(NamedTuple):
    text: str
    # Where the server tells a thought from the answer.
    thinks: bool


def delta_of(choice: Any, client: RemoteClient) -> Delta:
    try:
        part = choice.get("delta") or choice.get("message") or {}
        content = part.get("content") or ""
        thinks = bool(part.get("reasoning_content") or part.get("reasoning"))
        if isinstance(content, list):  # Mistral's layout, with a part for the thought.
            thinks = any(each["type"] == "thinking" for each in content)
            content = "".join(each["text"] for each in content if each["type"] == "text")
        if isinstance(content, str):
            return Delta(content, thinks)
    except (KeyError, TypeError, AttributeError):
        pass
    raise client.nonsense(choice)


class ReplyStream(Stream):
    def __init__(
        self, server: OpenAiServer, chat: Chat, options: Options, news: threading.Event
    ) -> None:
        super().__init__(news)
        self._client = server.client
        self._ask = functools.partial(server.chat, chat, options, self._stop)
        self._received = 0
        self._counted = 0

    def stop(self) -> int:
        super().stop()
        return self._count()

    def take(self) -> tuple[NextTokens | None, int]:
        pieces = []
        while self._steps and self._steps[0] is not END:
            pieces.append(chosen_token(self._steps.popleft()).piece)
        step = _step(b"".join(pieces)) if pieces else super().take()[0]
        return step, self._count()

    def _count(self) -> int:
        """The tokens since the last count. A thought's are among them."""
        new = self._received - self._counted
        self._counted += new
        return new

    def _read(self) -> None:
        for _ in range(ATTEMPTS):
            if self._read_once() or self._stop.is_set():
                self._add(END)
                return
        raise self._client.failure(f"broke off {ATTEMPTS} replies", "check the server's log")

    def _read_once(self) -> bool:
        """Whether the server has ended the reply. A gateway may hang up as if all were well."""
        opening = REPLY_BEGINS
        reason = None
        for choice in self._ask():
            if choice is None:
                opening = REPLY_BEGINS
                continue
            delta = delta_of(choice, self._client)
            reason = reason or choice.get("finish_reason")
            if any(delta):
                self._received += 1
            piece = delta.text.encode(errors="replace").translate(None, REPLY_BEGINS + REPLY_IS_CUT)
            if choice.get("finish_reason") == "length":
                piece += REPLY_IS_CUT
            if piece:
                self._add(_step(opening + piece))
                opening = b""
        if opening:  # It has said nothing, and what an earlier attempt said must not count.
            self._add(_step(opening))
        return reason not in (None, "error", "abort")


def _step(piece: bytes) -> NextTokens:
    return [(Token(piece, piece), 0.0)]
