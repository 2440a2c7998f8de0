"""What a deviation is worth beyond its token's probability.

The factors follow how often each kind led to a pass, per token, on the tuning tasks.
"""

import re

from lsr.source.lines import comments_in

_RESULT = re.compile(rb"\s*return\b")
_GUARD = re.compile(rb"\s*(if|raise|assert|def)\b")


def prior(line: bytes, piece: bytes, likeliest: bytes) -> float:
    """`line` is the physical line so far; `piece` and `likeliest` are tokens that may follow it."""
    if comments_in(line.decode(errors="ignore")):
        return 0.0
    if is_only_style(line, piece, likeliest):
        return 0.1
    if _RESULT.match(line + piece):
        return 2.0  # It decides the answer, and few tokens follow it.
    return 0.25 if _GUARD.match(line + piece) else 1.0


def is_only_style(line: bytes, piece: bytes, other: bytes) -> bool:
    return _without_style(line, piece) == _without_style(line, other)


def _without_style(line: bytes, piece: bytes) -> tuple[bytes, bytes | None]:
    """The piece without spaces, blank lines or a choice of quotes; and the indentation it opens."""
    if not line.strip() and b"\n" not in piece:  # Qwen and Llama 3 give indentation its own token.
        return piece.strip().replace(b'"', b"'"), piece[: len(piece) - len(piece.lstrip())]
    code, newline, indent = piece.replace(b'"', b"'").rpartition(b"\n")
    return (b"".join(code.split()), indent) if newline else (b"".join(indent.split()), None)
