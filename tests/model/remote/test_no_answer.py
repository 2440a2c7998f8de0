"""A question that a server has not answered says nothing about what the server can do."""

import json
import threading

import pytest

from lsr import LsrError, Settings
from lsr.core.cancel import NEVER
from lsr.core.protocols import Prompt
from lsr.model.remote.client import RemoteClient
from lsr.model.remote.model import RemoteModel
from tests.model.local_http import HANG_UP, serving
from tests.model.support import CONTEXT

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(RemoteClient, "first_pause", 0.001)


def template(question):
    return "".join(f"[{turn['role']}]{turn['content']}" for turn in question["messages"])


LLAMA_SERVER = {
    "/v1/completions": lambda _: {"choices": [{"text": "x"}]},
    "/props?model=m": lambda _: {"total_slots": 3},
    "/tokenize": lambda q: {"tokens": q["content"].split()},
    "/apply-template": lambda q: {"prompt": template(q)},
}
OLLAMA = {
    "/": lambda _: "Ollama is running",
    "/api/generate": lambda _: {"response": "x", "prompt_eval_count": 2},
    "/api/show": lambda _: {"remote_host": "https://example.org"},
    "/api/chat": lambda q: {"_debug_info": {"rendered_template": template(q)}},
}
SETBACKS = {
    "hangs up": HANG_UP,
    "loads": (503, {}, b"Loading model"),
    "is busy": (429, {}, b""),
    "is lost behind a proxy": (502, {}, b""),
    "has no free slot": (503, {}, b"No slot is available."),
    "stumbles": (500, {}, b""),
    "breaks off": (200, {"Content-Length": 99}, b"{"),
}


def answer_from(routes, request):
    if request.path not in routes:
        return 404, {}, b""
    said = routes[request.path](json.loads(request.body or "{}"))
    return 200, {}, (said if isinstance(said, str) else json.dumps(said)).encode()


def what_is_learned(routes, trouble):
    """`trouble(request, number)` may give another response."""
    requests = []

    def answer(request):
        requests.append(request)
        return trouble(request, len(requests)) or answer_from(routes, request)

    with serving(answer) as url:
        model = RemoteModel(Settings(remote_url=url, remote_model="m"), NEVER)
        prefix = model.encode(Prompt(CONTEXT, written="    if x:\n"))
    notices = [each.replace(url, "URL") for each in model.notices]
    return notices, model.width(1), prefix, model.evaluated


@pytest.mark.parametrize("routes", [LLAMA_SERVER, OLLAMA], ids=["llama-server", "Ollama"])
@pytest.mark.parametrize("setback", SETBACKS.values(), ids=SETBACKS)
def test_a_setback_before_each_answer_changes_nothing(routes, setback):
    undisturbed = what_is_learned(routes, lambda *_: None)
    assert what_is_learned(routes, lambda _, number: number % 2 and setback) == undisturbed


def test_the_lines_of_an_answer_that_breaks_off_are_forgotten():
    def breaks_off(_, number):
        return number % 2 and (200, {"Content-Length": 99}, b'{\n  "a": 1,\n')

    undisturbed = what_is_learned(LLAMA_SERVER, lambda *_: None)
    assert what_is_learned(LLAMA_SERVER, breaks_off) == undisturbed


@pytest.mark.parametrize(
    ("routes", "path"), [(routes, path) for routes in (LLAMA_SERVER, OLLAMA) for path in routes]
)
def test_a_route_that_never_answers_is_an_error(routes, path):
    with pytest.raises(LsrError, match="cannot be reached"):
        what_is_learned(routes, lambda request, _: request.path == path and HANG_UP)


@pytest.mark.parametrize("status", [401, 403, 404, 500, 502, 503])
def test_a_gateway_may_give_any_status_for_a_route_that_it_lacks(status):
    def gateway(request, _):
        return request.path != "/v1/completions" and (status, {}, b"No such route.")

    notices, *_ = what_is_learned(LLAMA_SERVER, gateway)
    assert "prompts are plain text" in notices[-1]


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_the_wait_for_a_template_ends_with_the_search(doubling, is_cancelled):
    release = threading.Event()

    def answer(request):
        if b"Implement" in request.body:
            if is_cancelled:
                search.cancel()
            release.wait(600)
        return answer_from(LLAMA_SERVER, request)

    with serving(answer) as url:
        search = doubling.search(
            remote_url=url, remote_model="m", budget=600 if is_cancelled else 5
        )
        try:
            if is_cancelled:
                assert search.wait().status == "cancelled"
            else:
                with pytest.raises(LsrError, match=f"{url} gave no token"):
                    search.wait()
        finally:
            release.set()
