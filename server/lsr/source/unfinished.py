"""Parsing a file in which a `def` has no body yet, as it has while the user types."""

import ast
import bisect
import itertools
import re
import sys
from dataclasses import dataclass

from lsr.core.errors import LsrError
from lsr.source.lines import bodiless_headers, colon_after
from lsr.source.text import LineIndex, parse

_FILLER = " ..."


@dataclass(frozen=True)
class Filled:
    """A text with a filler in place of each absent body."""

    text: str
    # The offset in `text` of each filler.
    fillers: tuple[int, ...] = ()

    def original_offset(self, offset: int) -> int:
        added = sum(min(len(_FILLER), offset - at) for at in self.fillers if at < offset)
        return offset - added

    def from_line(self, line: int) -> "Filled":
        """With a filler for the `def` on this line, from 1, and for each later one that needs it.

        All are put in at once, since a parse for each would be slow with many.
        """
        first = colon_after(self.text, LineIndex(self.text).starts[line - 1])
        places = [first, *(at for at in bodiless_headers(self.text) if at > first)]
        bounds = itertools.pairwise([0, *places, len(self.text)])
        text = _FILLER.join(self.text[start:end] for start, end in bounds)
        moved = [at + len(_FILLER) * bisect.bisect(places, at) for at in self.fillers]
        added = [at + len(_FILLER) * number for number, at in enumerate(places)]
        return Filled(text, (*moved, *added))


def parse_unfinished(original: str, name: str) -> tuple[ast.Module, Filled]:
    """Any syntax error other than an absent body is the user's to fix."""
    filled = Filled(original)
    while True:
        try:
            return parse(filled.text), filled
        except SyntaxError as error:
            absent = re.search(r"after function definition on line (\d+)", error.msg)
            if not absent:
                raise _explained(error, name) from None
            filled = filled.from_line(int(absent[1]))


def _explained(error: SyntaxError, name: str) -> LsrError:
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return LsrError(
        f"{name} has a syntax error on line {error.lineno or 1} ({error.msg})",
        f"fix it, or install LSR under a newer Python than {version} if the syntax is newer",
    )
