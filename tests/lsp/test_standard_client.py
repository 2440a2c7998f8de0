"""A client that knows only standard LSP."""

import asyncio
import concurrent.futures
import os
import venv

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from tests.waiting import PATIENCE, eventually

RIGHT = "y = x * 2\nreturn y"
SOLVED = 'def f(x):\n    """Return twice x."""\n    y = x * 2\n    return y\n'


async def test_lens_and_action_lead_to_an_applied_edit_and_run_nothing_before(connect, doubling):
    client = await connect("return 4", RIGHT)
    document = types.TextDocumentIdentifier(client.uri)
    start = types.Position(1, 0)
    lenses = await client.lsp.text_document_code_lens_async(types.CodeLensParams(document))
    (action,) = await client.lsp.text_document_code_action_async(
        types.CodeActionParams(document, types.Range(start, start), types.CodeActionContext([]))
    )
    assert [lens.command.title for lens in lenses] == [action.title, "2 known tests"]
    assert action.title == "Generate function with LSR"
    assert action.command in client.capabilities.execute_command_provider.commands
    assert client.process.children() == []

    before = doubling.snapshot()
    result = await client.run(action.command, **action.arguments[0])
    assert result["status"] == "passed"
    assert client.with_edits(client.applied[0].changes[client.uri]) == SOLVED
    assert doubling.snapshot() == before
    (reports,) = client.lsp.progress_reports.values()
    assert [reports[0].kind, reports[-1].kind] == ["begin", "end"]


async def test_the_best_body_is_the_inline_completion_until_progress_is_cancelled(connect):
    client = await connect("return 4", endless=True)
    running = client.run()
    while await client.suggest(2, 0) != ["\n    return 4"]:
        assert not running.done()
    client.lsp.window_work_done_progress_cancel(
        types.WorkDoneProgressCancelParams(*client.lsp.progress_reports)
    )
    assert ((await running)["status"], client.applied) == ("cancelled", [])


async def test_a_miss_gives_diagnostics_and_no_edit(connect):
    client = await connect("return 4")
    assert ((await client.run())["status"], client.applied) == ("failed", [])
    (diagnostic,) = client.lsp.diagnostics[client.uri]
    assert "test_five: expected 10, got 4" in diagnostic.message
    client.edit(SOLVED)
    await eventually(lambda: not client.lsp.diagnostics[client.uri])


async def test_check_and_fix_use_the_unsaved_text(connect):
    client = await connect("y = x * 2\nreturn 0")
    client.edit(SOLVED.replace("* 2", "+ 2"))
    assert (await client.run("lsr.check"))[
        "message"
    ] == "f passes 1 of 2 tests. It fails test_five: expected 10, got 7."
    assert (await client.run("lsr.fix"))["status"] == "passed"
    assert client.with_edits(client.applied[0].changes[client.uri]) == SOLVED
    client.edit(SOLVED)
    assert (await client.run("lsr.fix"))["message"] == "f already passes 2 tests."


async def test_ranges_count_in_the_clients_encoding(connect):
    client = await connect(RIGHT, encoding="utf-8")
    client.edit("def f(x, é='🙂'): ...\r\n")
    await client.run()
    (edit,) = client.applied[0].changes[client.uri]
    assert edit.range.start == types.Position(0, 20)


async def test_bad_input_gets_one_message(connect):
    client = await connect(RIGHT)
    cases = [
        ("def f(:\n", {}, "syntax error on line 1"),
        ("x = 1\n", {}, "outside any function"),
        ("def lonely(): ...\n", {}, "add a test"),
        ("", {"uri": "untitled:Untitled-1"}, "save this one"),
        ("", {"uri": "vscode-notebook-cell:/a.ipynb#x"}, "move the function"),
        ("", {"position": None}, "takes one argument"),
        ("", {"tests": "test_m.py"}, "takes one argument"),
        (client.text + "#" * (3 << 20), {}, "larger than 2 MiB"),
    ]
    for text, argument, words in cases:
        client.lsp.messages.clear()
        client.edit(text)
        if "uri" in argument:
            client.open(argument["uri"], "def f(x): ...")
        await client.run(**argument)
        (message,) = client.said()
        assert words in message


async def test_settings_apply_at_once_and_cannot_loosen_the_sandbox(connect):
    client = await connect(RIGHT, suggestion="1", allowNetwork=True, budget="long")
    client.edit("x = ")
    assert await client.suggest(0, 4) == ["1"]
    client.configure(suggestions=False)
    assert await client.suggest(0, 4) == []
    assert [
        ("cannot set allowNetwork" in each, "budget must be" in each) for each in client.said()
    ] == [(True, False), (False, True)]


async def test_the_root_the_interpreter_and_its_activation_follow_the_file(connect, tmp_path):
    client = await connect(RIGHT)
    for name in ("first", "second"):
        root = tmp_path.resolve() / name
        venv.create(root / "env", symlinks=True)
        source = "import os\ndef f(): return os.environ['VIRTUAL_ENV'], os.getcwd()\n"
        (root / "m.py").write_text(source)
        (root / "test_m.py").write_text(
            f"import m\ndef test_it(): assert m.f() == {(str(root / 'env'), str(root))}"
        )
        uri = (root / "m.py").as_uri()
        client.open(uri, source)
        python = root / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        client.lsp.set_configuration({"python": str(python)}, section="lsr", scope_uri=uri)
        assert (await client.run("lsr.check", line=1, uri=uri))["message"] == "f passes 1 test."


async def test_invalid_parameters_get_an_answer_that_says_so(connect):
    client = await connect()
    requests = [
        ("textDocument/codeLens", {}),
        ("textDocument/inlineCompletion", {"textDocument": {"uri": "x"}, "position": "here"}),
        ("workspace/executeCommand", {"arguments": []}),
        ("lsr/node", {"id": "seven"}),
        ("lsr/node", None),
    ]
    for method, params in requests:
        answer = concurrent.futures.Future()
        client.lsp.protocol._request_futures["bad"] = answer
        request = {"jsonrpc": "2.0", "id": "bad", "method": method, "params": params}
        client.lsp.protocol._send_data(request)
        with pytest.raises(JsonRpcInvalidParams, match=method):
            await asyncio.wait_for(asyncio.wrap_future(answer), PATIENCE)
    assert (await client.run("lsr.log"))["status"] == "ok"


async def test_a_tests_words_make_no_link_in_a_notification(connect, doubling):
    test = "from m import f\ndef test_it():\n    raise OSError('[here](command:quit)')\n    f(1)"
    doubling.write({"test_m.py": test})
    client = await connect()
    assert "[here] (command:quit)" in (await client.run("lsr.check"))["message"]
    assert await eventually(lambda: any("[here] (" in each for each in client.said()))
