"""A server's context is full. tests/e2e checks that a real llama-server says it in these words."""

import itertools
import json
import threading

import pytest

from lsr import LsrError, Settings
from lsr.core.cancel import NEVER
from lsr.core.protocols import Draw, Prefix, Prompt
from lsr.model.remote.model import RemoteModel
from tests.model.local_http import serving
from tests.model.remote.chatting import chat_server, events
from tests.model.support import CONTEXT

pytestmark = pytest.mark.slow
TOO_LONG = [
    "request (256 tokens) exceeds the available context size (256 tokens)",
    "This model's maximum context length is 4096 tokens.",
    "prompt is too long: 9000 tokens > 8192 maximum",
]
RIGHT = "def f(x):\n    return x * 2"
_CROWDED = json.dumps({"error": {"code": 500, "message": "Context size has been exceeded."}})
CROWDED = [(200, {}, f"data: {_CROWDED}\n\n".encode()), (500, {}, _CROWDED.encode())]


def is_the_probe(request):
    return "Implement" not in json.dumps(request)


def with_no_room_for_feedback(words, refused):
    """It writes wrong bodies until it has refused ten prompts."""
    numbers = itertools.count(3)

    def answer(request):
        if is_the_probe(request):
            return "Hello there."
        if "return x +" in json.dumps(request):
            refused.append(request)
            return 400, {}, words.encode()
        return RIGHT if len(refused) >= 10 else f"def f(x):\n    return x + {next(numbers)}"

    return chat_server(answer)


@pytest.mark.parametrize("words", TOO_LONG)
def test_feedback_that_does_not_fit_is_left_out(doubling, words):
    refused = []
    with with_no_room_for_feedback(words, refused) as (url, _):
        result = doubling.search(remote_url=url, budget=600, strategy="reflexion").wait()
    assert (result.status, result.progress.candidates, len(refused)) == ("passed", 11, 10)


def test_a_fix_whose_old_body_does_not_fit_is_written_anew(doubling):
    doubling.write({"m.py": "def f(x):\n    return x + 1\n"})
    refused = [None] * 10
    with with_no_room_for_feedback(TOO_LONG[0], refused) as (url, _):
        assert doubling.search(mode="fix", remote_url=url, budget=600).wait().status == "passed"
    assert len(refused) > 10


@pytest.mark.parametrize("strategy", ["greedy", "beam"])
def test_a_body_that_fills_the_context_is_cut_and_said_to_be(doubling, strategy):
    def answer(request):
        if request.path != "/v1/completions":
            return 404, {}, b""
        if json.loads(request.body)["prompt"].endswith("y = x"):
            return 400, {}, TOO_LONG[0].encode()
        logprobs = {"tokens": [" y = x"], "top_logprobs": [{" y = x": 0}]}
        return 200, {}, events({"text": " y = x", "logprobs": logprobs, "finish_reason": "length"})

    with serving(answer) as url:
        search = doubling.search(remote_url=url, remote_model="m", budget=600, strategy=strategy)
        assert "cut short, because the model's context was full" in search.wait().message


@pytest.mark.parametrize("response", [(400, {}, TOO_LONG[0].encode()), *CROWDED])
def test_a_first_prompt_that_does_not_fit_is_an_error_with_its_remedy(doubling, response):
    with (
        chat_server(lambda each: "Hello there." if is_the_probe(each) else response) as (url, _),
        pytest.raises(LsrError, match=f"{url} .*ontext size.*larger context"),
    ):
        doubling.search(remote_url=url, budget=600).wait()


@pytest.mark.parametrize("crowded", CROWDED)
def test_requests_that_crowd_each_other_out_go_on_in_a_narrower_batch(crowded):
    seeds = []
    all_four = threading.Barrier(4)

    def answer(request):
        if request.path != "/v1/completions":
            return 404, {}, b""
        question = json.loads(request.body)
        if not is_the_probe(question):
            is_new = question["seed"] not in seeds
            seeds.append(question["seed"])
            if is_new:
                all_four.wait(60)
                return crowded
        return 200, {}, events({"text": "\n    pass"})

    with serving(answer) as url:
        model = RemoteModel(Settings(remote_url=url, remote_model="m", batch=4), NEVER)
        start = model.encode(Prompt(CONTEXT))
        waiting = [Prefix(start.tokens, draw=Draw(1, 1, seed)) for seed in range(4)]
        while waiting:
            answers = model.next_tokens(waiting)
            waiting = [each for each, top in zip(waiting, answers, strict=True) if not top]
    assert model.width(1) == 2 and sorted(seeds) == [0, 0, 1, 1, 2, 2, 3, 3]
    model.stop_writing()
    assert model.width(1) == 4
