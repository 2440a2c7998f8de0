"""What a passing body goes through before it is offered: tidying, and then warnings."""

import functools
from collections.abc import Iterator

from lsr.core.errors import LsrError
from lsr.core.protocols import Notify
from lsr.core.review import BodyWarning
from lsr.core.verdict import Program
from lsr.judge.run.suite import Suite
from lsr.review.formatting.tidying import with_imports_on_top, with_users_comments
from lsr.review.formatting.tools import Formatting
from lsr.review.vetting.objections import warnings_for
from lsr.source.edit import compile_error, module_with
from lsr.source.function import Function, Module
from lsr.source.imports import missing_imports
from lsr.source.lines import rows


class Polish:
    def __init__(self, suite: Suite, notify: Notify) -> None:
        self._suite = suite
        self._function = suite.function
        self._notify = notify

    @functools.cached_property
    def _tools(self) -> Formatting:
        worker = self._suite.runner.worker
        return Formatting(worker.root, self._suite.runner.path, worker.python, self._notify)

    def tidied(self, program: Program) -> str:
        """The body as a person would commit it. It has yet to be tested."""
        function = self._function
        body = with_imports_on_top(function, program.body)
        body = with_users_comments(function, body)
        if not self._tools.has_any or compile_error(function, body):
            return body
        imports = tuple(dict.fromkeys([*program.imports, *missing_imports(function, body)]))
        text, _ = module_with(function, Program(body, imports))
        text = self._tools.formatted(self._tools.fixed(text))
        try:
            return self._function_in(text).body
        except (LsrError, IndexError):  # The tools have broken the file, or removed the function.
            return body

    def warnings(self, program: Program) -> tuple[BodyWarning, ...]:
        return *warnings_for(self._suite, program), *self._lint(program)

    def _lint(self, program: Program) -> Iterator[BodyWarning]:
        if not self._tools.has_any or compile_error(self._function, program.body):
            return
        text, _ = module_with(self._function, program)
        length = len(list(rows(program.body)))
        lines_above = self._function_in(text).last_line - length
        for line, message in self._tools.findings(text):
            line_in_body = line - lines_above
            if 1 <= line_in_body <= length:
                yield BodyWarning("lint", line_in_body, message)

    def _function_in(self, text: str) -> Function:
        """The same function, in another version of its file."""
        function = self._function
        namesakes = Module(text, "").by_name.get(function.qualname, [])
        return namesakes[function.namesakes.index(function)]
