"""Fill bundle/ with what the VSIX carries, and print the VS Code target that it is for."""

import hashlib
import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import uv

ROOT = Path(__file__).resolve().parent.parent
BUNDLE = ROOT / "bundle"
WHEELS = BUNDLE / "wheels"
PYTHON_MINORS = range(11, 15)


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments], check=True, stdout=sys.stderr)


def main(engine_wheel: str) -> None:
    shutil.rmtree(BUNDLE, ignore_errors=True)
    WHEELS.mkdir(parents=True)
    shutil.copy(engine_wheel, WHEELS)
    shutil.copy(uv.find_uv_bin(), BUNDLE)
    pip("wheel", "--no-deps", "-w", WHEELS, ROOT)
    for minor in PYTHON_MINORS:
        # pip is for `lsr gpu`, which installs another build of llama.cpp.
        wanted = (
            "-c",
            ROOT / "requirements.txt",
            "--find-links",
            WHEELS,
            next(WHEELS.glob("lsr-*")),
            "pip",
        )
        pip("download", "--only-binary=:all:", f"--python-version=3.{minor}", "-d", WHEELS, *wanted)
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
