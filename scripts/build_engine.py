"""Build llama-cpp-python as one portable wheel, and print the wheel's path.

The default build is tuned for the building CPU. This one holds a small library per CPU
generation and picks one at start-up, so the same wheel serves development and the VSIX.
"""

import hashlib
import os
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
UNUSED_PARTS = ["COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP"]
CMAKE_FLAGS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=ON",
    "-DGGML_NATIVE=OFF",
    "-DGGML_OPENMP=OFF",
    # Apple Silicon has one CPU generation to serve, and Metal is linked in.
    *([] if sys.platform == "darwin" else ["-DGGML_BACKEND_DL=ON", "-DGGML_CPU_ALL_VARIANTS=ON"]),
    *(f"-DLLAMA_BUILD_{part}=OFF" for part in UNUSED_PARTS),
    # A wheel cannot hold the symbolic links that versioned library names need.
    "-DCMAKE_PLATFORM_NO_VERSIONED_SONAME=ON",
    "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
    f"-DCMAKE_INSTALL_RPATH={'@loader_path' if sys.platform == 'darwin' else '$ORIGIN'}",
]


def run(*command: str | Path) -> None:
    # cmake and ninja come from this environment; stdout is kept for the wheel's path.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    program = shutil.which(str(command[0]), path=path) or command[0]
    environment = {**os.environ, "PATH": path}
    subprocess.run([program, *command[1:]], check=True, stdout=sys.stderr, env=environment)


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


def build_wheel(source: Path) -> None:
    objects = CACHE / "objects"
    generator = [] if sys.platform == "win32" else ["-G", "Ninja"]
    run("cmake", "-S", source / "vendor" / "llama.cpp", "-B", objects, *generator, *CMAKE_FLAGS)
    run("cmake", "--build", objects, "--config", "Release", "-j", str(os.cpu_count() or 2))
    libraries = source / "llama_cpp" / "lib"
    libraries.mkdir(exist_ok=True)
    for library in (objects / "bin").rglob("*"):
        if library.suffix in {".so", ".dylib", ".dll"}:
            shutil.copy(library, libraries)
    run(
        *(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", CACHE / "wheel", source),
        "--config-settings=cmake.args=-DLLAMA_BUILD=OFF",
        "--config-settings=sdist.include=llama_cpp/lib/*",
    )


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    if not any(CACHE.glob("wheel/*.whl")):
        print(f"Compiling llama.cpp once, into {CACHE}.", file=sys.stderr)
        build_wheel(fetch_source())
    print(next(CACHE.glob("wheel/*.whl")))


if __name__ == "__main__":
    main()
