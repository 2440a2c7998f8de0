"""Against a hub of the test's own, on loopback."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import huggingface_hub.constants
import pytest

from lsr.core.errors import LsrError, Stopped
from lsr.model.store import files as store
from lsr.model.store import transfer
from lsr.model.store.download import pull
from tests.model.local_http import serving

pytestmark = pytest.mark.slow
NAME = "maker/model"
# A header without tensors or fields, and then anything.
DATA = b"GGUF" + bytes(20) + bytes(range(256)) * 2000


@pytest.fixture
def hub(monkeypatch):
    state = SimpleNamespace(
        files=["m-Q8_0.gguf", "m-Q4_K_M.gguf"],
        served=DATA,
        starts=[],
        proxied=False,
        ranges=True,
        most=None,
    )

    def answer(request):
        state.proxied = request.path.startswith("http://")  # Only a proxy is sent whole URLs.
        if NAME not in request.path:
            return 403, {}, b""
        if "/api/" in request.path:
            listing = {
                "id": NAME,
                "sha": "a" * 40,
                "siblings": [{"rfilename": name} for name in state.files],
            }
            return 200, {}, json.dumps(listing).encode()
        start = 0
        if state.ranges and "Range" in request.headers:
            start = int(request.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        if request.command == "GET":
            state.starts.append(start)
        headers = {"ETag": hashlib.sha256(DATA).hexdigest(), "X-Repo-Commit": "a" * 40}
        headers["Content-Length"] = len(state.served) - start
        return 206 if start else 200, headers, state.served[start:][: state.most]

    with serving(answer) as url:
        constants = huggingface_hub.constants
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants,
            "HUGGINGFACE_CO_URL_TEMPLATE",
            url + "/{repo_id}/resolve/{revision}/{filename}",
        )
        monkeypatch.setattr(transfer, "CHUNK_BYTES", 100_000)
        yield state


def quietly(name=NAME):
    return pull(name, lambda *_: None)


def test_pull_list_and_remove(hub):
    path = quietly()
    assert (path.name, path.read_bytes(), store.stored_names()) == ("m-Q4_K_M.gguf", DATA, [NAME])
    assert quietly(f"{NAME}:q8_0").name == "m-Q8_0.gguf"
    store.remove(NAME)
    assert store.stored_names() == [f"{NAME}:q8_0"]


def test_all_parts_of_a_split_model_are_pulled(hub):
    hub.files = [f"m-q4_k_m-0000{n}-of-00002.gguf" for n in (1, 2)]
    assert sorted(path.name for path in quietly().parent.iterdir()) == hub.files


def test_an_interrupted_download_is_not_a_model_and_resumes(hub):
    def interrupt(_what, done, _size):
        if done >= 200_000:
            raise Stopped

    with pytest.raises(Stopped):
        pull(NAME, interrupt)
    assert store.stored_names() == []
    assert (quietly().read_bytes(), hub.starts) == (DATA, [0, 200_000])


def test_a_line_that_drops_is_taken_up_again(hub):
    hub.most = 250_000
    assert (quietly().read_bytes(), hub.starts) == (DATA, [0, 200_000, 400_000])


def test_a_server_that_ignores_the_range_starts_the_file_afresh(hub):
    hub.most = 250_000
    hub.ranges = False
    with pytest.raises(LsrError, match="pull again"):
        quietly()
    hub.most = None
    assert quietly().read_bytes() == DATA


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (NAME, "model-Q4_K_M.gguf"),
        (f"hf.co/{NAME}:UD-Q4_K_XL", "model-UD-Q4_K_XL.gguf"),
        (f"https://huggingface.co/{NAME}:F16", "model-F16.gguf"),
    ],
)
def test_the_model_itself_is_pulled_by_any_usual_name(hub, name, file):
    heads = [f"{head}-Q4_K_M.gguf" for head in ("mtp", "dflash", "eagle3", "dspark", "imatrix")]
    hub.files = [
        *heads,
        "m-BF16.gguf",
        *(f"model-{k}.gguf" for k in ("Q4_K_M", "UD-Q4_K_XL", "F16")),
    ]
    assert quietly(name) == store.locate(name) == store.locate(*store.stored_names())
    assert store.locate(name).name == file


def test_a_damaged_download_is_discarded(hub):
    hub.served = DATA[:-1] + b"x"
    with pytest.raises(LsrError, match="checksum"):
        quietly()
    hub.served = DATA
    assert quietly().read_bytes() == DATA


def test_two_pulls_at_once_download_once(hub):
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(quietly, [NAME, NAME]))) == 1
    assert hub.starts == [0]


def test_the_proxy_setting_is_honoured(hub, monkeypatch, request):
    monkeypatch.setenv("http_proxy", huggingface_hub.constants.ENDPOINT)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    huggingface_hub.close_session()
    request.addfinalizer(huggingface_hub.close_session)
    assert quietly().read_bytes() == DATA and hub.proxied


def test_free_disk_is_checked_first(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(LsrError, match="make room"):
        quietly()
    assert hub.starts == []


@pytest.mark.parametrize(
    ("name", "words"),
    [("other/model", "HTTP 403"), ("../..", "no model named"), (f"{NAME}:Q2_K", "no Q2_K")],
)
def test_refusals(hub, name, words):
    with pytest.raises(LsrError, match=words):
        quietly(name)
