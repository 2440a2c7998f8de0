"""The marks that a reply puts before each line of its code: a quotation's, and a diff's."""

import re
import textwrap

from lsr.source.snippets import FENCE
from lsr.source.text import parse

_QUOTED_BLOCK = re.compile(r"^> ?(?:```|~~~).*\n(?:>.*\n?)*", re.MULTILINE)
_QUOTE = re.compile(r"^> ?", re.MULTILINE)
_DIFF = re.compile(
    r"^([ \t]*)((?:```|~~~)(?:diff|patch)[ \t]*\n)((?:(?![ \t]*(?:```|~~~)).*\n)*)", re.MULTILINE
)
_NOT_IN_THE_NEW_TEXT = re.compile(r"-|\+\+\+ |@@|diff |index |\\ ")


def without_marks(reply: str) -> str:
    """Of a diff, the text after the change is left."""
    if not FENCE.search(reply):  # Else a quoted one may be part of a string.
        reply = _QUOTED_BLOCK.sub(lambda block: _QUOTE.sub("", block[0]), reply)
    return _DIFF.sub(lambda diff: diff[2] + _new_text_of(diff[3], diff[1]), reply)


def _new_text_of(diff: str, indent: str) -> str:
    """Models do not keep to a diff's margin, so the reading that parses is taken."""
    marked = (line.removeprefix(indent) for line in diff.splitlines(keepends=True))
    lines = [line for line in marked if not _NOT_IN_THE_NEW_TEXT.match(line)]
    with_a_margin = "".join(re.sub("^[ +]", "", line) for line in lines)
    without_one = "".join(line.removeprefix("+") for line in lines)
    marks_as_spaces = "".join(re.sub(r"^\+", " ", line) for line in lines)
    return next(filter(_parses, (with_a_margin, without_one, marks_as_spaces)), with_a_margin)


def _parses(code: str) -> bool:
    try:
        parse(textwrap.dedent(code))
    except SyntaxError:
        return False
    return True
