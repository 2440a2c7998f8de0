"""The first request to a server: whether it writes at all, and with how many probabilities."""

import threading
import time

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.model.remote.client import RefusedError
from lsr.model.remote.completion import Completion
from lsr.model.remote.servers import OpenAiServer

# vLLM's usual limit, and then OpenAI's.
_RIVALS = (20, 5)
# No model stops here. Ollama gives no probabilities for a stop.
_PROMPT = "numbers = [1, 2, 3,"
_POLL_SECONDS = 0.01


def count_rivals(server: OpenAiServer, cancel: Cancel, patience: float) -> int:
    """How many log-probabilities the server gives for a token."""
    ends = time.monotonic() + patience

    def one_token(**options: int) -> Completion:
        options = {"max_tokens": 1, "temperature": 0, **options}
        completion = Completion(server, _PROMPT, options, threading.Event())
        try:
            while not completion.is_over:
                cancel.raise_if_set()
                if time.monotonic() > ends:
                    raise _too_slow(server, patience)
                time.sleep(_POLL_SECONDS)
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
    without_probabilities = one_token()
    if without_probabilities.error:
        raise without_probabilities.error
    return 0


def _too_slow(server: OpenAiServer, patience: float) -> LsrError:
    return LsrError(
        f"The remote engine at {server.client.address} gave no token in {patience:g} s",
        "check that it is running, or raise the budget",
    )
