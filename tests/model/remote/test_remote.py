"""Failures that a real server cannot be made to produce; tests/e2e uses a real one."""

import contextlib
import json
import re
import threading

import pytest

from lsr import LsrError, Settings
from lsr.core.cancel import NEVER
from lsr.core.protocols import Prefix
from lsr.model.remote.client import ATTEMPTS, RemoteClient
from lsr.model.remote.model import RemoteModel
from tests.model.local_http import serving
from tests.model.remote.chatting import chat_server
from tests.toy import ToyModel

pytestmark = pytest.mark.slow
KEY = "not-a-real-key"


@pytest.fixture(autouse=True)
def key_and_short_pauses(monkeypatch):
    monkeypatch.setenv("LSR_REMOTE_KEY", KEY)
    monkeypatch.setattr(RemoteClient, "first_pause", 0.01)


@contextlib.contextmanager
def sampling_server(statuses, to_logprobs=400):
    """It fails with each status, and then writes the right body. Yields its URL and requests."""
    requests = []

    def answer(request):
        if request.path == "/v1/models":
            return 200, {}, b'{"data": [{"id": "m"}]}'
        if request.path != "/v1/completions":
            return 404, {}, b""
        if "logprobs" in json.loads(request.body):
            return to_logprobs, {}, b"logprobs are not supported"
        requests.append(request)
        if statuses:
            return statuses.pop(0), {"Retry-After": 0}, f"bad day for {KEY}".encode()
        texts = ["\n    return", " x * 2\n", "```"]
        events = [json.dumps({"choices": [{"text": text}]}) for text in texts]
        return 200, {}, "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()

    with serving(answer) as url:
        yield f"{url}/v1", requests


def test_busy_answers_are_retried(doubling):
    with sampling_server([429, 503]) as (url, requests):
        _, result = doubling.cli("generate", "m.py::f", "--remote-url", url)
    assert (result["status"], len(requests)) == ("passed", 4)  # The probe takes three.
    assert requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert json.loads(requests[-1].body)["prompt"].endswith("def f(x):")


@pytest.mark.parametrize(
    ("status", "tries", "words"),
    [(500, ATTEMPTS, "gave up"), (400, 1, "400"), (401, 1, "LSR_REMOTE_KEY")],
)
def test_failures_end_in_one_message_without_the_key(status, tries, words):
    with (
        sampling_server([status] * 20) as (url, requests),
        pytest.raises(LsrError, match=words) as raised,
    ):
        RemoteModel(Settings(remote_url=url), NEVER)
    assert len(requests) == tries and KEY not in str(raised.value)


def test_a_server_that_breaks_down_over_log_probabilities_is_sampled():
    with sampling_server([], to_logprobs=500) as (url, _):
        model = RemoteModel(Settings(remote_url=url), NEVER)
    assert model.can_draw and not model.gives_probabilities


def test_a_silent_server_can_be_cancelled_and_is_not_awaited_past_the_budget(doubling):
    release = threading.Event()

    def answer(request):
        if request.path == "/v1/completions":
            if search.target.settings.budget > 1:
                search.cancel()
            release.wait(60)
        return 404, {}, b""

    with serving(answer) as url:
        search = doubling.search(remote_url=url, remote_model="m", budget=600)
        assert search.wait().status == "cancelled"
        search = doubling.search(remote_url=url, remote_model="m", budget=1)
        with pytest.raises(LsrError, match="gave no token in 1 s"):
            search.wait()
        release.set()


def test_a_strategy_that_needs_probabilities_says_so(doubling):
    with sampling_server([]) as (url, _):
        _, result = doubling.cli("generate", "m.py::f", "--remote-url", url, "--strategy", "pg-td")
    assert "probabilities" in result["message"]


def serve_toy(model, layout, requests):
    """Greedy completions with log-probabilities, laid out as llama-server's or as vLLM's."""

    def choice(top):
        rivals = {token.piece.decode(): logit for token, logit in top}
        text = next(iter(rivals))
        listed = [{"token": token, "logprob": logit} for token, logit in rivals.items()]
        logprobs = {
            "llama-server": {"content": [{"token": text, "top_logprobs": listed}]},
            "vLLM": {"tokens": [text], "top_logprobs": [rivals]},
        }
        return {"choices": [{"text": text, "logprobs": logprobs[layout]}]}

    def answer(request):
        if request.path != "/v1/completions":
            return 404, {}, b""
        body = json.loads(request.body)
        requests.append(body)
        prefix = (b"    |False", body["prompt"].rpartition("def f(x):\n")[2].encode())
        events = []
        while len(events) < body["max_tokens"]:
            (top,) = model.next_tokens([Prefix(prefix)])
            events.append(json.dumps(choice(top)))
            chosen, _ = top[0]
            prefix += (chosen.piece,)
            if not chosen.piece:
                break
        return 200, {}, "".join(f"data: {event}\n\n" for event in events).encode()

    return serving(answer)


