"""Failures that a real server cannot be made to produce; tests/e2e uses a real one."""

import json

import pytest

from lsr.model.remote_client import ATTEMPTS, RemoteClient
from tests.model.local_http import serving

KEY = "not-a-real-key"


@pytest.fixture
def generate(doubling, monkeypatch):
    monkeypatch.setenv("LSR_REMOTE_KEY", KEY)
    monkeypatch.setattr(RemoteClient, "first_pause", 0.01)

    def run(statuses, *words):
        requests = []

        def answer(request):
            if request.path == "/v1/models":
                return 200, {}, b'{"data": [{"id": "m"}]}'
            if request.path != "/v1/completions":
                return 404, {}, b""
            requests.append(request)
            if statuses:
                return statuses.pop(0), {"Retry-After": 0}, f"bad day for {KEY}".encode()
            events = [
                json.dumps({"choices": [{"text": text}]})
                for text in ("\n    return", " x * 2\n", "```")
            ]
            return 200, {}, "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()

        with serving(answer) as url:
            return doubling.cli("generate", "m.py::f", "--remote-url", f"{url}/v1", *words)[
                1
            ], requests

    return run


def test_busy_answers_are_retried(generate):
    result, requests = generate([429, 503])
    assert (result["status"], len(requests)) == ("passed", 3)
    assert requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert json.loads(requests[0].body)["prompt"].endswith('"""Return twice x."""')


@pytest.mark.parametrize(
    ("status", "tries", "words"),
    [(500, ATTEMPTS, "gave up"), (400, 1, "400"), (401, 1, "LSR_REMOTE_KEY")],
)
def test_failures_end_in_one_message_without_the_key(generate, status, tries, words):
    result, requests = generate([status] * 20)
    assert (result["status"], len(requests)) == ("error", tries)
    assert words in result["message"] and KEY not in result["message"]


def test_a_strategy_that_needs_probabilities_says_so(generate):
    assert "probabilities" in generate([], "--strategy", "pg-td")[0]["message"]
