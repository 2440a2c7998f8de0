"""Fill bundle/ with what the VSIX carries, and print the VS Code target that it is for."""

import hashlib
import json
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import uv
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parent.parent
BUNDLE = ROOT / "bundle"
WHEELS = BUNDLE / "wheels"
PYTHON_MINORS = range(11, 16)


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments], check=True, stdout=sys.stderr)


def pins_for(python: str) -> str:
    """pip would judge each marker by the Python that runs it."""
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    return "".join(
        f"{pin.name}{pin.specifier}\n"
        for pin in pins
        if not pin.marker or pin.marker.evaluate({"python_version": python})
    )


def download_wheels(python: str) -> None:
    lsr_wheel = next(WHEELS.glob("lsr_mcts-*"))
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "pins.txt")
        pins.write_text(pins_for(python), "utf-8")
        pip(
            "download",
            "--only-binary=:all:",
            f"--python-version={python}",
            f"--constraint={pins}",
            f"--find-links={WHEELS}",
            f"--dest={WHEELS}",
            f"{lsr_wheel}[mcp]",
            "pip",  # For `lsr gpu`, which installs another build of llama.cpp.
        )


def write_manifest() -> None:
    digest = hashlib.sha256()
    for wheel in sorted(WHEELS.iterdir()):
        digest.update(wheel.read_bytes())
    # Newest first: the server can read no syntax that is newer than its own Python.
    pythons = [f"cpython@3.{minor}" for minor in reversed(PYTHON_MINORS)]
    manifest = {"id": digest.hexdigest()[:12], "pythons": pythons}
    (BUNDLE / "manifest.json").write_text(json.dumps(manifest))


def vscode_target() -> str:
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    architecture = "arm64" if is_arm else "x64"
    return f"{sys.platform}-{architecture}"


def main(engine_wheel: str) -> None:
    shutil.rmtree(BUNDLE, ignore_errors=True)
    WHEELS.mkdir(parents=True)
    shutil.copy(engine_wheel, WHEELS)
    shutil.copy(uv.find_uv_bin(), BUNDLE)
    pip("wheel", "--no-deps", "-w", WHEELS, ROOT)
    for minor in PYTHON_MINORS:
        download_wheels(f"3.{minor}")
    write_manifest()
    print(vscode_target())


if __name__ == "__main__":
    main(sys.argv[1])
