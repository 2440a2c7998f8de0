"""An editor or a server that is away for a while."""

import asyncio
from types import SimpleNamespace

from lsprotocol import types

from lsr import LsrError, Settings
from lsr.lsp import editor as editor_module
from lsr.lsp import suggestions
from lsr.lsp.editor import Editor
from lsr.lsp.model_thread import ModelThread


def editor_with(ask):
    server = SimpleNamespace(
        workspace=SimpleNamespace(folders={}, root_uri=None, position_encoding=None),
        client_capabilities=SimpleNamespace(workspace=SimpleNamespace(configuration=True)),
        workspace_configuration_async=ask,
    )
    return Editor(server, {})


def answering(values):
    answer = asyncio.Future()
    answer.set_result([values])
    return answer


async def test_a_slow_editor_keeps_the_settings_that_it_last_gave(monkeypatch):
    monkeypatch.setattr(editor_module, "_SETTINGS_SECONDS", 0.01)
    answers = iter([answering({"budget": 7}), asyncio.Future()])
    editor = editor_with(lambda _: next(answers))
    assert [(await editor.settings(None)).budget for _ in range(2)] == [7, 7]


async def test_suggestions_return_when_a_server_does(monkeypatch, tmp_path):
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
    editor.store(uri := (tmp_path / "m.py").as_uri(), 1, "x = ")
    idle = SimpleNamespace(proposal=None, is_running=False)
    offer = suggestions.Suggestions(editor, ModelThread(print), idle).complete
    for _ in range(5):
        assert await offer(editor.document(uri), types.Position(0, 4)) == []
    assert len(asked) == 3
    monkeypatch.setattr(suggestions, "_REMOTE_PAUSE_SECONDS", -1)
    assert (await offer(editor.document(uri), types.Position(0, 4)))[0].insert_text == "1"
