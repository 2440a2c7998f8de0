"""Tokens that are not worth writing: idle comments, second docstrings and placeholders."""

import math
import re

from lsr.core.protocols import NextTokens
from lsr.source.lines import ends_in_string

_NO_FIRST_STATEMENT = (b'"', b"'", b"...", b"`")
_GOES_ON_WITH_A_NAME = re.compile(rb"\w")
# A comment is left out only if the model would go on without it at least this often. Denied one
# that it is set on, it writes the same words as code.
_LEAST_CHANCE_WITHOUT = 0.02
_AFTER_TWO_COMMENTS = re.compile(rb"(^[ \t]*#.*\n){2}[ \t]*\Z", re.MULTILINE)


def without_filler(top: NextTokens, text: bytes, forced: bytes) -> NextTokens:
    """`text` is the body so far. If the model offers nothing else, filler stays."""
    kept = [each for each in top if not is_filler(text, each[0].piece, forced)] or top
    kept = _without_a_comment(kept, text, forced)
    if not text.strip() and len(kept) > 1 and kept[0][0].piece.strip() == b"pass":
        # It may be the start of a name such as `pass_rate`, so it only loses first place.
        kept[:2] = kept[1], (kept[0][0], kept[1][1])
    return kept


def is_filler(text: bytes, piece: bytes, forced: bytes = b"") -> bool:
    new = piece[len(forced) :]
    if not text.strip():
        return not piece or new.lstrip().startswith(_NO_FIRST_STATEMENT)
    return text.lstrip() == b"pass" and not _GOES_ON_WITH_A_NAME.match(new)


def _without_a_comment(top: NextTokens, text: bytes, forced: bytes) -> NextTokens:
    code = [each for each in top if not each[0].piece[len(forced) :].lstrip().startswith(b"#")]
    if len(code) in (0, len(top)) or ends_in_string(text.decode(errors="ignore")):
        return top
    is_set_on_it = math.exp(code[0][1] - top[0][1]) < _LEAST_CHANCE_WITHOUT
    # Spaces at the end of a line of code were already written for the comment.
    has_made_room = text.endswith(b" ") and bool(text.rpartition(b"\n")[2].strip())
    if (is_set_on_it or has_made_room) and not _AFTER_TWO_COMMENTS.search(text):
        return top
    return code
