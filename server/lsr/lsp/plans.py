"""Work on several functions, which ends in one edit of the workspace."""

import asyncio
import dataclasses
from collections.abc import Callable

from lsprotocol import types

from lsr.api import LsrError, Plan, PlanResult, Review, Target
from lsr.lsp import display
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.messages import Choice, FunctionOutcome, Result
from lsr.lsp.model_thread import ModelThread

Token = types.ProgressToken | None


class Plans:
    def __init__(self, editor: Editor, model: ModelThread) -> None:
        self._editor = editor
        self._model = model
        self._running: Plan | None = None
        self._on_offer: Plan | None = None
        self._with_choices: Plan | None = None

    def cancel(self) -> None:
        """For other work, which must not wait for this plan's bodies to be confirmed."""
        if self._running:
            self._running.cancel()
            self._running.cancel()

    async def start(self, target: Target, token: Token, create: bool = False) -> Result:
        self.cancel()
        self._running = self._editor.client.plan([target], create=create)
        self._model.idle_unload = target.settings.idle_unload
        return await self._finish(self._running, token)

    async def choose(self, target: str, token: Token) -> Result:
        if self._with_choices is None:
            raise LsrError("There is no choice of fixes", "run Make this test pass")
        return await self._finish(self._with_choices.choose(target), token)

    async def _finish(self, plan: Plan, token: Token) -> Result:
        async with self._editor.progress("LSR", token, plan.cancel) as report:
            result = await self._model.run(lambda: self._run(plan, report))
        answer = Result(status=result.status, message=result.message)
        answer["functions"] = [
            FunctionOutcome(
                target=each.target,
                status=each.status,
                message=each.message + _examples(each.review),
            )
            for each in result.functions
        ]
        self._with_choices = plan if result.choices else None
        if result.choices:
            answer["choices"] = [Choice(target=c.target, diff=c.diff) for c in result.choices]
        self._on_offer = plan if plan.texts() and result.status != "stale" else None
        if self._editor.streams and self._on_offer:
            answer["files"] = self._editor.changed_files(plan.texts())
        elif not self._editor.streams:
            left = (each.message for each in result.functions if each.status != "passed")
            answer["message"] = " ".join([result.message, *left])
            if self._on_offer and result.status != "cancelled":
                applied = await self.apply()
                return answer if applied["status"] == "ok" else applied
        return answer

    async def apply(self) -> Result:
        """As one edit, which one undo takes back."""
        plan = self._on_offer
        editor = self._editor
        if plan is None:
            raise LsrError("There is nothing to apply", "run Generate all stubs")
        stale = Result(status="stale", message="The workspace has changed; run the command again.")
        if await asyncio.to_thread(lambda: plan.is_stale):
            return stale
        if not await editor.apply_texts(plan.texts(), "Generate with LSR"):
            return Result(status="stale", message="The editor did not take the edit.")
        self._on_offer = None
        return Result(status="ok", message="Applied.")

    def _run(self, plan: Plan, report: Callable[[str], None]) -> PlanResult:
        with self._editor.following_tests(report):
            for event in plan:
                label = display.label(event.progress, "generate")
                text = f"{event.solved} of {event.total} done; {event.name}: {label}"
                self._editor.call_soon(report, text if event.name else label)
        return plan.wait()


def _examples(review: Review) -> str:
    return "".join(f" {each.worded}." for each in review.examples)


async def place_of(editor: Editor, uri: str, line: int | None) -> Target:
    """A line, a file or a folder, which need not be open."""
    path = Document(uri, None, "").path
    if path is None or not path.exists():
        raise LsrError("LSR works on files that tests can import", "save this one as a .py file")
    inside = Document((path / "_").as_uri() if path.is_dir() else uri, None, "")
    target = Target(path, "", editor.root_of(inside) or path, await editor.settings(inside))
    return target if line is None else dataclasses.replace(target, locator=line + 1)
