"""The Python package outside the checkout, and with no network."""

import json
import os
import subprocess
import sys

import pytest

from tests.e2e.support import ROOT, program

pytestmark = pytest.mark.e2e
WHEELS = ROOT / "bundle" / "wheels"


def generate(prefix, project, model):
    command = [
        *prefix,
        "generate",
        "m.py::f",
        "--model",
        model,
        "--python",
        sys.executable,
        "--json",
    ]
    return json.loads(subprocess.run(command, cwd=project.root, stdout=subprocess.PIPE).stdout)[
        "status"
    ]


@pytest.mark.parametrize(
    ("source", "is_newest"), [("wheel", False), ("wheel", True), ("git", False)]
)
def test_an_installed_copy_generates(doubling, real_model, tmp_path, source, is_newest):
    python = (
        program(os.environ.get("LSR_TEST_NEW_PYTHON", "python3.15"))
        if is_newest
        else sys.executable
    )
    subprocess.run([python, "-m", "venv", tmp_path / "env"], check=True)
    wanted = (
        ["--no-index", next(WHEELS.glob("lsr_mcts-*"))]
        if source == "wheel"
        else [f"git+{ROOT.as_uri()}"]
    )
    subprocess.run(
        [
            tmp_path / "env/bin/pip",
            "install",
            "-q",
            "--no-compile",
            "--find-links",
            WHEELS,
            *wanted,
        ],
        check=True,
    )
    assert generate([tmp_path / "env/bin/lsr"], doubling, real_model) == "passed"


def test_a_full_run_with_no_network(doubling, real_model):
    isolated = [
        program("unshare"),
        *([] if os.geteuid() == 0 else ["--map-current-user"]),
        "--net",
        sys.executable,
    ]
    interfaces = (
        "import socket; print([name for _, name in socket.if_nameindex() if name.startswith('e')])"
    )
    assert subprocess.check_output([*isolated, "-c", interfaces], text=True) == "[]\n"
    assert generate([*isolated, "-m", "lsr"], doubling, real_model) == "passed"
