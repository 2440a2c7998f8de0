"""One streamed completion, handed out a token at a time."""

import re
import threading
from typing import Any, NamedTuple

from lsr.core.protocols import NextTokens, Token
from lsr.model.remote.client import RemoteClient
from lsr.model.remote.servers import OpenAiServer, Options
from lsr.model.remote.stream import END, Stream

# Control tokens that come as text. DeepSeek's have wide bars, and low blocks for spaces.
_CONTROL = re.compile(r"(<[|\uff5c][\w\u2581]+[|\uff5c]>|</s>|<eos>|<end_of_turn>)")


class Position(NamedTuple):
    """A token that the server chose, and the log-probabilities of the likeliest ones there."""

    chosen: str
    top: dict[str, float]


class Completion(Stream):
    def __init__(
        self, server: OpenAiServer, prompt: str, options: Options, news: threading.Event
    ) -> None:
        super().__init__(news)
        self._client = server.client
        self._choices = server.complete(prompt, options, self._stop)

    def _read(self) -> None:
        """One that is cut short gets no end, so the next request goes on from its last token."""
        has_begun = False
        is_cut_short = False
        for choice in self._choices:
            if choice is None:
                if has_begun:  # The retry would start the text over.
                    return
                continue
            if found := positions_in(choice, self._client):
                has_begun = True
                self._add(*map(_step, found))
            if choice.get("finish_reason") == "length":
                is_cut_short = True
        if not (is_cut_short and has_begun):
            self._add(END)


def positions_in(choice: Any, client: RemoteClient) -> list[Position]:
    try:
        text = choice["text"]
        positions = _positions(choice.get("logprobs") or {})
        # The parts of a character that takes several tokens have no text of their own.
        if "".join(each.chosen for each in positions) != text or not text.isascii():
            positions = [Position(part, {}) for part in _CONTROL.split(text) if part]
        return [
            Position(chosen, {rival: float(chance) for rival, chance in top.items()})
            for chosen, top in positions
            if chosen or top
        ]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise client.nonsense(choice) from None


def _positions(logprobs: Any) -> list[Position]:
    """From llama-server's layout, or from OpenAI's and vLLM's."""
    if "content" in logprobs:
        return [_llama_server_position(each) for each in logprobs["content"] or []]
    tokens = logprobs.get("tokens") or []
    tops = logprobs.get("top_logprobs") or []
    return [Position(token, dict(top or {})) for token, top in zip(tokens, tops, strict=False)]


def _llama_server_position(entry: Any) -> Position:
    # Reversed, so that the likeliest stays where several tokens have the same text.
    top = {each["token"]: each["logprob"] for each in reversed(entry["top_logprobs"])}
    return Position(entry["token"], top)


def _step(position: Position) -> NextTokens:
    """The chosen token first, as if it were the likeliest, and then its rivals."""
    # A rival without text may be an end, or part of a character.
    rivals = {
        _token(text): log_chance
        for text, log_chance in position.top.items()
        if text and "\ufffd" not in text
    }
    chosen = _token(position.chosen)
    rivals.pop(chosen, None)
    best = max(position.top.values(), default=0.0)
    ranked = sorted(rivals, key=rivals.__getitem__, reverse=True)
    return [(chosen, best), *((rival, rivals[rival]) for rival in ranked)]


def _token(text: str) -> Token:
    piece = b"" if _CONTROL.fullmatch(text) else text.encode(errors="replace")
    return Token(piece, piece)
