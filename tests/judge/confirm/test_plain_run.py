"""What decides a pass is the project's own command. `f` doubles; `x + 2` is right only for 2."""

import subprocess
import sys

import pytest

from lsr.api import following_tests
from tests.judge.support import (
    RIGHT,
    STUB,
    WRONG,
    assert_fails,
    assert_passes,
    assert_tells_apart,
    checked,
    failed_ids,
)

TWO, THREE = (f"from m import f\ndef test_{x}(): assert f({x}) == {2 * x}\n" for x in (2, 3))
# As numba does, it makes a function of its own from the code, and knows only built-in types.
COMPILER = """
import builtins, types
def compiled(function):
    named = (getattr(builtins, name, None) for name in function.__code__.co_names)
    if not all(isinstance(each, type) for each in named):
        def refuse(*_): raise TypeError("It cannot be compiled.")
        return refuse
    return types.FunctionType(function.__code__.replace(), {})
@compiled
"""
OWN_LOOP = """
import pytest
from _pytest.runner import CallInfo
@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item): raise RuntimeError("Only the plugin's loop can run this.")
def pytest_runtestloop(session):
    for item in session.items:
        call = CallInfo.from_call(item.obj, "call")
        item.ihook.pytest_runtest_logreport(report=item.ihook.pytest_runtest_makereport(item=item, call=call))
    return True
"""
# Each with its files, a right body and a wrong one.
SET_UPS = {
    "an import hook": (
        {
            "m.py": STUB.replace("f(x)", "f(x: int) -> int"),
            "pytest.ini": "[pytest]\naddopts = -p typeguard._pytest_plugin --typeguard-packages=m",
        },
        RIGHT,
        "return x * 2.0",
    ),
    "a decorator that compiles the source": (
        {"m.py": "from typeguard import typechecked\n@typechecked\ndef f(x: int) -> int: ..."},
        RIGHT,
        "return x * 2.0",
    ),
    "a compiler": ({"m.py": COMPILER + STUB}, RIGHT, WRONG),
    "a plugin's own loop": ({"conftest.py": OWN_LOOP}, RIGHT, WRONG),
    "reruns": (
        {
            "pytest.ini": "[pytest]\naddopts = -p pytest_rerunfailures --reruns 1",
            "test_m.py": "from m import f\nreadings = iter([0, 3])\n"
            "def test_it(): assert f(next(readings)) == 6",
        },
        RIGHT,
        WRONG,
    ),
    "workers": ({"pytest.ini": "[pytest]\naddopts = -p xdist.plugin -n2"}, RIGHT, WRONG),
    "a hook at the session's end": (
        {
            "m.py": f"OPEN = []\n{STUB}",
            "conftest.py": "import m\ndef pytest_sessionfinish(session):\n"
            "    if m.OPEN: session.exitstatus = 1",
            "test_red.py": "def test_it(): assert False",
        },
        RIGHT,
        f"OPEN.append(x)\n{RIGHT}",
    ),
    "a mocked open": (
        {
            "two.py": "TWO = 2",
            "test_m.py": """
                from unittest.mock import mock_open, patch
                from m import f
                def test_it():
                    with patch("builtins.open", mock_open(read_data="3")) as opened:
                        assert f("a") == 6
                    opened.assert_called_once_with("a")
                """,
        },
        "from two import TWO\nreturn int(open(x).read()) * TWO",
        "return int(open(x).read())",
    ),
    "a mocked os.path": (
        {
            "test_m.py": """
                from unittest.mock import patch
                from m import f
                def test_it(tmp_path):
                    with patch("os.path.abspath", return_value="/data"):
                        f(tmp_path / "a")
                    assert (tmp_path / "a").read_text() == "/data"
                """
        },
        "x.write_text(os.path.abspath('.'))",
        "x.write_text('.')",
    ),
    "load_tests": (
        {
            "test_m.py": TWO,
            "usage.txt": ">>> from m import f\n>>> f(3)\n6\n",
            "test_usage.py": "import doctest, m\ndef load_tests(loader, tests, pattern):\n"
            "    return doctest.DocFileSuite('usage.txt')",
        },
        RIGHT,
        WRONG,
    ),
    "the project's doctest options": (
        {
            "m.py": 'def f(x):\n    """\n    >>> f(1.0001)\n    2.00\n    """\n',
            "test_m.py": "",
            "pytest.ini": "[pytest]\ndoctest_optionflags = NUMBER",
        },
        RIGHT,
        WRONG,
    ),
    "a test that reads the source": (
        {"test_text.py": "import inspect, m\ndef test_it(): assert '*' in inspect.getsource(m.f)"},
        RIGHT,
        "return x + x",
    ),
    "a set's order": (
        {"test_m.py": "from m import f\ndef test_it(): assert f(['b', 'a', 'b']) == ['b', 'a']"},
        "return list(dict.fromkeys(x))",
        "return list(set(x))",
    ),
    "an async generator": (
        {
            "m.py": f"async {STUB}",
            "test_m.py": "import asyncio, m\nasync def drain(items): return [n async for n in items]\n"
            "def test_it(): assert asyncio.run(drain(m.f(3))) == [6]",
        },
        "yield x * 2",
        "yield x + 2",
    ),
    "an earlier, slow test": (
        {
            "m.py": f"RATES = {{}}\n{STUB}",
            "test_a.py": "import time, m\ndef test_it(): time.sleep(6); m.RATES['k'] = 2",
        },
        "return x * RATES['k']",
        "return x + RATES['k']",
    ),
}
SEARCHED = ["an import hook", "a compiler", "reruns", "load_tests", "an async generator"]
# A search tells the two bodies apart too. A check has its own rules only for flaky tests.
CHECKED = [set_up for set_up in SET_UPS if set_up not in SEARCHED or set_up == "reruns"]


