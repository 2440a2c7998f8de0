"""The commands on one result's examples: answering, withdrawing, asking, and searching on."""

import asyncio

from lsr.api import Answer, Cancel, FunctionState, LsrError, Result, Search
from lsr.lsp import display
from lsr.lsp.editor import Editor
from lsr.lsp.edits import apply_texts, changed_files
from lsr.lsp.messages import CommandResult
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.progress import ProgressBar, showing_progress
from lsr.lsp.questions import ask
from lsr.lsp.request import CommandRequest
from lsr.lsp.results_view import ResultsView
from lsr.lsp.searches import Searches
from lsr.lsp.under_way import UnderWay


class Reviews:
    """A command is about its `result`, or without one about the latest search for one function.

    The result with the ghost text keeps that. Any other is searched for without it, in its turn.
    """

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

    async def answer(self, request: CommandRequest) -> CommandResult:
        """Without an answer, the user is asked for it."""
        call = request.text("call")
        value = request.text("value", "")
        answer: Answer | None = request.argument.get("answer")
        seen = request.text("outcome") if "outcome" in request.argument else None
        search = await self._search_of(request)
        if answer is None:
            example = await asyncio.to_thread(search.compare, call)
            seen = example.outcome
            answer, value = await ask(self._editor, example)
        await asyncio.to_thread(search.answer, call, answer, value, outcome=seen)
        if answer == "wrong":
            return await self._search_on(request, another=False)
        return await self._test_again(request, makes_a_test=answer != "skip")

    async def withdraw(self, request: CommandRequest) -> CommandResult:
        search = await self._search_of(request)
        await asyncio.to_thread(search.withdraw, request.text("call"))
        return await self._test_again(request, makes_a_test=True)

    async def ask(self, request: CommandRequest) -> CommandResult:
        search = await self._search_of(request)
        example = await asyncio.to_thread(search.ask, request.text("code"))
        self._searches.refresh()
        return CommandResult(
            status="ok", message=f"{example.worded}.", examples=[display.example_item(example)]
        )

    async def save_answers(self, request: CommandRequest) -> CommandResult:
        is_known = self._searches.proposal or "result" in request.argument
        search = await self._search_of(request) if is_known else None
        if not (search and search.answers):
            return CommandResult(status="ok", message="There is no answer to save.", files=[])
        message = f"Added {display.counted(search.answers, 'test')}."
        tests = search.unsaved_tests()
        texts = search.answered_texts()
        if not await apply_texts(self._editor, texts, "Add tests with LSR"):
            raise LsrError("The editor did not take the new tests", "save your answers again")
        tests.note_as_saved()
        await asyncio.to_thread(self._editor.results.tidy)
        self._searches.refresh()
        return CommandResult(status="ok", message=message, files=changed_files(self._editor, texts))

    async def resume(self, request: CommandRequest) -> CommandResult:
        another = bool(request.argument.get("another"))
        if not self._is_the_latest(request):
            state = await self._view.state_of(request.text("result"))
            if not state.is_one_of_several and self._editor.is_open(state.path):
                await self._searches.bring_back(state.id)
        elif self._searches.proposal:
            return await self._resume_the_latest(request, another=another)
        return await self._search_on(request, another=another)

    def _is_the_latest(self, request: CommandRequest) -> bool:
        if "result" not in request.argument:
            return True
        return self._searches.is_latest(request.text("result"))

    def _has_the_ghost(self, request: CommandRequest) -> bool:
        return (
            "result" not in request.argument
            or request.argument["result"] == self._searches.result_on_show
        )

    async def _search_of(self, request: CommandRequest) -> Search:
        self._model.interrupt_the_background()
        if not self._is_the_latest(request):
            return await asyncio.to_thread(self._editor.results.search, request.text("result"))
        if self._searches.proposal is None:
            raise LsrError("There is no example to answer", "run Generate function with LSR")
        return self._searches.proposal.search

    async def _resume_the_latest(self, request: CommandRequest, *, another: bool) -> CommandResult:
        return await self._searches.resume(
            request.progress_id, lambda search: search.resume(another=another)
        )

    async def _search_on(self, request: CommandRequest, *, another: bool) -> CommandResult:
        if self._has_the_ghost(request):
            return await self._resume_the_latest(request, another=another)
        result = request.text("result")
        name = (await self._view.state_of(result)).name
        cancel = self._under_way.token()
        await self._view.renew_settings()
        self._view.refresh()
        async with showing_progress(
            self._editor.server, f"LSR: {name}", request.progress_id, cancel.set
        ) as bar:
            ended = await self._model.run(lambda: self._run(result, bar, cancel, another=another))
        answer = _answer_with(await self._view.state_of(result))
        answer["status"] = ended.status
        answer["message"] = ended.message
        return answer

    def _run(self, result: str, bar: ProgressBar, cancel: Cancel, *, another: bool) -> Result:
        """On the model's thread."""
        cancel.raise_if_set()
        search = self._editor.results.search(result)
        for progress in search.resume(another=another):
            if cancel.is_set():
                search.cancel()
            bar.report_soon(display.label(progress, "generate"))
            self._view.refresh_from_any_thread()
        ended = search.wait()
        if not cancel.is_set():
            search.review()
        return ended

    async def _test_again(self, request: CommandRequest, *, makes_a_test: bool) -> CommandResult:
        proposal = self._searches.proposal
        if proposal and self._has_the_ghost(request):
            if proposal.is_running:  # It takes the answer up by itself.
                self._searches.refresh()
                return CommandResult(status="ok", message="Noted.", examples=[])
            if makes_a_test or proposal.is_dismissed:
                return await self._searches.resume(request.progress_id, Search.retest)
            review = await self._model.run(proposal.search.review)
            self._searches.refresh()
            return CommandResult(
                status="ok", message="Noted.", examples=display.example_items(review)
            )
        result = request.text("result")
        cancel = self._under_way.token()
        self._view.refresh()
        await self._view.renew_settings()
        await self._model.run(lambda: list(self._editor.results.retest([result], cancel)))
        return _answer_with(await self._view.state_of(result))


def _answer_with(state: FunctionState) -> CommandResult:
    message = display.result_in_words(state)
    examples = display.example_items(state.review)
    answer = CommandResult(
        status=display.status_of(state), message=message, result=state.id, examples=examples
    )
    if state.code:
        answer["code"] = state.code
    return answer
