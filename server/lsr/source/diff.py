"""Two versions of a file, as edits or as a patch."""

import difflib
import itertools
from collections.abc import Mapping

from lsr.source.text import Edit, split_lines


def edits_between(before: str, after: str) -> list[Edit]:
    """Each edit replaces whole lines."""
    old = split_lines(before)
    new = split_lines(after)
    starts = [0, *itertools.accumulate(map(len, old))]
    opcodes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return [
        Edit(starts[old_start], starts[old_end], "".join(new[new_start:new_end]))
        for kind, old_start, old_end, new_start, new_end in opcodes
        if kind != "equal"
    ]


def unified_diff(files: Mapping[str, tuple[str | None, str]]) -> str:
    """Each file's name, with its text before, if any, and after. For `patch -p0` or `git apply`."""
    # git drops the first folder of a name.
    prefix = "./" if any("/" in name for name in files) else ""
    diff: list[str] = []
    for name, (before, after) in files.items():
        target = prefix + name
        if " " in name:
            target += "\t"  # Otherwise `patch` ends the name at the space.
        source = "/dev/null" if before is None else target
        old = _patch_lines(before or "")
        diff += difflib.unified_diff(old, _patch_lines(after), source, target)
    return "".join(diff)


def _patch_lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    if rest:
        lines.append(f"{rest}\n\\ No newline at end of file\n")
    return lines
