"""Next tokens from an inference server.

A request per token would be slow. So each prefix starts a streamed completion, which then
answers the longer prefixes that follow the server's own choices.
"""

import dataclasses
import functools
import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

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
from lsr.model.remote.completion import Completion, chosen_token
from lsr.model.remote.probe import count_rivals
from lsr.model.remote.servers import connect

_WAIT_SECONDS = 0.05
# A longer body takes another request. Some servers refuse more than their context has room for.
_TOKENS_PER_REQUEST = 1024


class _Key(NamedTuple):
    """What a completion goes on from, and how its tokens are chosen."""

    text: bytes
    draw: Draw | None


class RemoteModel:
    can_draw = True
    context = math.inf  # A server ends a completion itself.

    def __init__(self, settings: Settings, cancel: Cancel) -> None:
        self._server = connect(settings.remote_url, settings.remote_model)
        self.address = self._server.client.address
        self.evaluated = 0
        self.spare_cores = usable_cores() - 1
        self._news = threading.Event()
        # By the text up to the next step that each will give.
        self._completions: dict[_Key, Completion] = {}
        self._rendered = functools.lru_cache(maxsize=16)(self._render)
        self._rivals = count_rivals(self._server, cancel, settings.budget)
        self.gives_probabilities = self._rivals > 0
        # These come after the probe, since a server may load its model for the first request.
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
            found.append("That server gives no log-probabilities, so lsr samples whole bodies.")
        if not self._has_template:
            found.append(
                "That server does not show its chat template, so prompts are plain text, which "
                "chat models follow less well. If it runs here, choose its file from "
                "`lsr model list` instead."
            )
        return found

    def width(self, finished: int) -> int:
        return self._width if finished else 1

    def encode(self, prompt: Prompt) -> Prefix:
        text = self._rendered(prompt.context, prompt.feedback) + _defused(prompt.written)
        indent = prompt.context.indent
        if not prompt.written and self.gives_probabilities:
            # Given a choice among rivals, the model need only be left the indentation's last space.
            text += indent[:-1]
            forced = indent[-1:]
        else:
            forced = "" if prompt.written else indent
            if not self._joins_line_ends:  # The newline belongs to the next token.
                forced = text[-1:] + forced
                text = text[:-1]
        return Prefix((text.encode(errors="replace"),), forced.encode())

    def encode_cursor(self, before: str, after: str) -> Prefix:
        text = before or "\n"
        return Prefix((text.encode(errors="replace"),))

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        self._news.clear()
        keys = [_Key(_text_of(prefix), prefix.draw) for prefix in prefixes]
        for key in self._completions.keys() - set(keys):
            self._drop(key)
        steps = {key: self._step(key) for key in dict.fromkeys(keys)}
        moved = {key: step for key, step in steps.items() if step}
        self._follow(moved)
        self.evaluated += len(moved)
        if prefixes and not moved:
            self._news.wait(_WAIT_SECONDS)
        return [
            _fitting(moved[key], prefix.forced) if key in moved else None
            for key, prefix in zip(keys, prefixes, strict=True)
        ]

    def _follow(self, moved: dict[_Key, NextTokens]) -> None:
        """Files each completion under the text that it has now reached."""
        # All are taken out first, since one may move to the place that another leaves.
        going_on = {key: self._completions.pop(key) for key in moved}
        for key, completion in going_on.items():
            following = _Key(key.text + chosen_token(moved[key]).piece, key.draw)
            self._drop(following)
            self._completions[following] = completion

    def _step(self, key: _Key) -> NextTokens | None:
        if key not in self._completions:
            self._completions[key] = self._request(key)
        completion = self._completions[key]
        is_over = completion.is_over  # Read first: the other thread may still add a step.
        if completion.steps:
            return completion.steps.popleft()
        if is_over:
            self._drop(key)
            if completion.error:
                raise completion.error
        return None

    def _request(self, key: _Key) -> Completion:
        if key.draw:
            options = dataclasses.asdict(key.draw)
        else:
            options = {"temperature": 0, "logprobs": self._rivals}
        options["max_tokens"] = _TOKENS_PER_REQUEST
        return Completion(self._server, key.text.decode(errors="replace"), options, self._news)

    def _drop(self, key: _Key) -> None:
        if completion := self._completions.pop(key, None):
            completion.stop()
            unused = [step for step in completion.steps.copy() if chosen_token(step).piece]
            self.evaluated += len(unused)

    def _render(self, context: Wording, feedback: Feedback | None) -> str:
        chat, answer = context.conversation(feedback)
        turns = [{**turn, "content": _defused(turn["content"])} for turn in chat]
        render = self._server.in_template if self._has_template else templates.without_template
        opening = render(turns) or render(turns[1:])  # Some refuse a system message.
        if not opening:
            raise LsrError(
                f"The remote engine at {self.address} cannot be reached for its chat template",
                "check that it is running, and try again",
            )
        prompt = opening + _defused(answer)
        self.evaluated += self._server.count(prompt)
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
    fitting = [(token, logit) for token, logit in step if token.fits(forced)]
    return fitting or [(Token(forced, forced), 0.0)]


def _defused(text: str) -> str:
    """A server parses control tokens wherever it finds them; a zero-width space breaks one."""
    return text.replace("<|", "<\u200b|")
