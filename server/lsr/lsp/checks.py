"""The commands that run a function's tests, and need no model. A failure is kept up to date."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from lsr.api import Cancel, Check, LsrError, Stopped, Target, Verdict, log
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.editor import Editor
from lsr.lsp.messages import CommandResult
from lsr.lsp.problems import Problems
from lsr.lsp.progress import ProgressBar, showing_progress
from lsr.lsp.request import CommandRequest


@dataclass(eq=False)
class _Failed:
    """A check whose failures are among the editor's problems."""

    anchor: Anchor
    target: Target
    verdict: Verdict
    # Of the workspace, when it was checked.
    state: object
    is_due: bool = False


class Checks:
    def __init__(self, editor: Editor, problems: Problems) -> None:
        self._editor = editor
        self._server = editor.server
        self._client = editor.client
        self._problems = problems
        # Their own thread, so that they need not wait for a search.
        self._thread = ThreadPoolExecutor(1, "check")
        self._failed: dict[tuple[str, str], _Failed] = {}
        self._recheck: asyncio.Future[None] | None = None
        self._recheck_cancel = Cancel()

    async def check(self, request: CommandRequest) -> CommandResult:
        document, target = await request.function_target()
        anchor = Anchor(document.uri, self._client.function(target))
        title = f"LSR: testing {anchor.name}"
        cancel = Cancel()
        self._recheck_cancel.set()
        async with showing_progress(self._server, title, request.progress_id, cancel.set) as bar:
            check = await self._check(anchor, target, cancel, bar)
        verdict = check.verdict
        message = check.message + ("" if check.code else display.first_failure(verdict))
        result = display.tested_result(verdict.status, message, verdict, check.warnings)
        result["name"] = anchor.name
        if check.code:
            result["code"] = check.code
        return result

    async def _check(
        self, anchor: Anchor, target: Target, cancel: Cancel, bar: ProgressBar
    ) -> Check:
        def run() -> tuple[object, Check]:
            with bar.following_tests():
                return self._client.state_of(target), self._client.check(target, cancel=cancel)

        state, check = await asyncio.wrap_future(self._thread.submit(run))
        self._problems.show(anchor, check.verdict, anchor.name)
        self._failed.pop((anchor.uri, anchor.name), None)
        if check.verdict.failures:
            self._failed[anchor.uri, anchor.name] = _Failed(anchor, target, check.verdict, state)
            await self.look()
        return check

    async def list_tests(self, request: CommandRequest) -> CommandResult:
        _, target = await request.function_target()
        name = self._client.function(target).name
        title = "LSR: finding tests"
        cancel = Cancel()
        self._recheck_cancel.set()
        async with showing_progress(self._server, title, request.progress_id, cancel.set):
            finding = self._thread.submit(self._client.tests, target, cancel)
            tests = await asyncio.wrap_future(finding)
        message = f"The tests of {name}: {', '.join(tests)}."
        return CommandResult(status="ok", message=message, name=name, tests=tests)

    @property
    def roots(self) -> set[Path]:
        return {failed.target.root for failed in self._still_on_show()}

    def note_a_change(self) -> None:
        self._recheck_cancel.set()
        for failed in self._still_on_show():
            self._outdate(failed)

    async def look(self) -> bool:
        """At the disk. Whether a failure has become stale."""
        has_news = False
        for failed in self._still_on_show():
            state = await asyncio.to_thread(self._client.state_of, failed.target)
            if state != failed.state and not failed.is_due:
                self._outdate(failed)
                has_news = True
        return has_news

    def check_again(self) -> None:
        """One of those that are stale, unless another is being checked."""
        due = next((failed for failed in self._still_on_show() if failed.is_due), None)
        if due and (self._recheck is None or self._recheck.done()):
            self._recheck_cancel = Cancel()
            self._recheck = asyncio.ensure_future(self._check_again(due, self._recheck_cancel))

    async def _check_again(self, failed: _Failed, cancel: Cancel) -> None:
        document = self._editor.documents.get(failed.anchor.uri)
        function = failed.anchor.find(document)
        failed.is_due = False
        try:
            failed.state = await asyncio.to_thread(self._client.state_of, failed.target)
            if function:
                settings = await self._editor.settings(document)
                target = replace(failed.target, locator=function.def_line, settings=settings)
                await self._check(failed.anchor, target, cancel, ProgressBar(self._server, None))
        except Stopped:
            failed.is_due = True
        except LsrError as error:  # The user is in mid-edit. The failures go on saying "before".
            log.failure(error)
            if error.code == "no-tests":
                self._problems.clear(failed.anchor)

    def _outdate(self, failed: _Failed) -> None:
        failed.is_due = True
        self._problems.show(failed.anchor, failed.verdict, failed.anchor.name, is_stale=True)

    def _still_on_show(self) -> list[_Failed]:
        self._failed = {
            key: failed
            for key, failed in self._failed.items()
            if self._problems.shows(failed.anchor, failed.verdict)
        }
        return list(self._failed.values())
