"""A server's prefixes. Their tokens are texts: the prompt, and then what has been written.

A prompt with feedback brings along the same without, since only the server knows what will fit.
"""

import dataclasses

from lsr.core.protocols import Prefix

# A first token that starts with this is that plain prompt. No encoded text has that byte.
_FALLBACK = b"\xfe"


def with_a_fallback(prefix: Prefix, plain: Prefix) -> Prefix:
    fallback = _FALLBACK + prompt_of(plain)
    return dataclasses.replace(prefix, tokens=(fallback, *prefix.tokens))


def fallen_back(prefix: Prefix) -> Prefix | None:
    """The same without its feedback, if it has any."""
    first, *others = _texts_of(prefix)
    if not first.startswith(_FALLBACK):
        return None
    return dataclasses.replace(prefix, tokens=(first.removeprefix(_FALLBACK), *others[1:]))


def prompt_of(prefix: Prefix) -> bytes:
    return _to_send(prefix)[0]


def text_of(prefix: Prefix) -> bytes:
    return b"".join(_to_send(prefix))


def _to_send(prefix: Prefix) -> list[bytes]:
    return [each for each in _texts_of(prefix) if not each.startswith(_FALLBACK)]


def _texts_of(prefix: Prefix) -> list[bytes]:
    return [token for token in prefix.tokens if isinstance(token, bytes)]
