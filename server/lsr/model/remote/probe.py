"""The first requests to a server, which find out what it can do."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar

from lsr.core.cancel import Cancel
from lsr.core.errors import ServerError, UnreachableError
from lsr.model.remote.client import (
    KeyRefusedError,
    NotFoundError,
    RefusedError,
    RemoteClient,
    given_up,
)
from lsr.model.remote.completion import positions_in
from lsr.model.remote.reply import delta_of
from lsr.model.remote.servers import OpenAiServer, Options
from lsr.source.thoughts import begins_a_thought

T = TypeVar("T")
# vLLM's usual limit, and then OpenAI's.
_RIVALS = (20, 5)
# No model stops here. Ollama gives no probabilities for a stop.
_PROMPT = "numbers = [1, 2, 3,"
# Beside a draft model, some servers give probabilities for the first token alone.
_TOKENS = 3
_GREETING = [{"role": "user", "content": "Say hello."}]
_SAMPLING: Options = {"temperature": 0.8, "top_p": 0.95, "seed": 1}
_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Chatting:
    """How a server chats."""

    # Whether it lets a request say how tokens are to be drawn.
    takes_sampling: bool
    thinks: bool


@dataclass(frozen=True)
class Abilities:
    completes: bool
    # How many requests it works on at once.
    slots: int
    # How many log-probabilities a completion has for each token.
    rivals: int = 0
    tokenizes: bool = False
    has_template: bool = False
    joins_line_ends: bool = False
    keeps_indentation_whole: bool = False
    # Set if bodies are best asked for in a chat.
    chatting: Chatting | None = None


def abilities_of(server: OpenAiServer, stop: threading.Event) -> Abilities:
    try:
        _complete(server, stop)
    except UnreachableError:
        raise
    except ServerError as refusal:
        try:
            replies = _chatting(server, stop)
        except NotFoundError as error:
            raise (error if isinstance(refusal, NotFoundError) else refusal) from None
        return Abilities(completes=False, slots=server.slots(), chatting=replies)
    # Only now, since a server may load its model for the first request.
    tokenizes = server.count("x") > 0
    if tokenizes:
        server.turn_off_penalties()
    rivals = _count_rivals(server, stop)
    has_template = bool(server.in_template(_GREETING))
    chatting = None
    if not (rivals or has_template):  # Its completions would have no advantage left.
        chatting = _chatting_if_it_can(server, stop)
    return Abilities(
        completes=True,
        slots=server.slots(),
        rivals=rivals,
        tokenizes=tokenizes,
        has_template=has_template,
        joins_line_ends=server.joins_line_ends(),
        keeps_indentation_whole=server.keeps_indentation_whole(),
        chatting=chatting,
    )


def _complete(server: OpenAiServer, stop: threading.Event, **more: int) -> bool:
    """Whether each token has come with its rivals."""
    options = {"max_tokens": _TOKENS, "temperature": 0, **more}
    choices = [each for each in server.complete(_PROMPT, options, stop) if each is not None]
    if not choices:
        raise server.client.failure("answers a prompt with no text", "check `remote_url`")
    found = [position for each in choices for position in positions_in(each, server.client)]
    return bool(found) and all(each.top for each in found if each.chosen)


def _count_rivals(server: OpenAiServer, stop: threading.Event) -> int:
    for rivals in _RIVALS:
        try:
            return rivals if _complete(server, stop, logprobs=rivals) else 0
        except RefusedError:
            continue
        except UnreachableError:
            raise
        except ServerError:  # Some servers answer what they cannot do as if they had broken down.
            break
    return 0


def _chatting_if_it_can(server: OpenAiServer, stop: threading.Event) -> Chatting | None:
    try:
        return _chatting(server, stop)
    except KeyRefusedError:  # For this route alone, since it has completed a text.
        return None
    except UnreachableError:
        raise
    except ServerError:
        return None


def _chatting(server: OpenAiServer, stop: threading.Event) -> Chatting:
    try:
        return Chatting(takes_sampling=True, thinks=_thinks(server, _SAMPLING, stop))
    except RefusedError:
        return Chatting(takes_sampling=False, thinks=_thinks(server, {}, stop))


def _thinks(server: OpenAiServer, options: Options, stop: threading.Event) -> bool:
    """By the first word of a reply. Hanging up saves the rest."""
    text = ""
    choice = None
    for choice in filter(None, server.chat(_GREETING, options, stop)):
        delta = delta_of(choice, server.client)
        text += delta.text
        if delta.thinks or begins_a_thought(text):
            return True
        if len(text.split()) > 1:
            break
    if choice is None:
        raise server.client.failure("answers a chat with no reply", "check `remote_url`")
    return False


def patiently(work: Callable[[threading.Event], T], client: RemoteClient, cancel: Cancel) -> T:
    """A request cannot be interrupted, so the work gets a thread that may be left behind."""
    stop = threading.Event()
    outcome: Future[T] = Future()

    def run() -> None:
        given_up.set(stop)
        try:
            outcome.set_result(work(stop))
        except BaseException as error:  # noqa: BLE001 - the waiting thread raises it
            outcome.set_exception(error)

    ends = time.monotonic() + client.patience
    threading.Thread(target=run, daemon=True).start()
    try:
        while not wait([outcome], _POLL_SECONDS).done:
            cancel.raise_if_set()
            if time.monotonic() > ends:
                raise client.silence(client.patience)
        return outcome.result()
    finally:
        stop.set()
