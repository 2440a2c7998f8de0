"""The editor's one search: running it, and keeping its proposal in step with every change."""

import asyncio
from collections.abc import Callable

from lsprotocol import types

from lsr.api import LsrError, Mode, Target, TreeNode
from lsr.api import Result as SearchResult
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.keeper import Keeper, present_target
from lsr.lsp.messages import Result
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.problems import Problems
from lsr.lsp.proposal import Proposal

Token = types.ProgressToken | None


class Searches:
    def __init__(self, editor: Editor, model: ModelThread, problems: Problems) -> None:
        self._editor, self._model, self._problems = editor, model, problems
        self.proposal: Proposal | None = None
        self._started = 0
        self._keeper: Keeper | None = None

    @property
    def is_running(self) -> bool:
        return self.proposal is not None and self.proposal.running

    async def start(self, document: Document, target: Target, mode: Mode, token: Token) -> Result:
        client, old = self._editor.client, self.proposal
        anchor = Anchor.to(document.uri, client.function(target))
        is_same = old and old.anchor.has_heading_of(anchor) and old.mode == mode
        if old and is_same and mode == "generate" and old.search.target.root == target.root:
            search = old.search  # What it has written is tested again, not written again.
        else:
            search = client.generate(target, mode=mode, seed=self._started)
            self._started += 1
        return await self._run(Proposal(self._editor, anchor, search, mode), target, token)

    async def resume(self, token: Token, another: bool) -> Result:
        old = self.proposal
        anchor = old and self._anchor_now(old)
        if not (old and anchor):
            raise LsrError("There is no search to go on with", "run Generate function with LSR")
        target = await present_target(old)
        proposal = Proposal(self._editor, anchor, old.search, old.mode)
        return await self._run(proposal, target, token, another)

    async def _run(
        self, proposal: Proposal, target: Target, token: Token, another: bool = False
    ) -> Result:
        self._show(proposal)
        self._model.idle_unload = target.settings.idle_unload
        title = f"LSR: {proposal.anchor.name}"
        try:
            async with self._editor.progress(title, token, proposal.stop) as report:
                result = await self._model.run(
                    lambda: self._search(proposal, target, another, report)
                )
        except BaseException:
            proposal.dismissed = True
            raise
        finally:
            proposal.running = False
            if proposal is self.proposal:
                self.publish()
        return await self._conclude(proposal, result)

    def _search(
        self, proposal: Proposal, target: Target, another: bool, report: Callable[[str], None]
    ) -> SearchResult | None:
        """On the model's thread. None if it was cancelled."""
        assert self._editor.loop
        search = proposal.search
        search.target = target
        for _ in search.resume(another=another):
            proposal.has_begun = True
            if proposal.is_stopped:
                search.cancel()
            self._editor.loop.call_soon_threadsafe(self._report, proposal, report)
        return None if proposal.is_stopped else search.wait()

    def _report(self, proposal: Proposal, report: Callable[[str], None]) -> None:
        if proposal is self.proposal and not proposal.dismissed:
            progress = proposal.progress
            counts = f", {progress.candidates} tried, {progress.seconds_left:.0f} s left"
            label = display.label(progress, proposal.mode)
            report(label + (counts if progress.phase == "searching" else ""))
            self.publish()

    async def _conclude(self, proposal: Proposal, result: SearchResult | None) -> Result:
        name = proposal.anchor.name
        if result is None or result.status == "cancelled":
            return {"status": "cancelled", "message": f"The search for {name} was cancelled."}
        answer, best = Result(status=result.status, message=result.message), result.progress.best
        if best is None or result.status == "unverified":
            return answer
        self._show_problems(proposal)
        function = proposal.function
        if result.status == "passed" and function and best.program.body == function.body:
            self.dismiss()
            if not result.is_repeat:
                answer["message"] = f"{name} already {best.verdict.summary()}."
                answer["message"] += best.verdict.qualifications()
        elif best.verdict.is_pass and not self._editor.streams and not await proposal.apply():
            message = (
                f"{name} was left alone, because the file changed meanwhile; run the command again."
            )
            return {"status": "stale", "message": message}
        return display.answer(answer["status"], answer["message"], best.verdict)

    def _show(self, proposal: Proposal) -> None:
        self.dismiss()
        self.proposal = proposal
        self._keeper = Keeper(proposal, self._model, self._refresh)
        self.publish()

    def _refresh(self) -> None:
        if self.proposal and not (self.proposal.dismissed or self.proposal.running):
            self._show_problems(self.proposal)
        self.publish()

    def _show_problems(self, proposal: Proposal) -> None:
        if (progress := proposal.progress).best and not progress.is_stale:
            self._problems.show(proposal.anchor, progress.best.verdict, "LSR's best attempt")

    def publish(self) -> None:
        if self.proposal and self._editor.streams:
            self._editor.server.protocol.notify("lsr/progress", self.proposal.snapshot())

    def document_changed(self, uri: str) -> None:
        proposal = self.proposal
        if not proposal or proposal.dismissed:
            return
        document = self._editor.documents.get(uri)
        # While the text does not parse, the user may well be typing elsewhere.
        is_gone = document is None or (document.module and not proposal.function)
        if uri == proposal.anchor.uri and is_gone:
            self.dismiss()
        elif self._keeper:
            self._keeper.note_edit()
            self.publish()

    def settings_changed(self) -> None:
        if self._keeper:
            self._keeper.note_settings()

    def dismiss(self) -> None:
        if self.proposal and not self.proposal.dismissed:
            self.proposal.stop()
            self.proposal.dismissed = True
            self._problems.clear(self.proposal.anchor.uri)
            self.publish()

    def node(self, number: int) -> TreeNode:
        for node in self.proposal.search.tree() if self.proposal else ():
            if node.id == number:
                return node
        raise LsrError("That line belongs to an earlier search", "choose another")

    async def take(self, number: int) -> None:
        """Show a node's program in place of the best one."""
        old = self.proposal
        anchor = old and self._anchor_now(old)
        if not (old and anchor and self.node(number).attempt):
            raise LsrError(
                "That program can no longer be taken", "run Generate function with LSR again"
            )
        taken = Proposal(self._editor, anchor, old.search, old.mode, running=False, is_taken=True)
        self.dismiss()
        await self._model.run(lambda: old.search.take(number))
        await asyncio.to_thread(old.search.progress)  # Nobody has watched the disk since a dismiss.
        if self.proposal is old:
            taken.has_begun = True
            self._show(taken)

    def _anchor_now(self, proposal: Proposal) -> Anchor | None:
        function = proposal.anchor.find(proposal.document, any_body=True)
        return Anchor.to(proposal.anchor.uri, function) if function else None
