"""Models that other programs hold. tests/e2e has the store of a real Ollama."""

import json
import shutil

import huggingface_hub.constants
import pytest

from lsr import LsrError, Settings
from lsr.api import setup
from lsr.model.local.engine import LocalEngine
from lsr.model.store import files
from tests.model import tiny_models

SNAPSHOT = "hub/models--maker--coder-GGUF/snapshots/abc"


@pytest.fixture
def home(tmp_path, monkeypatch):
    model = tiny_models.make(tmp_path / "model.gguf", "llama").read_bytes()
    layers = [
        {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digit * 64}"}
        for kind, digit in (("template", "0"), ("model", "1"))
    ]
    manifests = ".ollama/models/manifests"
    contents = {
        f"{manifests}/registry.ollama.ai/library/coder/latest": json.dumps(
            {"layers": layers}
        ).encode(),
        f"{manifests}/registry.ollama.ai/library/big/cloud": b'{"layers": null}',
        f"{manifests}/registry.ollama.ai/library/half/written": b'{"lay',
        f".ollama/models/blobs/sha256-{'1' * 64}": model,
        ".lmstudio/settings.json": json.dumps(
            {"downloadsFolder": str(tmp_path / "my models")}
        ).encode(),
        "my models/maker/coder/coder-Q8_0.gguf": model,
        "my models/maker/coder/mmproj-coder.gguf": model,
        "my models/maker/coder/empty.gguf": b"",
        f"{SNAPSHOT}/c-00001-of-00002.gguf": model,
        f"{SNAPSHOT}/c-00002-of-00002.gguf": model,
    }
    for name, data in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / ".ollama/models"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path


@pytest.mark.slow
def test_they_are_listed_used_in_place_and_never_removed(home):
    listed = {each["name"]: each["heldBy"] for each in setup.list_models() if each["downloaded"]}
    assert listed == {
        "ollama:coder:latest": "Ollama",
        "lmstudio:maker/coder/coder-Q8_0": "LM Studio",
        "hub:maker/coder-GGUF/c-00001-of-00002": "the Hugging Face cache",
    }
    for name, owner in listed.items():
        with pytest.raises(LsrError, match=f"belongs to {owner}"):
            setup.remove_model(name)
        assert setup.pull_model(name, pytest.fail).is_relative_to(home)
    assert LocalEngine(files.locate("ollama:coder"), Settings()).model.pieces


def test_one_that_has_gone_is_named(home):
    shutil.rmtree(home / "my models")
    with pytest.raises(LsrError, match="is not in LM Studio"):
        files.locate("lmstudio:maker/coder/coder-Q8_0")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [("ollama:coder", "only in Ollama"), ("lmstudio:maker/coder/coder-Q8_0", "choose another")],
)
def test_nobody_is_told_to_remove_a_file_that_llama_cpp_cannot_load(home, name, words):
    path = files.locate(name)
    path.write_bytes(path.read_bytes().replace(b"llama", b"alpac"))
    with pytest.raises(LsrError, match=words) as raised:
        LocalEngine(path, Settings())
    assert "remove" not in raised.value.remedy


def test_the_caches_current_revision_wins_and_an_incomplete_one_is_passed_over(home):
    first = home / SNAPSHOT
    name = "hub:maker/coder-GGUF/c-00001-of-00002"
    refs = first.parents[1] / "refs"
    second = shutil.copytree(first, first.with_name("def"))
    refs.mkdir()
    (refs / "main").write_text("def")
    assert files.locate(name).parent == second
    (second / "c-00002-of-00002.gguf").unlink()
    assert files.locate(name).parent == first
    (first / "c-00002-of-00002.gguf").unlink()
    assert name not in [each["name"] for each in setup.list_models("cpu")]


@pytest.mark.parametrize("name", ["ollama:CODER", "lmstudio:maker/coder/coder-Q8_0.gguf"])
def test_a_name_may_be_spelled_as_its_program_does(home, name):
    assert files.locate(name).is_relative_to(home)


@pytest.mark.parametrize(
    ("name", "words"),
    [("coder:latest", "call it ollama:coder:latest"), ("maker/other", "is: .*ollama:coder:latest")],
)
def test_a_missing_model_points_to_those_that_are_there(home, name, words):
    with pytest.raises(LsrError, match=words):
        files.locate(name)


def test_a_file_is_never_removed(home):
    with pytest.raises(LsrError, match="delete it yourself"):
        setup.remove_model(str(home / "model.gguf"))
    assert (home / "model.gguf").exists()
