"""Open documents, with a line index of our own: pygls splits lines where editors do not."""

import functools
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from lsr.api import LsrError
from lsr.api.editing import Edit, LineIndex, Module, refuse_if_large

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str) -> Path | None:
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(name).resolve() if name else None


@dataclass(frozen=True, eq=False)
class Document:
    uri: str
    version: int | None
    text: str
    encoding: str = "utf-16"

    @functools.cached_property
    def path(self) -> Path | None:
        return path_of(self.uri)

    @functools.cached_property
    def index(self) -> LineIndex:
        return LineIndex(self.text)

    @functools.cached_property
    def module(self) -> Module | None:
        """None while the text does not parse."""
        try:
            refuse_if_large(self.uri, len(self.text))
            return Module(self.text, self.uri)
        except LsrError:
            return None

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self.index.starts):
            return len(self.text)
        codec, size = _CODECS[self.encoding]
        head = self.index.line(position.line).encode(codec, "replace")[: position.character * size]
        return self.index.starts[position.line] + len(head.decode(codec, "ignore"))

    def position(self, offset: int) -> types.Position:
        line = self.index.line_of(offset)
        codec, size = _CODECS[self.encoding]
        return types.Position(
            line, len(self.text[self.index.starts[line] : offset].encode(codec, "replace")) // size
        )

    def text_edit(self, edit: Edit) -> types.TextEdit:
        return types.TextEdit(
            types.Range(self.position(edit.start), self.position(edit.end)), edit.text
        )

    def line_range(self, line: int) -> types.Range:
        text = self.index.line(line)
        start = self.index.starts[line] + len(text) - len(text.lstrip())
        return types.Range(self.position(start), self.position(self.index.end_of_line(line)))
