"""What is particular to a kind of server. tests/e2e runs the real llama-server and Ollama."""

import json
import re

import pytest

from lsr import LsrError, Settings
from lsr.core.cancel import NEVER
from lsr.core.protocols import Prefix, Prompt
from lsr.model.remote.model import RemoteModel
from lsr.session.suggest import Suggester
from tests.model.local_http import serving
from tests.model.support import CONTEXT

pytestmark = pytest.mark.slow


def stream(*texts):
    return "".join(f"data: {json.dumps({'choices': [{'text': text}]})}\n\n" for text in texts)


def server(routes):
    """Each route gives JSON or text for the request's JSON."""
    routes = {"/v1/completions": lambda _: stream("x"), **routes}

    def answer(request):
        route = routes.get(request.path)
        if route is None:
            return 404, {}, b""
        said = route(json.loads(request.body or "{}"))
        return 200, {}, (said if isinstance(said, str) else json.dumps(said)).encode()

    return serving(answer)


def connected(url):
    return RemoteModel(Settings(remote_url=url, remote_model="m"), NEVER)


def rendered(question):
    thought = "" if question["chat_template_kwargs"] == {"enable_thinking": False} else "<think>"
    return "".join(f"[{turn['role']}]{thought}{turn['content']}" for turn in question["messages"])


def test_llama_servers_router_is_told_the_model_and_not_to_think():
    with server({"/apply-template": lambda q: {"prompt": q["model"] + rendered(q)}}) as url:
        model = connected(url)
        (text,) = model.encode(Prompt(CONTEXT)).tokens
        assert text.startswith(b"m[system]You") and b"[assistant]```python\ndef double" in text
        assert not any("template" in each or "leaves" in each for each in model.notices)


def test_vllm_gets_no_second_bos():
    routes = {
        "/tokenize": lambda q: {
            "tokens": [1, *(rendered(q) if "messages" in q else q["prompt"]).encode()]
        },
        "/detokenize": lambda q: {"prompt": bytes(q["tokens"]).decode().replace("\1", "<s>")},
    }
    with server(routes) as url:
        assert connected(url).encode(Prompt(CONTEXT)).tokens[0].startswith(b"[system]")


@pytest.mark.parametrize(
    ("token", "end", "forced"), [(r" ?\w+|\W", b"if x:", b"\n"), (r" ?\w+|\W\n?", b"if x:\n", b"")]
)
def test_a_prompt_stops_where_the_servers_tokens_do(token, end, forced):
    with server(
        {"/tokenize": lambda q: {"tokens": re.findall(token, q.get("content", ""))}}
    ) as url:
        prefix = connected(url).encode(Prompt(CONTEXT, written="    if x:\n"))
    assert prefix.tokens[-1].endswith(end) and prefix.forced == forced


def test_a_server_without_a_template_chats_if_it_can_and_still_suggests():
    with server({}) as url:
        assert "prompts are plain text" in connected(url).notices[-1]
    chat = {"/v1/chat/completions": lambda _: {"choices": [{"message": {"content": "Hi"}}]}}
    with server(chat) as url:
        model = connected(url)
        assert model.only_chats and Suggester().suggest(model, "y = -", 5, NEVER) == "x"
    with server({"/v1/completions": None}) as url, pytest.raises(LsrError, match="404"):
        connected(url)


def tokenizing(token):
    return {"/tokenize": lambda q: {"tokens": re.findall(token, q.get("content", ""))}}


GEMMA = r"\n| {2,}| ?\w+|\W"
QWEN = r" ?\w+|\W\n| +(?= \w)| +|\W"


@pytest.mark.parametrize(
    ("token", "before", "text", "forced"),
    [
        (QWEN, "return ", b"return", b" "),
        (QWEN, "return wid", b"return", b" wid"),
        (QWEN, "if x:\n    ", b"if x:\n   ", b" "),
        (GEMMA, "if x:\n    ", b"if x:\n    ", b""),
        (GEMMA, "if x:\n    re", b"if x:\n    ", b"re"),
    ],
)
def test_a_suggestion_starts_where_a_token_does(token, before, text, forced):
    with server(tokenizing(token)) as url:
        assert connected(url).encode_cursor(before, "") == Prefix((text,), forced)


