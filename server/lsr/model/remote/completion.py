"""One streamed completion, read on its own thread and handed out a token at a time."""

import re
import threading
from collections import deque
from typing import Any, NamedTuple

from lsr.core.errors import LsrError
from lsr.core.protocols import NextTokens, Token
from lsr.model.remote.client import RemoteClient
from lsr.model.remote.servers import OpenAiServer, Options

_END = Token(b"", b"")
# Control tokens that come as text. DeepSeek's have wide bars, and low blocks for spaces.
_CONTROL = re.compile(r"(<[|\uff5c][\w\u2581]+[|\uff5c]>|</s>|<eos>|<end_of_turn>)")


class _Position(NamedTuple):
    """A token that the server chose, and the log-probabilities of the likeliest ones there."""

    chosen: str
    top: dict[str, float]


def chosen_token(step: NextTokens) -> Token:
    """The one that the server went on with."""
    token, _ = step[0]
    return token


class Completion:
    def __init__(
        self, server: OpenAiServer, prompt: str, options: Options, news: threading.Event
    ) -> None:
        self.steps: deque[NextTokens] = deque()
        self.received = 0
        self.has_probabilities = False
        self.is_over = False
        self.error: LsrError | None = None
        self._stop = threading.Event()
        self._news = news
        threading.Thread(target=self._read, args=(server, prompt, options), daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _read(self, server: OpenAiServer, prompt: str, options: Options) -> None:
        try:
            is_cut_short = self._take_all(server, prompt, options)
            # One that was cut short has no end, so the next request goes on from its last token.
            if not (is_cut_short and self.received):
                self.steps.append([(_END, 0.0)])
        except LsrError as error:
            self.error = error
        finally:
            self.is_over = True
            self._news.set()

    def _take_all(self, server: OpenAiServer, prompt: str, options: Options) -> bool:
        """Whether the text was cut short, by its limit or by a broken connection."""
        is_cut_short = False
        for choice in server.complete(prompt, options, self._stop):
            if choice is None:
                if self.received:  # The retry that has begun would start the text over.
                    return True
                continue
            self._take(choice, server.client)
            if choice.get("finish_reason") == "length":
                is_cut_short = True
        return is_cut_short

    def _take(self, choice: Any, client: RemoteClient) -> None:
        try:
            text = choice["text"]
            positions = _positions(choice.get("logprobs") or {})
            if any(each.top for each in positions):
                self.has_probabilities = True
            # The parts of a character that takes several tokens have no text of their own.
            if "".join(each.chosen for each in positions) != text or not text.isascii():
                positions = [_Position(part, {}) for part in _CONTROL.split(text) if part]
            steps = [_step(each) for each in positions if each.chosen or each.top]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise client.nonsense(choice) from None
        self.steps.extend(steps)
        self.received += len(steps)
        self._news.set()


def _positions(logprobs: Any) -> list[_Position]:
    """From llama-server's layout, or from OpenAI's and vLLM's."""
    if "content" in logprobs:
        return [_llama_server_position(each) for each in logprobs["content"] or []]
    tokens = logprobs.get("tokens") or []
    tops = logprobs.get("top_logprobs") or []
    return [_Position(token, dict(top or {})) for token, top in zip(tokens, tops, strict=False)]


def _llama_server_position(entry: Any) -> _Position:
    # Reversed, so that the likeliest stays where several tokens have the same text.
    top = {each["token"]: each["logprob"] for each in reversed(entry["top_logprobs"])}
    return _Position(entry["token"], top)


def _step(position: _Position) -> NextTokens:
    """The chosen token first, as if it were the likeliest, and then its rivals."""
    # A rival without text may be an end, or part of a character.
    rivals = {
        _token(text): float(log_chance)
        for text, log_chance in position.top.items()
        if text and "\ufffd" not in text
    }
    chosen = _token(position.chosen)
    rivals.pop(chosen, None)
    best = max(map(float, position.top.values()), default=0.0)
    ranked = sorted(rivals, key=rivals.__getitem__, reverse=True)
    return [(chosen, best), *((rival, rivals[rival]) for rival in ranked)]


def _token(text: str) -> Token:
    piece = b"" if _CONTROL.fullmatch(text) else text.encode(errors="replace")
    return Token(piece, piece)
