"""The editor's one search: running it, and keeping its proposal in step with every change."""

import asyncio
import functools
from collections.abc import Callable

from lsprotocol import types

from lsr.api import Answer, LsrError, Mode, Review, Search, Target, TreeNode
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
from lsr.lsp.questions import ask

Token = types.ProgressToken | None
Begin = Callable[[Search], Search]


class Searches:
    def __init__(self, editor: Editor, model: ModelThread, problems: Problems) -> None:
        self._editor = editor
        self._model = model
        self._problems = problems
        self.proposal: Proposal | None = None
        self._started = 0
        self._keeper: Keeper | None = None

    @property
    def is_running(self) -> bool:
        return self.proposal is not None and self.proposal.running

    async def start(self, document: Document, target: Target, mode: Mode, token: Token) -> Result:
        client = self._editor.client
        old = self.proposal
        anchor = Anchor.to(document.uri, client.function(target))
        is_same = old and old.anchor.has_heading_of(anchor) and old.mode == mode
        if old and is_same and mode == "generate" and old.search.target.root == target.root:
            search = old.search  # What it has written is tested again, not written again.
        else:
            search = client.generate(target, mode=mode, seed=self._started)
            self._started += 1
            self._mention_lost_answers()
        return await self._run(Proposal(self._editor, anchor, search, mode), target, token)

    async def review(self, document: Document, target: Target, token: Token) -> Result:
        """The examples of the body as it stands."""
        client = self._editor.client
        anchor = Anchor.to(document.uri, client.function(target))
        search = client.present(target)
        self._mention_lost_answers()
        proposal = Proposal(self._editor, anchor, search, "fix", is_review=True)
        return await self._run(proposal, target, token, Search.retest)

    async def resume(self, token: Token, begin: Begin) -> Result:
        old = self.proposal
        anchor = old and self._anchor_now(old)
        if not (old and anchor):
            raise LsrError("There is no search to go on with", "run Generate function with LSR")
        target = await present_target(old)
        is_review = old.is_review or bool(old.search.answers)
        proposal = Proposal(self._editor, anchor, old.search, old.mode, is_review=is_review)
        return await self._run(proposal, target, token, begin)

    async def answer(self, token: Token, call: str, answer: Answer | None, value: str) -> Result:
        """Without an answer, the user is asked for it."""
        if not (proposal := self.proposal):
            raise LsrError("There is no example to answer", "run Generate function with LSR")
        search = proposal.search
        proposal.wants_rivals = False
        if answer is None:
            answer, value = await ask(self._editor, await asyncio.to_thread(search.compare, call))
        await asyncio.to_thread(search.answer, call, answer, value)
        if answer != "skip" or proposal.dismissed:
            return await self.resume(token, Search.resume if answer == "wrong" else Search.retest)
        proposal.review = await self._model.run(search.review)
        self.publish()
        return {"status": "ok", "message": "Noted.", "examples": display.examples(proposal.review)}

    async def save_answers(self) -> Result:
        count = self.proposal.search.answers if self.proposal else 0
        if not (self.proposal and count):
            return {"status": "ok", "message": "There is no answer to save.", "files": []}
        if not (files := await self.proposal.save_answers()):
            raise LsrError("The editor did not take the new tests", "save your answers again")
        return {
            "status": "ok",
            "message": f"Added {count} test{'s' * (count > 1)}.",
            "files": files,
        }

    def _mention_lost_answers(self) -> None:
        if self.proposal and self.proposal.search.answers:
            self._editor.warn(f"Your answers about {self.proposal.anchor.name} were not saved.")

    async def _run(
        self, proposal: Proposal, target: Target, token: Token, begin: Begin = Search.resume
    ) -> Result:
        self._show(proposal)
        self._model.idle_unload = target.settings.idle_unload
        title = f"LSR: {proposal.anchor.name}"
        try:
            async with self._editor.progress(title, token, proposal.stop) as report:
                result = await self._model.run(
                    lambda: self._search(proposal, target, begin, report)
                )
        except BaseException:
            # The user can still save the answers that have led here.
            proposal.dismissed = not (proposal.search.answers and self._editor.streams)
            raise
        finally:
            proposal.running = False
            if proposal is self.proposal:
                self.publish()
        return await self._conclude(proposal, result)

    def _search(
        self, proposal: Proposal, target: Target, begin: Begin, report: Callable[[str], None]
    ) -> SearchResult | None:
        """On the model's thread. None if it was cancelled."""
        search = proposal.search
        search.target = target
        with self._editor.following_tests(report):
            for progress in begin(search):
                proposal.has_begun = True
                if proposal.is_stopped:
                    search.cancel()
                self._editor.call_soon(self._report, proposal, report)
                if proposal.renew_review(progress):
                    self._editor.call_soon(self._report, proposal, report)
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
        answer = Result(status=result.status, message=result.message)
        best = result.progress.best
        if best is None or result.status == "unverified":
            return answer
        self._show_problems(proposal)
        function = proposal.function
        streams = self._editor.streams
        review = proposal.review if result.status == "passed" else Review()
        is_as_it_was = function and best.program.body == function.body
        if result.status == "passed" and is_as_it_was and not proposal.is_review:
            self.dismiss()
            review = Review()
            if not result.is_repeat:
                answer["message"] = f"{name} already {best.verdict.summary()}."
                answer["message"] += best.verdict.qualifications()
        elif streams and result.status == "passed":
            on_news = functools.partial(
                asyncio.get_running_loop().call_soon_threadsafe, self.publish
            )
            self._model.run(lambda: proposal.seek_rivals(on_news))
        elif not streams and (
            proposal.search.answers or (best.verdict.is_pass and not is_as_it_was)
        ):
            answer["message"] += " Your answer is added as a test." * bool(proposal.search.answers)
            if not await proposal.apply():
                message = f"{name} was left alone, because the file changed meanwhile"
                return {"status": "stale", "message": f"{message}; run the command again."}
        message = answer["message"] + display.in_words(review) * (not streams)
        answer = display.answer(answer["status"], message, best.verdict, result.progress.warnings)
        return {**answer, "examples": display.examples(review)}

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
        # A closed document may come back: a preview tab closes at a click on another file.
        is_gone = (
            (document.module and not proposal.function) if document else not self._editor.streams
        )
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
            self._problems.clear(self.proposal.anchor)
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
            await self._model.run(lambda: taken.renew_review(taken.progress))
            self.publish()

    def _anchor_now(self, proposal: Proposal) -> Anchor | None:
        function = proposal.anchor.find(
            proposal.document, any_body=True, any_heading=bool(proposal.search.answers)
        )
        return Anchor.to(proposal.anchor.uri, function) if function else None
