"""Next tokens from an inference server.

A request per token would be slow. So each prefix starts a streamed completion, which then
answers the longer prefixes that follow the server's own choices.
"""

import functools
import threading
import time
from collections.abc import Sequence

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.protocols import (
    Draw,
    Feedback,
    NextTokens,
    Prefix,
    Prompt,
    Reading,
    Token,
    Wording,
)
from lsr.core.settings import Settings
from lsr.model import templates
from lsr.model.local.cores import usable_cores
from lsr.model.remote.client import RefusedError
from lsr.model.remote.completion import Completion
from lsr.model.remote.servers import connect

_WAIT_SECONDS = 0.05
_TOKENS_PER_REQUEST = 320
# vLLM's usual limit, and then OpenAI's.
_RIVALS = (20, 5)
# No model stops here. Ollama gives no probabilities for a stop.
_PROBE = "numbers = [1, 2, 3,"
_Key = tuple[bytes, Draw | None]


class RemoteModel:
    can_draw = True

    def __init__(self, settings: Settings, cancel: Cancel) -> None:
        self._server = connect(settings.remote_url, settings.remote_model)
        self.address = self._server.client.address
        self.evaluated = 0
        self.spare_cores = usable_cores() - 1
        self._news = threading.Event()
        # By the text up to the next step that each will give.
        self._completions: dict[_Key, Completion] = {}
        self._rendered = functools.lru_cache(maxsize=16)(self._render)
        self._rivals = self._probe(cancel, settings.budget)
        self.gives_probabilities = self._rivals > 0
        # Only now: a server may load its model for the first request.
        self._width = settings.batch or self._server.slots()
        self._joins_line_ends = self._server.joins_line_ends()
        self._has_template = bool(self._server.in_template([{"role": "user", "content": "Hello"}]))

    def notices(self) -> list[str]:
        """What the user should know before any of their code is sent."""
        if self._server.is_on_this_machine():
            found = [f"Prompts go to the server at {self.address}."]
        else:
            found = [
                f"Your code leaves this machine: prompts go to {self.address}. "
                "Tests still run here."
            ]
        if self._server.is_guess:
            found.append(
                f"That server has several models, and its first, {self._server.model}, is used. "
                "Choose with `remote_model`; `model` is for files."
            )
        if not self.gives_probabilities:
            found.append("That server gives no log-probabilities, so lsr can only sample from it.")
        if not self._has_template:
            found.append(
                "That server does not show its chat template, so prompts are plain text, which "
                "chat models follow less well. If it runs here, choose its file from "
                "`lsr model list` instead."
            )
        return found

    def _probe(self, cancel: Cancel, patience: float) -> int:
        """How many log-probabilities the server gives for a token."""
        ends = time.monotonic() + patience

        def one_token(**options: int) -> Completion:
            options = {"max_tokens": 1, "temperature": 0, **options}
            completion = Completion(self._server, _PROBE, options, self._news)
            try:
                while not completion.is_over:
                    cancel.raise_if_set()
                    if time.monotonic() > ends:
                        raise LsrError(
                            f"The remote engine at {self.address} gave no token in {patience:g} s",
                            "check that it is running, or raise the budget",
                        )
                    time.sleep(0.01)
            finally:
                completion.stop()
            return completion

        for rivals in _RIVALS:
            completion = one_token(logprobs=rivals)
            if completion.error is None:
                return rivals if completion.has_probabilities else 0
            # Some servers answer what they cannot do as if they had broken down.
            if not isinstance(completion.error, RefusedError):
                break
        if error := one_token().error:
            raise error
        return 0

    def width(self, finished: int) -> int:
        return self._width if finished else 1

    def encode(self, prompt: Prompt) -> Prefix:
        text = self._rendered(prompt.context, prompt.feedback)
        text = text + _defused(prompt.written)
        forced = ""
        if not prompt.written and self.gives_probabilities:
            # Given a choice among rivals, the model need only be left the indentation's last space.
            text = text + prompt.context.indent[:-1]
            forced = prompt.context.indent[-1:]
        else:
            forced = "" if prompt.written else prompt.context.indent
            if not self._joins_line_ends:  # The newline belongs to the next token.
                text, forced = text[:-1], text[-1:] + forced
        return Prefix((text.encode(errors="replace"),), forced.encode())

    def encode_cursor(self, before: str, after: str) -> Prefix:
        return Prefix(((before or "\n").encode(errors="replace"),))

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        self._news.clear()
        keys = [(_text_of(prefix), prefix.draw) for prefix in prefixes]
        for key in self._completions.keys() - set(keys):
            self._drop(key)
        steps = {key: self._step(key) for key in dict.fromkeys(keys)}
        moved = {key: step for key, step in steps.items() if step}
        going_on = {key: self._completions.pop(key) for key in moved}
        for (text, draw), completion in going_on.items():
            following = text + moved[text, draw][0][0].piece, draw
            self._drop(following)
            self._completions[following] = completion
        self.evaluated += len(moved)
        if prefixes and not moved:
            self._news.wait(_WAIT_SECONDS)
        return [
            _fitting(moved[key], prefix.forced) if key in moved else None
            for key, prefix in zip(keys, prefixes, strict=True)
        ]

    def _step(self, key: _Key) -> NextTokens | None:
        if key not in self._completions:
            self._completions[key] = self._request(*key)
        completion = self._completions[key]
        is_over = completion.is_over  # Read first: the other thread may still add a step.
        if completion.steps:
            return completion.steps.popleft()
        if is_over:
            self._drop(key)
            if completion.error:
                raise completion.error
        return None

    def _request(self, text: bytes, draw: Draw | None) -> Completion:
        choosing = vars(draw) if draw else {"temperature": 0, "logprobs": self._rivals}
        options = {**choosing, "max_tokens": _TOKENS_PER_REQUEST}
        return Completion(self._server, text.decode(errors="replace"), options, self._news)

    def _drop(self, key: _Key) -> None:
        if completion := self._completions.pop(key, None):
            completion.stop()
            self.evaluated += sum(bool(step[0][0].piece) for step in completion.steps.copy())

    def _render(self, context: Wording, feedback: Feedback | None) -> str:
        chat, answer = context.conversation(feedback)
        turns = [{**turn, "content": _defused(turn["content"])} for turn in chat]
        render = self._server.in_template if self._has_template else templates.without_template
        if not (opening := render(turns) or render(turns[1:])):  # Some refuse a system message.
            raise LsrError(
                f"The remote engine at {self.address} cannot be reached for its chat template",
                "check that it is running, and try again",
            )
        self.evaluated += self._server.count(prompt := opening + _defused(answer))
        return prompt

    def read(self, prompt: Prompt, cancel: Cancel | None = None) -> list[Reading]:
        """Servers give no alternatives for a prompt's own tokens."""
        return []

    def forget(self) -> None:
        """The server's prefix cache is its own affair. Prompts are counted anew."""
        self._rendered.cache_clear()

    def stop_writing(self) -> None:
        for key in list(self._completions):
            self._drop(key)

    def close(self) -> None:
        self.stop_writing()


def _text_of(prefix: Prefix) -> bytes:
    return b"".join(token for token in prefix.tokens if isinstance(token, bytes))


def _fitting(step: NextTokens, forced: bytes) -> NextTokens:
    """Where the server would write something else, the forced text is written for it."""
    return [each for each in step if each[0].fits(forced)] or [(Token(forced, forced), 0.0)]


def _defused(text: str) -> str:
    """A server parses control tokens wherever it finds them; a zero-width space breaks one."""
    return text.replace("<|", "<\u200b|")
