"""The real server, with the toy model: `python -m tests.lsp.toy_server JSON`.

It also knows a few `toy/...` messages, with which a test holds the model or looks inside.
"""

import asyncio
import gc
import json
import sys
import threading

from lsr.api import Clock
from lsr.lsp import server
from lsr.lsp.documents import Document
from lsr.lsp.proposal import Proposal
from tests import toy
from tests.clock import SetClock

is_held = threading.Event()
is_released = threading.Event()


def hold_at(model, text):
    """Once the model has written this text, it waits for `toy/release`."""
    next_tokens = model.next_tokens

    def held(prefixes, *arguments, **keywords):
        if any(text.encode() in b"".join(prefix.tokens[1:]) for prefix in prefixes):
            is_held.set()
            is_released.wait()
        return next_tokens(prefixes, *arguments, **keywords)

    model.next_tokens = held


async def wait_until_held(_params):
    await asyncio.to_thread(is_held.wait)


def release(_params):
    is_released.set()


def count_alive(_params):
    gc.collect()
    kinds = [type(each) for each in gc.get_objects()]
    return {"documents": kinds.count(Document), "proposals": kinds.count(Proposal)}


options = json.loads(sys.argv[1])
# While the clock stands still the user never pauses, so nothing is tested again.
clock = Clock() if options.pop("retests", True) else SetClock()
held_text = options.pop("hold_at", "")
model = toy.use(toy.ToyModel(**options))
if held_text:
    hold_at(model, held_text)
server._HANDLERS |= {"toy/held": wait_until_held, "toy/release": release, "toy/alive": count_alive}
server.serve({}, clock)
