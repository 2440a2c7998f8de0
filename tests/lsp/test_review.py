import itertools

from lsprotocol import types

from tests.waiting import eventually

ONE_TEST = "from m import f\n\n\ndef test_two():\n    assert f(2) == 4\n"
BODIES = "return x + 2", "return x * 2"


def latest(client, holds):
    return eventually(lambda: client.updates and holds(client.updates[-1]))


async def test_examples_rivals_an_answer_and_its_test(doubling, connect):
    doubling.write({"test_m.py": ONE_TEST})
    client = await connect(*BODIES, streams=True)
    await client.run()
    assert not next(each for each in client.updates if each.verified).examples
    await latest(client, lambda update: any(each.others for each in update.examples))
    rows = [[each.example.call for each in update.questions] for update in client.updates]
    assert all(later[: len(earlier)] == earlier for earlier, later in itertools.pairwise(rows))
    first = next(each for each in client.updates[-1].examples if each.others)
    refused = await client.run("lsr.answer", call=first.call, answer="wrong", value="no idea")
    assert refused["code"] == "bad-answer" and client.updates[-1].verified
    result = await client.run("lsr.answer", call=first.call, answer="wrong", value=first.others[0])
    last = client.updates[-1]
    assert (result["total"], last.answers, client.applied) == (2, 1, [])
    assert not any("last edit" in update.label for update in client.updates)
    client.edit(client.with_edits(last.edits))
    assert "x * 2" in client.text and (await client.run("lsr.saveAnswers"))["status"] == "ok"
    ((uri, edits),) = client.applied[0].changes.items()
    assert (
        uri.endswith("test_m.py")
        and f"assert {first.call} == {first.others[0]}" in edits[0].new_text
    )


async def test_a_plain_client_answers_through_a_code_action_and_messages(doubling, connect):
    doubling.write({"test_m.py": ONE_TEST})
    client = await connect(*BODIES)
    replies = iter(["Wrong", "Anything but this"])

    @client.lsp.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
    def _(params):
        reply = next(replies)
        return next(each for each in params.actions if each.title == reply)

    assert "The tests leave open: f(" in (await client.run())["message"]
    client.edit(client.with_edits(client.applied[0].changes[client.uri]))
    here = types.Range(types.Position(0, 0), types.Position(0, 0))
    params = types.CodeActionParams(
        types.TextDocumentIdentifier(client.uri), here, types.CodeActionContext([])
    )
    actions = await client.lsp.text_document_code_action_async(params)
    question = next(each for each in actions if each.command == "lsr.answer")
    assert (await client.run("lsr.answer", **question.arguments[0]))["status"] == "passed"
    changes = client.applied[1].changes
    assert "x * 2" in client.with_edits(changes.pop(client.uri))
    assert " != " in changes.popitem()[1][0].new_text


async def test_the_examples_of_a_persons_body_need_no_model(doubling, connect):
    doubling.write({"m.py": "def f(x):\n    return x * 2\n"})
    client = await connect(streams=True)
    first = (await client.run("lsr.examples"))["examples"][0]["call"]
    assert (client.updates[-1].state, client.updates[-1].edits) == ("finished", [])
    result = await client.run("lsr.answer", call=first, answer="wrong", value="-1")
    assert result["status"] == "no-model" and client.updates[-1].answers == 1
    assert (await client.run("lsr.saveAnswers"))["files"] and len(client.applied) == 1


async def test_a_result_survives_the_closing_of_its_document(connect):
    client = await connect("return x * 2", streams=True)
    await client.run()
    closed = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(client.uri))
    client.lsp.text_document_did_close(closed)
    await latest(client, lambda update: not update.edits)
    client.open(client.uri, client.text)
    await latest(client, lambda update: update.edits and update.verified)


async def test_two_functions_of_a_file_keep_their_problems(doubling, connect):
    test = "from m import *\ndef test_f(): assert f()\ndef test_g(): assert g()\n"
    doubling.write({"m.py": "def f():\n    return 0\ndef g():\n    return 0\n", "test_m.py": test})
    client = await connect(streams=True)
    for line in (0, 2):
        await client.run("lsr.check", line)
    assert [each.range.start.line for each in client.lsp.diagnostics[client.uri]] == [0, 2]
