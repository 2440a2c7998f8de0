"""`workspace/executeCommand`. Each command answers with a status and one message."""

import asyncio
import dataclasses
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from lsprotocol import types

from lsr.api import Cancel, Check, Code, LsrError, Mode, Stopped, Target, setup
from lsr.api.editing import id_from_root
from lsr.api.setup import log
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document, path_of
from lsr.lsp.editor import Editor
from lsr.lsp.messages import Result, Status
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.plans import Plans, place_of
from lsr.lsp.problems import Problems
from lsr.lsp.searches import Searches

Argument = dict[str, Any]
Token = types.ProgressToken | None
_STATUS_OF: dict[Code, Status] = {"no-tests": "no-tests", "no-model": "no-model"}
# The extension shows a button for these; other clients get words.
_MEANS_FOR: dict[Code | None, str] = {
    "interpreter": "the `python` setting",
    "blocked-test": 'the command\'s "exclude"',
    "waiting": "Generate all stubs",
    "slow-discovery": 'the command\'s "tests"',
}


class Commands:
    def __init__(
        self, editor: Editor, model: ModelThread, searches: Searches, problems: Problems
    ) -> None:
        self._model = model
        self._plans = Plans(editor, model)
        self._editor = editor
        self._searches = searches
        self._problems = problems
        self._client = editor.client
        self.log_file = ""
        # Its own thread, so that a check need not wait for a search.
        self._executor = ThreadPoolExecutor(1, "check")
        self.handlers: dict[str, Callable[[Argument, Token], Awaitable[Result]]] = {
            "lsr.generate": lambda argument, token: self._search(argument, token, "generate"),
            "lsr.fix": lambda argument, token: self._search(argument, token, "fix"),
            "lsr.draft": lambda argument, token: self._search(argument, token, "draft"),
            "lsr.resume": lambda argument, token: searches.resume(
                token, lambda search: search.resume(another=bool(argument.get("another")))
            ),
            "lsr.examples": self._examples,
            "lsr.answer": self._answer,
            "lsr.saveAnswers": lambda _argument, _token: searches.save_answers(),
            "lsr.generateAll": lambda argument, token: self._plan(
                argument, token, at_line=False, create=False
            ),
            "lsr.makePass": lambda argument, token: self._plan(
                argument, token, at_line=True, create=False
            ),
            "lsr.create": lambda argument, token: self._plan(
                argument, token, at_line=True, create=True
            ),
            "lsr.choose": lambda argument, token: self._plans.choose(
                str(argument.get("target")), token
            ),
            "lsr.apply": lambda _argument, _token: self._plans.apply(),
            "lsr.check": self._check,
            "lsr.tests": self._tests,
            "lsr.models": self._models,
            "lsr.pull": self._pull,
            "lsr.gpu": self._gpu,
            "lsr.doctor": self._doctor,
            "lsr.log": self._log,
        }

    async def execute(self, params: types.ExecuteCommandParams) -> Result:
        argument: object = next(iter(params.arguments or []), {})
        try:
            if params.command not in self.handlers or not isinstance(argument, dict):
                raise LsrError(
                    f"Cannot run {params.command}",
                    f"the commands are {', '.join(self.handlers)}, each with one object",
                )
            result = await self.handlers[params.command](argument, params.work_done_token)
        except Stopped:
            result = {"status": "cancelled", "message": "Cancelled."}
        except LsrError as error:
            log.failure(error)
            status = _STATUS_OF.get(error.code, "error")
            result = {"status": status, "message": str(error), "code": error.code}
        except Exception as error:
            log.failure(error)
            raise
        if params.command in self.handlers:
            log.event(params.command, result["message"], status=result["status"])
        result["message"] = display.without_links(result["message"])
        if not self._editor.streams and (means := _MEANS_FOR.get(result.get("code"))):
            result["message"] = f"{result['message'].removesuffix('.')} with {means}."
        if not self._editor.streams and result["status"] != "cancelled":
            kinds = dict.fromkeys(["error", "no-model"], types.MessageType.Error)
            kinds |= dict.fromkeys(["passed", "ok"], types.MessageType.Info)
            self._editor.say(
                result["message"], kinds.get(result["status"], types.MessageType.Warning)
            )
        return result

    async def _target(self, argument: Argument) -> tuple[Document, Target]:
        try:
            document = self._editor.document(str(argument["uri"]))
            line = int(argument["position"]["line"])
            given = [argument.get(name) or [] for name in ("tests", "exclude")]
            if not all(isinstance(names, list) and {*map(type, names)} <= {str} for names in given):
                raise TypeError
            if "\0" in "".join(given[0] + given[1]):
                raise ValueError
        except (KeyError, TypeError, ValueError, OverflowError):
            raise LsrError(
                'This command takes one argument: {"uri", "position"}, with "tests" as a list.'
            ) from None
        target = await self._editor.target(document, line)
        tests, exclude = (tuple(_from_root(each, target.root) for each in names) for names in given)
        return document, dataclasses.replace(target, tests=tests, exclude=exclude)

    async def _search(self, argument: Argument, token: Token, mode: Mode) -> Result:
        document, target = await self._target(argument)
        self._plans.cancel()
        return await self._searches.start(document, target, mode, token)

    async def _examples(self, argument: Argument, token: Token) -> Result:
        document, target = await self._target(argument)
        self._plans.cancel()
        return await self._searches.review(document, target, token)

    async def _answer(self, argument: Argument, token: Token) -> Result:
        call = argument.get("call")
        answer = argument.get("answer")
        value = argument.get("value", "")
        if not (isinstance(call, str) and isinstance(value, str)):
            raise LsrError('This command takes one argument: {"call", "answer", "value"}.')
        return await self._searches.answer(token, call, answer, value)

    async def _plan(
        self, argument: Argument, token: Token, *, at_line: bool, create: bool
    ) -> Result:
        try:
            uri = str(argument["uri"])
            position = argument.get("position") if at_line else None
            line = int(position["line"]) if position else None
        except (KeyError, TypeError, ValueError, OverflowError):
            raise LsrError('This command takes one argument: {"uri", "position"}.') from None
        target = await place_of(self._editor, uri, line)
        is_for_a_test = at_line and not create and line is not None
        if is_for_a_test and await asyncio.to_thread(self._client.is_one_function, target):
            raise LsrError("There is no test here", "put the cursor in one")
        self._searches.dismiss()
        return await self._plans.start(target, token, create)

    async def _check(self, argument: Argument, token: Token) -> Result:
        document, target = await self._target(argument)
        anchor = Anchor.to(document.uri, self._client.function(target))
        cancel = threading.Event()

        def run(report: Callable[[str], None]) -> Check:
            with self._editor.following_tests(report):
                return self._client.check(target, None, Cancel(cancel.is_set))

        async with self._editor.progress(
            f"LSR: testing {anchor.name}", token, cancel.set
        ) as report:
            check = await asyncio.wrap_future(self._executor.submit(run, report))
        verdict = check.verdict
        self._problems.show(anchor, verdict, anchor.name)
        result = display.answer(verdict.status, check.message, verdict, check.warnings)
        if check.code:
            result["code"] = check.code
        return result

    async def _tests(self, argument: Argument, token: Token) -> Result:
        target = (await self._target(argument))[1]
        cancel = threading.Event()
        name = self._client.function(target).qualname
        async with self._editor.progress("LSR: finding tests", token, cancel.set):
            keys = await asyncio.wrap_future(
                self._executor.submit(self._client.tests, target, Cancel(cancel.is_set))
            )
        return {
            "status": "ok",
            "message": f"The tests of {name}: {', '.join(keys)}.",
            "name": name,
            "tests": keys,
        }

    async def _models(self, _argument: Argument, _token: Token) -> Result:
        settings = await self._editor.settings(None)
        models = await asyncio.to_thread(setup.list_models, settings.backend)
        chosen = settings.model
        message = f"The models: {', '.join(model['name'] for model in models)}."
        return {
            "status": "ok",
            "message": message,
            "models": models,
            "chosen": chosen,
            "configFile": str(setup.user_config_file()),
        }

    async def _pull(self, argument: Argument, token: Token) -> Result:
        settings = await self._editor.settings(None)
        name = str(argument.get("name") or settings.model)
        is_new = not setup.is_on_disk(name)
        message = f"{name} is ready."
        cancel = threading.Event()
        loop = asyncio.get_running_loop()
        async with self._editor.progress(f"LSR: downloading {name}", token, cancel.set) as report:

            def on_progress(what: str, done: int, size: int) -> None:
                Cancel(cancel.is_set).raise_if_set()
                loop.call_soon_threadsafe(
                    report, f"{done / 1e6:.0f} of {size / 1e6:.0f} MB" if size else what
                )

            await asyncio.to_thread(setup.pull_model, name, on_progress)
            try:
                if is_new:
                    message += " " + await asyncio.to_thread(
                        setup.try_model,
                        dataclasses.replace(settings, model=name, remote_url=""),
                        lambda text: loop.call_soon_threadsafe(report, text),
                        Cancel(cancel.is_set),
                    )
            except Stopped:
                pass  # The download itself has worked.
            except LsrError as error:
                message += f" It could not be tried: {error}"
        return {"status": "ok", "message": message}

    async def _gpu(self, _argument: Argument, token: Token) -> Result:
        backend = (await self._editor.settings(None)).backend
        loop = asyncio.get_running_loop()
        cancel = threading.Event()
        await self._model.run(self._client.unload_model)  # Windows locks a build that is in use.
        async with self._editor.progress(
            "LSR: installing GPU support", token, cancel.set
        ) as report:
            message = await asyncio.to_thread(
                setup.install_gpu_build,
                backend,
                lambda text: loop.call_soon_threadsafe(report, text),
                Cancel(cancel.is_set),
            )
        await self._model.run(self._client.unload_model)  # The next load picks the new build up.
        return {"status": "ok", "message": message}

    async def _doctor(self, argument: Argument, token: Token) -> Result:
        document = self._editor.documents.get(str(argument.get("uri")))
        root = self._editor.root_of(document) or Path.cwd()
        settings = await self._editor.settings(document)
        async with self._editor.progress("LSR: checking the installation", token, lambda: None):
            findings = await asyncio.to_thread(list, setup.examine(self._client, root, settings))
        text = "\n".join(map(str, findings))
        return {
            "status": "failed" if any(each.level == "problem" for each in findings) else "ok",
            "message": text,
        }

    async def _log(self, _argument: Argument, _token: Token) -> Result:
        if not self.log_file:
            raise LsrError("The log could not be written", "make LSR's data folder writable")
        return {"status": "ok", "message": f"The log is {self.log_file}", "logFile": self.log_file}


def _from_root(test: str, root: Path) -> str:
    """A test may be given as a URI, an absolute path or a node id."""
    return id_from_root(test, root, lambda name: path_of(name) or (root / name).resolve())
