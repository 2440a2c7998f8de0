"""Rewriting a near miss at one place, and keeping the rest of it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsr.core.protocols import Reading
from lsr.search.constraints import is_filler
from lsr.search.pool import Candidate
from lsr.search.priors import is_only_style
from lsr.source.lines import comments_in, without_comments

# A line that no failing test runs may still be where something is missing.
_LEAST_SUSPICION = 0.15
_LEAST_PRIORITY = 0.002
# A rewrite is given up after so many new lines in a row, or after so many old ones.
_MOST_NEW_LINES = 6
_MOST_OLD_LINES = 3
_FARTHEST_JOIN = 8
_CONTEXT_OF_A_CHANGE = 40
_LEAVES_ITS_BLOCK = re.compile(r"\s*(raise|return|continue|break)\b")


class Opening(NamedTuple):
    """The old body up to some token, and another in place of that."""

    priority: float
    text: str
    # Whether the model would write just this if it were left alone.
    is_preferred: bool

    @property
    def change(self) -> str:
        """The same for one change to two bodies that differ only further up."""
        return self.text[-_CONTEXT_OF_A_CHANGE:]


def openings(
    written: str, readings: Sequence[Reading], suspicion: Mapping[int, float]
) -> list[Opening]:
    """Without a reading there is one, in which the model starts over."""
    if not readings:
        return [Opening(1, "", is_preferred=True)]
    found = _openings(written.encode(errors="replace"), readings, suspicion)
    return [each for each in found if each.priority > _LEAST_PRIORITY]


def _openings(
    text: bytes, readings: Sequence[Reading], suspicion: Mapping[int, float]
) -> Iterator[Opening]:
    start = 0
    for reading in readings:
        before = text[:start]
        start += len(reading.piece)
        line = before.rpartition(b"\n")[2]
        if not before or comments_in(line.decode(errors="ignore")):
            continue
        blame = _LEAST_SUSPICION + (suspicion.get(before.count(b"\n"), 0) if suspicion else 1)
        for piece, log_chance in reading.others:
            is_no_code = piece.lstrip().startswith((b"#", b"`")) or is_filler(before, piece)
            if not (is_no_code or is_only_style(line, piece, reading.piece)):
                opening = (before + piece).decode(errors="ignore")
                yield Opening(
                    math.exp(log_chance) * blame, opening, log_chance > reading.log_chance
                )


@dataclass(eq=False)
class Rewrite:
    """Follows one rollout from its opening, until it writes the old lines again."""

    near_miss: Candidate
    # The old lines that it has neither written nor passed over.
    rest: list[str]
    opening: Opening
    is_done: bool = False
    _new_lines: int = 0
    _old_lines: int = 0
    _has_begun_a_guard: bool = False

    def programs_after(self, text: str, line: str) -> list[str]:
        """`text` is all that it has written, and ends in `line`. The old lines finish it."""
        codes = [_code_of(each) for each in self.rest[:_FARTHEST_JOIN]]
        if _code_of(line) not in codes:
            self._note_a_new_line()
            self._has_begun_a_guard = _code_of(line).lstrip().startswith(("if ", "elif "))
            return []
        replaced = codes.index(_code_of(line))
        programs = [] if self._old_lines else [text + "".join(self.rest[replaced + 1 :])]
        # A new guard often ends in the same words as an old one, and is meant to stand beside it.
        if replaced and self._has_begun_a_guard and _LEAVES_ITS_BLOCK.match(_code_of(line)):
            programs.append(text + "".join(self.rest))
            if replaced > 1:
                self._note_a_new_line()
                return programs
        self.rest = self.rest[replaced + 1 :]
        self._new_lines = 0
        self._has_begun_a_guard = False
        self._old_lines += 1
        # What the model prefers may be the first of several changes.
        most = _MOST_OLD_LINES if self.opening.is_preferred else 0
        self.is_done = bool(self.opening.text) and self._old_lines > most
        return programs

    def _note_a_new_line(self) -> None:
        self._old_lines = 0
        self._new_lines += 1
        self.is_done = not self.opening.is_preferred and self._new_lines >= _MOST_NEW_LINES


def _code_of(line: str) -> str:
    """With its indentation, and without the comments and blank lines around it."""
    rows = without_comments(line).splitlines()
    return "\n".join(row.rstrip() for row in rows if row.strip())
