import gc
import threading

import httpcore
import pytest

from lsr import LsrError
from lsr.model.remote.client import RemoteClient
from tests.model.local_http import serving

pytestmark = pytest.mark.slow


def test_an_abandoned_answer_may_be_collected_during_another_request(monkeypatch):
    held = []
    answers = []
    connect = httpcore.ConnectionPool.create_connection

    def collect_and_connect(pool, origin):
        held.clear()
        gc.collect()
        return connect(pool, origin)

    with serving(lambda _: (200, {}, b'{"a":\n1}')) as url:
        client = RemoteClient(url, 60)
        held.append(client.lines("/", None, threading.Event()))
        next(held[0])
        monkeypatch.setattr(httpcore.ConnectionPool, "create_connection", collect_and_connect)
        asking = threading.Thread(target=lambda: answers.append(client.optional("/")), daemon=True)
        asking.start()
        asking.join(60)
    assert answers == [{"a": 1}] and not held


def test_a_gateways_cookie_goes_with_later_requests():
    cookies = []

    def answer(request):
        cookies.append(request.headers["Cookie"])
        return 200, {"Set-Cookie": "node=2"}, b"{}"

    with serving(answer) as url:
        client = RemoteClient(url, 60)
        client.optional("/")
        client.optional("/")
    assert cookies == [None, "node=2"]


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("ALL_PROXY", "socks://me:secret@127.0.0.1:9", "proxy .* cannot be used"),
        ("LSR_REMOTE_KEY", "secret\u2026", "has a character that no key has"),
    ],
)
def test_a_fault_of_the_environment_is_not_the_servers(monkeypatch, variable, value, words):
    monkeypatch.delenv(variable.lower(), raising=False)
    monkeypatch.setenv(variable, value)
    with pytest.raises(LsrError, match=words) as raised:
        RemoteClient("http://server.invalid", 60)
    assert "secret" not in str(raised.value)
