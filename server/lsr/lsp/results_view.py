"""Telling the client how all results stand, with `lsr/results`."""

import asyncio
import contextlib
import hashlib
from pathlib import Path

from lsr.api import FunctionState, LsrError, TestResult
from lsr.lsp import display
from lsr.lsp.editor import Editor
from lsr.lsp.messages import FailureItem, ResultItem

_SECONDS_BETWEEN_UPDATES = 0.1
_MOST_FAILURES = 20


class ResultsView:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        # Whether the user can see the results, which are then kept tested.
        self.is_visible = False
        self._sent: list[ResultItem] = []
        self._is_outdated = False
        self._sending = asyncio.Lock()
        self._task: asyncio.Future[None] | None = None

    def refresh(self) -> None:
        """Soon. Many calls in a row make one message."""
        self._is_outdated = True
        if self._task is None or self._task.done():
            self._task = asyncio.ensure_future(self._send_while_outdated())

    def refresh_from_any_thread(self) -> None:
        self._editor.call_soon(self.refresh)

    async def _send_while_outdated(self) -> None:
        while self._is_outdated:
            await self.send()
            await asyncio.sleep(_SECONDS_BETWEEN_UPDATES)

    async def send(self) -> None:
        """Now, if anything has changed. By then, each finished body is kept on disk."""
        editor = self._editor
        async with self._sending:
            self._is_outdated = False
            if not (editor.streams and (self._sent or editor.results.targets())):
                return
            states = await asyncio.to_thread(editor.results.states)
            items = [self._item_of(state) for state in states]
            if items != self._sent:
                self._sent = items
                editor.server.protocol.notify("lsr/results", {"results": items})

    async def state_of(self, result: str) -> FunctionState:
        for state in await asyncio.to_thread(self._editor.results.states):
            if state.id == result:
                return state
        raise LsrError("That result is no longer there", "search for its function again")

    async def renew_settings(self) -> None:
        """Files of one folder have the same settings."""
        editor = self._editor
        targets = editor.results.targets()
        for folder in {target.path.parent for target in targets.values()}:
            own = {key: target for key, target in targets.items() if target.path.parent == folder}
            with contextlib.suppress(LsrError):  # The next command would say it.
                path = next(iter(own.values())).path
                settings = await editor.settings(editor.document_at(path, ""))
                for result in own:
                    editor.results.configure(result, settings)

    def _item_of(self, state: FunctionState) -> ResultItem:
        progress = state.progress
        is_current = progress.best is not None and not progress.is_stale
        failures = progress.best.verdict.failures if progress.best and is_current else []
        change = repr((progress.program, [each.test for each in state.review.questions]))
        item = ResultItem(
            id=state.id,
            name=state.name,
            uri=self._editor.document_at(state.path, "").uri,
            line=max(0, state.line - 1),
            state=state.state,
            label=display.label_of_a_result(state),
            message=state.message,
            hasBody=state.has_body,
            isInAPlan=state.is_in_a_plan,
            change=hashlib.sha256(change.encode(errors="replace")).hexdigest()[:12],
            failures=list(map(_failure_item, failures[:_MOST_FAILURES])),
            warnings=display.warning_items(progress.warnings if is_current else ()),
            questions=display.question_items(state.review),
            isOutdated=state.review.is_outdated,
            note=state.review.note,
            answers=state.answers,
        )
        if state.code:
            item["code"] = state.code
        return item


def _failure_item(test: TestResult) -> FailureItem:
    cases = [
        f"{case.call or case.statement} {case.outcome}" for case in test.cases if not case.passed
    ]
    return FailureItem(
        id=test.id,
        uri=Path(test.path).as_uri() if test.path else "",
        line=max(0, test.line - 1),
        statement=test.statement,
        expected=test.expected,
        actual=test.actual,
        message=test.message,
        cases=cases[:_MOST_FAILURES],
    )
