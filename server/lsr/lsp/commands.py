"""`workspace/executeCommand`. Each command answers with a status and one message."""

import asyncio
import dataclasses
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from lsprotocol import types

from lsr.actions.check import check
from lsr.actions.doctor import examine
from lsr.actions.generate import Mode
from lsr.actions.gpu import install_gpu_build
from lsr.actions.job import Job
from lsr.actions.lab import Lab
from lsr.actions.models import offers
from lsr.core.errors import LsrError, ModelMissingError, NoTestsError, Stopped
from lsr.core.paths import user_config_file
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document, path_of
from lsr.lsp.editor import Editor
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.problems import Problems
from lsr.lsp.searches import Searches
from lsr.testing.workspace import id_from_root

Argument = dict[str, Any]
Result = dict[str, Any]
Token = types.ProgressToken | None
_STATUS_OF = {NoTestsError: "no-tests", ModelMissingError: "no-model"}


class Commands:
    def __init__(
        self, editor: Editor, model: ModelThread, searches: Searches, problems: Problems
    ) -> None:
        self._model = model
        self._editor, self._searches, self._problems = editor, searches, problems
        # Its own worker and thread, so that a check need not wait for a search.
        self.lab = Lab(editor.warn_once, watch=True)
        self._executor = ThreadPoolExecutor(1, "check")
        self.handlers: dict[str, Callable[[Argument, Token], Awaitable[Result]]] = {
            "lsr.generate": lambda argument, token: self._search(argument, token, "generate"),
            "lsr.fix": lambda argument, token: self._search(argument, token, "fix"),
            "lsr.draft": lambda argument, token: self._search(argument, token, "draft"),
            "lsr.resume": lambda argument, token: searches.resume(
                token, bool(argument.get("another"))
            ),
            "lsr.check": self._check,
            "lsr.tests": self._tests,
            "lsr.models": self._models,
            "lsr.pull": self._pull,
            "lsr.gpu": self._gpu,
            "lsr.doctor": self._doctor,
        }

    async def execute(self, params: types.ExecuteCommandParams) -> Result:
        argument: object = next(iter(params.arguments or []), {})
        try:
            if params.command not in self.handlers or not isinstance(argument, dict):
                raise LsrError(
                    f"Cannot run {params.command}; the commands are {', '.join(self.handlers)}, "
                    "each with one object."
                )
            result = await self.handlers[params.command](argument, params.work_done_token)
        except Stopped:
            result = {"status": "cancelled", "message": "Cancelled."}
        except LsrError as error:
            result = {"status": _STATUS_OF.get(type(error), "error"), "message": str(error)}
        if not self._editor.streams and result["status"] != "cancelled":
            kinds = dict.fromkeys(["error", "no-model"], types.MessageType.Error)
            kinds |= dict.fromkeys(["passed", "ok"], types.MessageType.Info)
            self._editor.say(
                result["message"], kinds.get(result["status"], types.MessageType.Warning)
            )
        return result

    async def _job(self, argument: Argument) -> tuple[Document, Job]:
        try:
            document, line = (
                self._editor.document(str(argument["uri"])),
                int(argument["position"]["line"]),
            )
            given = [
                [str(each) for each in argument.get(name) or []] for name in ("tests", "exclude")
            ]
        except (KeyError, TypeError, ValueError):
            raise LsrError(
                'This command takes one argument: {"uri", "position"}, and optionally "tests".'
            ) from None
        job = await self._editor.job(document, line)
        tests, exclude = (tuple(_from_root(each, job.root) for each in names) for names in given)
        return document, dataclasses.replace(job, tests=tests, exclude=exclude)

    async def _search(self, argument: Argument, token: Token, mode: Mode) -> Result:
        return await self._searches.start(*await self._job(argument), mode, token)

    async def _check(self, argument: Argument, token: Token) -> Result:
        document, job = await self._job(argument)
        anchor, cancel = Anchor.to(document.uri, job.function()), threading.Event()
        async with self._editor.progress(f"LSR: testing {anchor.name}", token, cancel):
            verdict, message = await asyncio.wrap_future(
                self._executor.submit(check, job, self.lab, None, cancel.is_set)
            )
        self._problems.show(anchor, verdict, anchor.name)
        return {
            "status": verdict.status,
            "message": message,
            "passed": verdict.passed,
            "total": verdict.total,
        }

    async def _tests(self, argument: Argument, token: Token) -> Result:
        job, cancel = (await self._job(argument))[1], threading.Event()
        async with self._editor.progress("LSR: finding tests", token, cancel):
            prepared = await asyncio.wrap_future(
                self._executor.submit(self.lab.prepare, job, cancel.is_set)
            )
        name, keys = (
            prepared.suite.function.qualname,
            list(prepared.suite.selection.scope.keys or ()),
        )
        return {
            "status": "ok",
            "message": f"The tests of {name}: {', '.join(keys)}.",
            "name": name,
            "tests": keys,
        }

    async def _models(self, _argument: Argument, _token: Token) -> Result:
        models = await asyncio.to_thread(offers)
        chosen = (await self._editor.settings(None)).model
        message = f"The models: {', '.join(model['name'] for model in models)}."
        return {
            "status": "ok",
            "message": message,
            "models": models,
            "chosen": chosen,
            "configFile": str(user_config_file()),
        }

    async def _pull(self, argument: Argument, token: Token) -> Result:
        from lsr.model.download import pull  # The hub's client is slow to import.

        name = str(argument.get("name") or (await self._editor.settings(None)).model)
        cancel, loop = threading.Event(), asyncio.get_running_loop()
        async with self._editor.progress(f"LSR: downloading {name}", token, cancel) as report:

            def on_progress(what: str, done: int, size: int) -> None:
                if cancel.is_set():
                    raise Stopped
                loop.call_soon_threadsafe(
                    report, f"{done / 1e6:.0f} of {size / 1e6:.0f} MB" if size else what
                )

            await asyncio.to_thread(pull, name, on_progress)
        return {"status": "ok", "message": f"{name} is ready."}

    async def _gpu(self, _argument: Argument, token: Token) -> Result:
        backend, loop = (await self._editor.settings(None)).backend, asyncio.get_running_loop()
        async with self._editor.progress(
            "LSR: installing GPU support", token, threading.Event()
        ) as report:
            message = await asyncio.to_thread(
                install_gpu_build, backend, lambda text: loop.call_soon_threadsafe(report, text)
            )
        await self._model.run(self._model.engines.close)  # The next load picks the new build up.
        return {"status": "ok", "message": message}

    async def _doctor(self, argument: Argument, token: Token) -> Result:
        document = self._editor.documents.get(str(argument.get("uri")))
        root, settings = (
            self._editor.root_of(document) or Path.cwd(),
            await self._editor.settings(document),
        )
        async with self._editor.progress(
            "LSR: checking the installation", token, threading.Event()
        ):
            findings = await asyncio.to_thread(list, examine(root, settings))
        text = "\n".join(f"{each.level:<8} {each.topic:<12} {each.detail}" for each in findings)
        return {
            "status": "failed" if any(each.level == "problem" for each in findings) else "ok",
            "message": text,
        }


def _from_root(test: str, root: Path) -> str:
    """A test may be given as a URI, an absolute path or a node id."""
    return id_from_root(test, root, lambda name: path_of(name) or (root / name).resolve())
