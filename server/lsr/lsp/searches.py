"""The editor's one search: running it, and keeping its proposal in step with every change."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from lsr.api import Attempt, LsrError, Mode, Result, Review, Search, Target, TreeNode
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.messages import CommandResult, SearchProgress
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.problems import Problems
from lsr.lsp.progress import ProgressBar, ProgressId, showing_progress
from lsr.lsp.proposal import Proposal
from lsr.lsp.results_view import ResultsView

# How a run of the search begins, such as `Search.resume` or `Search.retest`.
Begin = Callable[[Search], Search]


class Searches:
    def __init__(
        self, editor: Editor, model: ModelThread, problems: Problems, view: ResultsView
    ) -> None:
        self.proposal: Proposal | None = None
        self._editor = editor
        self._client = editor.client
        self._model = model
        self._problems = problems
        self._next_seed = 0
        self._view = view
        self._published: SearchProgress | None = None

    @property
    def is_running(self) -> bool:
        return self.proposal is not None and self.proposal.is_running

    @property
    def result_on_show(self) -> str:
        """The id of the one with the ghost text, or ""."""
        proposal = self.proposal
        is_on_show = proposal and not proposal.is_dismissed and self._editor.streams
        return proposal.result if proposal and is_on_show else ""

    def is_latest(self, result: str) -> bool:
        return self.proposal is not None and self.proposal.result == result

    def let_go(self) -> None:
        """Other work may give its function another search. Its body stays among the results."""
        self.dismiss()
        self.proposal = None

    async def start(
        self, document: Document, target: Target, mode: Mode, progress_id: ProgressId
    ) -> CommandResult:
        anchor = Anchor(document.uri, self._client.function(target))
        search = self._search_to_reuse(anchor, target, mode)
        if search is None:
            search = self._client.generate(target, mode=mode, seed=self._next_seed)
            self._next_seed += 1
        proposal = Proposal(self._editor, anchor, search, mode)
        return await self._run(proposal, target, progress_id, Search.resume)

    def _search_to_reuse(self, anchor: Anchor, target: Target, mode: Mode) -> Search | None:
        """What was written for the same function is tested again, and not written again."""
        old = self.proposal
        if old is None or old.mode != "generate" or mode != "generate":
            return None
        is_same = old.anchor.has_heading_of(anchor) and old.search.target.root == target.root
        return old.search if is_same else None

    async def review(
        self, document: Document, target: Target, progress_id: ProgressId
    ) -> CommandResult:
        """The examples of the body as it stands."""
        anchor = Anchor(document.uri, self._client.function(target))
        search = self._client.present(target)
        proposal = Proposal(self._editor, anchor, search, "fix", is_review=True)
        return await self._run(proposal, target, progress_id, Search.retest)

    async def resume(self, progress_id: ProgressId, begin: Begin) -> CommandResult:
        old = self.proposal
        anchor = old.present_anchor() if old else None
        if not (old and anchor):
            raise LsrError("There is no search to go on with", "run Generate function with LSR")
        target = await old.present_target()
        is_review = old.is_review or bool(old.search.answers)
        proposal = Proposal(self._editor, anchor, old.search, old.mode, is_review=is_review)
        return await self._run(proposal, target, progress_id, begin)

    async def bring_back(self, result: str) -> None:
        """An earlier result becomes the one with the ghost text. Its document is open."""
        results = self._editor.results
        await asyncio.to_thread(results.tidy)
        state = await self._view.state_of(result)
        search = await asyncio.to_thread(results.search, result)
        function = self._client.function(replace(search.target, locator=state.line))
        anchor = Anchor(self._editor.document_at(state.path, "").uri, function)
        is_review = not state.has_body and state.mode == "fix"
        self._show(
            Proposal(
                self._editor, anchor, search, state.mode, is_running=False, is_review=is_review
            )
        )

    def node(self, number: int) -> TreeNode:
        nodes = self.proposal.search.tree() if self.proposal else []
        for node in nodes:
            if node.id == number:
                return node
        raise LsrError("That line belongs to an earlier search", "choose another")

    async def take(self, number: int) -> None:
        """Show a node's program in place of the best one."""
        old = self.proposal
        anchor = old.present_anchor() if old else None
        if not (old and anchor and self.node(number).attempt):
            raise LsrError(
                "That program can no longer be taken", "run Generate function with LSR again"
            )
        search = old.search
        self.dismiss()
        await self._model.run(lambda: search.take(number))
        await asyncio.to_thread(search.progress)  # Nobody has watched the disk since a dismiss.
        if self.proposal is not old:
            return
        taken = Proposal(self._editor, anchor, search, old.mode, is_running=False, has_begun=True)
        self._show(taken)
        await self._model.run(lambda: taken.renew_review(taken.progress))
        self._publish()

    def document_changed(self, uri: str) -> None:
        proposal = self.proposal
        if not proposal or proposal.is_dismissed:
            return
        if uri == proposal.anchor.uri and self._has_lost_its_function(proposal):
            self.dismiss()
        else:
            self.refresh()

    def _has_lost_its_function(self, proposal: Proposal) -> bool:
        document = proposal.document
        if document is None:
            # It may come back: a preview tab closes at a click on another file.
            return not self._editor.streams
        # While the text does not parse, the user may well be typing elsewhere.
        return document.source is not None and proposal.function is None

    def stop_running(self) -> None:
        """What it has found stays on show."""
        if self.proposal and self.proposal.is_running:
            self.proposal.stop()

    def dismiss(self) -> None:
        proposal = self.proposal
        if proposal and not proposal.is_dismissed:
            proposal.stop()
            proposal.is_dismissed = True
            self._problems.clear(proposal.anchor)
            self._publish()

    async def _run(
        self, proposal: Proposal, target: Target, progress_id: ProgressId, begin: Begin
    ) -> CommandResult:
        self._show(proposal)
        self._model.idle_unload = target.settings.idle_unload
        name = proposal.anchor.name
        server = self._editor.server
        try:
            async with showing_progress(server, f"LSR: {name}", progress_id, proposal.stop) as bar:
                result = await self._model.run(lambda: self._search(proposal, target, begin, bar))
        except BaseException:
            # The user can still take the best body so far, and save the answers that led here.
            has_work = proposal.search.answers or proposal.search.progress(disk=False).best
            if not (has_work and self._editor.streams):
                proposal.is_dismissed = True
            raise
        finally:
            proposal.is_running = False
            if proposal is self.proposal:
                self._publish()
            self._drop_if_empty(proposal)
        answer = await self._answer_for(proposal, result)
        if proposal.result:
            answer["result"] = proposal.result
        return answer

    def _drop_if_empty(self, proposal: Proposal) -> None:
        """The command's answer says all that there is to say of it."""
        is_superseded = proposal is not self.proposal and self.is_latest(proposal.result)
        if proposal.result and not is_superseded and proposal.progress.best is None:
            self._editor.results.drop_if_empty(proposal.result)

    async def _answer_for(self, proposal: Proposal, result: Result | None) -> CommandResult:
        name = proposal.anchor.name
        if result is None or result.status == "cancelled":
            message = f"The search for {name} was cancelled."
            return CommandResult(status="cancelled", message=message)
        best = result.progress.best
        if best is None or result.status == "unverified":
            return CommandResult(status=result.status, message=result.message)
        return await self._conclude(proposal, result, best)

    def _search(
        self, proposal: Proposal, target: Target, begin: Begin, bar: ProgressBar
    ) -> Result | None:
        """On the model's thread. None if it was cancelled."""
        search = proposal.search
        search.target = target
        with bar.following_tests():
            for progress in begin(search):
                proposal.has_begun = True
                if proposal.is_stopped:
                    search.cancel()
                self._editor.call_soon(self._report, proposal, bar)
                if proposal.renew_review(progress):
                    self._editor.call_soon(self._report, proposal, bar)
        return None if proposal.is_stopped else search.wait()

    def _report(self, proposal: Proposal, bar: ProgressBar) -> None:
        if proposal is not self.proposal or proposal.is_dismissed:
            return
        progress = proposal.progress
        label = display.label(progress, proposal.mode)
        if progress.phase == "searching":
            label += f", {progress.candidates} tried, {progress.seconds_left:.0f} s left"
        bar.report(label)
        self._publish()

    async def _conclude(self, proposal: Proposal, result: Result, best: Attempt) -> CommandResult:
        """After a run that has tested a body."""
        self._show_problems(proposal)
        function = proposal.function
        is_unchanged = function is not None and best.program.body == function.body
        has_passed = result.status == "passed"
        if has_passed and is_unchanged and not proposal.is_review:
            self.dismiss()
            await asyncio.to_thread(self._editor.results.tidy)
            message = result.message if result.is_repeat else _passes_already(proposal, best)
            return _tested_result(result, best, message, Review())
        review = proposal.search.last_review
        if self._editor.streams:
            if has_passed:
                self._seek_rivals(proposal)
            return _tested_result(result, best, result.message, review)
        # Any other client shows only the message, and running the command was its consent.
        message = result.message
        if proposal.search.answers:
            message += " Your answer is added as a test."
        has_edit = proposal.search.answers or (best.verdict.is_pass and not is_unchanged)
        if has_edit and not await proposal.apply():
            cause = f"{proposal.anchor.name} was left alone, because the file changed meanwhile"
            return CommandResult(status="stale", message=f"{cause}; run the command again.")
        return _tested_result(result, best, message + display.in_words(review), review)

    def _seek_rivals(self, proposal: Proposal) -> None:
        """In the background, while the user reads."""
        seeking = self._model.run_in_the_background(proposal.seek_rivals)
        seeking.add_done_callback(lambda _: self._publish())

    def _show(self, proposal: Proposal) -> None:
        if proposal.mode != "draft":
            proposal.result = self._editor.results.add(proposal.search)
        old = self.proposal
        if old and old.search is proposal.search:  # Its rows and its ghost text must not blink.
            old.stop()
            old.is_dismissed = True
        else:
            self.dismiss()
        self.proposal = proposal
        self._publish()

    def refresh(self) -> None:
        proposal = self.proposal
        if proposal and not (proposal.is_dismissed or proposal.is_running):
            self._show_problems(proposal)
        self._publish()

    def _show_problems(self, proposal: Proposal) -> None:
        progress = proposal.progress
        if progress.best:
            subject = "LSR's best attempt"
            self._problems.show(
                proposal.anchor, progress.best.verdict, subject, is_stale=progress.is_stale
            )

    def _publish(self) -> None:
        proposal = self.proposal
        if not (proposal and self._editor.streams):
            return
        self._view.refresh()
        was_dismissed = self._published is not None and self._published["state"] == "dismissed"
        if proposal.is_dismissed and was_dismissed:
            return
        snapshot = proposal.snapshot()
        if snapshot != self._published:
            self._published = snapshot
            self._editor.server.protocol.notify("lsr/progress", snapshot)


def _passes_already(proposal: Proposal, best: Attempt) -> str:
    verdict = best.verdict
    return f"{proposal.anchor.name} already {verdict.summary()}.{verdict.qualifications()}"


def _tested_result(result: Result, best: Attempt, message: str, review: Review) -> CommandResult:
    answer = display.tested_result(result.status, message, best.verdict, result.progress.warnings)
    answer["examples"] = display.example_items(review)
    return answer
