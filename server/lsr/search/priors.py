"""What a deviation is worth beyond its token's probability.

The factors follow how often each kind led to a pass, per token, on the tuning tasks.
"""

import re

_RESULT = re.compile(rb"\s*return\b")
_GUARD = re.compile(rb"\s*(if|raise|assert|def)\b")


def prior(line: bytes, piece: bytes, likeliest: bytes) -> float:
    """`line` is the physical line so far; `piece` and `likeliest` are tokens that may follow it."""
    if _without_style(piece) == _without_style(likeliest):
        return 0.1
    if _RESULT.match(line + piece):
        return 2.0  # It decides the answer, and few tokens follow it.
    return 0.25 if _GUARD.match(line + piece) else 1.0


def _without_style(piece: bytes) -> tuple[bytes, bytes | None]:
    """The piece without spaces, blank lines or a choice of quotes; and the indentation it opens."""
    code, newline, indent = piece.replace(b'"', b"'").rpartition(b"\n")
    return (b"".join(code.split()), indent) if newline else (b"".join(indent.split()), None)
