"""Work on several functions, whose bodies join the results as they are found."""

from lsr.api import FunctionResult, LsrError, Plan, PlanResult, Target, Wanted
from lsr.lsp import display
from lsr.lsp.deciding import Deciding
from lsr.lsp.editor import Editor
from lsr.lsp.edits import changed_files
from lsr.lsp.messages import ChoiceItem, CommandResult, FunctionOutcome
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.progress import ProgressBar, ProgressId, showing_progress
from lsr.lsp.results_view import ResultsView


class Plans:
    def __init__(
        self, editor: Editor, model: ModelThread, view: ResultsView, deciding: Deciding
    ) -> None:
        self._editor = editor
        self._model = model
        self._view = view
        self._deciding = deciding
        self._running: Plan | None = None
        self._with_choices: Plan | None = None
        # The ids of the latest plan's results.
        self._latest: list[str] = []

    def stop(self) -> None:
        """The bodies that have passed are still confirmed, unless it is stopped again."""
        if self._running:
            self._running.cancel()

    def cancel(self) -> None:
        """For other work, which must not wait for this plan's bodies to be confirmed."""
        self.stop()
        self.stop()

    async def start(
        self,
        target: Target,
        progress_id: ProgressId,
        *,
        wanted: Wanted = "any",
        create: bool = False,
    ) -> CommandResult:
        self.cancel()
        self._running = self._editor.client.plan([target], create=create, wanted=wanted)
        self._model.idle_unload = target.settings.idle_unload
        return await self._finish(self._running, progress_id)

    async def choose(self, target: str, progress_id: ProgressId) -> CommandResult:
        if self._with_choices is None:
            raise LsrError("There is no choice of fixes", "run Make this test pass")
        earlier = self._latest
        answer = await self._finish(self._with_choices.choose(target), progress_id)
        for result in self._editor.results.targets().keys() & set(earlier) - set(answer["results"]):
            self._editor.results.drop(result, answers=False)
        return answer

    async def apply(self, progress_id: ProgressId) -> CommandResult:
        still_there = self._editor.results.targets()
        ids = [result for result in self._latest if result in still_there]
        if not ids:
            raise LsrError("There is nothing to apply", "run Generate all stubs")
        return await self._deciding.accept(ids, progress_id)

    async def _finish(self, plan: Plan, progress_id: ProgressId) -> CommandResult:
        async with showing_progress(self._editor.server, "LSR", progress_id, plan.cancel) as bar:
            result, self._latest = await self._model.run(lambda: self._run(plan, bar))
        self._with_choices = plan if result.choices else None
        has_changes = bool(plan.texts()) and result.status != "stale"
        answer = _command_result(result)
        answer["results"] = self._latest
        if self._editor.streams:
            if has_changes:
                answer["files"] = changed_files(self._editor, plan.texts())
            return answer
        # Any other client shows only the message, and running the command was its consent.
        unsolved = [each.message for each in result.functions if each.status != "passed"]
        answer["message"] = " ".join([result.message, *unsolved])
        if has_changes and result.status != "cancelled":
            applied = await self.apply(None)
            if applied["status"] != "ok":
                return {**applied, "results": self._latest}
        return answer

    def _run(self, plan: Plan, bar: ProgressBar) -> tuple[PlanResult, list[str]]:
        """On the model's thread."""
        with self._editor.results.following(plan) as ids, bar.following_tests():
            for event in plan:
                label = display.label(event.progress, "generate")
                if event.name:
                    label = f"{event.solved} of {event.total} done; {event.name}: {label}"
                bar.report_soon(label)
                self._view.refresh_from_any_thread()
            result = plan.wait()
        return result, ids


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