def test_gemma_is_given_its_whole_indentation():
    with server(tokenizing(GEMMA)) as url:
        prefix = connected(url).encode(Prompt(CONTEXT))
    assert prefix.tokens[0].endswith(b":\n    ") and not prefix.forced


@pytest.mark.parametrize(("routes", "penalty"), [(tokenizing(QWEN), 1), ({}, None)])
def test_penalties_are_turned_off_where_a_server_knows_them(routes, penalty):
    asked = []
    with server({**routes, "/v1/completions": lambda q: asked.append(q) or stream("x")}) as url:
        Suggester().suggest(connected(url), "y = -", 5, NEVER)
    assert asked[-1].get("repeat_penalty") == asked[-1].get("repetition_penalty") == penalty


@pytest.mark.parametrize("is_drafted", [False, True])
def test_probabilities_for_the_first_token_alone_do_not_count(is_drafted):
    tops = [{"a": -1, "b": -2}, {} if is_drafted else {"a": -1, "b": -2}]
    logprobs = {"tokens": ["a", "a"], "top_logprobs": tops}
    routes = {"/v1/completions": lambda _: {"choices": [{"text": "aa", "logprobs": logprobs}]}}
    with server(routes) as url:
        assert connected(url).gives_probabilities != is_drafted


@pytest.mark.parametrize(
    ("offered", "chosen", "used", "is_named"),
    [("a b", "", "a", True), ("a", "", "a", False), ("a b", "ollama:b", "b", False)],
)
def test_a_model_that_the_user_has_not_chosen_is_named(offered, chosen, used, is_named):
    asked = set()

    def generate(question):
        asked.add(question["model"])
        return {"response": "x"}

    routes = {
        "/": lambda _: "Ollama is running",
        "/v1/models": lambda _: {"data": [{"id": name} for name in offered.split()]},
        "/api/generate": generate,
    }
    with server(routes) as url:
        model = RemoteModel(Settings(remote_url=url, remote_model=chosen), NEVER)
        assert ("its first, a, is used" in " ".join(model.notices)) == is_named
    assert asked == {used}


def test_a_cloud_model_behind_a_local_ollama_takes_code_off_the_machine():
    routes = {
        "/": lambda _: "Ollama is running",
        "/api/generate": lambda _: {"response": "x"},
        "/api/show": lambda _: {"remote_host": "https://example.org"},
    }
    with server(routes) as url:
        assert "leaves this machine" in connected(url).notices[0]


def test_ollama_gets_the_raw_prompt_and_none_of_a_models_own_penalties():
    asked = []

    def generate(question):
        asked.append(question)
        return {"response": "1"}

    routes = {"/": lambda _: "Ollama is running", "/api/generate": generate}
    with server(routes) as url:
        assert Suggester().suggest(connected(url), "x = ", 4, NEVER) == "1"
    options = asked[-1]["options"]
    assert asked[-1]["raw"] and (options["repeat_penalty"], options["presence_penalty"]) == (1, 0)
    assert options["draft_num_predict"] == 0


@pytest.mark.parametrize(
    "texts", [["1", "<|im_end|>"], ["1<|endoftext|>x"], ["1", "<\uff5cend\u2581of\uff5c>"]]
)
def test_a_control_token_sent_as_text_is_not_suggested(texts):
    with server({"/v1/completions": lambda _: stream(*texts)}) as url:
        assert Suggester().suggest(connected(url), "x = ", 4, NEVER) == "1"


def test_a_template_that_goes_missing_is_not_replaced_silently():
    answers = iter([rendered, rendered, *[lambda _: ""] * 2])
    with server({"/apply-template": lambda q: {"prompt": next(answers)(q)}}) as url:
        model = connected(url)
        with pytest.raises(LsrError, match="chat template"):
            model.encode(Prompt(CONTEXT))
