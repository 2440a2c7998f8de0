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
    return "".join(
        f"{pin.name}{pin.specifier}\n"
        for pin in (Requirement(line) for line in lines if not line.startswith("#"))
        if not pin.marker or pin.marker.evaluate({"python_version": python})
    )


def download_wheels(python: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (pins := Path(folder, "pins.txt")).write_text(pins_for(python), "utf-8")
        options = "--only-binary=:all:", f"--python-version={python}", "-c", pins, "-f", WHEELS
        # pip is for `lsr gpu`, which installs another build of llama.cpp.
        pip("download", *options, "-d", WHEELS, next(WHEELS.glob("lsr-*")), "pip")


def main(engine_wheel: str) -> None:
    shutil.rmtree(BUNDLE, ignore_errors=True)
    WHEELS.mkdir(parents=True)
    shutil.copy(engine_wheel, WHEELS)
    shutil.copy(uv.find_uv_bin(), BUNDLE)
    pip("wheel", "--no-deps", "-w", WHEELS, ROOT)
    for minor in PYTHON_MINORS:
        download_wheels(f"3.{minor}")
    digest = hashlib.sha256()
    for wheel in sorted(WHEELS.iterdir()):
        digest.update(wheel.read_bytes())
    # Newest first: the server can read no syntax that is newer than its own Python.
    pythons = [f"cpython@3.{minor}" for minor in reversed(PYTHON_MINORS)]
    (BUNDLE / "manifest.json").write_text(
        json.dumps({"id": digest.hexdigest()[:12], "pythons": pythons})
    )
    print(
        f"{sys.platform}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"
    )


if __name__ == "__main__":
    main(sys.argv[1])
