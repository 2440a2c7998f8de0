"""The decisions and the fallback. No test here needs a GPU."""

import contextlib
from pathlib import Path

import psutil
import pytest

from lsr.api import setup
from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.settings import Settings
from lsr.model.local import cores, offload
from lsr.model.local.offload import Gpu
from lsr.model.local.process import LocalModel
from lsr.model.store import gpu_builds, gpu_install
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
        (
            LINUX,
            {"nvidia-smi": "KMD Version: 610.43.02   CUDA UMD Version: 13.3"},
            Build("cuda", "cu132"),
        ),
        (("win32", "AMD64"), {"nvidia-smi": "CUDA Version: 12.2"}, Build("cuda", "cu118")),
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


def test_an_integrated_gpu_counts_only_where_it_is_alone():
    card = Gpu("card", 4 << 30)
    chip = Gpu("chip", 32 << 30, is_integrated=True)
    assert (offload.used_of([chip, card]), offload.used_of([chip])) == ([card], [chip])


def test_wide_heads_leave_room_for_fewer_layers(real_model, monkeypatch):
    numbers = offload.header_numbers(real_model)
    usual = offload.plan(real_model, 900 << 20, Settings()).layers
    numbers |= {"attention.key_length": 256, "attention.value_length": 256}
    monkeypatch.setattr(offload, "header_numbers", lambda _: numbers)
    assert (usual, offload.plan(real_model, 900 << 20, Settings()).layers) == (18, 9)


def test_a_broken_build_is_left_with_one_message_and_a_new_one_is_tried(tmp_path, own_home):
    (own_home / "engines" / f"rocm-{gpu_builds.VERSION}").mkdir(parents=True)
    notices = []
    path = tiny_models.make(tmp_path / "a.gguf", "llama")
    with contextlib.closing(LocalModel(path, Settings(), notices.append)) as engine:
        for told in (1, 1, 2):
            if told == 2:
                (own_home / "engines" / f"cuda-{gpu_builds.VERSION}").mkdir()
            assert engine.next_tokens([engine.encode_cursor("x = ", "")])[0]
            engine.close()
            assert len(notices) == told
    assert "A GPU build has failed" in notices[0]


@pytest.mark.parametrize(("backend", "devices"), [("cpu", "0"), ("auto", None)])
def test_the_cpu_backend_does_not_start_metal(tmp_path, backend, devices):
    path = tiny_models.make(tmp_path / "a.gguf", "llama")
    others = set(psutil.Process().children())
    with contextlib.closing(LocalModel(path, Settings(backend=backend), print)) as engine:
        engine.load()
        (host,) = set(psutil.Process().children()) - others
        assert host.environ().get("GGML_METAL_DEVICES") == devices


FAKE_PIP = """
import os, pathlib, sys, time
target, words = pathlib.Path(sys.argv[sys.argv.index("--target") + 1]), " ".join(sys.argv)
if os.environ["WORKING"] == "never ends":
    pathlib.Path(__file__).with_name("pid").write_text(str(os.getpid()))
    time.sleep(600)
names = ["llama_cpp/lib/" + ("works" if os.environ["WORKING"] in words else "broken"), "a.libs/libgomp.so"]
if "nvidia-cublas-cu12" in words:
    names = ["nvidia/cublas/lib/libcublasLt.so.12", "nvidia/cuda_runtime/lib/libcudart.so.11.0", "nvidia/cublas.h"]
for name in names:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (target / name).touch()
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`lsr gpu` on a machine with CUDA 12.5, where only the pip command with these words works."""
    (tmp_path / "pip.py").write_text(FAKE_PIP)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    builds = {"auto": Build("cuda", "cu125"), "vulkan": Build("vulkan", "vulkan")}
    monkeypatch.setattr(gpu_builds, "detect", builds.get)

    def run(working, own=(), cancel=NEVER):
        def seen_by(folder):
            return [Gpu("card", 1)] * (folder / "works").exists() if folder else list(own)

        monkeypatch.setenv("WORKING", working)
        for module in (gpu_install, setup):
            monkeypatch.setattr(module, "gpus_seen_by", seen_by)
        return setup.install_gpu_build("auto", print, cancel)

    return run


def test_a_cuda_wheel_gets_nvidias_libraries_beside_it(install):
    assert install("whl/cu125") == "Installed the cuda build, which finds card."
    files = {path.name for path in gpu_builds.installed("auto").iterdir()}
    assert files == {"works", "libgomp.so", "libcublasLt.so.12", "libcudart.so.11.0"}
    assert gpu_builds.installed("cpu") is None


@pytest.mark.parametrize(
    ("working", "own", "words", "kept"),
    [
        ("--no-binary", [], "Installed the cuda", "cuda"),
        ("whl/vulkan", [], "does not work here (it finds no GPU). Installed the vulkan", "vulkan"),
        ("whl/vulkan", [Gpu("chip", 1)], "own build already uses chip", None),
    ],
)
def test_a_build_is_kept_only_if_it_finds_the_gpu(install, working, own, words, kept):
    assert words in install(working, own)
    assert gpu_builds.installed("auto") == (kept and gpu_builds.folder_for(kept))


def test_a_build_is_replaced_whole_or_not_at_all(install, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "Access is denied")

    install("whl/cu125")
    (mark := gpu_builds.folder_for("cuda") / "of the old build").touch()
    with monkeypatch.context() as windows:
        windows.setattr(Path, "rename", in_use)
        with pytest.raises(LsrError, match="close each program"):
            install("whl/cu125", own=[Gpu("chip", 1)])
    assert mark.exists()
    install("whl/cu125")
    assert not mark.exists() and mark.with_name("works").exists()


def test_nothing_is_left_of_a_failed_or_cancelled_installation(install, tmp_path, own_home):
    with pytest.raises(LsrError, match="keeps using the CPU"):
        install("no such words")
    pid = tmp_path / "pid"
    with pytest.raises(Stopped):
        install("never ends", cancel=Cancel(lambda: pid.exists() and pid.read_text()))
    assert not psutil.pid_exists(int(pid.read_text()))
    assert list((own_home / "engines").iterdir()) == []


def test_the_recommendation_grows_with_the_machine():
    machines = [(4, 8, 0), (16, 8, 0), (64, 8, 4), (8, 2, 8)]
    assert [recommended(*machine)[14:] for machine in machines] == ["0.5b", "1.5b", "1.5b", "7b"]
