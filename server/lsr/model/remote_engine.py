"""The same search on an inference server: each stream is one concurrent request."""

import functools
import itertools
import random
import threading
from collections.abc import Callable, Sequence
from typing import Any

from lsr.core.errors import LsrError
from lsr.core.protocols import Branch, Brief, Feedback, Line, Request, Sampling
from lsr.core.settings import Settings
from lsr.model import prompts
from lsr.model.remote_client import RemoteClient
from lsr.source.lines import body_lines

_WIDTH = 8
_WAIT_SECONDS = 0.05


class _Completion:
    """One request, read on its own thread."""

    def __init__(
        self,
        client: RemoteClient,
        body: dict[str, Any],
        is_over: Callable[[str], bool],
        news: threading.Event,
    ) -> None:
        self.text, self.pieces, self.ended = "", 0, False
        self.error: LsrError | None = None
        self.stop = threading.Event()
        self._is_over, self._news = is_over, news
        threading.Thread(target=self._read, args=(client, body), daemon=True).start()

    def _read(self, client: RemoteClient, body: dict[str, Any]) -> None:
        try:
            for piece in client.complete(body, self.stop):
                if piece is None and self.text:
                    break  # The search may hold lines that a second try would not repeat.
                self.text += piece or ""
                self.pieces += bool(piece)
                self._news.set()
                if self._is_over(self.text):
                    break
        except LsrError as error:
            self.error = error
        finally:
            self.ended = True
            self._news.set()


class RemoteEngine:
    gives_probabilities = False

    def __init__(self, settings: Settings) -> None:
        self.client = RemoteClient(settings.remote_url)
        self.address = self.client.address
        self.model = settings.remote_model or next(iter(self.client.models()), "")
        self.width = settings.batch or int(
            self.client.optional("/props").get("total_slots", _WIDTH)
        )
        self._suggestion: tuple[str, _Completion] | None = None
        self._news = threading.Event()

    def render(self, chat: prompts.Chat) -> str:
        """The server's own chat template, by llama-server's route or vLLM's."""
        if prompt := self.client.optional("/apply-template", {"messages": chat}).get("prompt"):
            return str(prompt)
        tokens = self.client.optional("/tokenize", {"model": self.model, "messages": chat}).get(
            "tokens"
        )
        text = (
            self.client.optional("/detokenize", {"model": self.model, "tokens": tokens})
            if tokens
            else {}
        )
        return str(text.get("prompt") or prompts.without_template(chat))

    def load(self) -> None:
        """The server keeps its own model loaded."""

    def writer(self, brief: Brief, sampling: Sampling) -> "RemoteWriter":
        return RemoteWriter(self, brief, sampling)

    def continuation(self, before: str, after: str) -> tuple[str, bool]:
        if self._suggestion is None or self._suggestion[0] != before:
            self.close()
            body = {"model": self.model, "prompt": before, "max_tokens": 48, "temperature": 0}
            self._suggestion = (
                before,
                _Completion(self.client, body, lambda text: "\n" in text, self._news),
            )
        self._news.wait(_WAIT_SECONDS)
        self._news.clear()
        completion = self._suggestion[1]
        ended = completion.ended
        if completion.error:
            raise completion.error
        return completion.text.partition("\n")[0], ended

    def forget(self) -> None:
        """The server's prefix cache is its own affair."""

    def close(self) -> None:
        if self._suggestion:
            self._suggestion[1].stop.set()
        self._suggestion = None


class RemoteWriter:
    def __init__(self, engine: RemoteEngine, brief: Brief, sampling: Sampling) -> None:
        self._engine, self._brief, self._sampling = engine, brief, sampling
        self.indent, self.width, self.tokens = brief.indent, engine.width, 0
        self._rng = random.Random(sampling.seed)
        self._ids = itertools.count()
        self._streams: dict[int, _Completion] = {}
        self._reported: dict[int, int] = {}
        self._news = threading.Event()
        self._prompt = functools.cache(self._render)

    def _render(self, feedback: Feedback | None) -> str:
        chat, answer = prompts.conversation(self._brief, feedback)
        turns = [{**turn, "content": _defused(turn["content"])} for turn in chat]
        prompt = self._engine.render(turns) + _defused(answer)
        question = {"model": self._engine.model, "content": prompt, "prompt": prompt}
        self.tokens += len(self._engine.client.optional("/tokenize", question).get("tokens", []))
        return prompt

    def start(self, request: Request) -> int:
        """Without probabilities, a "deviate" stream is a plain sample."""
        body = {
            "model": self._engine.model,
            # The last newline is left to the model, since line ends fall inside tokens.
            "prompt": (self._prompt(request.feedback) + request.context).removesuffix("\n"),
            "max_tokens": self._sampling.max_tokens,
            "temperature": 0 if request.mode == "greedy" else self._sampling.temperature,
            "top_p": self._sampling.top_p,
            "seed": self._rng.randrange(2**31),
        }
        stream = next(self._ids)
        self._streams[stream] = _Completion(
            self._engine.client, body, lambda text: self._lines(text)[1], self._news
        )
        self._reported[stream] = 0
        return stream

    def _lines(self, text: str, ended: bool = False) -> tuple[list[str], bool]:
        return body_lines(text.partition("\n")[2], self.indent, ended=ended)

    def stop(self, stream: int, retire: bool = False) -> None:
        if completion := self._streams.pop(stream, None):
            completion.stop.set()
            self.tokens += completion.pieces
            del self._reported[stream]

    def advance(self) -> list[Line]:
        self._news.clear()
        found = [line for stream in list(self._streams) if (line := self._next_line(stream))]
        if not found:
            self._news.wait(_WAIT_SECONDS)
        return found

    def _next_line(self, stream: int) -> Line | None:
        completion = self._streams[stream]
        ended = completion.ended  # Read before the text, which the other thread may still extend.
        if completion.error:
            raise completion.error
        lines, over = self._lines(completion.text, ended)
        fresh = lines[self._reported[stream] :]
        if not fresh and not over:
            return None
        self._reported[stream] += 1
        if last := over and len(fresh) <= 1:
            self.stop(stream)
        return Line(stream, "".join(fresh[:1]), last)

    def alternatives(self, contexts: Sequence[str], count: int) -> list[list[Branch]] | None:
        raise LsrError("A remote engine gives no token probabilities; use the lsr strategy.")


def _defused(text: str) -> str:
    """A server parses control tokens wherever it finds them; a zero-width space breaks one."""
    return text.replace("<|", "<\u200b|")
