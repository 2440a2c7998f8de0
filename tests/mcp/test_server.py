"""`lsr mcp` as a process, with the official client."""

import asyncio
import contextlib
import json
import os
import re
import sys
import threading

import mcp
import pytest

from tests import library
from tests.model.remote.chatting import chat_server


@contextlib.asynccontextmanager
async def agent(folder, *flags):
    words = ["-m", "lsr", "mcp", "--python", sys.executable, *flags]
    server = mcp.StdioServerParameters(
        command=sys.executable, args=words, cwd=folder, env=dict(os.environ)
    )
    async with mcp.Client(server) as client:

        async def call(tool, progress=None, **arguments):
            result = await client.call_tool(tool, arguments, progress_callback=progress)
            assert json.loads(result.content[0].text) == result.structured_content
            assert result.is_error == (result.structured_content["status"] == "error")
            return result.structured_content

        call.client = client
        yield call


def from_the_library(request):
    asked = re.search("Implement `(.*?)`", request["messages"][0]["content"])
    if not asked:
        return "Hello there."
    return f"```python\n{library.ANSWERS[asked[1]][0]}\n```"


async def test_an_agent_takes_a_red_package_to_green(project):
    library.copy_to(project.root)
    before = project.snapshot()
    heard = []
    has_heard = threading.Event()

    async def progress(seconds, _total, message):
        heard.append((seconds, message))
        if "parse_book" in message:
            has_heard.set()

    def answer(request):
        if "Implement `parse_book`" in request["messages"][0]["content"]:
            has_heard.wait(60)  # Progress is only sampled, so a quick search could go unheard.
        return from_the_library(request)

    with chat_server(answer) as (url, _):
        async with agent(project.root, "--remote-url", url) as call:
            tools = (await call.client.list_tools()).tools
            assert [tool.name for tool in tools] == ["status", "check", "generate"]
            assert len((await call("status"))["stubs"]) == len(library.ANSWERS)

            target = "library/books.py::Book.is_long"
            wrong = await call("check", target=target, body="return self.pages < 5", write=True)
            assert (wrong["status"], wrong["written"]) == ("failed", False)
            assert {test["outcome"] for test in wrong["tests"]} == {"failed"}
            unasked = await call("generate", target=target)
            assert unasked["status"] == "passed" and "only chats" in unasked["message"]
            assert project.snapshot() == before

            own = await call("check", target=target, body=unasked["body"], write=True)
            assert own["written"] and own["examples"] and not own["tests"] and own["passed"]
            rest = await call("generate", progress, target=".", write=True)
            assert (rest["status"], rest["written"]) == ("passed", True)
            assert (await call("status"))["stubs"] == []
    assert library.is_green(project.root)
    assert heard == sorted(heard) and has_heard.is_set()


async def test_results_have_the_terminals_fields_and_stay_short(doubling):
    many = "@pytest.mark.parametrize('x', range(200))\ndef test_it(x): assert f(x) == 2 * x"
    doubling.write({"test_m.py": f"import pytest\nfrom m import f\n{many}"})
    async with agent(doubling.root) as call:
        result = await call("check", target="m.py::f", body="return 2 * x if x < 90 else 0")
        several = await call("check", target="m.py")
    assert result.keys() == doubling.try_body("return x").keys() and "functions" in several
    assert (result["passed"], result["total"]) == (90, 200) and len(json.dumps(result)) < 3000
    assert (result["tests"][0]["expected"], result["tests"][0]["actual"]) == ("180", "0")


async def test_it_stays_inside_its_folder_and_survives_bad_calls(doubling):
    doubling.write({"inner/keep.txt": ""})
    (doubling.root / "inner/link.py").symlink_to(doubling.root / "m.py")
    before = doubling.snapshot()
    async with agent(doubling.root / "inner") as call:
        for target in ("../m.py::f", "link.py::f", f"{doubling.root}/m.py:1", "../none.py::f"):
            result = await call("check", target=target, body="return x * 2", write=True)
            assert "is outside" in result["message"], target
        assert "is outside" in (await call("status", target=".."))["message"]
        assert "is outside" in (await call("generate", target="..", write=True))["message"]
        assert (await call("status"))["stubs"] == []
        assert "null" in (await call("check", target="a\0.py"))["message"]
        assert "`budget` must" in (await call("generate", target=".", budget=-1))["message"]
        assert "`body`" in (await call("check", target=".", write=True))["message"]
    assert doubling.snapshot() == before


async def test_a_test_inside_cannot_have_a_file_outside_written(doubling):
    doubling.write({"inner/test_in.py": "from m import f\ndef test_it(): assert f(4) == 8"})
    doubling.write({"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]'})
    before = doubling.snapshot()
    with chat_server(lambda _: "def f(x):\n    return x * 2") as (url, requests):
        async with agent(doubling.root / "inner", "--remote-url", url) as call:
            result = await call("generate", target="test_in.py::test_it", write=True)
    assert "is outside" in result["message"] and doubling.snapshot() == before
    assert "twice" not in str(requests)


async def test_a_body_that_needs_a_stub_outside_costs_no_other_body(doubling):
    stub = '(x):\n    """More."""\n    raise NotImplementedError\n'
    tests = "def test_a(): assert a(1) == 2 and a(5) == 6\ndef test_b(): assert b(3) == 7\n"
    doubling.write(
        {
            "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = [".", "inner"]',
            "inner/i.py": f"from m import f\ndef a{stub}def b{stub}",
            "inner/test_i.py": f"from i import a, b\n{tests}",
        }
    )
    reply = "def a(x):\n    return x + 1\ndef b(x):\n    return f(x) + 1\n"
    with chat_server(lambda _: reply) as (url, requests):
        async with agent(doubling.root / "inner", "--remote-url", url, "--tokens", "200") as call:
            result = await call("generate", target="test_i.py")
    assert [each["status"] for each in result["functions"]] == ["passed", "failed"]
    assert "Implement `f`" not in str(requests)


async def test_a_long_list_of_stubs_begins_with_those_that_can_be_tested(doubling):
    stubs = (f'def g{n}():\n    """G."""\n    raise NotImplementedError\n' for n in range(60))
    doubling.write({"a.py": "".join(stubs)})
    async with agent(doubling.root) as call:
        result = await call("status")
    assert (len(result["stubs"]), result["left_out"]) == (50, 11)
    assert result["stubs"][0]["target"] == "m.py::f" and "61 stubs" in result["message"]


@pytest.mark.parametrize("target", ["m.py::f", "m.py"])
async def test_a_cancel_frees_the_model_and_writes_nothing(doubling, target):
    asked = threading.Event()
    release = threading.Event()

    def answer(request):
        if "Implement" in request["messages"][0]["content"] and not asked.is_set():
            asked.set()
            release.wait(600)
        return "def f(x):\n    return x * 2"

    before = doubling.snapshot()
    with chat_server(answer) as (url, _):
        async with agent(doubling.root, "--remote-url", url, "--budget", "600") as call:
            search = asyncio.create_task(call("generate", target=target, write=True))
            await asyncio.to_thread(asked.wait, 120)
            beside = await call("check", target="m.py::f", body="return x")
            search.cancel()
            after = await call("generate", target=target)
        release.set()
    assert (beside["status"], after["status"]) == ("failed", "passed")
    assert doubling.snapshot() == before
