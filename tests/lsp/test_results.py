"""Nothing on show outlives the state that it describes, and no interruption loses finished work."""

from tests.waiting import eventually

STUBS = "def f(x):\n    raise NotImplementedError\n\n\ndef g(x):\n    raise NotImplementedError\n"
TESTS = "from m import f, g\ndef test_f(): assert f(5) == 10\ndef test_g(): assert g(5) == -5\n"
BODIES = {"f": ["return x * 2", "return x + x + 0"], "g": ["return -x", "return 0 - x"]}


def problems(client):
    return [each.message for each in client.lsp.diagnostics.get(client.uri, [])]


async def test_an_edit_and_a_stop_during_a_run_keep_the_finished_body(doubling, connect):
    doubling.write({"m.py": STUBS, "test_m.py": TESTS})
    client = await connect("return x * 2", streams=True, endless=True, budget=600)
    running = client.run("lsr.generateAll")
    await client.until("g", "searching")
    assert client.results["f"].hasBody and client.results["f"].isInAPlan
    client.edit("# mine\n" + STUBS)
    client.lsp.protocol.notify("lsr/stop", {})
    assert (await running)["status"] == "cancelled"
    client.show_results()
    await client.run("lsr.acceptResults", results=[(await client.until("f", "passed")).id])
    client.save_the_last_edit()
    assert client.text == "# mine\n" + STUBS.replace("raise NotImplementedError", "return x * 2", 1)


async def test_results_come_back_after_a_kill_and_are_tested_only_once_they_show(doubling, connect):
    doubling.write({"m.py": STUBS, "test_m.py": TESTS})
    client = await connect("pass", streams=True, answers=BODIES)
    await client.run("lsr.generateAll")
    await client.kill()
    client = await connect(streams=True)  # It has no model.
    await client.until("g", "stale")
    assert not client.process.children()
    client.show_results()
    for name in "fg":
        await client.until(name, "passed")


async def test_another_solution_is_for_the_function_that_it_was_offered_for(doubling, connect):
    doubling.write({"m.py": STUBS, "test_m.py": TESTS})
    client = await connect("pass", streams=True, answers=BODIES)
    first = await client.run()
    await client.run(line=4)
    await client.run("lsr.resume", another=True, result=first["result"])
    assert "x + x" in client.updates[-1].edits[0].newText
    [file] = (await client.run("lsr.changes", results=[client.results["g"].id]))["files"]
    assert "return -x" in file["text"]


async def test_a_body_that_the_user_takes_leaves_the_results(connect, own_home):
    client = await connect("return x * 2", streams=True)
    await client.run()
    client.edit(client.with_edits(client.updates[-1].edits))
    await eventually(lambda: not client.results)
    assert not list((own_home / "reviews").rglob("*.json"))


async def test_a_failed_check_names_its_test_and_goes_once_that_is_corrected(doubling, connect):
    tests = (doubling.root / "test_m.py").read_text()
    doubling.write(
        {"m.py": "def f(x):\n    return x * 2\n", "test_m.py": tests.replace("10", "11")}
    )
    client = await connect()
    assert "It fails test_five: expected 11, got 10" in (await client.run("lsr.check"))["message"]
    seen = []
    doubling.write({"test_m.py": tests})
    await eventually(lambda: seen.extend(problems(client)) or not problems(client))
    assert seen[-1].endswith("(before the last change)")


async def test_a_failing_body_from_the_tree_is_tested_again(doubling, connect):
    client = await connect("return x + 2", "return x * 2", streams=True)
    await client.run()
    [node] = [each for each in (await client.ask("lsr/tree")).nodes if each.line == "return x + 2"]
    await client.ask("lsr/node", id=node.id, take=True)
    doubling.write({"test_m.py": "from m import f\ndef test_two(): assert f(2) == 4\n"})
    await eventually(lambda: client.updates[-1].verified)
    assert "x + 2" in client.updates[-1].edits[0].newText


async def test_the_review_of_a_file_follows_the_users_edits(doubling, connect):
    source = "def f(x):\n    return x * 2\n\n\ndef g(x):\n    return -x\n"
    doubling.write({"m.py": source, "test_m.py": TESTS})
    client = await connect(streams=True)
    client.show_results()
    assert (await client.run("lsr.examplesOfFile"))["status"] == "passed"
    assert all(each.questions and not each.hasBody for each in client.results.values())
    client.edit(source.replace("-x", "x"))
    failed = await client.until("g", "failed")
    assert (failed.failures[0].expected, failed.failures[0].actual) == ("-5", "5")
    assert not failed.hasBody
