"""Tokens that are not worth writing: comments, second docstrings and placeholders."""

import re

from lsr.core.protocols import NextTokens
from lsr.source.lines import ends_in_string

_NO_FIRST_STATEMENT = (b"#", b'"', b"'", b"...", b"`")
_GOES_ON_WITH_A_NAME = re.compile(rb"\w")


def without_filler(top: NextTokens, text: bytes, forced: bytes) -> NextTokens:
    """`text` is the body so far. If the model offers nothing else, filler stays."""
    kept = [each for each in top if not _is_filler(text, each[0].piece, forced)] or top
    if not text.strip() and len(kept) > 1 and kept[0][0].piece.strip() == b"pass":
        # It may be the start of a name such as `pass_rate`, so it only loses first place.
        kept[:2] = kept[1], (kept[0][0], kept[1][1])
    return kept


def _is_filler(text: bytes, piece: bytes, forced: bytes) -> bool:
    new = piece[len(forced) :]
    if not text.strip():
        return not piece or new.lstrip().startswith(_NO_FIRST_STATEMENT)
    if text.lstrip() == b"pass":
        return not _GOES_ON_WITH_A_NAME.match(new)
    return new.lstrip().startswith(b"#") and not ends_in_string(text.decode(errors="ignore"))
