"""A client that declares the `lsr/...` messages."""

import ast
import asyncio
import random
import re
import sys
from pathlib import Path

import pytest

from tests.waiting import PATIENCE, eventually

SLOW = "y = 0\nfor _ in range(x):\n    y += 2\nreturn y"


def shown(client):
    edits = client.updates[-1].edits if client.updates else []
    return edits[0].newText if edits else ""


async def test_lines_stream_with_labels_and_every_state_compiles(connect):
    client = await connect(SLOW, streams=True, pause=0.2)
    assert (await client.run())["status"] == "passed"
    texts = {
        client.with_edits(update.edits): update.label for update in client.updates if update.edits
    }
    assert list(texts.values()) == ["not tested yet"] * 3 + ["passes 2 tests"]
    assert all(map(ast.parse, texts))
    assert (client.updates[0].label, client.applied) == ("finding tests…", [])


async def test_editing_elsewhere_keeps_the_search_and_editing_the_function_ends_it(connect):
    client = await connect("return 4", streams=True, endless=True)
    running = client.run()
    original = client.text
    await eventually(lambda: shown(client))
    client.edit("def half_typed(\n" + original)
    await eventually(lambda: not shown(client))
    client.edit("y = 1\n" + original)
    await eventually(lambda: shown(client))
    assert client.with_edits(client.updates[-1].edits) == client.text.replace(
        "raise NotImplementedError", "return 4"
    )
    assert not running.done()
    client.edit(original.replace("twice", "thrice"))
    assert (await running)["status"] == "cancelled"
    assert (client.updates[-1].state, shown(client)) == ("dismissed", "")


async def test_a_pass_that_an_edit_has_undone_is_not_called_one(connect, doubling):
    doubling.write({"m.py": "def f(x): ...\nK = 2\n"})
    client = await connect("y = x\nz = y\nreturn z * K", streams=True, hold_at="z = y")
    running = client.run()
    await client.ask("toy/held")
    client.edit(client.text.replace("2", "3"))
    client.lsp.protocol.notify("toy/release", {})
    assert (await running)["status"] == "failed"
    assert not any(update.verified for update in client.updates if update.version == client.version)


async def test_keep_searching_goes_on_in_the_same_tree(connect):
    client = await connect("return 4", streams=True, endless=True)
    seen = []
    for command in ("lsr.generate", "lsr.resume"):
        running = client.run(command)
        await eventually(lambda: client.updates and client.updates[-1].candidates > len(seen) + 3)  # noqa: B023
        client.lsp.protocol.notify("lsr/dismiss", {})
        await running
        before = seen
        seen = [node.id for node in (await client.ask("lsr/tree")).nodes]
    assert set(before) < set(seen)


async def test_another_solution_and_rescoring_when_a_test_is_added(connect, doubling):
    client = await connect("return 4 if x < 3 else 10", "return x * 2", streams=True)
    await client.run()
    await client.run("lsr.resume", another=True)
    assert shown(client) == "\n    return x * 2"
    tests = doubling.root / "test_m.py"
    client.open(tests.as_uri(), tests.read_text() + "def test_more(): assert f(7) == 14\n")
    assert (await client.run())["total"] == 3
    assert (shown(client), client.updates[-1].candidates) == ("\n    return x * 2", 2)
    again = await client.run("lsr.resume", another=True)
    assert again["status"] == "passed" and again["message"].startswith("No other solution")
    assert (shown(client), client.updates[-1].verified) == ("\n    return x * 2", True)


async def test_a_result_on_show_goes_stale_at_once_and_is_tested_again(connect, doubling):
    test = "import os\nfrom m import f\ndef test_it(): assert {}\n".format
    doubling.write(
        {
            "test_buffer.py": test("f(1) == 2"),
            "test_disk.py": test("f(3) == 6"),
            "test_data.py": test("f(4) == int(open('k.csv').read())"),
            "test_setting.py": test("f(6) and os.getenv('TZ') != 'Mars'"),
            "k.csv": "8",
            "mars.env": "TZ=Mars",
        }
    )
    client = await connect("return x * 2", streams=True)
    assert (await client.run())["status"] == "passed"
    changes = {
        "5 of 6": lambda: doubling.write({"k.csv": "3"}),
        "4 of 6": lambda: doubling.write({"test_disk.py": test("f(3) == 7")}),
        "3 of 6": lambda: client.open(
            (doubling.root / "test_buffer.py").as_uri(), test("not f(1)")
        ),
        "2 of 6": lambda: client.configure(envFile="mars.env"),
    }
    label = "passes 6 tests"
    for counts, break_a_test in changes.items():
        stale = f"{label} (before the last change)"
        label = f"passes {counts} tests"
        client.updates.clear()
        break_a_test()
        await eventually(lambda: client.updates and client.updates[-1].label == label)  # noqa: B023
        labels = [update.label for update in client.updates]
        assert not any(update.verified for update in client.updates[labels.index(stale) :])


async def test_opening_a_file_or_undoing_an_edit_leaves_a_pass_verified(connect, doubling):
    client = await connect("return x * 2", streams=True, retests=False)
    await client.run()
    client.updates.clear()
    tests = doubling.root / "test_m.py"
    original = client.text
    client.open(tests.as_uri(), tests.read_text())
    for text in (original + "def broken(:", original):
        client.edit(text)
        await eventually(lambda: any(each.version == client.version for each in client.updates))
    # The server may repeat an update, so they are told apart by version and never counted.
    verdicts = {(update.version, update.verified) for update in client.updates}
    assert verdicts - {(1, True)} == {(2, False), (3, True)}


