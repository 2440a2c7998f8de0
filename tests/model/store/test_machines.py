"""Which GPU build and which model suit a machine."""

import pytest

from lsr.core.paths import data_folder
from lsr.core.settings import DEFAULT_MODEL
from lsr.model.store import files, gpu_builds
from lsr.model.store.catalogue import CATALOGUE, recommended
from lsr.model.store.gpu_builds import Build
from lsr.setup.models import list_models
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


@pytest.mark.parametrize(
    ("memory", "cores", "gpu", "name"),
    [
        (4, 8, 0, "qwen2.5-coder-0.5b"),
        (24, 2, 0, DEFAULT_MODEL),
        (8, 8, 0, DEFAULT_MODEL),
        (16, 8, 0, "qwen3-4b"),
        (8, 4, 4, "qwen3-4b"),
        (8, 2, 8, "qwen2.5-coder-7b"),
        (64, 12, 0, "qwen3-coder-30b"),
        (16, 4, 23, "qwen3-coder-30b"),
    ],
)
def test_the_recommendation_grows_with_the_machine(memory, cores, gpu, name):
    assert recommended(memory, cores, gpu) == name and name in CATALOGUE


def test_a_repository_that_was_stored_before_it_had_a_short_name_is_still_found():
    repository = CATALOGUE["qwen3-4b"].repository
    path = data_folder() / "models" / repository.replace("/", "--") / "a.gguf"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"GGUF")
    assert files.locate(repository) == files.locate("qwen3-4b") == path


@pytest.mark.slow
@pytest.mark.parametrize("kept", [30, -100, None])
def test_a_model_that_is_cut_short_is_not_listed_as_downloaded(tmp_path, kept):
    path = files.folder_for("smollm2-135m") / "a.gguf"
    path.parent.mkdir(parents=True)
    path.write_bytes(tiny_models.make(tmp_path / "a.gguf", "llama").read_bytes()[:kept])
    (entry,) = (each for each in list_models("cpu") if each["name"] == "smollm2-135m")
    assert (entry["downloaded"], entry["damaged"]) == (kept is None, kept is not None)
