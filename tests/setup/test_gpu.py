"""`lsr gpu`, with a pip of the test's own. No test here needs a GPU."""

from pathlib import Path

import psutil
import pytest

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.model.local.offload import Gpu
from lsr.model.store import gpu_builds, gpu_install
from lsr.model.store.gpu_builds import Build
from lsr.setup import gpu

pytestmark = pytest.mark.slow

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
            if folder is None:
                return list(own)
            return [Gpu("card", 1)] if (folder / "works").exists() else []

        monkeypatch.setenv("WORKING", working)
        for module in (gpu_install, gpu):
            monkeypatch.setattr(module, "gpus_seen_by", seen_by)
        return gpu.install_gpu_build("auto", print, cancel)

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
    assert gpu_builds.installed("auto") == (gpu_builds.folder_for(kept) if kept else None)


def test_a_build_is_replaced_whole_or_not_at_all(install, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "Access is denied")

    install("whl/cu125")
    mark = gpu_builds.folder_for("cuda") / "of the old build"
    mark.touch()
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
