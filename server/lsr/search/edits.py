"""Small edits of a body, ranked by one reading of it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsr.core.protocols import Reading
from lsr.source.merging import logical_lines

# A token that the model prefers takes the place of so many old ones, at this cost.
_COST_OF_REPLACING = {1: 0.0, 2: 1.5, 3: 2.0, 0: 2.5}
_COST_OF_DELETING_A_LINE = 4.0
# How much it speaks for an edit that the model was surprised by what stands there.
_SURPRISE = 0.5
_LEAST_SUSPICION = 0.002


class SmallEdit(NamedTuple):
    cost: float
    start: int
    end: int
    new: bytes
    text: bytes  # Of the whole body.

    @property
    def result(self) -> str:
        return (self.text[: self.start] + self.new + self.text[self.end :]).decode(errors="replace")


def edits_of(
    written: str, readings: Sequence[Reading], suspicion: Mapping[int, float], cost: float = 0
) -> Iterator[SmallEdit]:
    """`suspicion` is by line, from 0. If it has any, a line that it lacks is hardly at fault."""
    text = written.encode(errors="replace")
    for own_cost, start, end, new in (*_of_tokens(readings), *_of_lines(written)):
        yield SmallEdit(
            cost + own_cost - math.log(_share(text, start, suspicion)), start, end, new, text
        )


def surprises(
    written: str, readings: Sequence[Reading], suspicion: Mapping[int, float]
) -> list[tuple[str, float]]:
    """The text up to each token that the model would not have written, the most suspect first.

    Each has a priority, of which the highest is 1.
    """
    text = written.encode(errors="replace")
    start = 0
    found = []
    for reading in readings:
        doubt = (
            max((chance for _, chance in reading.others), default=-math.inf) - reading.log_chance
        )
        before = text[:start].decode(errors="ignore")
        if doubt > 0 and before.strip() and "#" not in before.rpartition("\n")[2]:
            found.append((before, doubt * _share(text, start, suspicion)))
        start += len(reading.piece)
    found.sort(key=lambda each: -each[1])
    return [(before, (score / found[0][1]) ** 2) for before, score in found]


def _share(text: bytes, at: int, suspicion: Mapping[int, float]) -> float:
    line = text.count(b"\n", 0, at + 1)  # A token that starts with a newline opens the next line.
    return max(suspicion.get(line, 0), _LEAST_SUSPICION) if suspicion else 1


def _of_tokens(readings: Sequence[Reading]) -> Iterator[tuple[float, int, int, bytes]]:
    start = 0
    for at, reading in enumerate(readings):
        for count, cost in _COST_OF_REPLACING.items():
            end = start + sum(len(each.piece) for each in readings[at : at + count])
            for piece, log_chance in reading.others:
                yield cost - log_chance + _SURPRISE * reading.log_chance, start, end, piece
        start += len(reading.piece)


def _of_lines(written: str) -> Iterator[tuple[float, int, int, bytes]]:
    """Each statement left out, with the block that it opens."""
    lines = [line.encode(errors="replace") for line in logical_lines(written)]
    codes = [line[sum(len(row) for row in _above_the_code(line)) :] for line in lines]
    depths = [len(code) - len(code.lstrip()) for code in codes]
    start = 0
    for at, line in enumerate(lines):
        last = next((n for n in range(at + 1, len(lines)) if depths[n] <= depths[at]), len(lines))
        end = start + sum(map(len, lines[at:last]))
        yield _COST_OF_DELETING_A_LINE, start + len(line) - len(codes[at]), end, b""
        start += len(line)


def _above_the_code(line: bytes) -> Iterator[bytes]:
    for row in line.splitlines(keepends=True):
        if row.strip()[:1] not in (b"", b"#"):
            return
        yield row
