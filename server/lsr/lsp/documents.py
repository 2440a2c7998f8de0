"""Open documents, with lines counted by us: pygls splits lines where editors do not."""

import bisect
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from lsr.api.files import Edit, SourceFile

# For each of LSP's position encodings: Python's codec, and the bytes of one column.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_LINE_END = re.compile(r"\r\n|\r|\n")


def path_of(uri: str) -> Path | None:
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(name).resolve() if name else None


@dataclass(frozen=True, eq=False)
class Document:
    """One version of a text. Its lines count from 0, as in LSP; those of `source` from 1."""

    uri: str
    version: int | None
    text: str
    encoding: str = "utf-16"

    @functools.cached_property
    def path(self) -> Path | None:
        return path_of(self.uri)

    @functools.cached_property
    def source(self) -> SourceFile | None:
        """None while the text does not parse."""
        return SourceFile.parse(self.text, self.uri)

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._line_starts):
            return len(self.text)
        codec, column_bytes = _CODECS[self.encoding]
        line = self._line(position.line).encode(codec, "replace")
        before = line[: position.character * column_bytes].decode(codec, "ignore")
        return self._line_starts[position.line] + len(before)

    def position(self, offset: int) -> types.Position:
        line = bisect.bisect_right(self._line_starts, offset) - 1
        codec, column_bytes = _CODECS[self.encoding]
        before = self.text[self._line_starts[line] : offset].encode(codec, "replace")
        return types.Position(line, len(before) // column_bytes)

    def text_edit(self, edit: Edit) -> types.TextEdit:
        replaced = types.Range(self.position(edit.start), self.position(edit.end))
        return types.TextEdit(replaced, edit.text)

    def text_with(self, replaced: types.Range, new_text: str) -> str:
        before = self.text[: self.offset(replaced.start)]
        after = self.text[self.offset(replaced.end) :]
        return before + new_text + after

    def line_range(self, line: int) -> types.Range:
        """Without its indentation."""
        text = self._line(line)
        end = self._line_starts[line] + len(text)
        start = end - len(text.lstrip())
        return types.Range(self.position(start), self.position(end))

    @functools.cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(line_end.end() for line_end in _LINE_END.finditer(self.text))]

    def _line(self, number: int) -> str:
        starts = self._line_starts
        end = starts[number + 1] if number + 1 < len(starts) else len(self.text)
        return self.text[starts[number] : end].rstrip("\r\n")
