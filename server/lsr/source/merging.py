"""A new body as a small change to an old one."""

import difflib
import re
from collections.abc import Collection

from lsr.source.lines import rows, without_comments


def logical_lines(body: str) -> list[str]:
    """Each with the comments and blank lines above it."""
    lines = [""]
    has_code = False
    for row in rows(body):
        lines[-1] += row.text
        has_code |= row.starts_statement
        if row.closes and has_code:
            lines.append("")
            has_code = False
    return [line for line in lines if line]


class Merge:
    def __init__(self, old: str, new: str) -> None:
        self._old = logical_lines(old)
        self._new = logical_lines(new)
        before, after = ([_code(line) for line in lines] for lines in (self._old, self._new))
        self._parts = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        self.changes = [number for number, part in enumerate(self._parts) if part[0] != "equal"]

    def text(self, undone: Collection[int] = ()) -> str:
        """Without these changes. The old comments and blank lines stay, also above a new line."""
        text = ""
        for number, (kind, start, end, first, last) in enumerate(self._parts):
            old = self._old[start:end]
            new = self._new[first:last]
            if kind == "equal" or number in undone:
                text += "".join(old)
                continue
            for at, line in enumerate(old):
                above, beside = _comments(line)
                text += above if at < len(new) or above.strip() else ""
                if at < len(new):
                    text += _without_surroundings(new[at]) + beside + "\n"
            text += "".join(new[len(old) :])
        return text


def _code(line: str) -> str:
    return without_comments(_without_surroundings(line))


def _without_surroundings(line: str) -> str:
    above, beside = _comments(line)
    return line.removeprefix(above).rstrip().removesuffix(beside)


def _comments(line: str) -> tuple[str, str]:
    """What stands above the code, and the comment at its end."""
    above = re.match(r"([ \t]*(#.*)?\n)*", line)
    assert above
    code = line[above.end() :].rstrip()
    bare = without_comments(code).rstrip()
    return above[0], code[len(bare) :] if code.startswith(bare) else ""
