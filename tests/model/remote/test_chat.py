"""A search on a server that only chats."""

import json

import pytest

from lsr import LsrError, Settings
from lsr.core.cancel import NEVER
from lsr.core.protocols import Draw, Prefix, Prompt
from lsr.model.remote.model import RemoteModel
from tests.model.remote.chatting import chat_server, events, streamed
from tests.model.support import CONTEXT

pytestmark = pytest.mark.slow


def reply(body):
    return f"Here:\n```python\ndef f(x):\n    {body}\n```\nDone."


def words_of(request):
    return " ".join(turn["content"] for turn in request["messages"])


def test_feedback_mends_a_reply_and_its_lines_hang_in_the_tree(doubling):
    def answer(request):
        was_told = "That is wrong" in words_of(request) and "x + 2" in words_of(request)
        return reply("y = x\n    return x + y" if was_told else "return x + 2")

    with chat_server(answer) as (url, requests):
        search = doubling.search(remote_url=url, budget=60)
        assert search.wait().status == "passed"
        search.resume().wait()
    lines = {each.line.strip() for each in search.tree()}
    assert lines >= {"return x + 2", "y = x", "return x + y"}
    assert len([each for each in doubling.notices if "only chats" in each]) == 1
    assert "def f(x):" in words_of(requests[1]) and requests[1]["temperature"] == 0
    assert not any("max_tokens" in each or "chat_template_kwargs" in each for each in requests)


def test_a_later_version_in_one_reply_is_tested_too(doubling):
    with chat_server(lambda _: reply("return x") + "\nOops.\n" + reply("return 2 * x")) as (url, _):
        assert doubling.search(remote_url=url).wait().status == "passed"


def test_a_fix_shows_the_old_body_and_keeps_its_comment(doubling):
    doubling.write(
        {"m.py": 'def f(x):\n    """Twice x."""\n    y = x  # Mine.\n    return y + 2\n'}
    )

    def answer(request):
        return reply("y = x\n    return y * 2" if "y + 2" in words_of(request) else "return 0")

    with chat_server(answer) as (url, _):
        result = doubling.search(remote_url=url, mode="fix").wait()
    assert result.progress.program.body == "y = x  # Mine.\nreturn y * 2\n"


def test_a_thinking_model_is_sampled_by_its_server_and_its_thought_costs_tokens(doubling):
    with chat_server(lambda _: streamed(reply("return x * 2"), "hm " * 500)) as (url, requests):
        result = doubling.search(remote_url=url).wait()
    assert result.status == "passed" and result.progress.tokens > 500
    assert "temperature" not in requests[-1] and "thinks" in " ".join(doubling.notices)


def test_a_server_that_refuses_sampling_options_gets_none(doubling):
    def answer(request):
        return (400, {}, b"No seed.") if "seed" in request else reply("return x * 2")

    with chat_server(answer) as (url, _):
        assert doubling.search(remote_url=url).wait().status == "passed"


def test_replies_without_code_are_not_called_failing_bodies(doubling):
    with chat_server(lambda _: "I will not\x1b[2J do that.") as (url, _):
        result = doubling.search(remote_url=url, tokens=20, batch=1).wait()
        with pytest.raises(LsrError, match=f"{url} gave 8 replies in a row without a body"):
            doubling.search(remote_url=url).wait()
    assert "no body for f" in result.message and "do that" in result.message
    assert "\x1b" not in result.message and not result.progress.candidates


def test_replies_without_code_name_the_server_while_rivals_are_sought(doubling):
    replies = iter(["Hello there.", reply("return x * 2")])
    with chat_server(lambda _: next(replies, "No.")) as (url, _):
        search = doubling.search(remote_url=url, batch=1)
        assert search.wait().status == "passed"
        with pytest.raises(LsrError, match=f"{url} gave 8 replies in a row without a body"):
            search.seek_rivals()
    assert "x * 2" in search.diff()


@pytest.mark.parametrize("strategy", ["greedy", "best-of-n", "reflexion"])
def test_no_strategy_tests_a_reply_without_code(doubling, strategy):
    with chat_server(lambda _: "I will not do that.") as (url, _):
        result = doubling.search(remote_url=url, tokens=20, batch=1, strategy=strategy).wait()
    assert "no body for f" in result.message and not result.progress.candidates


def test_a_reply_that_the_server_cuts_says_so(doubling):
    cut = streamed("```python\ndef f(x):\n    y = x\n", finish="length")
    with chat_server(lambda _: cut) as (url, _):
        assert "server ended the reply" in doubling.search(remote_url=url, tokens=99).wait().message


def test_a_reply_that_was_dropped_begins_again():
    with chat_server(lambda _: "one two") as (url, requests):
        model = RemoteModel(Settings(remote_url=url), NEVER)
        (start,) = model.encode(Prompt(CONTEXT)).tokens
        halfway = Prefix((start, b"\0one"), draw=Draw(0, 1, 0))
        while not (top := model.next_tokens([halfway])[0]):
            pass
    assert top[0][0].piece.startswith(b"\0one") and "one" not in words_of(requests[-1]).split()[-1]


def test_what_a_chat_cannot_do_is_refused_or_left_out(doubling):
    with chat_server(lambda _: reply("return x * 2")) as (url, _):
        words = ["generate", "m.py::f", "--remote-url", url, "--strategy"]
        assert "given line" in doubling.cli(*words, "lsr-paper")[1]["message"]
        assert doubling.cli(*words, "reflexion")[1]["status"] == "passed"
        draft = doubling.search(remote_url=url, mode="draft").wait()
    assert draft.progress.program.body == "return x * 2\n"


BEGUN = events({"delta": {"content": "def f(x):\n    return x"}})


@pytest.mark.parametrize(
    ("response", "words"),
    [
        ((200, {}, BEGUN.removesuffix(b"data: [DONE]\n\n")), "broke off"),
        (streamed("def f(x):\n    return x", finish="error"), "broke off"),
        ((200, {}, b"<html>Log in</html>"), "no reply"),
        (streamed("", "hm hm", finish="length"), "raise its limit"),
    ],
)
def test_a_server_that_gives_no_whole_reply_is_an_error(doubling, response, words):
    with chat_server(lambda _: response) as (url, _):
        status, result = doubling.cli("generate", "m.py::f", "--remote-url", url)
    assert (status, result["candidates"]) == (2, 0) and words in result["message"]


RIGHT = reply("return x * 2") + "\u2028"
WHOLE = {"choices": [{"message": {"content": RIGHT}}]}
IN_PARTS = [{"type": "thinking", "thinking": []}, {"type": "text", "text": RIGHT}]


@pytest.mark.parametrize(
    "sent",
    [
        json.dumps(WHOLE, indent=2).encode(),
        f"data: {json.dumps(WHOLE, ensure_ascii=False)}\r\n\r\ndata: [DONE]".encode(),
        b': hello\n\ndata: {"usage": {}}\n\n' + events({"delta": {"content": IN_PARTS}}),
    ],
)
def test_other_layouts_of_a_reply(doubling, sent):
    with chat_server(lambda _: (200, {}, sent)) as (url, _):
        assert doubling.search(remote_url=url, budget=1e10).wait().status == "passed"
