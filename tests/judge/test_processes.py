"""Tests that run the function in another process."""

import os
import sys

import pytest

from lsr.judge.judge import TestJudge
from tests.systems import posix_only

MODULE = """import sys

def f(x):
    raise NotImplementedError

if __name__ == "__main__":
    print(f(int(sys.argv[1])))
"""
HEADER = "import multiprocessing, os, runpy, subprocess, sys\nimport m\ndef test_it():\n    "
RUN = "assert subprocess.check_output({}).strip() == b'6'"
WAYS = {
    **{
        method: f"assert multiprocessing.get_context({method!r}).Pool(1).map(m.f, [3]) == [6]"
        for method in ("fork", "spawn", "forkserver")
    },
    "module": RUN.format("[sys.executable, '-m', 'm', '3']"),
    "script": RUN.format("[sys.executable, 'm.py', '3']"),
    "own environment": RUN.format("[sys.executable, 'm.py', '3'], env={'PYTHONPATH': '.'}"),
    "shell": "assert os.system('test $(python m.py 3) = 6') == 0",
    "runpy": "assert runpy.run_path('m.py')['f'](3) == 6",
}


@pytest.mark.parametrize(
    "way",
    [
        pytest.param(way, marks=posix_only(way)) if way.startswith(("fork", "shell")) else way
        for way in WAYS
    ],
)
def test_a_candidate_reaches_it_without_the_layer_and_in_a_search(project, way):
    project.write({"m.py": MODULE, "test_m.py": HEADER + WAYS[way], "out/file": ""})
    options = {"allow_write": ("out",), "test_timeout": 30}
    assert project.check("return x * 2", **options).summary() == "passes 1 test"
    judge = TestJudge(project.suite(**options), independent=False)
    assert [judge.judge(f"return x * {n}", True).verdict.share for n in (1, 2, 3)] == [0, 1, 0]


def test_a_process_that_starts_only_after_a_right_answer(project):
    project.write({"m.py": MODULE, "test_m.py": f"{HEADER}assert m.f(2) == 4; {WAYS['script']}"})
    judge = TestJudge(project.suite(), independent=False)
    assert [judge.judge(f"return x {op} 2", True).verdict.share for op in "-*+"] == [0, 1, 0]


def test_a_script_fails_as_it_would_by_itself(project):
    run = "subprocess.run([sys.executable, 'm.py', '3'], capture_output=True)"
    test = f"done = {run}; assert (done.returncode, done.stderr.split()[-1]) == (1, b'ValueError')"
    assert (
        project.write({"m.py": MODULE, "test_m.py": HEADER + test})
        .check("raise ValueError")
        .is_pass
    )


def test_an_isolated_python_needs_the_layer_or_is_reported(project):
    isolated = HEADER + RUN.format("[sys.executable, '-I', 'm.py', '3']")
    unit = "\ndef test_two(): assert m.f(2) == 4"
    project.write({"m.py": MODULE, "test_m.py": isolated + unit, "out/file": ""})
    (left,) = project.check("return x + 2", allow_write=("out",)).not_run
    assert left.id == "test_m.py::test_it" and "-I" in left.reason
    if "throw-away" in project.suite().runner.worker.hello["layers"]:
        assert project.tells_apart()


@pytest.mark.skipif("LSR_TEST_OLD_PYTHON" not in os.environ, reason="CI names a conda Python 3.9")
@pytest.mark.parametrize("way", ["spawn", "script", "runpy"])
def test_under_the_oldest_python(project, way):
    project.write({"m.py": MODULE, "test_m.py": HEADER + WAYS[way], "out/file": ""})
    python = os.environ["LSR_TEST_OLD_PYTHON"]
    assert python != sys.executable
    assert project.check("return x * 2", python=python, allow_write=("out",)).is_pass
