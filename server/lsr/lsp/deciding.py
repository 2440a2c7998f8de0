"""The commands on whole results: reviewing a file, showing a change, accepting and discarding."""

import asyncio
from collections.abc import Sequence

from lsr.api import Cancel, LsrError, Target
from lsr.lsp import display
from lsr.lsp.editor import Editor
from lsr.lsp.edits import apply_texts, changed_files
from lsr.lsp.messages import CommandResult, FunctionOutcome
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.progress import ProgressBar, ProgressId, showing_progress
from lsr.lsp.request import CommandRequest
from lsr.lsp.results_view import ResultsView
from lsr.lsp.searches import Searches
from lsr.lsp.under_way import UnderWay

# The user may go on typing while the bodies are tested.
_MOST_TRIES = 3


class Deciding:
    def __init__(
        self, editor: Editor, model: ModelThread, searches: Searches, view: ResultsView
    ) -> None:
        self._editor = editor
        self._model = model
        self._searches = searches
        self._view = view
        self._under_way = UnderWay()

    def stop(self) -> None:
        self._under_way.stop()

    async def review_file(self, request: CommandRequest) -> CommandResult:
        target = await request.plan_target(at_position=False)
        cancel = self._under_way.token()
        title = f"LSR: reviewing {target.path.name}"
        async with showing_progress(
            self._editor.server, title, request.progress_id, cancel.set
        ) as bar:
            ids, left_out = await self._model.run(lambda: self._review(target, bar, cancel))
        if not (ids or left_out):
            raise LsrError(
                f"{target.path.name} has no function to review", "open the code, and not its tests"
            )
        states = [
            each for each in await asyncio.to_thread(self._editor.results.states) if each.id in ids
        ]
        functions = [
            FunctionOutcome(
                target=f"{state.path.name}::{state.name}",
                status=display.status_of(state),
                message=display.result_in_words(state) + display.examples_in_words(state.review),
            )
            for state in states
        ]
        passing = len([state for state in states if state.state == "passed"])
        questions = display.counted(sum(len(state.review.examples) for state in states), "example")
        total = len(states) + len(left_out)
        message = f"{passing} of {total} functions pass, with {questions} to answer."
        more = f" And {len(left_out) - 1} more cannot be tested." if len(left_out) > 1 else ""
        message = " ".join([message, *left_out[:1]]) + more
        has_passed = passing == len(states) and not left_out
        return CommandResult(
            status="passed" if has_passed else "failed", message=message, functions=functions
        )

    def _review(
        self, target: Target, bar: ProgressBar, cancel: Cancel
    ) -> tuple[list[str], list[str]]:
        """On the model's thread."""
        results = self._editor.results
        with bar.following_tests():
            ids, left_out = results.add_written([target], cancel=cancel)
            for result in results.retest(ids, cancel):
                bar.report_soon(f"{ids.index(result) + 1} of {len(ids)}")
                self._view.refresh_from_any_thread()
        cancel.raise_if_set()
        return ids, left_out

    async def show_change(self, request: CommandRequest) -> CommandResult:
        texts = await asyncio.to_thread(self._editor.results.texts, request.results())
        message = f"It changes {display.counted(len(texts), 'file')}."
        return CommandResult(status="ok", message=message, files=changed_files(self._editor, texts))

    async def accept(self, ids: Sequence[str], progress_id: ProgressId) -> CommandResult:
        """As one edit, which one undo takes back. A stale body is tested again first."""
        editor = self._editor
        cancel = self._under_way.token()
        await self._view.renew_settings()
        if self._searches.result_on_show in ids:
            self._searches.stop_running()
        async with showing_progress(
            editor.server, "LSR: testing the bodies", progress_id, cancel.set
        ):
            for _ in range(_MOST_TRIES):
                acceptance = await self._model.run(lambda: editor.results.accept(ids, cancel))
                if not await asyncio.to_thread(getattr, acceptance, "is_stale"):
                    break
            else:
                return CommandResult(
                    status="stale", message="The workspace kept changing; accept again."
                )
        refusals = " ".join(acceptance.refusals)
        texts = acceptance.texts()
        if acceptance.refusals and not texts:
            return CommandResult(status="failed", message=refusals, needs=acceptance.needs)
        files = changed_files(editor, texts)
        if texts and not await apply_texts(editor, texts, "Generate with LSR"):
            return CommandResult(status="stale", message="The editor did not take the edit.")
        if self._searches.result_on_show in acceptance.ids:
            self._searches.dismiss()
        acceptance.note_as_written()
        message = f"Applied. {refusals}".strip()
        return CommandResult(
            status="ok",
            message=message,
            files=files,
            needs=acceptance.needs,
            refusals=acceptance.refusals,
        )

    async def discard(self, request: CommandRequest) -> CommandResult:
        ids = request.results()
        states = await asyncio.to_thread(self._editor.results.states)
        if any(map(self._searches.is_latest, ids)):
            self._searches.let_go()
        for state in states:
            if state.id in ids and not state.is_in_a_plan:
                self._editor.results.drop(state.id)
        return CommandResult(status="ok", message="Discarded.")
