"""An editor or a server that is away for a while."""

import asyncio
from types import SimpleNamespace

from lsprotocol import types

from lsr import LsrError, Settings
from lsr.lsp import editor as editor_module
from lsr.lsp.editor import Editor
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.suggestions import Suggestions
from tests.clock import SetClock


def editor_with(ask):
    server = SimpleNamespace(
        workspace=SimpleNamespace(folders={}, root_uri=None, position_encoding=None),
        client_capabilities=SimpleNamespace(workspace=SimpleNamespace(configuration=True)),
        workspace_configuration_async=ask,
    )
    return Editor(server, {}, SetClock())


def answering(values):
    answer = asyncio.Future()
    answer.set_result([values])
    return answer


async def test_a_slow_editor_keeps_the_settings_that_it_last_gave(monkeypatch):
    monkeypatch.setattr(editor_module, "_SETTINGS_SECONDS", 0.01)
    answers = iter([answering({"budget": 7}), asyncio.Future()])
    editor = editor_with(lambda _: next(answers))
    assert [(await editor.settings(None)).budget for _ in range(2)] == [7, 7]


async def test_suggestions_return_when_a_server_does(tmp_path):
    editor = editor_with(None)
    asked = []

    def suggest(*_):
        asked.append(True)
        if len(asked) <= 3:
            raise LsrError("The remote engine cannot be reached")
        return "1"

    async def settings(_):
        return Settings(remote_url="http://127.0.0.1:9", suggestion_deadline=60)

    editor.settings = settings
    editor.client.suggest = suggest
    uri = (tmp_path / "m.py").as_uri()
    editor.store(uri, 1, "x = ")
    idle = SimpleNamespace(proposal=None, is_running=False)
    offer = Suggestions(editor, ModelThread(print, editor.clock), idle).complete
    for _ in range(5):
        editor.clock.sleep(1)
        assert await offer(editor.document(uri), types.Position(0, 4)) == []
    assert len(asked) == 3
    editor.clock.sleep(60)
    assert (await offer(editor.document(uri), types.Position(0, 4)))[0].insert_text == "1"


async def test_the_model_is_unloaded_only_after_its_idle_time():
    clock = SetClock()
    unloaded_at = []
    thread = ModelThread(lambda: unloaded_at.append(clock.now()), clock)
    thread.idle_unload = 10
    for idle_seconds in (0, 9, 9, 11):
        clock.sleep(idle_seconds)
        thread.unload_if_idle()
        await thread.run(lambda: None)
    assert unloaded_at == [29]
