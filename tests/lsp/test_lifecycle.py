"""The real model's process: when it starts, crashes, idles and ends."""

import subprocess
import sys

import pytest

from tests.waiting import eventually, is_alive

UNSOLVABLE = "from m import f\ndef test_it(): assert f(1) is ... and f(1) is not ...\n"


async def test_the_model_loads_on_first_use_and_unloads_when_idle(connect, real_model):
    client = await connect(
        model=str(real_model), suggestions=False, idleUnload=1, suggestionDeadline=60
    )
    client.edit("import math\n\n\ndef circle_area(radius):\n    return math.p")
    assert (await client.suggest(4, 17), client.process.children()) == ([], [])
    client.configure(suggestions=True)
    assert (await client.suggest(4, 17))[0].startswith("i *")
    assert client.models()
    await eventually(lambda: not client.models())


async def test_a_resting_cursor_loads_the_prompt_but_runs_no_tests(connect, real_model):
    client = await connect(model=str(real_model), streams=True)
    client.lsp.protocol.notify(
        "lsr/cursor", {"uri": client.uri, "position": {"line": 1, "character": 0}}
    )
    assert await eventually(client.models) == client.process.children(recursive=True)
    assert (await client.run())["status"] == "passed"


async def test_the_same_model_process_works_on_after_cancels(connect, real_model):
    client = await connect(model=str(real_model), streams=True)
    for _ in range(3):
        client.updates.clear()
        running = client.run()
        await eventually(lambda: any(update.secondsLeft for update in client.updates))
        client.lsp.protocol.notify("lsr/dismiss", {})
        await running
    model = client.models()
    assert (await client.run())["status"] == "passed"
    assert (client.models(), client.said()) == (model, [])


async def test_a_crash_costs_one_message_and_restarts_are_bounded(connect, doubling, real_model):
    doubling.write({"test_m.py": UNSOLVABLE})
    client = await connect(model=str(real_model), streams=True, budget=600)
    running = client.run()
    tried = 0
    killed = set()
    for _ in range(3):
        await eventually(lambda: client.updates and client.updates[-1].candidates > tried)  # noqa: B023
        (model,) = await eventually(lambda: set(client.models()) - killed)
        model.kill()
        killed.add(model)
        await eventually(lambda: running.done() or client.said())
        tried = client.updates[-1].candidates + 1
    assert "process died" in (await running)["message"]
    assert len(client.said()) == 1
    assert (await client.run("lsr.check"))["status"] == "failed"


async def test_the_doctor_loads_no_second_model(connect, doubling, real_model):
    doubling.write({"test_m.py": UNSOLVABLE})
    client = await connect(model=str(real_model), streams=True, budget=600)
    running = client.run()
    await eventually(lambda: client.updates and client.updates[-1].candidates)
    model = client.models()
    assert "in use by a search" in (await client.run("lsr.doctor"))["message"]
    client.lsp.protocol.notify("lsr/dismiss", {})
    await running
    assert "tokens per second" in (await client.run("lsr.doctor"))["message"]
    assert client.models() == model


@pytest.mark.parametrize("victim", ["editor", "server"])
async def test_no_child_outlives_a_killed_editor_or_server(connect, doubling, real_model, victim):
    doubling.write({"test_m.py": UNSOLVABLE})
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        client = await connect(model=str(real_model), streams=True, parent=editor.pid)
        running = client.run()
        await eventually(lambda: client.updates and client.updates[-1].candidates)
        family = [client.process, *client.process.children(recursive=True)]
        assert len(family) > 3
        (editor if victim == "editor" else client.process).kill()
        await eventually(lambda: not any(map(is_alive, family)))
    running.cancel()
