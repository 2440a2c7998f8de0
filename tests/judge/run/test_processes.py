"""Tests that run the function in another process."""

import os
import sys

import pytest

from lsr.judge.judge import TestJudge

MODULE = """import sys

def f(x):
    raise NotImplementedError

if __name__ == "__main__":
    print(f(int(sys.argv[1])))
"""
IMPORTS = "import multiprocessing, os, runpy, subprocess, sys\nimport m\n"
HEADER = IMPORTS + "def test_it():\n    "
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
IN_THE_SAME_PYTHON = ["fork", "runpy"]
IN_A_NEW_PYTHON = ["spawn", "forkserver", "module", "script", "own environment", "shell"]
# A folder that is really written rules the throw-away layer out.
WITHOUT_THE_LAYER = {"allow_write": ("out",), "tests": ("test_m.py",), "test_timeout": 30}


def write_a_test_for_each(project, ways):
    """Returns how many this system can run."""
    if os.name != "posix":
        ways = [way for way in ways if not way.startswith(("fork", "shell"))]
    tests = "".join(f"def test_{way.replace(' ', '_')}():\n    {WAYS[way]}\n" for way in ways)
    project.write({"m.py": MODULE, "test_m.py": IMPORTS + tests, "out/file": ""})
    return len(ways)


def shares_of(suite, *bodies):
    judge = TestJudge(suite, independent=False)
    return [judge.judge(body, patient=True).verdict.share for body in bodies]


@pytest.mark.parametrize("ways", [IN_THE_SAME_PYTHON, IN_A_NEW_PYTHON], ids=["same", "new"])
def test_a_candidate_reaches_it_without_the_layer_and_in_a_search(project, ways):
    count = write_a_test_for_each(project, ways)
    verdict = project.check("return x * 2", **WITHOUT_THE_LAYER)
    assert verdict.summary().startswith(f"passes {count} test")
    assert not verdict.not_run
    assert shares_of(project.suite(**WITHOUT_THE_LAYER), "return x", "return x * 2") == [0, 1]


def test_a_process_that_starts_only_after_a_right_answer(project):
    project.write({"m.py": MODULE, "test_m.py": f"{HEADER}assert m.f(2) == 4; {WAYS['script']}"})
    assert shares_of(project.suite(), "return x - 2", "return x * 2", "return x + 2") == [0, 1, 0]


def test_a_script_fails_as_it_would_by_itself(project):
    run = "subprocess.run([sys.executable, 'm.py', '3'], capture_output=True)"
    test = f"done = {run}; assert (done.returncode, done.stderr.split()[-1]) == (1, b'ValueError')"
    project.write({"m.py": MODULE, "test_m.py": HEADER + test})
    assert project.check("raise ValueError").is_pass


def test_an_isolated_python_needs_the_layer_or_is_reported(project):
    isolated = HEADER + RUN.format("[sys.executable, '-I', 'm.py', '3']")
    unit = "\ndef test_two(): assert m.f(2) == 4"
    project.write({"m.py": MODULE, "test_m.py": isolated + unit, "out/file": ""})
    (left,) = project.check("return x + 2", allow_write=("out",)).not_run
    assert left.id == "test_m.py::test_it" and "-I" in left.reason
    if "throw-away" in project.suite().runner.worker.hello["layers"]:
        assert project.tells_apart()


@pytest.mark.skipif("LSR_TEST_OLD_PYTHON" not in os.environ, reason="CI names a conda Python 3.9")
def test_under_the_oldest_python(project):
    write_a_test_for_each(project, ["spawn", "script", "runpy"])
    python = os.environ["LSR_TEST_OLD_PYTHON"]
    assert python != sys.executable
    verdict = project.check("return x * 2", python=python, **WITHOUT_THE_LAYER)
    assert verdict.summary() == "passes 3 tests"
