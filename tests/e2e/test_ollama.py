"""A real Ollama on loopback: as the engine, and as the holder of a model's file."""

import os
import subprocess

import pytest

from lsr import Settings
from lsr.api.setup import list_models
from lsr.cli.main import main
from lsr.core.cancel import NEVER
from lsr.core.protocols import Prompt
from lsr.model.remote.model import RemoteModel
from tests.e2e.support import free_port, program, service
from tests.model.support import CONTEXT

pytestmark = pytest.mark.e2e


@pytest.fixture(scope="module")
def ollama(real_model, tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    address = f"127.0.0.1:{free_port()}"
    (home / "Modelfile").write_text(f'FROM "{real_model}"\nPARAMETER num_thread 1\n')
    own = {"HOME": home, "OLLAMA_MODELS": home / "models", "OLLAMA_HOST": address}
    options = {"env": {**os.environ, **own, "OLLAMA_NO_CLOUD": "1"}, "cwd": home}
    with service([program("ollama"), "serve"], f"http://{address}/api/version", **options):
        subprocess.run(["ollama", "create", "smol"], check=True, capture_output=True, **options)
        yield f"http://{address}", home / "models"


def test_it_runs_the_tree_search_in_the_models_own_template(doubling, ollama):
    url, _ = ollama
    model = RemoteModel(Settings(remote_url=url), NEVER)
    assert model.notices == [f"Prompts go to the server at {url}."]
    assert b"<|im_start|>assistant\n```python" in model.encode(Prompt(CONTEXT)).tokens[0]
    for strategy in ("lsr", "best-of-n"):
        result = doubling.cli("generate", "m.py::f", "--remote-url", url, "--strategy", strategy)[1]
        assert result["status"] == "passed", result


def test_the_self_test_and_the_doctor_use_the_server_unless_a_model_is_named(
    doubling, ollama, own_home, capsys
):
    (own_home / "config.toml").write_text(f'remote_url = "{ollama[0]}"\nremote_model = "smol"')
    assert main(["model", "test"]) == 0
    assert "On this server it writes" in capsys.readouterr().out
    assert "the server's smol" in [each["detail"] for each in doubling.cli("doctor")[1]["findings"]]
    assert main(["model", "test", "smollm2-1.7b"]) == 2
    assert "lsr model pull smollm2-1.7b" in capsys.readouterr().err


def test_its_file_is_used_in_place(doubling, ollama, monkeypatch):
    _, store = ollama
    monkeypatch.setenv("OLLAMA_MODELS", str(store))
    before = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    (name,) = (each["name"] for each in list_models() if each["heldBy"] == "Ollama")
    assert name == "ollama:smol:latest"
    assert doubling.cli("generate", "m.py::f", "--model", name)[1]["status"] == "passed"
    assert {path: path.stat().st_mtime_ns for path in store.rglob("*")} == before
