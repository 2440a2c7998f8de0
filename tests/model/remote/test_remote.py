"""Failures that a real server cannot be made to produce; tests/e2e uses a real one."""

import contextlib
import json
import threading

import pytest

from lsr import LsrError, Settings
from lsr.core.cancel import NEVER
from lsr.core.protocols import Prefix
from lsr.model.remote.client import ATTEMPTS, RemoteClient
from lsr.model.remote.model import RemoteModel
from tests.model.local_http import serving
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
