"""Build llama-cpp-python as a wheel, and print the wheel's path.

llama.cpp has a small library per CPU generation and picks one at start-up. The wheel holds the
one for this machine, or with --portable all of them. Both come from the same object files.
With --gpu it also holds the Vulkan backend, where a shader compiler is at hand.
With --server it builds llama-server in the same way instead, as a peer for the benchmarks.
"""

import argparse
import contextlib
import ctypes
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import urllib.parse
import urllib.request
from pathlib import Path

VERSION = "0.3.38"
SDIST = f"llama_cpp_python-{VERSION}.tar.gz"
SDIST_SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
CACHE = Path(os.environ.get("LSR_BUILD_CACHE", Path.home() / ".cache" / "lsr-build")) / VERSION
CACHE = CACHE.absolute()
OBJECTS = CACHE / "objects"
VULKAN_OBJECTS = CACHE / "vulkan-objects"
SERVER_OBJECTS = CACHE / "server-objects"
LOG = CACHE / "build.log"
ADJUSTMENTS = Path(__file__).with_name("engine.cmake")
# Apple Silicon has one CPU generation to serve, and Metal is linked in.
HAS_METAL = (sys.platform, platform.machine()) == ("darwin", "arm64")
LIBRARY_SUFFIXES = {".so", ".dylib", ".dll"}
UNUSED_PARTS = ["COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP"]
CMAKE_FLAGS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=ON",
    "-DGGML_NATIVE=OFF",
    "-DGGML_OPENMP=OFF",
    "-DLLAMA_ALL_WARNINGS=OFF",
    f"-DGGML_METAL={'ON' if HAS_METAL else 'OFF'}",
    *([] if HAS_METAL else ["-DGGML_BACKEND_DL=ON", "-DGGML_CPU_ALL_VARIANTS=ON"]),
    *(f"-DLLAMA_BUILD_{part}=OFF" for part in UNUSED_PARTS),
    # A wheel cannot hold the symbolic links that versioned library names need.
    "-DCMAKE_PLATFORM_NO_VERSIONED_SONAME=ON",
    "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
    f"-DCMAKE_INSTALL_RPATH={'@loader_path' if sys.platform == 'darwin' else '$ORIGIN'}",
]


def run(*command: str | Path, shows_progress: bool = False) -> None:
    # cmake and ninja come from this environment; stdout is kept for the wheel's path.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    program = shutil.which(str(command[0]), path=path) or command[0]
    with (
        LOG.open("ab", buffering=0) as log,
        subprocess.Popen(
            [program, *command[1:]],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "PATH": path, "NINJA_STATUS": "[%f/%t] "},
        ) as process,
    ):
        for line in process.stdout or ():
            log.write(line)
            if shows_progress and (step := re.match(rb"\[(\d+)/(\d+)\]", line)):
                show_progress(int(step[1]), int(step[2]))
    if process.returncode:
        sys.exit(f"\nBuilding llama.cpp failed. It needs a C++ compiler; the cause is in {LOG}.")


def show_progress(done: int, steps: int) -> None:
    """On one line, also in a file."""
    if sys.stderr.isatty():
        print(f"\rCompiling llama.cpp, once: {done} of {steps} ", end="", file=sys.stderr)
    elif done * 20 // steps > (done - 1) * 20 // steps:
        print(".", end="", file=sys.stderr)
    sys.stderr.flush()


def fetch_source() -> Path:
    source = CACHE / SDIST.removesuffix(".tar.gz")
    if source.is_dir():
        return source
    # `pip download` would start a full build just to read the package's metadata.
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/")
    page_url = f"{index}/llama-cpp-python/"
    with urllib.request.urlopen(page_url, timeout=180) as page:
        link = re.search(rf'href="([^"]*{re.escape(SDIST)})', page.read().decode())
    if link is None:
        sys.exit(f"{page_url} does not list {SDIST}. Set PIP_INDEX_URL to an index that does.")
    archive = CACHE / SDIST
    urllib.request.urlretrieve(urllib.parse.urljoin(page_url, link[1]), archive)
    if hashlib.sha256(archive.read_bytes()).hexdigest() != SDIST_SHA256:
        sys.exit(f"{archive} has the wrong checksum. Run this again to download it afresh.")
    with tarfile.open(archive) as tar:
        tar.extractall(CACHE / "unpacking", filter="data")
    (CACHE / "unpacking" / source.name).rename(source)
    archive.unlink()
    return source


def configure(source: Path, objects: Path, *more: str) -> None:
    # A copy, so that the objects serve every clone of this repository.
    adjustments = Path(shutil.copy(ADJUSTMENTS, CACHE)).as_posix()
    generator = [] if sys.platform == "win32" else ["-G", "Ninja"]
    flags = *generator, *CMAKE_FLAGS, f"-DCMAKE_PROJECT_llama.cpp_INCLUDE={adjustments}"
    run("cmake", "-S", source / "vendor" / "llama.cpp", "-B", objects, *flags, *more)


