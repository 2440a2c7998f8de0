"""Work on several functions, which ends in one edit of the workspace."""

import asyncio

from lsr.api import FunctionResult, LsrError, Plan, PlanResult, Target
from lsr.lsp import display
from lsr.lsp.editor import Editor
from lsr.lsp.edits import apply_texts, changed_files
from lsr.lsp.messages import ChoiceItem, CommandResult, FunctionOutcome
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.progress import ProgressBar, ProgressId, showing_progress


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
            self._running.cancel()  # This ends its search,
            self._running.cancel()  # and this its confirming.

    async def start(
        self, target: Target, progress_id: ProgressId, *, create: bool = False
    ) -> CommandResult:
        self.cancel()
        self._running = self._editor.client.plan([target], create=create)
        self._model.idle_unload = target.settings.idle_unload
        return await self._finish(self._running, progress_id)

    async def choose(self, target: str, progress_id: ProgressId) -> CommandResult:
        if self._with_choices is None:
            raise LsrError("There is no choice of fixes", "run Make this test pass")
        return await self._finish(self._with_choices.choose(target), progress_id)

    async def apply(self) -> CommandResult:
        """As one edit, which one undo takes back."""
        plan = self._on_offer
        if plan is None:
            raise LsrError("There is nothing to apply", "run Generate all stubs")
        if await asyncio.to_thread(lambda: plan.is_stale):
            message = "The workspace has changed; run the command again."
            return CommandResult(status="stale", message=message)
        if not await apply_texts(self._editor, plan.texts(), "Generate with LSR"):
            return CommandResult(status="stale", message="The editor did not take the edit.")
        self._on_offer = None
        return CommandResult(status="ok", message="Applied.")

    async def _finish(self, plan: Plan, progress_id: ProgressId) -> CommandResult:
        async with showing_progress(self._editor.server, "LSR", progress_id, plan.cancel) as bar:
            result = await self._model.run(lambda: _run(plan, bar))
        self._with_choices = plan if result.choices else None
        self._on_offer = plan if plan.texts() and result.status != "stale" else None
        answer = _command_result(result)
        if self._editor.streams:
            if self._on_offer:
                answer["files"] = changed_files(self._editor, plan.texts())
            return answer
        # Any other client shows only the message, and running the command was its consent.
        unsolved = [each.message for each in result.functions if each.status != "passed"]
        answer["message"] = " ".join([result.message, *unsolved])
        if self._on_offer and result.status != "cancelled":
            applied = await self.apply()
            if applied["status"] != "ok":
                return applied
        return answer


def _run(plan: Plan, bar: ProgressBar) -> PlanResult:
    """On the model's thread."""
    with bar.following_tests():
        for event in plan:
            label = display.label(event.progress, "generate")
            if event.name:
                label = f"{event.solved} of {event.total} done; {event.name}: {label}"
            bar.report_soon(label)
    return plan.wait()


def _command_result(result: PlanResult) -> CommandResult:
    functions = [_outcome_of(function) for function in result.functions]
    answer = CommandResult(status=result.status, message=result.message, functions=functions)
    if result.choices:
        answer["choices"] = [ChoiceItem(target=c.target, diff=c.diff) for c in result.choices]
    return answer


def _outcome_of(function: FunctionResult) -> FunctionOutcome:
    examples = "".join(f" {example.worded}." for example in function.review.examples)
    message = function.message + examples
    return FunctionOutcome(target=function.target, status=function.status, message=message)
