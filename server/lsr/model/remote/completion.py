"""One streamed completion, read on its own thread and handed out a token at a time."""

import re
import threading
from collections import deque
from typing import Any

from lsr.core.errors import LsrError
from lsr.core.protocols import NextTokens, Token
from lsr.model.remote.client import RemoteClient
from lsr.model.remote.servers import OpenAiServer, Options

_END = Token(b"", b"")
# DeepSeek's have wide bars, and low blocks for spaces.
_CONTROL = re.compile(r"(<[|\uff5c][\w\u2581]+[|\uff5c]>|</s>|<eos>|<end_of_turn>)")


class Completion:
    def __init__(
        self, server: OpenAiServer, prompt: str, options: Options, news: threading.Event
    ) -> None:
        # The first token of each step is the one that the server went on with.
        self.steps: deque[NextTokens] = deque()
        self.received = 0
        self.has_probabilities = self.is_over = False
        self.error: LsrError | None = None
        self._stop = threading.Event()
        self._news = news
        threading.Thread(target=self._read, args=(server, prompt, options), daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _read(self, server: OpenAiServer, prompt: str, options: Options) -> None:
        try:
            may_go_on = False
            for choice in server.complete(prompt, options, self._stop):
                if choice is None and self.received:
                    may_go_on = True  # From here, in a new request: a retry would start over.
                    break
                if choice is not None:
                    self._take(choice, server.client)
                    may_go_on |= choice.get("finish_reason") == "length"
            if not (may_go_on and self.received):
                self.steps.append([(_END, 0.0)])
        except LsrError as error:
            self.error = error
        finally:
            self.is_over = True
            self._news.set()

    def _take(self, choice: Any, client: RemoteClient) -> None:
        try:
            text = choice["text"]
            positions = _positions(choice.get("logprobs") or {})
            self.has_probabilities |= any(top for _, top in positions)
            # The parts of a character that takes several tokens have no text of their own.
            if "".join(chosen for chosen, _ in positions) != text or not text.isascii():
                positions = [(part, {}) for part in _CONTROL.split(text) if part]
            steps = [_step(chosen, top) for chosen, top in positions if chosen or top]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise client.nonsense(choice) from None
        self.steps.extend(steps)
        self.received += len(steps)
        self._news.set()


def _positions(logprobs: Any) -> list[tuple[str, dict[str, float]]]:
    """Each chosen token with its rivals, from llama-server's layout or OpenAI's and vLLM's."""
    if "content" in logprobs:
        return [
            (each["token"], {top["token"]: top["logprob"] for top in each["top_logprobs"][::-1]})
            for each in logprobs["content"] or []
        ]
    tokens = logprobs.get("tokens") or []
    tops = logprobs.get("top_logprobs") or []
    return [(token, dict(top or {})) for token, top in zip(tokens, tops, strict=False)]


def _step(chosen: str, top: dict[str, float]) -> NextTokens:
    # A rival without text may be an end, or part of a character.
    rivals = {_token(text): float(x) for text, x in top.items() if text and "\ufffd" not in text}
    best = max(map(float, top.values()), default=0.0)
    rivals.pop(_token(chosen), None)
    return [(_token(chosen), best), *sorted(rivals.items(), key=lambda rival: -rival[1])]


def _token(text: str) -> Token:
    piece = b"" if _CONTROL.fullmatch(text) else text.encode(errors="replace")
    return Token(piece, piece)
