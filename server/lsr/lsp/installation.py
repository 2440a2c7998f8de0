"""The commands that get a machine ready: models, a GPU build, the doctor and the log."""

import asyncio
import dataclasses
from pathlib import Path

from lsr.api import Cancel, LsrError, Settings, Stopped, setup
from lsr.lsp.editor import Editor
from lsr.lsp.messages import CommandResult
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.progress import ProgressBar, showing_progress
from lsr.lsp.request import CommandRequest


class Installation:
    def __init__(self, editor: Editor, model: ModelThread) -> None:
        self.log_file: Path | None = None
        self._editor = editor
        self._server = editor.server
        self._model = model

    async def list_models(self, _request: CommandRequest) -> CommandResult:
        settings = await self._editor.settings(None)
        models = await asyncio.to_thread(setup.list_models, settings.backend)
        return CommandResult(
            status="ok",
            message=f"The models: {', '.join(model['name'] for model in models)}.",
            models=models,
            chosen=settings.model,
            configFile=str(setup.user_config_file()),
        )

    async def pull_model(self, request: CommandRequest) -> CommandResult:
        settings = await self._editor.settings(None)
        name = str(request.argument.get("name") or settings.model)
        is_new = not setup.is_on_disk(name)
        message = f"{name} is ready."
        title = f"LSR: downloading {name}"
        cancel = Cancel()
        async with showing_progress(self._server, title, request.progress_id, cancel.set) as bar:
            await asyncio.to_thread(_download, name, bar, cancel)
            if is_new:
                settings = settings.with_local_model(name)
                message += await asyncio.to_thread(_trial_in_words, settings, bar, cancel)
        return CommandResult(status="ok", message=message)

    async def install_gpu_build(self, request: CommandRequest) -> CommandResult:
        settings = await self._editor.settings(None)
        unload_model = self._editor.client.unload_model
        title = "LSR: installing GPU support"
        cancel = Cancel()
        await self._model.run(unload_model)  # Windows locks a build that is in use.
        async with showing_progress(self._server, title, request.progress_id, cancel.set) as bar:
            message = await asyncio.to_thread(
                setup.install_gpu_build, settings.backend, bar.report_soon, cancel
            )
        await self._model.run(unload_model)  # The next load picks the new build up.
        return CommandResult(status="ok", message=message)

    async def examine(self, request: CommandRequest) -> CommandResult:
        editor = self._editor
        document = editor.documents.get(str(request.argument.get("uri")))
        root = editor.root_of(document) or Path.cwd()
        settings = await editor.settings(document)
        title = "LSR: checking the installation"
        async with showing_progress(self._server, title, request.progress_id, lambda: None):
            findings = await asyncio.to_thread(list, setup.examine(editor.client, root, settings))
        has_problem = any(finding.level == "problem" for finding in findings)
        lacks_a_model = any(finding.code == "no-model" for finding in findings)
        if editor.streams:  # Such a client offers its own way to get one.
            findings = [_without_a_command(finding) for finding in findings]
        message = "\n".join(map(str, findings))
        result = CommandResult(status="failed" if has_problem else "ok", message=message)
        if lacks_a_model:
            result["code"] = "no-model"
        return result

    async def name_the_log(self, _request: CommandRequest) -> CommandResult:
        if self.log_file is None:
            raise LsrError("The log could not be written", "make LSR's data folder writable")
        message = f"The log is {self.log_file}"
        return CommandResult(status="ok", message=message, logFile=str(self.log_file))


def _without_a_command(finding: setup.Finding) -> setup.Finding:
    if finding.code != "no-model":
        return finding
    return dataclasses.replace(finding, detail="none has been downloaded yet; choose one")


def _download(name: str, bar: ProgressBar, cancel: Cancel) -> None:
    def on_progress(what: str, done: int, size: int) -> None:
        cancel.raise_if_set()
        bar.report_soon(f"{done / 1e6:.0f} of {size / 1e6:.0f} MB" if size else what)

    setup.pull_model(name, on_progress)


def _trial_in_words(settings: Settings, bar: ProgressBar, cancel: Cancel) -> str:
    """Sentences, each after a space. A failure is no error, since the download has worked."""
    try:
        return " " + setup.try_model(settings, bar.report_soon, cancel)
    except Stopped:
        return ""
    except LsrError as error:
        return f" It could not be tried: {error}"
