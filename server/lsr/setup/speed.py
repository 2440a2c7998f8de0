"""Measuring how fast a model writes in a search."""

import contextlib
import random
import time

from lsr.core.cancel import NEVER, Cancel
from lsr.core.clock import Clock
from lsr.core.errors import Stopped
from lsr.core.protocols import Model, Prompt
from lsr.prompt.wording import PromptContext
from lsr.search.rollout import Rollout
from lsr.search.steps import drive
from lsr.search.tree import Node
from lsr.search.writer import Writer

SLOW_TOKENS_PER_SECOND = 15
_SAMPLE = PromptContext("median", (), "", "def median(numbers):\n", "The middle value.", "    ")


def tokens_per_second(model: Model, cancel: Cancel = NEVER, seconds: float = 2.0) -> float:
    writer = Writer(model, random.Random(0))
    start = drive(writer.place_of(Prompt(_SAMPLE)), cancel)
    # The prompt does not count. In a chat, the first line may come long after the first token.
    before = writer.tokens
    has_begun = cancel.or_when(lambda: model.only_chats and writer.tokens > before)
    writer.start(Rollout(Node(), start, _SAMPLE.indent))
    with contextlib.suppress(Stopped):
        drive(writer.next_line(), has_begun)
    cancel.raise_if_set()
    began = time.monotonic()
    before = writer.tokens
    enough = cancel.or_after(seconds, Clock())
    with contextlib.suppress(Stopped):
        while True:
            while writer.has_room(finished=1):
                writer.start(Rollout(Node(), start, _SAMPLE.indent, temperature=1.5))
            drive(writer.next_line(), enough)
    model.stop_writing()
    return (writer.tokens - before) / (time.monotonic() - began)
