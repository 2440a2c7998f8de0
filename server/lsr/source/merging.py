"""A new body as a small change to an old one."""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass

from lsr.source.lines import rows, without_comments


def logical_lines(body: str) -> list[str]:
    """Each comes with the comments and blank lines above it."""
    lines = [""]
    has_code = False
    for row in rows(body):
        lines[-1] += row.text
        if row.starts_statement:
            has_code = True
        if row.closes and has_code:
            lines.append("")
            has_code = False
    return [line for line in lines if line]


class Merge:
    def __init__(self, old: str, new: str) -> None:
        self._old = logical_lines(old)
        self._new = logical_lines(new)
        before = [without_comments(_parts_of(line).code) for line in self._old]
        after = [without_comments(_parts_of(line).code) for line in self._new]
        self._opcodes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        # A number for each stretch of lines that differs.
        self.changes = [
            number for number, (kind, *_) in enumerate(self._opcodes) if kind != "equal"
        ]

    def text(self, undone: Collection[int] = ()) -> str:
        """The new body without these changes. The old comments and blank lines stay."""
        text = ""
        for number, (kind, old_start, old_end, new_start, new_end) in enumerate(self._opcodes):
            old = self._old[old_start:old_end]
            if kind == "equal" or number in undone:
                text += "".join(old)
            else:
                text += _among_the_old_comments(old, self._new[new_start:new_end])
        return text


def _among_the_old_comments(old: list[str], new: list[str]) -> str:
    text = ""
    for number, line in enumerate(old):
        parts = _parts_of(line)
        if number < len(new):
            text += parts.above + _parts_of(new[number]).code + parts.beside + "\n"
        elif parts.above.strip():
            text += parts.above
    return text + "".join(new[len(old) :])


@dataclass(frozen=True)
class _LineParts:
    above: str  # Comments and blank lines.
    code: str
    beside: str  # The comment at the end, with the space before it.


def _parts_of(line: str) -> _LineParts:
    above = re.match(r"([ \t]*(#.*)?\n)*", line)
    assert above
    rest = line[above.end() :].rstrip()
    bare = without_comments(rest).rstrip()
    if not rest.startswith(bare):  # A comment stands within the code.
        return _LineParts(above[0], rest, "")
    return _LineParts(above[0], bare, rest[len(bare) :])
