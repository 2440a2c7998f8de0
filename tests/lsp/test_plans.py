from lsprotocol import types

from tests.waiting import eventually

TWO = "def f(x):\n    pass\n\n\ndef g(x):\n    pass\n"
TESTS = "from m import f, g\ndef test_f(): assert f(5) == 10\ndef test_g(): assert g(f(5)) == 20\n"


async def titles(client, uri, line):
    at = types.Range(types.Position(line, 0), types.Position(line, 0))
    params = types.CodeActionParams(
        types.TextDocumentIdentifier(uri), at, types.CodeActionContext([])
    )
    return [each.title for each in await client.lsp.text_document_code_action_async(params)]


async def test_a_plain_client_gets_all_stubs_as_one_edit(doubling, connect):
    doubling.write({"m.py": TWO, "test_m.py": TESTS})
    client = await connect("return x * 2")
    assert "Generate all stubs" in await titles(client, client.uri, 0)
    assert (await client.run("lsr.generateAll"))["status"] == "passed"
    (edit,) = client.applied
    assert client.with_edits(edit.changes[client.uri][::-1]) == TWO.replace("pass", "return x * 2")


async def test_bodies_are_tested_again_before_they_are_applied(doubling, connect):
    doubling.write({"m.py": TWO, "test_m.py": TESTS})
    client = await connect("return x * 2", streams=True)
    result = await client.run("lsr.generateAll", uri=doubling.root.as_uri())
    assert result["files"] == [
        {"uri": client.uri, "text": TWO.replace("pass", "return x * 2"), "isNew": False}
    ]
    doubling.write({"test_m.py": TESTS.replace("10", "11").replace("20", "21")})
    assert (await client.run("lsr.apply"))["status"] == "failed" and not client.applied
    doubling.write({"test_m.py": TESTS})
    client.edit("# mine\n" + TWO)
    assert (await client.run("lsr.apply"))["status"] == "ok"
    client.save_the_last_edit()
    assert client.text == "# mine\n" + TWO.replace("pass", "return x * 2") and not client.results


async def test_each_command_does_only_its_own_work(doubling, connect):
    doubling.write(
        {"m.py": TWO + "\n\ndef untested(x):\n    raise NotImplementedError\n", "test_m.py": TESTS}
    )
    client = await connect("return x * 2", streams=True)
    in_tests = await client.run("lsr.generateAll", uri=(doubling.root / "test_m.py").as_uri())
    assert in_tests["status"] == "error" and "holds tests" in in_tests["message"]
    whole = await client.run("lsr.makePass", uri=doubling.root.as_uri(), position=None)
    assert whole["status"] == "passed" and set(client.results) == {"f", "g"}


async def test_a_mistyped_name_is_not_created(doubling, connect):
    text = "from m import parse_book\ndef test_it():\n    assert parse_bok('a')\n"
    doubling.write({"m.py": "def parse_book(text):\n    return text\n", "test_m.py": text})
    client = await connect("return text", streams=True)
    for command in ("lsr.create", "lsr.makePass"):
        result = await client.run(command, 2, uri=(doubling.root / "test_m.py").as_uri())
        assert "did you mean parse_book?" in result["message"] and not client.results


async def test_actions_in_a_test_create_the_function_or_make_it_pass(doubling, connect):
    text = "import m\ndef test_new():\n    assert m.triple(2) == 6\n"
    uri = (doubling.write({"test_new.py": text}).root / "test_new.py").as_uri()
    client = await connect("return number * 3")
    client.open(uri, text)
    assert await titles(client, uri, 2) == ["Create triple with LSR", "Make this test pass"]
    for command in ("lsr.create", "lsr.makePass"):
        assert (await client.run(command, 2, uri=uri))["status"] == "passed"
        edited = client.with_edits(client.applied.pop().changes[client.uri])
        assert edited.endswith("def triple(number):\n    return number * 3\n")
    assert (await client.run("lsr.makePass"))["status"] == "error"


async def test_another_search_ends_a_plan(doubling, connect):
    doubling.write({"m.py": TWO, "test_m.py": TESTS.replace("20", "'never'")})
    client = await connect("return x * 2", streams=True, endless=True, budget=600)
    plan = client.run("lsr.generateAll")
    reports = client.lsp.progress_reports
    await eventually(
        lambda: any(each.kind == "report" for bar in [*reports.values()] for each in bar)
    )
    assert (await client.run())["status"] == "passed" and (await plan)["status"] == "cancelled"


async def test_a_choice_of_fixes_applies_nothing_until_one_is_taken(doubling, connect):
    code = "def g(x):\n    return (x)\n\n\ndef f(x):\n    return g(x)\n"
    uri = (doubling.write({"m.py": code}).root / "test_m.py").as_uri()
    # The model likes the old bodies as well as the new one.
    client = await connect("return g(x)", "return (x)", "return x * 2")
    result = await client.run("lsr.makePass", uri=uri, position=None)
    assert (result["status"], client.applied) == ("unconfirmed", [])
    target = next(each["target"] for each in result["choices"] if each["target"].endswith("::g"))
    assert (await client.run("lsr.choose", target=target))["status"] == "passed"
    (edit,) = client.applied
    assert client.with_edits(edit.changes[client.uri]) == code.replace(" (x)", " x * 2")