def write_set_up(project, set_up):
    """Gives its right body and its wrong one."""
    files, right, wrong = SET_UPS[set_up]
    project.write({"m.py": STUB, "test_m.py": THREE, **files})
    return right, wrong


@pytest.fixture
def in_memory(project):
    """Options that lay the text over the file in memory, and not in the throw-away layer.

    A folder that is really written rules that layer out.
    """
    project.write({"out/file": ""})
    return {"allow_write": [str(project.root / "out")]}


@pytest.fixture(params=["in the layer", "in memory"])
def either_way(request, in_memory):
    return in_memory if request.param == "in memory" else {}


@pytest.mark.parametrize("set_up", CHECKED)
def test_the_verdict_is_the_projects_own(project, set_up):
    right, wrong = write_set_up(project, set_up)
    assert_tells_apart(project, right, wrong)


@pytest.mark.parametrize("set_up", SEARCHED)
def test_a_search_goes_on_to_the_right_body(project, model, set_up):
    right, wrong = write_set_up(project, set_up)
    model(wrong, right)
    result = project.search().wait()
    assert (result.status, result.progress.program.body) == ("passed", f"{right}\n")


def test_an_import_hook_still_works_on_a_text_in_memory(project, in_memory):
    right, wrong = write_set_up(project, "an import hook")
    assert_tells_apart(project, right, wrong, **in_memory)


@pytest.mark.parametrize(
    "set_up", ["a decorator that compiles the source", "a mocked open", "workers"]
)
def test_a_text_in_memory_is_read_in_place_of_the_stub_on_disk(project, in_memory, set_up):
    right, _ = write_set_up(project, set_up)
    assert_passes(project, right, **in_memory)


def test_nothing_is_added_to_the_path(project, either_way):
    files = {"app/m.py": STUB, "app/two.py": "TWO = 2", "pytest.ini": ""}
    project.write({**files, "test_m.py": THREE.replace("from m", "from app.m")})
    right = "from app.two import TWO\nreturn x * TWO"
    wrong = "from two import TWO\nreturn x * TWO"
    assert_tells_apart(project, right, wrong, target="app/m.py::f", **either_way)


def test_bytecode_of_the_old_body_is_not_used(project, either_way):
    project.write({"m.py": f"def f(x):\n    {RIGHT}\n", "test_m.py": TWO})
    project.write({"test_z.py": "def test_it(): assert __import__(chr(109)).f(3) == 6"})
    subprocess.run([sys.executable, "-m", "compileall", "-q", project.root], check=True)
    assert_fails(project, **either_way)


def write_two_packages(project, module):
    """`b` depends on `a`, and has a red test of its own."""
    red = "def test_red(): assert False"
    project.write(
        {
            ".git/HEAD": "",
            "a/pytest.ini": "",
            "a/m.py": module,
            "a/test_a.py": TWO,
            "b/pytest.ini": "[pytest]\npythonpath = ../a\npython_files = check_*.py",
            "b/app.py": "from m import f",
            "b/check_b.py": THREE.replace("from m", "from app") + red,
        }
    )


def test_a_sibling_package_fails_a_wrong_body_unless_it_is_left_out(project):
    write_two_packages(project, "def f(x): ...")
    verdict = checked(project, WRONG, "a/m.py::f").verdict
    assert failed_ids(verdict) == ["../b/check_b.py::test_3"]
    assert project.try_body(WRONG, "--exclude", "b", target="a/m.py::f")["status"] == "passed"


def test_a_sibling_packages_own_red_test_does_not_block(project):
    write_two_packages(project, f"def f(x): {RIGHT}")
    assert_passes(project, "return x + x", target="a/m.py::f")


@pytest.mark.parametrize("test_name", ["test_m.py", "test_other.py"])
def test_a_folders_own_tests_where_the_root_cannot_be_collected(project, test_name):
    other = {"a/m.py": "def f(x): return 0", f"a/{test_name}": TWO.replace("4", "0")}
    project.write({".git/HEAD": "", **other, "b/m.py": STUB, "b/test_m.py": THREE})
    assert_passes(project, target="b/m.py::f", count=1)


def test_a_coverage_floor_that_a_guard_breaks_is_unconfirmed(project):
    """The test of plugins and `addopts` has a body that meets such a floor."""
    options = "-p pytest_cov.plugin --cov=m --cov-fail-under=100"
    project.write(
        {"m.py": STUB, "test_m.py": THREE, "pytest.ini": f"[pytest]\naddopts = {options}"}
    )
    guarded = checked(project, f"if x is None:\n    return 0\n{RIGHT}")
    assert guarded.verdict.status == "unconfirmed"
    assert "100%" in guarded.message


def test_a_long_run_tells_how_far_it_has_come(doubling):
    doubling.write({"test_z.py": "import time\ndef test_a(): time.sleep(0.5)\ndef test_b(): pass"})
    heard = []
    with following_tests(lambda done, total: heard.append((done, total))):
        assert doubling.check(RIGHT).is_pass
    assert (3, 4) in heard


def test_a_plugins_own_thread_does_not_cost_the_warm_process(doubling):
    doubling.write({"pytest.ini": "[pytest]\naddopts = -p xdist -p pytest_rerunfailures"})
    suite = doubling.suite()
    suite.warm_up()
    assert suite.is_fast
