"""Two versions of a file, as edits or as a patch."""

import difflib
import itertools
from collections.abc import Mapping

from lsr.source.text import Edit, split_lines


def edits_between(before: str, after: str) -> list[Edit]:
    """Of whole lines."""
    old = split_lines(before)
    new = split_lines(after)
    starts = [0, *itertools.accumulate(map(len, old))]
    return [
        Edit(starts[start], starts[end], "".join(new[first:last]))
        for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]


def unified_diff(files: Mapping[str, tuple[str | None, str]]) -> str:
    """Each file's name, with its text before, if any, and after. For `patch -p0` or `git apply`."""
    # git drops the first folder of a name.
    prefix = "./" if any("/" in name for name in files) else ""
    diff = ""
    for name, texts in files.items():
        header = prefix + name + "\t" * (" " in name)
        before, after = ([row + "\n" for row in (text or "").split("\n")] for text in texts)
        for rows in (before, after):
            last = rows.pop()
            rows += [f"{last}\\ No newline at end of file\n"] * (last != "\n")
        source = "/dev/null" if texts[0] is None else header
        diff += "".join(difflib.unified_diff(before, after, source, header))
    return diff