def test_a_server_with_log_probabilities_runs_the_same_search(doubling, model):
    bodies = ["y = x + 1\nreturn y", "y = x + 2\nreturn y", "y = x + x\nreturn y"]
    found = []
    for layout in ("llama-server", "vLLM"):
        requests = []
        with serve_toy(ToyModel(bodies), layout, requests) as url:
            remote = doubling.search(remote_url=url, remote_model="m", batch=1)
            assert remote.wait().status == "passed", layout
        assert {request["temperature"] for request in requests} == {0}
        found.append(remote.bodies)
    model(*bodies, width=1)
    local = doubling.search(batch=1)
    assert local.wait().status == "passed"
    assert found[0] == found[1] and sorted(found[0]) == sorted(local.bodies)


@pytest.mark.parametrize("target", ["m.py::f", "m.py"])
def test_a_server_that_fails_midway_leaves_the_best_body(doubling, target):
    completions = []

    def answer(request):
        if request.path != "/v1/completions":
            return 404, {}, b""
        completions.append("Implement" in json.loads(request.body)["prompt"])
        if sum(completions) > 1:
            return 400, {}, b"No more."
        event = {"choices": [{"text": "\n    return x + 2\n```"}]}
        return 200, {}, f"data: {json.dumps(event)}\n\n".encode()

    with serving(answer) as url:
        words = ["--remote-url", url, "--remote-model", "m", "--write"]
        status, result = doubling.cli("generate", target, *words)
    (result,) = result.get("functions", [result])
    assert status and (result["body"], result["written"]) == ("return x + 2\n", False)
    assert "400" in result["message"]


def test_a_server_is_awaited_while_it_loads(doubling):
    loading = iter(range(3 * ATTEMPTS))

    def answer(_):
        is_loading = next(loading, None) is not None
        return (503, {}, b"Loading model") if is_loading else "def f(x):\n    return x * 2"

    with chat_server(answer) as (url, _):
        assert doubling.search(remote_url=url).wait().status == "passed"
    with (
        chat_server(lambda _: (503, {}, b"Loading model")) as (url, _),
        pytest.raises(LsrError, match=f"{url} gave no token .* Loading model"),
    ):
        doubling.search(remote_url=url, budget=1).wait()


def test_a_server_that_falls_silent_is_to_blame_for_a_search_without_a_pass(doubling):
    release = threading.Event()

    def answer(request):
        if "Implement" in request["messages"][0]["content"]:
            release.wait(60)
        return "Hello there."

    with chat_server(answer) as (url, _):
        status, result = doubling.cli("generate", "m.py::f", "--remote-url", url, "--budget", "5")
        release.set()
    assert status == 2 and f"{url} gave no token" in result["message"]


def test_a_server_that_is_lost_in_a_plan_is_an_error_that_keeps_the_passes(project):
    stubs = "".join(f'def {name}(x):\n    """Twice x."""\n    ...\n' for name in "fgh")
    tests = "".join(
        f"def test_{name}(): assert m.{name}(2) + m.{name}(5) == 14\n" for name in "fgh"
    )
    project.write({"m.py": stubs, "test_m.py": f"import m\n{tests}"})
    refused = []

    def answer(request):
        if re.search("Implement `[gh]`", request["messages"][0]["content"]):
            refused.append(request)
            return 401, {}, b""
        return "def f(x):\n    return x * 2"

    with chat_server(answer) as (url, _):
        status, result = project.cli("generate", "m.py", "--remote-url", url, "--write")
    assert (status, result["written"], len(refused)) == (2, True, 1) and url in result["message"]
    assert [each["status"] for each in result["functions"]] == ["passed", "error", "error"]


def test_a_remote_model_without_a_server_is_refused(doubling):
    status, result = doubling.cli("generate", "m.py::f", "--remote-model", "big")
    assert status == 2 and "remote_url" in result["message"]


_BROKEN = json.dumps({"error": {"code": 500, "message": "Failed to parse input at pos 0: \ufffd"}})


@pytest.mark.parametrize(
    "broken", [(500, {}, _BROKEN.encode()), (200, {}, f"data: {_BROKEN}\n\n".encode())]
)
def test_a_sample_with_broken_text_ends_only_itself(doubling, broken):
    def answer(request):
        is_greedy = "Implement" in str(request) and not request["temperature"]
        return broken if is_greedy else "def f(x):\n    return x * 2"

    with chat_server(answer) as (url, requests):
        assert doubling.search(remote_url=url).wait().status == "passed"
    assert len([each for each in requests if not each["temperature"]]) == 1


def test_a_server_with_nothing_but_broken_text_is_to_blame(doubling):
    requests = []

    def answer(request):
        requests.append(request)
        return (500, {}, _BROKEN.encode()) if request.path == "/v1/completions" else (404, {}, b"")

    with serving(answer) as url, pytest.raises(LsrError, match=f"{url} .*Failed to parse input"):
        doubling.search(remote_url=url, remote_model="m", budget=600).wait()
    assert len(requests) < 50
