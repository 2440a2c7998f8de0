"""The decisions and the fallback. No test here needs a GPU."""

import contextlib
import subprocess

import pytest

from lsr.core.errors import LsrError
from lsr.core.settings import Settings
from lsr.model.local import cores, offload
from lsr.model.local.process import LocalModel
from lsr.model.store import gpu_builds
from lsr.model.store.catalogue import recommended
from lsr.model.store.gpu_builds import Build
from tests.model import tiny_models

LINUX = ("linux", "x86_64")


@pytest.mark.parametrize(
    ("system", "outputs", "build"),
    [
        (LINUX, {}, None),
        (("darwin", "arm64"), {}, Build("metal", "metal")),
        (
            LINUX,
            {"nvidia-smi": "CUDA Version: 12.8", "--format=csv": "8.6"},
            Build("cuda", "cu125"),
        ),
        (
            LINUX,
            {"nvidia-smi": "CUDA Version: 13.0", "--format=csv": "6.1"},
            Build("cuda", "cu125"),
        ),
        (LINUX, {"nvidia-smi": "CUDA Version: 11.4", "--format=csv": "7.0"}, Build("cuda", "")),
        (LINUX, {"rocminfo": "Name: gfx1100"}, Build("rocm", "rocm72")),
        (("win32", "AMD64"), {"--summary": "DEVICE_TYPE_DISCRETE_GPU"}, Build("vulkan", "vulkan")),
        (LINUX, {"--summary": "DEVICE_TYPE_CPU llvmpipe"}, None),
    ],
)
def test_which_build_suits_a_machine(system, outputs, build):
    assert gpu_builds.detect("auto", lambda *command: outputs.get(command[-1], ""), system) == build


def test_as_many_layers_as_fit_unless_a_setting_says_otherwise(real_model, monkeypatch):
    def planned(megabytes, **chosen):
        return offload.plan(real_model, megabytes << 20, Settings(**chosen))

    monkeypatch.setattr(cores, "usable_cores", lambda *_: 6)
    monkeypatch.setattr(cores, "allowed_cpus", lambda: range(8))
    assert planned(0, threads=99).threads == 8
    assert planned(0, threads=4) == offload.Plan(0, 33, offload.CPU_WIDTH, 4, spare_cores=2)
    assert 0 < planned(700).layers < 33
    assert planned(8000, threads=4) == offload.Plan(33, 33, offload.GPU_WIDTH, 4, spare_cores=5)
    assert planned(8000, gpu_layers=5, batch=7, threads=8) == offload.Plan(5, 33, 7, 8, 0)


def test_a_broken_gpu_build_falls_back_to_the_cpu_with_one_message(tmp_path, own_home):
    (own_home / "engines" / f"cuda-{gpu_builds.VERSION}").mkdir(parents=True)
    notices = []
    with contextlib.closing(
        LocalModel(tiny_models.make(tmp_path / "a.gguf", "llama"), Settings(), notices.append)
    ) as engine:
        for _ in range(2):
            assert engine.next_tokens([engine.encode_cursor("x = ", "")])[0]
            engine.close()
    assert len(notices) == 1 and "Using the CPU" in notices[0]


@pytest.mark.parametrize("working", ["--only-binary=:all:", "--no-binary=llama-cpp-python", None])
def test_a_build_is_kept_only_if_it_finds_the_gpu(monkeypatch, working):
    def pip(command, **_):
        libraries = gpu_builds.Path(command[command.index("--target") + 1], "llama_cpp", "lib")
        (libraries / ("works" if working in command else "broken")).mkdir(parents=True)
        return subprocess.CompletedProcess(command, 0, "", "")

    monkeypatch.setattr(subprocess, "run", pip)
    with (
        contextlib.nullcontext()
        if working
        else pytest.raises(LsrError, match="keeps using the CPU")
    ):
        gpu_builds.install(
            Build("cuda", "cu125"), lambda folder: (folder / "works").exists(), print
        )
    assert bool(gpu_builds.installed("auto")) == bool(working)
    assert gpu_builds.installed("cpu") is None


def test_the_recommendation_grows_with_the_machine():
    assert [
        recommended(*machine)[14:] for machine in [(4, 8, False), (16, 8, False), (32, 8, True)]
    ] == ["0.5b", "1.5b", "7b"]
