"""Next tokens from an inference server.

A request per token would be slow. So each prefix starts a streamed completion, which then
answers the longer prefixes that follow the server's own choices. On a server that only chats, a
prefix is a conversation, and the stream is its reply.
"""

import dataclasses
import functools
import json
import math
import re
import threading
import time
from collections.abc import Sequence

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import (
    CONTEXT_IS_FULL,
    REPLY_BEGINS,
    Chat,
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
from lsr.model.remote.client import RemoteClient
from lsr.model.remote.completion import Completion
from lsr.model.remote.notices import notices_about
from lsr.model.remote.prefixes import fallen_back, prompt_of, text_of, with_a_fallback
from lsr.model.remote.probe import Abilities, abilities_of, patiently
from lsr.model.remote.reply import ReplyStream
from lsr.model.remote.servers import OpenAiServer, connect
from lsr.model.remote.stream import Stream
from lsr.model.remote.streams import Key, Streams, TooLongError

_WAIT_SECONDS = 0.05
# A longer body takes another request. Some servers refuse more than their context has room for.
_TOKENS_PER_REQUEST = 1024
# A prefix that starts with this is a conversation, as JSON. No encoded text has that byte.
_CONVERSATION = b"\xff"
_FULL: NextTokens = [(Token(CONTEXT_IS_FULL, b""), 0.0)]
# The cursor may be in the middle of a word, and a word's token begins with the space before it.
_OPEN_END = re.compile(r" ?\w*\Z")


class RemoteModel:
    can_draw = True
    context = math.inf  # A server ends a completion itself.

    def __init__(self, settings: Settings, cancel: Cancel) -> None:
        client = RemoteClient(settings.remote_url, settings.budget)

        def introduce(stop: threading.Event) -> tuple[OpenAiServer, Abilities, list[str]]:
            server = connect(client, settings.remote_model, stop)
            can = abilities_of(server, stop)
            return server, can, notices_about(server, can)

        self._server, self._can, self.notices = patiently(introduce, client, cancel)
        self.gives_probabilities = self._can.rivals > 0
        self.only_chats = self._can.chatting is not None
        self.completes = self._can.completes
        self._prompt_tokens = 0
        self.spare_cores = usable_cores() - 1
        self._news = threading.Event()
        self._streams = Streams(self._stream_for)
        # The prompts whose feedback the server's context has had no room for.
        self._too_long: set[bytes] = set()
        # Since when it has been waited for without a token, and how long that was at the last look.
        self._silent_since: float | None = None
        self._silent_seconds = 0.0
        self._rendered = functools.lru_cache(maxsize=16)(self._render)
        self._width = settings.batch or self._can.slots

    @property
    def evaluated(self) -> int:
        return self._prompt_tokens + self._streams.tokens

    def allow(self, seconds: float) -> None:
        """For loading its model, and for a first token."""
        self._server.client.patience = seconds

    def raise_if_failing(self, most_silence: float) -> None:
        """For a search that has run out of time: whether the server is to blame."""
        client = self._server.client
        if self._silent_seconds > most_silence or (client.trouble and self._silent_seconds):
            raise client.silence(self._silent_seconds)

    def blamed_for(self, problem: str) -> LsrError:
        return self._server.client.failure(problem, "")

    def width(self, finished: int) -> int:
        return int(min(self._width, self._streams.room)) if finished else 1

    def encode(self, prompt: Prompt, cancel: Cancel | None = None) -> Prefix:
        prefix = self._encode(prompt, cancel or NEVER)
        if prompt.feedback is None:
            return prefix
        plain = self._encode(dataclasses.replace(prompt, feedback=None), cancel or NEVER)
        return with_a_fallback(prefix, plain)

    def _encode(self, prompt: Prompt, cancel: Cancel) -> Prefix:
        if self.only_chats:
            conversation = json.dumps(_defused_turns(prompt.context.chat(prompt.feedback)))
            return Prefix((_CONVERSATION + conversation.encode(),))
        texts = [self._await_rendering(prompt, cancel)]
        if prompt.written:
            texts.append(_defused(prompt.written))
        indent = prompt.context.indent
        if not prompt.written and self._can.keeps_indentation_whole:
            texts[-1] += indent
            forced = ""
        elif not prompt.written and self.gives_probabilities:
            # Given a choice among rivals, the model need only be left the indentation's last space.
            texts[-1] += indent[:-1]
            forced = indent[-1:]
        else:
            forced = "" if prompt.written else indent
            if not (self._can.joins_line_ends or self._can.keeps_indentation_whole):
                forced = texts[-1][-1:] + forced  # The newline belongs to the next token.
                texts[-1] = texts[-1][:-1]
        return Prefix(tuple(each.encode(errors="replace") for each in texts), forced.encode())

    def encode_cursor(self, before: str, after: str) -> Prefix:
        text = _OPEN_END.sub("", before, count=1)
        forced = before[len(text) :]
        if self._can.keeps_indentation_whole and not text.rpartition("\n")[2].strip():
            forced = forced.lstrip()
            text = before.removesuffix(forced)
        return Prefix(((text or "\n").encode(errors="replace"),), forced.encode(errors="replace"))

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        self._news.clear()
        sent = list(map(self._made_to_fit, prefixes))
        keys = [Key(text_of(prefix), prefix.draw) for prefix in sent]
        before = self.evaluated
        try:
            moved = self._streams.steps(keys)
        except TooLongError as error:
            moved = self._make_room_or_end(sent[keys.index(error.key)], error)
        if moved or self.evaluated > before:
            self._end_the_silence()
        elif prefixes:
            self._wait_for_news()
        return [
            _fitting(moved[key], prefix.forced) if key in moved else None
            for key, prefix in zip(keys, prefixes, strict=True)
        ]

    def _made_to_fit(self, prefix: Prefix) -> Prefix:
        if self._too_long and prompt_of(prefix) in self._too_long:
            return fallen_back(prefix) or prefix
        return prefix

    def _make_room_or_end(self, prefix: Prefix, error: TooLongError) -> dict[Key, NextTokens]:
        """As with a local model, feedback that does not fit is left out."""
        if fallen_back(prefix):
            self._too_long.add(prompt_of(prefix))
            return {}
        if text_of(prefix) == prompt_of(prefix):
            raise error.refusal
        return {error.key: _FULL}

    def _wait_for_news(self) -> None:
        self._silent_since = self._silent_since or time.monotonic()
        self._news.wait(_WAIT_SECONDS)
        self._silent_seconds = time.monotonic() - self._silent_since

    def _end_the_silence(self) -> None:
        self._silent_since = None
        self._silent_seconds = 0.0

    def _stream_for(self, key: Key) -> Stream:
        return self._reply(key) if key.text.startswith(_CONVERSATION) else self._completion(key)

    def _completion(self, key: Key) -> Completion:
        if key.draw:
            options = dataclasses.asdict(key.draw)
        else:
            options = {"temperature": 0, "logprobs": self._can.rivals}
        options["max_tokens"] = _TOKENS_PER_REQUEST
        return Completion(self._server, key.text.decode(errors="replace"), options, self._news)

    def _reply(self, key: Key) -> ReplyStream:
        """What an earlier request has written after the conversation is left out."""
        conversation, _, _ = key.text.removeprefix(_CONVERSATION).partition(REPLY_BEGINS)
        chatting = self._can.chatting
        options = {}
        # A thought can go round in circles unless it is sampled as its makers advise.
        if key.draw and chatting and chatting.takes_sampling and not chatting.thinks:
            options = dataclasses.asdict(key.draw)
        return ReplyStream(self._server, json.loads(conversation), options, self._news)

    def _await_rendering(self, prompt: Prompt, cancel: Cancel) -> str:
        began = time.monotonic()
        try:
            return patiently(
                lambda _: self._rendered(prompt.context, prompt.feedback),
                self._server.client,
                cancel,
            )
        except Stopped:
            self._silent_seconds += time.monotonic() - began
            raise

    def _render(self, context: Wording, feedback: Feedback | None) -> str:
        chat, answer = context.conversation(feedback)
        turns = _defused_turns(chat)
        render = self._server.in_template if self._can.has_template else templates.without_template
        opening = render(turns) or render(turns[1:])  # Some refuse a system message.
        if not opening:
            raise self._server.client.failure(
                "no longer applies its chat template", "check its log, and try again"
            )
        prompt = opening + _defused(answer)
        if self._can.tokenizes:
            self._prompt_tokens += self._server.count(prompt)
        return prompt

    def read(self, prompt: Prompt, cancel: Cancel | None = None) -> list[Reading]:
        """Servers give no alternatives for a prompt's own tokens."""
        return []

    def forget(self) -> None:
        """The server's prefix cache is its own affair. Prompts are counted anew."""
        self._rendered.cache_clear()

    def stop_writing(self) -> None:
        self._streams.stop()
        self._too_long.clear()
        self._end_the_silence()
        self._server.client.trouble = ""

    def close(self) -> None:
        self.stop_writing()


def _fitting(step: NextTokens, forced: bytes) -> NextTokens:
    """Where the server would write something else, the forced text is written for it."""
    fitting = [(token, logit) for token, logit in step if token.fits(forced)]
    return fitting or [(Token(forced, forced), 0.0)]


def _defused_turns(chat: Chat) -> Chat:
    return [{**turn, "content": _defused(turn["content"])} for turn in chat]


def _defused(text: str) -> str:
    """A server parses control tokens wherever it finds them; a zero-width space breaks one."""
    return text.replace("<|", "<\u200b|")
