"""`workspace/executeCommand`. Each command answers with a status and one message."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from lsprotocol import types

from lsr.api import Code, LsrError, Mode, Stopped, Target, Wanted, log
from lsr.lsp.checks import Checks
from lsr.lsp.deciding import Deciding
from lsr.lsp.display import without_links
from lsr.lsp.editor import Editor
from lsr.lsp.installation import Installation
from lsr.lsp.messages import CommandResult, CommandStatus
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.plans import Plans
from lsr.lsp.request import CommandRequest
from lsr.lsp.results_view import ResultsView
from lsr.lsp.reviews import Reviews
from lsr.lsp.searches import Searches

_STATUS_OF: dict[Code, CommandStatus] = {"no-tests": "no-tests", "no-model": "no-model"}
# The extension shows a button for these; other clients get words.
_MEANS_FOR: dict[Code | None, str] = {
    "interpreter": "the `python` setting",
    "blocked-test": 'the command\'s "exclude"',
    "waiting": "Generate all stubs",
    "slow-discovery": 'the command\'s "tests"',
}
# Any other status is a warning.
_MESSAGE_TYPES = {
    "error": types.MessageType.Error,
    "no-model": types.MessageType.Error,
    "passed": types.MessageType.Info,
    "ok": types.MessageType.Info,
}


class Commands:
    def __init__(
        self,
        editor: Editor,
        model: ModelThread,
        searches: Searches,
        checks: Checks,
        view: ResultsView,
    ) -> None:
        self._editor = editor
        self._searches = searches
        self._view = view
        self._reviews = Reviews(editor, model, searches, view)
        self._deciding = Deciding(editor, model, searches, view)
        self._plans = Plans(editor, model, view, self._deciding)
        self.installation = Installation(editor, model)
        self.handlers: dict[str, Callable[[CommandRequest], Awaitable[CommandResult]]] = {
            "lsr.generate": partial(self._search, mode="generate"),
            "lsr.fix": partial(self._search, mode="fix"),
            "lsr.draft": partial(self._search, mode="draft"),
            "lsr.resume": self._reviews.resume,
            "lsr.examples": self._examples,
            "lsr.answer": self._reviews.answer,
            "lsr.withdraw": self._reviews.withdraw,
            "lsr.ask": self._reviews.ask,
            "lsr.saveAnswers": self._reviews.save_answers,
            "lsr.examplesOfFile": self._examples_of_a_file,
            "lsr.changes": self._deciding.show_change,
            "lsr.acceptResults": self._accept,
            "lsr.discardResults": self._deciding.discard,
            "lsr.generateAll": self._generate_all,
            "lsr.makePass": self._make_pass,
            "lsr.create": self._create,
            "lsr.choose": self._choose,
            "lsr.apply": lambda request: self._plans.apply(request.progress_id),
            "lsr.check": checks.check,
            "lsr.tests": checks.list_tests,
            "lsr.models": self.installation.list_models,
            "lsr.pull": self.installation.pull_model,
            "lsr.gpu": self.installation.install_gpu_build,
            "lsr.doctor": self.installation.examine,
            "lsr.log": self.installation.name_the_log,
        }

    async def execute(self, params: types.ExecuteCommandParams) -> CommandResult:
        result = await self._result_of(params)
        await self._view.send()
        if params.command in self.handlers:
            log.event(params.command, result["message"], status=result["status"])
        result["message"] = without_links(result["message"])
        if not self._editor.streams:
            self._tell_the_user(result)
        return result

    def stop(self) -> None:
        """Whatever is under way. Every body that has been found stays among the results."""
        self._plans.stop()
        self._reviews.stop()
        self._deciding.stop()
        self._searches.dismiss()

    def _make_way(self) -> None:
        """For a new search, which must not wait for the model."""
        self._plans.cancel()
        self._reviews.stop()
        self._deciding.stop()

    async def _result_of(self, params: types.ExecuteCommandParams) -> CommandResult:
        argument: object = params.arguments[0] if params.arguments else {}
        try:
            if params.command not in self.handlers or not isinstance(argument, dict):
                raise LsrError(
                    f"Cannot run {params.command}",
                    f"the commands are {', '.join(self.handlers)}, each with one object",
                )
            request = CommandRequest(self._editor, argument, params.work_done_token)
            return await self.handlers[params.command](request)
        except Stopped:
            return CommandResult(status="cancelled", message="Cancelled.")
        except LsrError as error:
            log.failure(error)
            status = _STATUS_OF.get(error.code, "error")
            return CommandResult(status=status, message=str(error), code=error.code)
        except Exception as error:
            log.failure(error)
            raise

    def _tell_the_user(self, result: CommandResult) -> None:
        """A client that knows only standard LSP does not show a command's result by itself."""
        if means := _MEANS_FOR.get(result.get("code")):
            result["message"] = f"{result['message'].removesuffix('.')} with {means}."
        if result["status"] != "cancelled":
            kind = _MESSAGE_TYPES.get(result["status"], types.MessageType.Warning)
            self._editor.say(result["message"], kind)

    async def _search(self, request: CommandRequest, mode: Mode) -> CommandResult:
        document, target = await request.function_target()
        self._make_way()
        return await self._searches.start(document, target, mode, request.progress_id)

    async def _examples(self, request: CommandRequest) -> CommandResult:
        document, target = await request.function_target()
        self._make_way()
        return await self._searches.review(document, target, request.progress_id)

    async def _examples_of_a_file(self, request: CommandRequest) -> CommandResult:
        self._make_way()
        self._searches.let_go()
        return await self._deciding.review_file(request)

    async def _accept(self, request: CommandRequest) -> CommandResult:
        return await self._deciding.accept(request.results(), request.progress_id)

    async def _generate_all(self, request: CommandRequest) -> CommandResult:
        target = await request.plan_target(at_position=False)
        return await self._plan(target, request, wanted="stubs")

    async def _make_pass(self, request: CommandRequest) -> CommandResult:
        target = await request.plan_target(at_position=True)
        is_a_line = isinstance(target.locator, int)
        if is_a_line and await asyncio.to_thread(self._editor.client.is_one_function, target):
            raise LsrError("There is no test here", "put the cursor in one")
        return await self._plan(target, request, wanted="tests")

    async def _create(self, request: CommandRequest) -> CommandResult:
        target = await request.plan_target(at_position=True)
        return await self._plan(target, request, create=True)

    async def _plan(
        self,
        target: Target,
        request: CommandRequest,
        *,
        wanted: Wanted = "any",
        create: bool = False,
    ) -> CommandResult:
        self._make_way()
        self._searches.let_go()
        return await self._plans.start(target, request.progress_id, wanted=wanted, create=create)

    async def _choose(self, request: CommandRequest) -> CommandResult:
        return await self._plans.choose(str(request.argument.get("target")), request.progress_id)