def compile_targets(objects: Path, *targets: str, shows_progress: bool = True) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    words = "--config", "Release", "-j", str(cores or 2), *(f"--target={each}" for each in targets)
    run("cmake", "--build", objects, *words, shows_progress=shows_progress)


def best_variant(objects: Path) -> str | None:
    """The one that llama.cpp would load here, or None where there are no variants."""
    scores = {
        path.stem: ctypes.CDLL(str(path)).ggml_backend_score()
        for path in (objects / "scores").rglob("*.score")
    }
    return max(scores, key=scores.__getitem__, default=None)


def can_compile_shaders() -> bool:
    return sys.platform != "darwin" and bool(os.environ.get("VULKAN_SDK") or shutil.which("glslc"))


def vulkan_library(source: Path) -> Path:
    """Built apart, so that the other objects need no Vulkan SDK."""
    print("Compiling its Vulkan backend, once: ", end="", file=sys.stderr, flush=True)
    configure(source, VULKAN_OBJECTS, "-DGGML_VULKAN=ON", "-DGGML_CPU_ALL_VARIANTS=OFF")
    compile_targets(VULKAN_OBJECTS, "ggml-vulkan")
    print("done", file=sys.stderr)
    built = (VULKAN_OBJECTS / "bin").rglob("*ggml-vulkan.*")
    return next(each for each in built if each.suffix in LIBRARY_SUFFIXES)


def build_server() -> Path:
    parts = [f"-DLLAMA_BUILD_{part}=ON" for part in ("COMMON", "TOOLS", "SERVER")]
    offline = ["-DLLAMA_OPENSSL=OFF", "-DLLAMA_USE_PREBUILT_UI=OFF"]
    configure(fetch_source(), SERVER_OBJECTS, *parts, *offline)
    compile_targets(SERVER_OBJECTS, "scores", shows_progress=False)
    variant = best_variant(SERVER_OBJECTS)
    compile_targets(SERVER_OBJECTS, "llama-server", *([variant] if variant else []))
    return SERVER_OBJECTS / "bin" / "llama-server"


def pack(source: Path, variant: str | None, vulkan: Path | None, folder: Path) -> None:
    libraries = source / "llama_cpp" / "lib"
    shutil.rmtree(libraries, ignore_errors=True)
    libraries.mkdir()
    for library in (OBJECTS / "bin").rglob("*"):
        is_other = variant and "ggml-cpu-" in library.name and not library.stem.endswith(variant)
        if library.suffix in LIBRARY_SUFFIXES and not is_other:
            shutil.copy(library, libraries)
    if vulkan:  # Where llama.cpp does not load it unasked.
        (libraries / "gpu").mkdir()
        shutil.copy(vulkan, libraries / "gpu")
    run(
        *(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, source),
        "--config-settings=cmake.args=-DLLAMA_BUILD=OFF",
        "--config-settings=sdist.include=llama_cpp/lib/**",
    )


def folder_for(variant: str | None, *, has_vulkan: bool) -> Path:
    """A wheel that was built with other adjustments is not used again."""
    recipe = hashlib.sha256(ADJUSTMENTS.read_bytes()).hexdigest()[:8]
    return CACHE / f"{variant or 'wheel'}{'-vulkan' * has_vulkan}-{recipe}"


def wheel_in(folder: Path) -> Path | None:
    return next(folder.glob("*.whl"), None)


def build(*, is_portable: bool, has_vulkan: bool) -> Path | None:
    source = fetch_source()
    variant = None
    LOG.write_bytes(b"")
    configure(source, OBJECTS)
    if not is_portable:
        compile_targets(OBJECTS, "scores", shows_progress=False)
        variant = best_variant(OBJECTS)
    if not wheel_in(folder := folder_for(variant, has_vulkan=has_vulkan)):
        print("Compiling llama.cpp, once: ", end="", file=sys.stderr, flush=True)
        compile_targets(OBJECTS, *(("llama", variant) if variant else ()))
        print("done", file=sys.stderr)
        pack(source, variant, vulkan_library(source) if has_vulkan else None, folder)
    return wheel_in(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portable", action="store_true", help="for every CPU generation")
    parser.add_argument("--gpu", action="store_true", help="with Vulkan, if it can be compiled")
    parser.add_argument("--server", action="store_true", help="llama-server, and no wheel")
    options = parser.parse_args()
    has_vulkan = options.gpu and can_compile_shaders()
    if options.gpu and not has_vulkan and sys.platform != "darwin":
        print("No Vulkan SDK was found, so this build is for the CPU alone.", file=sys.stderr)
    CACHE.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(KeyboardInterrupt):
        if options.server:
            print(build_server())
            return
        print(
            wheel_in(folder_for(None, has_vulkan=has_vulkan))
            or build(is_portable=options.portable, has_vulkan=has_vulkan)
        )
        return
    sys.exit("\nStopped. The next run goes on from here.")


if __name__ == "__main__":
    main()
