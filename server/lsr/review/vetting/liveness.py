"""Which lines of an old body can no longer run in a new one. Lines count from 0 here."""

import ast
import difflib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from lsr.source.text import parse

# A line that fewer of the calls ran may only have become rare, as a guard should be.
_OFTEN = 0.2
_FEW_CALLS = 2
_ENDS = ast.Return | ast.Raise | ast.Continue | ast.Break
# The lines that one call ran in the old body, and in the new.
LinesRun = tuple[Collection[int], Collection[int]]


def killed_line(old: str, new: str, runs: Sequence[LinesRun]) -> str:
    """The text of such a line, or ""."""
    kept = _kept_lines(old, new)
    was_dead = set(_unreachable(parse(old).body))
    is_dead = set(_unreachable(parse(new).body))
    killed = [line for line, moved in kept.items() if moved in is_dead and line not in was_dead]
    killed += _no_longer_run(kept, runs)
    if not killed:
        return ""
    return old.split("\n")[killed[0]].strip()


def _no_longer_run(kept: dict[int, int], runs: Sequence[LinesRun]) -> list[int]:
    before = Counter(line for lines, _ in runs for line in lines)
    after = Counter(line for _, lines in runs for line in lines)
    # Turning a condition round puts one branch to sleep, and wakes the other.
    if any(after[moved] and not before[line] for line, moved in kept.items()):
        return []
    often = max(_FEW_CALLS, _OFTEN * len(runs))
    return [line for line, moved in kept.items() if before[line] > often and not after[moved]]


def _kept_lines(old: str, new: str) -> dict[int, int]:
    """For each statement that is in both, its line in the old and in the new."""
    before = [line.strip() for line in old.split("\n")]
    after = [line.strip() for line in new.split("\n")]
    starts = set(_first_lines(parse(old)))
    kept = {}
    for block in difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks():
        for step in range(block.size):
            if block.a + step in starts:
                kept[block.a + step] = block.b + step
    return kept


def _first_lines(tree: ast.AST) -> Iterator[int]:
    return (node.lineno - 1 for node in ast.walk(tree) if isinstance(node, ast.stmt))


def _unreachable(block: list[ast.stmt]) -> Iterator[int]:
    """By its form alone: after the end of a block, or under a condition that is written out."""
    has_ended = False
    for statement in block:
        if has_ended:
            yield from _first_lines(statement)
        for never_taken in _branch_never_taken(statement):
            yield from _first_lines(never_taken)
        for inner in blocks_of(statement):
            yield from _unreachable(inner)
        if _always_leaves(statement):
            has_ended = True


def _branch_never_taken(statement: ast.stmt) -> list[ast.stmt]:
    if not isinstance(statement, ast.If):
        return []
    truth = _truth(statement.test)
    if truth is None:
        return []
    return statement.orelse if truth else statement.body


def _always_leaves(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If) and _truth(statement.test):
        return isinstance(statement.body[-1], _ENDS)
    return isinstance(statement, _ENDS)


def _truth(test: ast.expr) -> bool | None:
    """None if it depends on anything."""
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            inner = _truth(operand)
            return None if inner is None else not inner
        case ast.BoolOp(op=ast.Or(), values=parts) if True in map(_truth, parts):
            return True
        case ast.BoolOp(op=ast.And(), values=parts) if False in map(_truth, parts):
            return False
    return None


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The blocks directly within it."""
    parts = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    blocks = (getattr(part, name, []) for part in parts for name in ("body", "orelse", "finalbody"))
    return [block for block in blocks if block]
