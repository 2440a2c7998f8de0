"""Which GPU build and which model suit a machine."""

import pytest

from lsr.model.store import gpu_builds
from lsr.model.store.catalogue import recommended
from lsr.model.store.gpu_builds import Build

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


@pytest.mark.parametrize(
    ("memory", "cores", "gpu", "size"),
    [(4, 8, 0, "0.5b"), (16, 8, 0, "1.5b"), (64, 8, 4, "1.5b"), (8, 2, 8, "7b")],
)
def test_the_recommendation_grows_with_the_machine(memory, cores, gpu, size):
    assert recommended(memory, cores, gpu) == f"qwen2.5-coder-{size}"
