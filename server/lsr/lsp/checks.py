"""The commands that run a function's tests, and need no model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from lsr.api import Cancel, Check, Target
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.editor import Editor
from lsr.lsp.messages import CommandResult
from lsr.lsp.problems import Problems
from lsr.lsp.progress import ProgressBar, showing_progress
from lsr.lsp.request import CommandRequest


class Checks:
    def __init__(self, editor: Editor, problems: Problems) -> None:
        self._server = editor.server
        self._client = editor.client
        self._problems = problems
        # Their own thread, so that they need not wait for a search.
        self._thread = ThreadPoolExecutor(1, "check")

    async def check(self, request: CommandRequest) -> CommandResult:
        document, target = await request.function_target()
        anchor = Anchor(document.uri, self._client.function(target))
        title = f"LSR: testing {anchor.name}"
        cancel = Cancel()
        async with showing_progress(self._server, title, request.progress_id, cancel.set) as bar:
            check = await asyncio.wrap_future(self._thread.submit(self._run, target, bar, cancel))
        verdict = check.verdict
        self._problems.show(anchor, verdict, anchor.name)
        result = display.tested_result(verdict.status, check.message, verdict, check.warnings)
        if check.code:
            result["code"] = check.code
        return result

    def _run(self, target: Target, bar: ProgressBar, cancel: Cancel) -> Check:
        with bar.following_tests():
            return self._client.check(target, cancel=cancel)

    async def list_tests(self, request: CommandRequest) -> CommandResult:
        _, target = await request.function_target()
        name = self._client.function(target).name
        title = "LSR: finding tests"
        cancel = Cancel()
        async with showing_progress(self._server, title, request.progress_id, cancel.set):
            finding = self._thread.submit(self._client.tests, target, cancel)
            tests = await asyncio.wrap_future(finding)
        message = f"The tests of {name}: {', '.join(tests)}."
        return CommandResult(status="ok", message=message, name=name, tests=tests)
