"""The remote engine against a real llama-server on loopback."""

import threading

import pytest

from lsr import LsrError, Settings
from lsr.core.cancel import NEVER
from lsr.core.protocols import Prompt
from lsr.model.remote import client
from lsr.model.remote.model import RemoteModel
from lsr.model.remote.servers import connect
from tests.bench.tiny_set import bench, write_tasks
from tests.e2e.support import llama_server
from tests.model import tiny_models
from tests.model.remote.chatting import only_the_chat_of
from tests.model.support import CONTEXT

pytestmark = pytest.mark.e2e


def test_generate_and_bench(doubling, real_model, tmp_path, monkeypatch):
    with llama_server(real_model, "--api-key", "made-up", "-np", "2") as (url, _):
        assert (
            "LSR_REMOTE_KEY"
            in doubling.cli("generate", "m.py::f", "--remote-url", url)[1]["message"]
        )
        monkeypatch.setenv("LSR_REMOTE_KEY", "made-up")
        assert doubling.cli("generate", "m.py::f", "--remote-url", url)[1]["status"] == "passed"
        runs = bench(
            write_tasks(tmp_path),
            "out",
            "--remote-url",
            url,
            "--strategy",
            "lsr,lsr-paper,pg-td",
            "--limit",
            "1",
            "--budget",
            "60",
        )
        assert [run.public for run in runs] == [True, True, True]


def test_a_server_that_is_restricted_to_chat(doubling, real_model):
    with llama_server(real_model, "-np", "2") as (url, _), only_the_chat_of(url) as gateway:
        search = doubling.search(remote_url=gateway, budget=300, batch=2)
        assert search.wait().status == "passed" and len(search.tree()) > 1
    assert "only chats" in " ".join(doubling.notices)


def test_a_server_that_is_killed_in_mid_search(doubling, real_model):
    doubling.write(
        {"test_m.py": "from m import f\ndef test_it(): assert f(1) is ... and f(1) is not ..."}
    )
    with llama_server(real_model, "-np", "2") as (url, process):
        # The real server gives log-probabilities, so this is the tree search, which never repeats.
        search = doubling.search(remote_url=url, budget=120)
        with pytest.raises(LsrError, match="cannot be reached"):
            for progress in search:
                if progress.candidates > 4:
                    process.kill()
    assert search.progress().best
    assert [each for each in doubling.notices if "sandbox" not in each] == [
        f"Prompts go to the server at {url}."
    ]


def test_a_whole_search_with_the_default_models_tokenizer(doubling, tmp_path):
    with llama_server(tiny_models.make(tmp_path / "a.gguf", "qwen2"), "-np", "2") as (url, _):
        model = RemoteModel(Settings(remote_url=url), NEVER)
        prefix = model.encode(Prompt(CONTEXT, written="    if x:\n"))
        assert b"<|im_start|>assistant\n```python" in prefix.tokens[0]
        assert prefix.tokens[-1].endswith(b"if x:\n") and not prefix.forced
        search = doubling.search(remote_url=url, budget=300)
        for progress in search:
            if progress.tokens > 700:
                search.cancel()
        assert search.wait().status == "cancelled" and len(search.tree()) > 1


def test_no_request_is_lost_on_a_connection_that_the_server_has_closed(tmp_path, monkeypatch):
    """It closes one after each stream, a moment later than the next request may be sent."""
    monkeypatch.setattr(client, "ATTEMPTS", 1)
    with llama_server(tiny_models.make(tmp_path / "a.gguf", "qwen2")) as (url, _):
        for _ in range(30):
            model = RemoteModel(Settings(remote_url=url), NEVER)
            assert b"<|im_start|>" in model.encode(Prompt(CONTEXT)).tokens[0]


def test_a_request_that_is_too_long_is_told_from_other_failures(tmp_path):
    with llama_server(tiny_models.make(tmp_path / "a.gguf", "qwen2"), "-c", "512") as (url, _):
        server = connect(client.RemoteClient(url, 60), "", threading.Event())
        with pytest.raises(client.ContextError) as raised:
            list(server.complete("a " * 600, {}, threading.Event()))
        assert not isinstance(raised.value, client.CrowdedError)


def test_requests_that_share_a_context_crowd_each_other_out(tmp_path):
    def write(prompts):
        # One token over and over, so that the random weights write no broken text.
        options = {"max_tokens": 300, "ignore_eos": True, "logit_bias": [[" x", 1000]]}
        return list(server.complete(prompts, options, threading.Event()))

    with llama_server(tiny_models.make(tmp_path / "a.gguf", "qwen2"), "-c", "512") as (url, _):
        server = connect(client.RemoteClient(url, 60), "", threading.Event())
        assert len(write(["a " * 150])) >= 300
        with pytest.raises(client.CrowdedError):
            write(["b " * 150, "c " * 150])  # In one request, so that they surely run together.