async def test_the_log_has_no_source_unless_asked_and_never_the_key(
    connect, doubling, own_home, monkeypatch
):
    monkeypatch.setenv("LSR_REMOTE_KEY", "made-up-key")
    client = await connect(
        "secret_name = 'made-up-key'\nreturn x * 2 if secret_name else 0", streams=True
    )
    await client.run()
    await client.run(tests=["absent_file.py"])
    log = Path((await client.run("lsr.log"))["logFile"])
    assert "run ended" in log.read_text() and "failure kind=error" in log.read_text()
    assert not re.search("secret_name|test_two|absent_file|my project|made-up", log.read_text())
    (own_home / "config.toml").write_text("log_source = true")
    await client.run()
    assert "secret_name" in log.read_text() and "made-up-key" not in log.read_text()


async def test_the_tree_shows_the_best_path_and_a_node_can_be_taken(connect):
    client = await connect("return 4", "y = x.nope\nreturn y", "y = x\nreturn y * 2", streams=True)
    await client.run()
    nodes = {node.line: node for node in (await client.ask("lsr/tree")).nodes}
    assert (nodes["y = x.nope"].reward, nodes["y = x"].reward) == (0, 1)
    assert [line for line, node in nodes.items() if node.best] == ["", "y = x", "return y * 2"]
    details = await client.ask("lsr/node", id=nodes["return 4"].id, take=True)
    assert (details.program, [test.outcome for test in details.tests]) == (
        "return 4\n",
        ["passed", "failed"],
    )
    assert (shown(client), client.updates[-1].label) == ("\n    return 4", "passes 1 of 2 tests")


async def test_a_draft_is_marked_as_unverified(connect):
    client = await connect("return math.pi", streams=True)
    client.edit("def lonely(): ...\n")
    assert [(await client.run(command))["status"] for command in ("lsr.generate", "lsr.draft")] == [
        "no-tests",
        "unverified",
    ]
    assert (
        client.with_edits(client.updates[-1].edits)
        == "import math\n\n\ndef lonely():\n    return math.pi\n"
    )
    assert "unverified" in client.updates[-1].label


async def test_tests_can_be_listed_and_left_out(connect):
    client = await connect("return x + 2", streams=True)
    tests = (await client.run("lsr.tests"))["tests"]
    assert tests == ["test_m.py::test_two", "test_m.py::test_five"]
    assert (await client.run(exclude=tests[1:]))["status"] == "passed"


async def test_200_interleaved_edits_suggestions_and_cancels(connect):
    client = await connect("return 4", streams=True, suggestion="1", endless=True)
    original = client.text
    rng = random.Random(0)
    texts = {1: original}
    pending = [client.run()]
    padding = 0
    await eventually(lambda: shown(client))
    processes = len(client.process.children(recursive=True))
    for _ in range(200):
        choice = rng.random()
        if choice < 0.6:
            padding = rng.randrange(5)
            client.edit("# é\n" * padding + original)
            texts[client.version] = client.text
        elif choice < 0.9:
            pending.append(asyncio.ensure_future(client.suggest(0, 0)))
        else:
            client.lsp.protocol.notify("lsr/dismiss", {})
            pending.append(client.run(line=padding))
        await client.run("lsr.log")  # The server has then had its turn.
    await eventually(lambda: client.updates[-1].label == "passes 1 of 2 tests")
    await eventually(lambda: len(client.process.children(recursive=True)) <= processes)
    client.lsp.protocol.notify("lsr/dismiss", {})
    await asyncio.gather(*pending)
    for update in (each for each in client.updates if each.edits):
        text = texts[update.version]
        assert client.with_edits(update.edits, text) == text.replace(
            "raise NotImplementedError", "return 4"
        )
    # Of all those texts and proposals, only the last stay in memory.
    async with asyncio.timeout(PATIENCE):
        while tuple(await client.ask("toy/alive")) != (1, 1):
            await asyncio.sleep(0.1)
    assert (await client.run("lsr.check", line=padding))["total"] == 2


async def test_a_retest_that_could_not_run_is_made_once_that_is_mended(connect):
    client = await connect("return x * 2", streams=True)
    await client.run()
    client.configure(python="/no/python")
    log = Path((await client.run("lsr.log"))["logFile"])
    await eventually(lambda: "kind=interpreter" in log.read_text())
    assert not client.updates[-1].verified
    client.configure(python=sys.executable)
    await eventually(lambda: client.updates[-1].verified)


async def test_a_pass_is_not_lent_to_a_namesake(connect, doubling):
    doubling.write({"m.py": "if True:\n    def f(x): ...\nelse:\n    def f(x): ...\n"})
    client = await connect("return x * 2", streams=True)
    assert (await client.run(line=1))["status"] == "passed"
    assert (await client.run(line=3))["status"] != "passed"


async def test_a_body_shows_while_it_is_confirmed_and_has_no_tick_if_time_runs_out(
    connect, doubling
):
    doubling.write({"test_slow.py": "import time\ndef test_slow(): time.sleep(99)"})
    client = await connect("return x * 2", streams=True, confirmTimeout=5)
    result = await client.run()
    waiting = next(update for update in client.updates if "confirming" in update.label)
    assert waiting.edits and not waiting.verified
    assert [each["id"] for each in result["notRun"]] == ["test_slow.py::test_slow"]
    assert result["status"] == "unconfirmed"
    assert not any(update.verified for update in client.updates)


@pytest.mark.parametrize("streams", [True, False])
async def test_an_unconfirmed_body_has_no_tick_and_is_not_applied(doubling, connect, streams):
    doubling.write({"app.py": "from m import f as g", "test_z.py": "import absent, app\napp.g(1)"})
    client = await connect("return x * 2", streams=streams)
    result = await client.run()
    assert (result["status"], result["notRun"][0]["id"]) == ("unconfirmed", "test_z.py")
    assert not (client.applied or any(update.verified for update in client.updates))
