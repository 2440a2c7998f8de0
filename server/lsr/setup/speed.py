"""Measuring how fast a model writes in a search."""

import contextlib
import random
import time

from lsr.core.cancel import NEVER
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


def tokens_per_second(model: Model, seconds: float = 2.0) -> float:
    writer = Writer(model, random.Random(0))
    drive(writer.first_line(_SAMPLE), NEVER)  # The prompt does not count.
    start = drive(writer.place_of(Prompt(_SAMPLE)), NEVER)
    began = time.monotonic()
    before = writer.tokens
    enough = NEVER.or_after(seconds, Clock())
    with contextlib.suppress(Stopped):
        while True:
            while writer.has_room(finished=1):
                writer.start(Rollout(Node(), start, _SAMPLE.indent, temperature=1.5))
            drive(writer.next_line(), enough)
    model.stop_writing()
    return (writer.tokens - before) / (time.monotonic() - began)
