"""Which words files hold. That is far quicker to learn than what they mean."""

import re
from collections import defaultdict
from pathlib import Path

from lsr.workspace.files import Workspace

_LARGEST_SEARCHED = 64 << 20


def _words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


def mentions(workspace: Workspace, path: Path, word: str) -> bool:
    words = workspace.derived(path, _words_in)
    if words is not None:
        return word in words
    # A file that LSR refuses to read, such as a huge one, may still test this very function.
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_SEARCHED)
    except OSError:
        return False
    letters = data.replace(b"\0", b"")  # Else each letter of UTF-16 would be a word of its own.
    return bool(re.search(rb"\b%b\b" % re.escape(word.encode()), letters))


class WordIndex:
    """Some files, by the words that they hold."""

    def __init__(self, workspace: Workspace, files: list[Path]) -> None:
        self._workspace = workspace
        self._by_word: dict[str, list[Path]] = defaultdict(list)
        self.unreadable: list[Path] = []
        for path in files:
            words = workspace.derived(path, _words_in)
            if words is None:
                self.unreadable.append(path)
                continue
            for word in words:
                self._by_word[word].append(path)

    def files_with(self, word: str) -> list[Path]:
        others = [path for path in self.unreadable if mentions(self._workspace, path, word)]
        return [*self._by_word.get(word, []), *others]
