"""Source text as Python sees it: its encoding, its lines and edits to it."""

import ast
import bisect
import contextlib
import re
import threading
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lsr.core.errors import LsrError

# str.splitlines also splits at form feeds and U+2028, which neither Python nor editors do.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_WARNING_FILTERS = threading.RLock()


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str

    @classmethod
    def inserting(cls, at: int, text: str) -> "Edit":
        return cls(at, at, text)


def split_lines(text: str) -> list[str]:
    return _LINE.findall(text)


def with_unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def newline_near(text: str, offset: int) -> str:
    """The line end that the text has there. A file may mix several kinds."""
    found = _NEWLINE.search(text, offset) or _NEWLINE.search(text)
    return found[0] if found else "\n"


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Python's warning filters are global, so threads take turns."""
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        yield


def parse(text: str) -> ast.Module:
    """`ast.parse` that stays quiet and raises only SyntaxError."""
    with quietly():
        try:
            return ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "too deeply nested") from None


class LineIndex:
    """Converts between offsets and lines, which count from 0."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *(match.end() for match in _NEWLINE.finditer(text))]

    def line_of(self, offset: int) -> int:
        return bisect.bisect_right(self.starts, offset) - 1

    def line(self, number: int) -> str:
        end = self.starts[number + 1] if number + 1 < len(self.starts) else len(self.text)
        return self.text[self.starts[number] : end].rstrip("\r\n")

    def end_of_line(self, number: int) -> int:
        return self.starts[number] + len(self.line(number))

    def end_of_last_line(self, node: ast.stmt | ast.expr) -> int:
        """This is past any comment that follows the node on its last line."""
        return self.end_of_line((node.end_lineno or node.lineno) - 1)

    def start_of(self, node: ast.stmt | ast.expr | ast.alias) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end_of(self, node: ast.stmt | ast.expr | ast.alias) -> int:
        return self._offset(node.end_lineno or 1, node.end_col_offset or 0)

    def _offset(self, lineno: int, utf8_column: int) -> int:
        before = self.line(lineno - 1).encode()[:utf8_column]
        return self.starts[lineno - 1] + len(before.decode())


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    for edit in _last_first(edits):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


def _last_first(edits: Iterable[Edit]) -> list[Edit]:
    """In this order, no edit moves the place of the next."""
    return sorted(edits, key=lambda edit: edit.start, reverse=True)


def _encoding_of(data: bytes) -> str:
    lines = iter(data.splitlines(keepends=True))
    encoding, _ = tokenize.detect_encoding(lines.__next__)
    return encoding


def decode(data: bytes, name: str) -> str:
    """The text as Python reads it, but with the file's own line ends."""
    try:
        return data.decode(_encoding_of(data))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise LsrError(
            f"{name} cannot be decoded ({error})", "save it as UTF-8 or correct its coding line"
        ) from None


def escaped_for_its_encoding(text: str) -> str:
    """With escapes for the characters that the text's own coding line rules out."""
    encoding = _encoding_of(text.encode("ascii", "replace"))
    return text.encode(encoding, "backslashreplace").decode(encoding)


def edit_bytes(data: bytes, edits: Iterable[Edit], name: str) -> bytes:
    """Splice the edits into the file's bytes; encoding it all again could change others."""
    text = decode(data, name)
    encoding = _encoding_of(data)
    # "utf-8-sig" writes a BOM first. The offsets must count it, and the new text must have none.
    without_bom = encoding.removesuffix("-sig")
    for edit in _last_first(edits):
        start = len(text[: edit.start].encode(encoding))
        end = len(text[: edit.end].encode(encoding))
        try:
            data = data[:start] + edit.text.encode(without_bom) + data[end:]
        except UnicodeEncodeError:
            raise LsrError(
                f"The new body has characters that {name}'s encoding, {without_bom}, cannot hold",
                "save the file as UTF-8 and try again",
            ) from None
    return data
