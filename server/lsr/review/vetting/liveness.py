"""Which lines of an old body can no longer run in a new one."""

import ast
import difflib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from lsr.review.vetting.warnings import blocks_of
from lsr.source.text import parse

# A line that fewer of the calls ran may only have become rare, as a guard should be.
_OFTEN = 0.2
_ENDS = ast.Return | ast.Raise | ast.Continue | ast.Break


def killed_line(old: str, new: str, runs: Sequence[tuple[Collection[int], Collection[int]]]) -> str:
    """The text of such a line, or "". Each run has the lines that a call ran in each, from 0."""
    kept = _kept_lines(old, new)
    was_dead = set(_unreachable(parse(old).body))
    is_dead = set(_unreachable(parse(new).body))
    killed = [line for line in kept if kept[line] in is_dead and line not in was_dead]
    before = Counter(line for lines, _ in runs for line in lines)
    after = Counter(line for _, lines in runs for line in lines)
    # Turning a condition round puts one branch to sleep, and wakes the other.
    if not any(after[kept[line]] and not before[line] for line in kept):
        often = (line for line in kept if before[line] > max(2, _OFTEN * len(runs)))
        killed += [line for line in often if not after[kept[line]]]
    return old.split("\n")[killed[0]].strip() if killed else ""


def _kept_lines(old: str, new: str) -> dict[int, int]:
    """For each statement that is in both, its line in the old and in the new."""
    before, after = ([line.strip() for line in body.split("\n")] for body in (old, new))
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    starts = {node.lineno - 1 for node in ast.walk(parse(old)) if isinstance(node, ast.stmt)}
    pairs = ((a + step, b + step) for a, b, size in blocks for step in range(size))
    return {line: moved for line, moved in pairs if line in starts}


def _unreachable(block: list[ast.stmt]) -> Iterator[int]:
    """By its form alone: after the end of a block, or under a condition that is written out."""
    has_ended = False
    for statement in block:
        dead: list[ast.stmt] = [statement] if has_ended else []
        if isinstance(statement, ast.If) and (truth := _truth(statement.test)) is not None:
            dead += statement.orelse if truth else statement.body
            has_ended |= truth and isinstance(statement.body[-1], _ENDS)
        for node in (node for each in dead for node in ast.walk(each)):
            if isinstance(node, ast.stmt):
                yield node.lineno - 1
        for inner in blocks_of(statement):
            yield from _unreachable(inner)
        has_ended |= isinstance(statement, _ENDS)


def _truth(test: ast.expr) -> bool | None:
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.UnaryOp(op=ast.Not(), operand=operand) if (inner := _truth(operand)) is not None:
            return not inner
        case ast.BoolOp(op=operator, values=parts):
            settling = isinstance(operator, ast.Or)
            return settling if settling in map(_truth, parts) else None
    return None
