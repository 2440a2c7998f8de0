"""The texts on which one function's tests run, and where the function stands in them."""

import functools
from collections import defaultdict
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.settings import Settings
from lsr.core.verdict import Program
from lsr.source.edit import edits_for, module_with
from lsr.source.function import Function, Module
from lsr.source.lines import rows_above_the_code
from lsr.source.text import apply_edits, split_lines
from lsr.workspace.command import Command
from lsr.workspace.environment import secret_files
from lsr.workspace.index import Index
from lsr.workspace.siblings import Sibling, siblings_of
from lsr.workspace.stubs import Stub, stubs_near
from lsr_sandbox.messages import FunctionPlace

_NO_FUNCTION = Module("def _(): ...", "").functions[0]
_NO_LINE = 0


class Snapshot:
    """A search goes on while the user types, so it keeps the texts that it started with."""

    def __init__(
        self,
        index: Index,
        command: Command,
        path: Path,
        function: Function | None,
        settings: Settings,
    ) -> None:
        """Without a function, it is of the files as they stand."""
        workspace = index.workspace
        self._index = index
        self._command = command
        self._path = path
        self._has_function = function is not None
        self.function = function or _NO_FUNCTION
        self._buffers = {str(each): text for each, text in workspace.buffers.items()}
        self.new_files = [str(each) for each in workspace.new_files]
        self._import_root, self._module = workspace.import_name(path)
        self.other_stubs = self._other_stubs()
        self.secrets = secret_files(workspace.root, settings, self.function.module.text)

    def _other_stubs(self) -> list[Stub]:
        if not self._has_function:
            return []
        own_lines = range(self.function.first_line, self.function.last_line + 1)
        return [
            stub
            for stub in stubs_near(self._index, self._path)
            if stub.path != self._path or stub.function.node.lineno not in own_lines
        ]

    @functools.cached_property
    def siblings(self) -> list[Sibling] | None:
        """None if the repository is too large to tell."""
        if not self._has_function:
            return []
        try:
            return siblings_of(self._index, self._command, self._path)
        except LsrError:
            return None

    def plain_texts(self, program: Program | None) -> dict[str, str]:
        """Only what differs from the disk, and just as it would be saved."""
        texts = dict(self._buffers)
        if program:
            edits = edits_for(self.function, program)
            texts[str(self._path)] = apply_edits(self.function.module.original, edits)
        return texts

    def module_with(self, program: Program | None) -> tuple[str, int]:
        """The text of the function's module, and the line of its `def` there."""
        if program:
            return module_with(self.function, program)
        return self.function.module.text, self.function.node.lineno

    def instrumented_texts(self, module: str, stubs: list[Stub]) -> dict[str, str]:
        """The stubs' files are among them, since the sandbox marks only the texts that it gets."""
        texts = {str(stub.path): stub.function.module.original for stub in stubs}
        texts |= self._buffers
        if self._has_function:
            texts[str(self._path)] = module
        return texts

    def stub_lines(
        self, module: str, line: int, stubs: list[Stub]
    ) -> dict[str, list[tuple[int, int]]]:
        """By file, each stub's line and number. New imports and a new body move some of them."""
        saved_line = self.function.node.lineno
        shift_above = line - saved_line
        shift_below = len(split_lines(module)) - len(split_lines(self.function.module.text))
        found = defaultdict(list)
        for number, stub in enumerate(stubs):
            stub_line = stub.function.node.lineno
            if stub.path == self._path:
                stub_line += shift_below if stub_line > saved_line else shift_above
            found[str(stub.path)].append((stub_line, number))
        return found

    def place(self, line: int, program: Program | None) -> FunctionPlace:
        """When the `def` is on that line."""
        function = self.function
        body = program.body if program else function.body
        body_offset, _ = function.span
        header_ends = function.module.index.line_of(body_offset) + 1  # The index counts from 0.
        header_rows = header_ends - function.node.lineno + 1
        return {
            "path": str(self._path),
            "line": line if self._has_function else _NO_LINE,
            "saved_first_line": function.first_line,
            "saved_line": function.node.lineno,
            "first_statement": line + header_rows + rows_above_the_code(body),
            "name": function.name,
            "qualname": function.qualname,
            "docstring": function.docstring,
            "doctest_options": self._index.workspace.config([self._path]).doctest_options,
            "module": self._module,
            "import_root": str(self._import_root),
        }
