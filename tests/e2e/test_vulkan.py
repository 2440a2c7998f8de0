"""The packaged Vulkan backend on lavapipe, Mesa's GPU in software. It says nothing of speed."""

import contextlib
import json
import os
import subprocess
import zipfile

import pytest

from lsr import LsrError, Settings
from lsr.core.protocols import Prefix
from lsr.model.local.child import gpus_seen_by
from lsr.model.local.process import LocalModel
from tests.e2e.support import ROOT
from tests.model import tiny_models

pytestmark = pytest.mark.e2e


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engine")
    with zipfile.ZipFile(next((ROOT / "bundle/wheels").glob("llama_cpp_python-*"))) as wheel:
        wheel.extractall(folder)
    assert list(folder.glob("llama_cpp/lib/gpu/*")), (
        "No Vulkan SDK was found; .ci/run installs one."
    )
    return folder / "llama_cpp/lib"


@pytest.fixture(autouse=True)
def lavapipe(libraries, monkeypatch):
    monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(libraries))
    monkeypatch.setenv("VK_DRIVER_FILES", os.environ["LSR_TEST_LAVAPIPE"])
    # The loader, which a real driver would have brought.
    monkeypatch.setenv("LD_LIBRARY_PATH", os.path.join(os.environ["VULKAN_SDK"], "lib"))
    monkeypatch.setenv("GGML_VK_VISIBLE_DEVICES", "0")


def loaded(path, notify=pytest.fail, **chosen):
    return contextlib.closing(LocalModel(path, Settings(**chosen), notify))


def next_logits(model):
    """Of three sequences that share their start."""
    start = model.encode_cursor("def add(a, b):\n    return a", "").tokens
    prefixes = [Prefix(start + more) for more in ((), (40,), (41, 42))]
    found = {}
    while missing := [each for each in prefixes if each not in found]:
        found |= {p: top for p, top in zip(missing, model.next_tokens(missing), strict=True) if top}
    return [dict(found[each]) for each in prefixes]


def test_a_software_gpu_or_none_leaves_lsr_on_the_cpu(tmp_path, monkeypatch):
    assert "llvmpipe" in gpus_seen_by(None)[0].name
    monkeypatch.delenv("GGML_VK_VISIBLE_DEVICES")
    for driver in (os.environ["LSR_TEST_LAVAPIPE"], str(tmp_path / "none.json")):
        monkeypatch.setenv("VK_DRIVER_FILES", driver)
        with loaded(tiny_models.make(tmp_path / "a.gguf", "llama")) as model:
            assert next_logits(model) and model.plan.layers == 0


@pytest.mark.parametrize(("asked", "layers"), [(-1, 33), (5, 5)])
def test_offloaded_layers_give_the_cpus_logits(real_model, asked, layers):
    with loaded(real_model, backend="cpu") as cpu, loaded(real_model, gpu_layers=asked) as gpu:
        wanted = next_logits(cpu)
        found = next_logits(gpu)
        assert (cpu.plan.layers, gpu.plan.layers) == (0, layers)
    assert found != wanted  # Other arithmetic was at work.
    for expected, top in zip(wanted, found, strict=True):
        for token in list(expected)[:3]:
            assert top[token] == pytest.approx(expected[token], abs=0.5)


def test_a_whole_search(doubling, real_model):
    assert doubling.search(model=str(real_model), budget=600).wait().status == "passed"
    assert doubling.client._resources.models.local.plan.layers == 33


def test_after_a_crash_on_the_gpu_the_cpu_takes_over(tmp_path):
    notices = []
    with loaded(tiny_models.make(tmp_path / "a.gguf", "llama"), notices.append) as model:
        assert next_logits(model) and model.plan.layers == 3
        model._process.kill()
        with pytest.raises(LsrError, match="died"):
            next_logits(model)
        assert next_logits(model) and model.plan.layers == 0
    assert len(notices) == 1


def test_a_driver_that_crashes_at_the_start_leaves_the_cpu(tmp_path, monkeypatch):
    (tmp_path / "driver.c").write_text(
        "void abort(void); __attribute__((constructor)) void f(void) { abort(); }"
    )
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", "driver.so", "driver.c"], cwd=tmp_path, check=True
    )
    driver = {"library_path": str(tmp_path / "driver.so"), "api_version": "1.3.0"}
    (tmp_path / "driver.json").write_text(
        json.dumps({"file_format_version": "1.0.0", "ICD": driver})
    )
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "driver.json"))
    notices = []
    with loaded(tiny_models.make(tmp_path / "a.gguf", "llama"), notices.append) as model:
        assert next_logits(model) and model.plan.layers == 0
    assert len(notices) == 1 and "Using the CPU" in notices[0]
